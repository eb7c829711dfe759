package fulfillment

import (
	"context"
	"fmt"

	"onekit/internal/remote"
	"onekit/schema"
	"onekit/tasso"
)

// answer is what Tasso said to a kit order.
type answer struct {
	kit          Ref
	patientID    string
	tassoOrderID string
	err          error
}

// send places the order, once. The kit is already `sending` on disk, so a crash
// from here on leaves it unconfirmed, and never looking unsent.
func (s *Service) send(ctx context.Context, k *Kit, patientID string) error {
	replaces := k.Replaces
	// Tasso refuses to replace an order that it does not know, such as one that was linked by mistake.
	if old, _ := GetTassoOrder(s.DB.Read(ctx), replaces); old != nil && old.Status == "" {
		replaces = ""
	}
	// A shutdown waits for the answer: cutting the call would put the kit in doubt.
	id, err := s.Tasso.PlaceOrder(context.WithoutCancel(ctx), tasso.NewOrder{
		PatientID: patientID, Configuration: k.Configuration, Reference: k.Ref().String(), Replaces: replaces,
	})
	if s.heard(k, err); err == nil {
		s.breaker.Succeeded()
		s.OnOrdered(s.DB.Now().Sub(k.PaidAt))
	}
	s.unrecorded = &answer{k.Ref(), patientID, id, err}
	return s.recordAnswer(ctx)
}

// heard slows the queue after a call that failed for a reason other than the kit.
func (s *Service) heard(k *Kit, err error) {
	outcome := remote.OutcomeOf(err)
	if outcome == remote.OK {
		return
	}
	s.Log.Warn("a call to Tasso failed", "order_id", k.OrderID, "outcome", outcome, "error", err)
	if outcome != remote.Refused {
		s.breaker.Failed(s.DB.Now().Time())
	}
	if outcome == remote.Unknown {
		s.mustList = true
	}
}

// recordAnswer writes the last answer. Until that succeeds the answer is kept, and nothing else is sent.
func (s *Service) recordAnswer(ctx context.Context) error {
	last := s.unrecorded
	err := s.DB.Write(context.WithoutCancel(ctx), func(tx *schema.Tx) error {
		k, err := GetKit(tx.Reader, last.kit)
		// An earlier write may have taken effect and still reported failure.
		if err == nil && k.State == Sending {
			s.applyAnswer(tx, k, last)
		}
		return err
	})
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

func (s *Service) applyAnswer(tx *schema.Tx, k *Kit, a *answer) {
	switch remote.OutcomeOf(a.err) {
	case remote.OK:
		order := tassoOrderOrStub(tx, a.tassoOrderID)
		if order.KitID != 0 {
			s.doubt(tx, k, ReplyLost, fmt.Sprintf("Tasso answered with order %s, which is another kit's", order.ID))
			return
		}
		order.PlacedAt = k.SentAt
		if order.Status == "" { // the poll has not seen it first
			order.PatientID, order.Configuration = a.patientID, k.Configuration
			order.RawStatus, order.Status = "accepted", tasso.Accepted
			order.FetchAt = tx.Now.Add(fetchAfter)
		}
		k.own(tx, order, byOnekit, "Tasso accepted it as order "+order.ID)
	case remote.Unknown:
		s.doubt(tx, k, ReplyLost, remote.Explain(a.err))
	default:
		s.setBack(tx, k, a.err)
	}
}

// setBack records a failed call that ordered nothing.
func (s *Service) setBack(tx *schema.Tx, k *Kit, err error) {
	if remote.OutcomeOf(err) == remote.Refused {
		k.WatchAt = 0
		k.hold(tx, TassoRefused, remote.Explain(err))
	} else {
		s.postpone(tx, k, TassoUnavailable, remote.Explain(err))
	}
}

// doubt records that Tasso may or may not have the kit.
func (s *Service) doubt(tx *schema.Tx, k *Kit, reason Reason, private string) {
	if k.Doubts++; k.Doubts == 1 {
		k.DoubtedAt = k.SentAt
	}
	k.WatchAt = k.SentAt.Add(s.Settle)
	k.move(tx, Unconfirmed, reason, private)
	k.record(tx, "kit.unconfirmed", reason.Text())
}
