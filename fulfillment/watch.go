package fulfillment

import (
	"context"
	"fmt"
	"time"

	"onekit/internal/journal"
	"onekit/schema"
	"onekit/tasso"
)

// watchAgainAfter is the wait before another look at a kit whose lateness has a known cause.
const watchAgainAfter = 10 * time.Minute

// Watch tells a person about the kits that have stayed too long as they are,
// and reports whether there may be more.
func (s *Service) Watch(ctx context.Context) (more bool, err error) {
	more, err = schema.Value[bool](s.DB.Read(ctx), "SELECT 1 FROM kits WHERE watch_at <= ? LIMIT 1", s.DB.Now())
	if !more {
		return false, err
	}
	return true, s.DB.Write(ctx, func(tx *schema.Tx) error {
		kits, err := schema.All(tx.Reader, (*Kit).fields, selectKits+"WHERE watch_at <= ? ORDER BY watch_at LIMIT 100", tx.Now)
		for _, k := range kits {
			k.WatchAt = 0
			if excused := s.overdue(tx, &k); excused {
				k.WatchAt = tx.Now.Add(min(watchAgainAfter, s.Settle))
			}
			k.save(tx)
		}
		return err
	})
}

// overdue acts on a kit whose time has come, unless one wider problem stands for it.
func (s *Service) overdue(tx *schema.Tx, k *Kit) (excused bool) {
	if k.State == Held {
		journal.Open(tx, k.problem(journal.Kind(k.Reason), k.Reason.Text()))
		return false
	}
	// After an outage a kit gets as long again as it had in the first place.
	grace := orderWithin
	if k.State == Unconfirmed {
		grace = s.Settle
	}
	if journal.InOutage(tx, vendor, grace) {
		return true
	}
	switch k.State {
	case Waiting, Sending:
		if paused, _ := schema.Paused.At(tx.Reader); paused != 0 {
			journal.Open(tx, journal.Problem{Kind: journal.StillPaused, Subject: journal.Service,
				Cause: "onekit has been paused since " + paused.String() + ", and paid kits are waiting"})
			return true
		}
		// One that is due and only awaits its turn, say after a restart, gets until the next look.
		if k.Attempts == 0 && k.Reason == "" && tx.Now < k.DueAt.Add(orderWithin) {
			return true
		}
		cause := "the kit is still not ordered"
		if k.Reason != "" {
			cause += ": " + k.Reason.Text()
		}
		journal.Open(tx, k.problem(journal.NotOrdered, cause))
	case Unconfirmed:
		cause := k.Reason.Text() + ", and its listing has not settled that"
		if candidates, _ := Candidates(tx.Reader, k); len(candidates) > 0 {
			cause = k.Reason.Text() + "; it may be Tasso order " + orderIDs(candidates)
		}
		journal.Open(tx, k.problem(journal.Unconfirmed, cause))
	case Ordered:
		return k.stalled(tx)
	}
	return false
}

// stalled acts on an ordered kit that has stayed too long at one stage.
func (k *Kit) stalled(tx *schema.Tx) (excused bool) {
	// After a long stop the kit has probably moved on, and only our news is old.
	if polled, _ := schema.LastPoll.At(tx.Reader); polled < tx.Now.Add(-fetchAfter) {
		return true
	}
	if replacedByUs(tx, k.TassoOrderID) {
		return false
	}
	switch k.Status {
	case tasso.AtPatient:
		journal.Announce(tx, journal.Entry{Subject: k.Subject(), Event: journal.KitNotReturned, Text: "delivered 14 days ago, and not sent back"},
			journal.Notice{CustomerID: k.CustomerID, TassoOrderID: k.TassoOrderID})
	case tasso.InTransitToPatient, tasso.InTransitToLab:
		journal.Open(tx, k.problem(journal.StuckInTransit, fmt.Sprintf("Tasso order %s has been in transit for 10 days", k.TassoOrderID)))
	default:
		journal.Open(tx, k.problem(journal.NotShipped, fmt.Sprintf("Tasso order %s has not shipped after 5 days", k.TassoOrderID)))
	}
	return false
}
