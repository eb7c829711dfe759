package fulfillment

import (
	"context"
	"fmt"

	"onekit/fulfillment/tassosync"
	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/remote"
	"onekit/schema"
	"onekit/tasso"
)

// outcome is what became of one POST.
type outcome string

const (
	inFlight    outcome = "in_flight"
	accepted    outcome = "accepted"
	replyLost   outcome = "reply_lost"
	interrupted outcome = "interrupted"
	notTaken    outcome = "not_taken" // Tasso ordered nothing, so the send used up no permit
)

// reason is that of a kit whose send has an unknown outcome.
func (o outcome) reason() Reason {
	if o == interrupted {
		return Interrupted
	}
	return ReplyLost
}

// send is one POST that Tasso took or may have taken.
type send struct {
	kitID        int64
	permit       int // 0 for the one send that onekit makes by itself
	at           schema.Time
	runStartedAt schema.Time // of the run that made it; zero if that is not known
	outcome      outcome
	tassoOrderID string
	private      string
	shipTo       inbox.Address // as Tasso held it then; zero once erased
}

func sendsOf(r schema.Reader, orderID int64) ([]send, error) {
	return schema.All(r, func(s *send) []any {
		return []any{&s.kitID, &s.permit, &s.at, &s.runStartedAt, &s.outcome, schema.Null(&s.tassoOrderID), &s.private, schema.JSON(&s.shipTo)}
	},
		`SELECT kit_id, permit, at, (SELECT started_at FROM runs WHERE id = run_id), outcome, s.tasso_order_id, s.private, ship_to
		FROM kits k CROSS JOIN sends s ON kit_id = k.id WHERE order_id = ? AND outcome <> 'not_taken' ORDER BY permit`, orderID)
}

// answer is what Tasso said to a send.
type answer struct {
	sendID       int64
	kit          Kit
	patientID    string
	tassoOrderID string
	err          error
}

// beginSend records a send, and returns the call that makes it. The row is on disk before
// the POST, so a crash from here on leaves the kit unconfirmed, and never looking unsent.
func (s *Service) beginSend(tx *schema.Tx, k *Kit, patient tassosync.Patient) call {
	delete(s.lookedAt, k.ID)
	// UNIQUE (kit_id, permit) refuses a second send that no person has allowed.
	sendID := tx.Insert("INSERT INTO sends (kit_id, permit, authorised_by, run_id, at, outcome, ship_to) VALUES (?, ?, ?, ?, ?, 'in_flight', ?)",
		k.ID, k.Decisions.Resend.Permit, k.Decisions.Resend.By, s.run.id, tx.Now, schema.JSON(new(shipTo(patient.Details))))
	k.State, k.Reason, k.Private, k.DueAt = Sending, "", "", 0
	k.save(tx, Waiting)
	text := "POST /orders"
	if by := k.Decisions.Resend.By; by != "" {
		text += ", authorised by " + by
	}
	journal.RecordAttempt(tx, k.Attempts+1, k.entry("kit.sending", text))

	request := tasso.NewOrder{PatientID: patient.ID, Configuration: k.Configuration, Reference: k.Ref().String()}
	// Tasso refuses to replace an order that it does not know.
	if old, _ := tassosync.Get(tx.Reader, k.Replaces); old != nil && old.Status != "" && !old.Missing {
		request.Replaces = old.ID
	}
	return func(ctx context.Context) error {
		// A shutdown waits for the answer: cutting the call would put the kit in doubt.
		id, err := s.Tasso.PlaceOrder(context.WithoutCancel(ctx), request)
		if s.backOffAfter(k, err); err == nil {
			s.breaker.Succeeded()
			s.OnOrdered(s.DB.Now().Sub(k.PaidAt))
		}
		s.unrecorded = &answer{sendID, *k, patient.ID, id, err}
		return s.recordAnswer(ctx)
	}
}

// recordAnswer writes the last answer. Until that succeeds the answer is kept, and nothing else is sent.
func (s *Service) recordAnswer(ctx context.Context) error {
	last := s.unrecorded
	err := s.DB.Write(context.WithoutCancel(ctx), func(tx *schema.Tx) error { return s.applyAnswer(tx, last) })
	switch {
	case err == nil:
		s.unrecorded = nil
		if last.err == nil {
			s.Log.Info("kit ordered", "order_id", last.kit.OrderID, "tasso_order_id", last.tassoOrderID)
		}
	case last.err == nil:
		s.Log.Error("CRITICAL: Tasso took a kit order that could not be recorded; the write will be tried again",
			"order_id", last.kit.OrderID, "tasso_order_id", last.tassoOrderID, "error", err)
	}
	return err
}

func (s *Service) applyAnswer(tx *schema.Tx, a *answer) error {
	// An earlier write may have taken effect and still reported failure.
	if pending, err := schema.Value[bool](tx.Reader, "SELECT outcome = 'in_flight' FROM sends WHERE id = ?", a.sendID); !pending {
		return err
	}
	result := send{outcome: replyLost}
	switch remote.OutcomeOf(a.err) {
	case remote.OK:
		if tassosync.Placed(tx, a.tassoOrderID, a.patientID, a.kit.Configuration, a.kit.ID) {
			result = send{outcome: accepted, tassoOrderID: a.tassoOrderID}
		} else {
			result.private = fmt.Sprintf("Tasso answered with order %s, which is another kit's", a.tassoOrderID)
		}
	case remote.Unknown:
		result.private = remote.Explain(a.err)
	default:
		k, err := GetKit(tx.Reader, a.kit.Ref())
		if err != nil {
			return err
		}
		result.outcome = notTaken
		s.recordFailure(tx, k, a.err)
		wakeBehind(tx, k.Person)
	}
	tx.ExecOne("UPDATE sends SET outcome = ?, tasso_order_id = ?, private = ?, ship_to = iif(?1 = 'not_taken', NULL, ship_to) WHERE id = ?", result.outcome, schema.Null(&result.tassoOrderID), result.private, a.sendID)
	s.reconcileOrReport(tx, a.kit.OrderID)
	return nil
}

// markInterrupted deals with a send that has no outcome while none is on the
// wire, which means that a crash or a failed commit came between.
func (s *Service) markInterrupted(tx *schema.Tx) error {
	orderIDs, err := schema.Column[int64](tx.Reader, "SELECT order_id FROM sends CROSS JOIN kits k ON k.id = kit_id WHERE outcome = 'in_flight'")
	tx.Exec("UPDATE sends SET outcome = 'interrupted' WHERE outcome = 'in_flight'")
	for _, orderID := range orderIDs {
		s.reconcileOrReport(tx, orderID)
	}
	return err
}
