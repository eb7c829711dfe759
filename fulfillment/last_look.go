package fulfillment

import (
	"context"
	"maps"
	"slices"
	"time"

	"onekit/internal/remote"
	"onekit/schema"
)

// lookLasts is how long a look at Shopify covers a kit. One look serves the kits that are next in the queue.
const lookLasts = 2 * time.Minute

// lastLook returns the call that asks Shopify how the kit's order stands, or nil if that has just been done or can't be.
func (s *Service) lastLook(tx *schema.Tx, k *Kit) call {
	maps.DeleteFunc(s.lookedAt, func(_ int64, at schema.Time) bool { return tx.Now.Sub(at) >= lookLasts || at > tx.Now })
	if s.Look == nil || s.lookedAt[k.ID] != 0 {
		return nil
	}
	kits := []Kit{*k}
	// A kit that has failed is asked about alone, in case its order is what Shopify fails on.
	if k.Attempts == 0 {
		next, _ := schema.All(tx.Reader, (*Kit).fields, selectKits+"WHERE due_at <= ? AND id <> ? ORDER BY due_at, id LIMIT ?", tx.Now, k.ID, s.LookSize-1)
		kits = append(kits, slices.DeleteFunc(next, func(other Kit) bool { return other.Attempts > 0 })...)
	}
	return func(ctx context.Context) error {
		began := s.DB.Now()
		var orderIDs []int64
		for _, k := range kits {
			orderIDs = append(orderIDs, k.OrderID)
		}
		pending, failure := s.Look(ctx, slices.Compact(slices.Sorted(slices.Values(orderIDs))))
		if failure != nil && (ctx.Err() != nil || remote.VendorOf(failure) == "") {
			return failure
		}
		reason, words := InternalError, "a change to the order could not be acted on"
		if failure != nil {
			s.shopifyBreaker.Failed(s.DB.Now().Time())
			reason, words = ShopifyUnavailable, remote.Explain(failure)
		} else {
			s.shopifyBreaker.Succeeded()
		}
		for _, k := range kits {
			if failure == nil && !slices.Contains(pending, k.OrderID) {
				s.lookedAt[k.ID] = began
			}
		}
		if s.lookedAt[k.ID] != 0 {
			return nil
		}
		return s.DB.Write(ctx, func(tx *schema.Tx) error {
			current, err := GetKit(tx.Reader, k.Ref())
			if err == nil && current.DueAt != 0 {
				s.postpone(tx, current, reason, words)
			}
			return err
		})
	}
}

// WaitingOnShopify returns the orders whose kits are held or scheduled there, and so need looking at again.
func WaitingOnShopify(r schema.Reader) ([]int64, error) {
	return schema.Column[int64](r, `SELECT DISTINCT order_id FROM kits WHERE status = ''
		AND (state = 'held' AND reason = 'on_hold' OR state = 'waiting' AND reason = 'scheduled')`)
}
