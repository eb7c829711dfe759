package fulfillment

import (
	"cmp"
	"context"
	"errors"
	"time"

	"onekit/fulfillment/tassosync"
	"onekit/internal/remote"
	"onekit/schema"
)

// How long listings keep reaching back to a send whose outcome is unknown: while its kit is unconfirmed, and after that.
// An order that is hidden for longer still shows when its status next changes.
const (
	searchUnconfirmedFor = 7 * 24 * time.Hour
	searchSettledFor     = 24 * time.Hour
)

// Poll learns what has changed at Tasso, and queues the orders that it concerns.
func (s *Service) Poll(ctx context.Context) error {
	if err := s.list(ctx, s.DB.Now()); err != nil {
		return err
	}
	if err := errors.Join(s.sync.FetchDue(ctx), s.queueChanged(ctx)); err != nil {
		return err
	}
	return s.DB.Write(ctx, func(tx *schema.Tx) error { schema.LastPoll.Set(tx, tx.Now, ""); return nil })
}

// list lists Tasso's orders from no later than from, and far enough back for any order that may be listed late.
func (s *Service) list(ctx context.Context, from schema.Time) error {
	r, now := s.DB.Read(ctx), s.DB.Now()
	listed, errListed := tassosync.Listed(r)
	sentAt, err := schema.Value[schema.Time](r, `SELECT min(at) FROM sends s INDEXED BY sends_unknown CROSS JOIN kits k ON k.id = kit_id
		WHERE (outcome = 'reply_lost' OR outcome = 'interrupted') AND at > ?1
		AND (k.state <> 'ordered' OR at > ?2 AND permit < coalesce(decisions ->> '$.resend.permit', 0))`, now.Add(-searchUnconfirmedFor), now.Add(-searchSettledFor))
	if err := cmp.Or(errListed, err); err != nil {
		return err
	}
	if sentAt != 0 {
		from = min(from, sentAt.Add(-tassosync.ClockSlack))
	}
	if listed.To < s.run.settledAt() {
		// The file may not know of the last sends before this start, or before an earlier one that was cut short.
		from = min(from, min(cmp.Or(listed.To, now), s.run.startedAt).Add(-s.run.Settle-tassosync.ClockSlack))
	}
	if err := s.sync.List(ctx, from); err != nil {
		return err
	}
	return s.queueChanged(ctx)
}

// queueChanged queues the Shopify orders that Tasso's changes may concern, and those whose kits wait for a listing.
func (s *Service) queueChanged(ctx context.Context) error {
	const batch = 200
	for more := true; more; {
		err := s.DB.Write(ctx, func(tx *schema.Tx) error {
			changed := tassosync.TakeChanged(tx, batch)
			for _, order := range changed {
				if order.KitID != 0 {
					queueWhere(tx, "id = ?2", order.KitID)
					continue
				}
				ref, _ := ParseRef(order.Reference)
				queueWhere(tx, "person = ?2 OR order_id = ?3", order.Person, ref.OrderID)
				wakeBehind(tx, order.Person)
			}
			if more = len(changed) == batch; !more {
				queueWhere(tx, "state = 'unconfirmed' OR state = 'held' AND reason = 'cannot_check'")
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// CheckLinks fetches the Tasso order of one link that waits to be checked, and reports whether there may be more.
// It only reads from Tasso, so it goes on while onekit is paused.
func (s *Service) CheckLinks(ctx context.Context) (more bool, err error) {
	if s.linkBreaker.Open(s.DB.Now().Time()) {
		return false, nil
	}
	// A link whose fetch keeps failing must not starve the others, so each failure starts at another.
	kits, err := schema.All(s.DB.Read(ctx), (*Kit).fields, selectKits+"WHERE state = 'unconfirmed' AND status = '' AND reason = 'checking_link'")
	if len(kits) == 0 {
		return false, err
	}
	k := kits[s.linkBreaker.Failures()%len(kits)]
	if err := s.sync.Fetch(ctx, k.Decisions.Link.TassoOrderID); err != nil {
		s.linkBreaker.Failed(s.DB.Now().Time())
		if remote.VendorOf(err) == "" {
			return false, err
		}
		return false, nil
	}
	s.linkBreaker.Succeeded()
	return true, s.DB.Write(ctx, func(tx *schema.Tx) error { return s.Reconcile(tx, k.OrderID) })
}
