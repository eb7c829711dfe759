package rotation

import (
	"context"
	"fmt"
	"slices"

	"onekit/internal/journal"
	"onekit/recharge"
	"onekit/schema"
)

// SweepDesync compares every rotation with its subscription, and marks a swap
// as due where they differ. Charges must have been fetched and applied first,
// or a rotation that is merely behind would be forced on Recharge.
func (s *Service) SweepDesync(ctx context.Context) error {
	for after := int64(0); ; {
		rotations, err := schema.All(s.DB.Read(ctx), (*Rotation).fields,
			selectRotations+"WHERE subscription_id > ? ORDER BY subscription_id LIMIT ?", after, recharge.PageSize)
		if err != nil {
			return err
		}
		if len(rotations) == 0 {
			return s.DB.Write(ctx, func(tx *schema.Tx) error { schema.LastDesyncSweep.Set(tx, tx.Now, ""); return nil })
		}
		if err := s.compareAll(ctx, rotations); err != nil {
			return err
		}
		after = rotations[len(rotations)-1].SubscriptionID
	}
}

func (s *Service) compareAll(ctx context.Context, rotations []Rotation) error {
	ids := make([]int64, len(rotations))
	for i, r := range rotations {
		ids[i] = r.SubscriptionID
	}
	subscriptions, err := s.Recharge.Subscriptions(ctx, ids)
	if err != nil {
		return err
	}
	return s.DB.Write(ctx, func(tx *schema.Tx) error {
		for _, subscription := range subscriptions {
			i, asked := slices.BinarySearch(ids, subscription.ID)
			r, _ := OfSubscription(tx.Reader, subscription.ID)
			// If the rotation moved or was swapped during the call, the reply is already old.
			if asked && r != nil && r.Place == rotations[i].Place && r.Epoch == rotations[i].Epoch && r.SeenAt == rotations[i].SeenAt {
				s.compare(tx, r, subscription)
			}
		}
		return nil
	})
}

func (s *Service) compare(tx *schema.Tx, r *Rotation, subscription recharge.Subscription) {
	if cancelled := !subscription.Active(); cancelled != r.Cancelled && subscription.Status != "" {
		// A fetch is newer than any webhook, whatever its time says.
		if r.setStatus(tx, cancelled, max(schema.At(subscription.UpdatedAt), r.StatusAt)); cancelled {
			return
		}
	}
	if r.Cancelled {
		return
	}
	products, err := s.Catalog.Get(tx.Reader)
	if err != nil {
		return
	}
	held, _ := products.ByVariant(subscription.Variant)
	unknown := held.Panel == "" && r.SwapAt == 0
	if r.SeenVariant != subscription.Variant || r.RenewsOn != subscription.NextChargeOn || r.UnknownVariant != unknown {
		r.SeenVariant, r.SeenAt, r.RenewsOn, r.UnknownVariant = subscription.Variant, tx.Now, subscription.NextChargeOn, unknown
		r.save(tx, r.Place)
	}
	if r.SwapAt != 0 || unknown {
		return
	}
	if position := slices.Index(r.Panels, held.Panel); r.Steps == 0 && position >= 0 && held.Panel != r.NextPanel() {
		// No charge has vouched for our position, which may come from a stale import.
		read := r.Place
		r.Position = position
		r.Epoch, r.MovedAt = r.Epoch+1, tx.Now
		r.save(tx, read)
		journal.Record(tx, journal.Entry{Subject: r.subject(), Event: "rotation.moved", Text: "took its position from Recharge: next is " + held.Panel})
	}
	if want, exists, _ := s.wanted(tx.Reader, r); exists && want.Variant != subscription.Variant || held.Panel != r.NextPanel() {
		r.wantSwap(tx)
		r.save(tx, r.Place)
		journal.Record(tx, journal.Entry{Subject: r.subject(), Event: "rotation.desync",
			Text: fmt.Sprintf("subscription %d holds %s while %s is next, so it will be swapped", r.SubscriptionID, held.SKU, r.NextPanel())})
	}
}
