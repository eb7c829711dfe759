package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/schema"
)

const (
	// dispatchBatch deliveries share one commit.
	dispatchBatch = 256
	// deliveryFailingAfter is how many failed tries make a problem.
	deliveryFailingAfter = 3
)

// message is a delivery that has been read. Reading happens before the transaction, to keep the writer free.
type message struct {
	// apply does what the delivery calls for. It must be safe to repeat.
	apply func(*schema.Tx) (receipt, error)
	// paidAt is set for a charge, so that those waiting together apply in order.
	paidAt schema.Time
}

// receipt is what became of a delivery.
type receipt struct {
	subject journal.Subject
	ignored string // why nothing was done, if so
	forget  bool   // the body is about someone who was erased
}

// task is one delivery on its way through dispatch.
type task struct {
	inbox.Delivery
	message
	unreadable error
}

// dispatch acts on a batch of deliveries. Each has its own savepoint, so one that fails blocks no other.
func (s *Server) dispatch(ctx context.Context) (more bool, err error) {
	s.dispatching.Lock()
	defer s.dispatching.Unlock()

	due, err := inbox.Due(s.db.Read(ctx), s.db.Now(), dispatchBatch)
	if len(due) == 0 {
		return false, err
	}
	tasks := make([]task, len(due))
	for i := range due {
		tasks[i] = s.read(&due[i])
	}
	slices.SortStableFunc(tasks, func(a, b task) int { return cmp.Compare(a.paidAt, b.paidAt) })
	return true, s.db.Write(ctx, func(tx *schema.Tx) error {
		for _, t := range tasks {
			if err := tx.Try(t.finish); err != nil {
				s.postpone(tx, t.Delivery, err)
			}
		}
		return nil
	})
}

func (s *Server) read(stored *inbox.Stored) task {
	t := task{Delivery: stored.Delivery}
	t.unreadable = schema.Safely(func() error {
		body, err := stored.Body()
		if err != nil {
			return err
		}
		switch stored.Sender {
		case inbox.Shopify:
			t.message, err = s.readShopify(stored.Delivery, body)
		case inbox.Recharge:
			t.message, err = s.readRecharge(stored.Delivery, body)
		default:
			t.message, err = s.readJoy(stored.Delivery, body)
		}
		return err
	})
	return t
}

func (t task) finish(tx *schema.Tx) error {
	subject := journal.Delivery(t.ID)
	if t.unreadable != nil {
		inbox.Finish(tx, t.ID, inbox.Unreadable, "", t.unreadable.Error())
		journal.Open(tx, journal.Problem{Kind: journal.DeliveryUnreadable, Subject: subject,
			Cause: fmt.Sprintf("a signed delivery from %s could not be read", t.Sender), Private: t.unreadable.Error()})
		return nil
	}
	done, err := t.apply(tx)
	if err != nil {
		return err
	}
	state := inbox.Done
	if done.ignored != "" {
		state = inbox.Ignored
	}
	inbox.Finish(tx, t.ID, state, done.subject, done.ignored)
	if done.forget {
		inbox.ForgetBody(tx, t.ID)
	}
	if t.Note != "" { // it has failed before, or was replayed
		journal.Close(tx, subject, journal.DeliveryFailing, journal.DeliveryUnreadable)
	}
	return nil
}

func (s *Server) postpone(tx *schema.Tx, d inbox.Delivery, failure error) {
	attempts := d.Attempts + 1
	s.logFailure("dispatching a delivery failed", failure, "delivery_id", d.ID, "attempts", attempts)
	inbox.Postpone(tx, d.ID, tx.Now.Add(s.backoff.After(attempts, d.ID)), failure.Error())
	if _, panicked := errors.AsType[*schema.PanicError](failure); panicked || attempts >= deliveryFailingAfter {
		journal.Open(tx, journal.Problem{Kind: journal.DeliveryFailing, Subject: journal.Delivery(d.ID),
			Cause: fmt.Sprintf("a delivery from %s could not be acted on", d.Sender), Private: failure.Error()})
	}
}

// ignore is the message of a delivery that calls for nothing.
func ignore(subject journal.Subject, why string) message {
	return message{apply: func(*schema.Tx) (receipt, error) { return receipt{subject: subject, ignored: why}, nil }}
}

var errNotItsTopic = errors.New("the body is not that of its topic")
