package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/schema"
)

const (
	// dispatchBatch deliveries share one commit.
	dispatchBatch = 256
	// During a burst only burstBatch go  in each pass, until one has waited for maxDispatchLag.
	burstBatch     = 16
	maxDispatchLag = time.Minute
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
	subject  journal.Subject
	ignored  string // why nothing was done, if so
	unneeded bool   // the body is not worth keeping
	forget   bool   // the body is about someone who was erased
}

// task is one delivery on its way through dispatch.
type task struct {
	inbox.Delivery
	message
	unreadable error
}

// Dispatch acts on the deliveries that are due, up to a few batches of them. During a burst of
// webhooks it takes only a few, since senders wait only 5 s, unless it has fallen far behind.
func (s *Service) Dispatch(ctx context.Context) (more bool, err error) {
	s.dispatching.Lock()
	defer s.dispatching.Unlock()

	limit := 8 * dispatchBatch
	if s.Burst.On() {
		if late, err := inbox.AnyDue(s.DB.Read(ctx), s.DB.Now().Add(-maxDispatchLag)); !late && err == nil {
			limit = burstBatch
		}
	}
	due, err := inbox.Due(s.DB.Read(ctx), s.DB.Now(), limit)
	if len(due) == 0 || err != nil {
		return false, err
	}
	// Each batch is read while the one before it is written.
	var writes errgroup.Group
	writes.SetLimit(1)
	for batch := range slices.Chunk(due, dispatchBatch) {
		tasks := make([]task, len(batch))
		for i := range batch {
			tasks[i] = s.read(&batch[i])
		}
		slices.SortStableFunc(tasks, func(a, b task) int { return cmp.Compare(a.paidAt, b.paidAt) })
		writes.Go(func() error { return s.finishAll(ctx, tasks) })
	}
	return true, writes.Wait()
}

// finishAll tries the batch as a whole, which is much the cheaper. If anything
// fails, each delivery gets a savepoint, so that it blocks no other.
func (s *Service) finishAll(ctx context.Context, tasks []task) error {
	err := s.DB.Write(ctx, func(tx *schema.Tx) error {
		for _, t := range tasks {
			tx.Fail(t.finish(tx))
		}
		return nil
	})
	if err == nil {
		return nil
	}
	return s.DB.Write(ctx, func(tx *schema.Tx) error {
		for _, t := range tasks {
			// A commit can take effect and still report failure.
			if stored, _ := inbox.GetDelivery(tx.Reader, t.ID); stored == nil || stored.State != inbox.Pending {
				continue
			}
			if err := tx.Try(t.finish); err != nil {
				s.postpone(tx, t.Delivery, err)
			}
		}
		return nil
	})
}

func (s *Service) read(stored *inbox.Stored) task {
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
	if done.unneeded {
		inbox.DropBody(tx, t.ID)
	}
	if done.forget {
		inbox.EraseBody(tx, t.ID)
	}
	if t.Note != "" { // it has failed before, or was replayed
		journal.Close(tx, subject, journal.DeliveryFailing, journal.DeliveryUnreadable)
	}
	return nil
}

func (s *Service) postpone(tx *schema.Tx, d inbox.Delivery, failure error) {
	attempts := d.Attempts + 1
	s.Log.Error("dispatching a delivery failed", "delivery_id", d.ID, "attempts", attempts, "error", failure)
	inbox.Postpone(tx, d.ID, tx.Now.Add(s.Backoff.After(attempts, d.ID)), failure.Error())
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
