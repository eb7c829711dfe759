package ingest

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"onekit/fulfillment"
	"onekit/internal/inbox"
	"onekit/internal/remote"
	"onekit/recharge"
	"onekit/rotation"
	"onekit/schema"
)

const (
	// lookupShare is the part of Recharge's rate that lookups may take while swaps wait.
	lookupShare = 0.1
	// A listing reaches this far back at most. An older order is asked for by id.
	lookupSpan   = 24 * time.Hour
	lookupMargin = 10 * time.Minute
)

// lookups is the search for the charges of orders that wait for one. It belongs to one goroutine.
type lookups struct {
	wanted   map[int64]bool // order ids; empty between searches
	filter   recharge.ChargeFilter
	cursor   string
	pages    int
	lastCall schema.Time
}

// LookUpCharges makes one call to Recharge. When several orders wait, one listing serves them all.
func (s *Service) LookUpCharges(ctx context.Context) (more bool, err error) {
	search, now, r := &s.lookups, s.DB.Now(), s.DB.Read(ctx)
	if rate := s.RechargeRate; rate > 0 && now.Sub(search.lastCall).Seconds() < 1/(rate*lookupShare) {
		if busy, err := rotation.SwapIsDue(r, now); busy || err != nil {
			return false, err
		}
	}
	if len(search.wanted) == 0 {
		// While dispatch is behind, the charges may be here already.
		if behind, err := inbox.AnyDue(r, now.Add(-time.Second)); behind || err != nil {
			return false, err
		}
		due, err := fulfillment.DueLookups(r, now)
		if len(due) == 0 {
			return false, err
		}
		search.begin(due, now)
	}

	search.lastCall = now
	charges, next, failure := s.Vendors.Recharge.ChargePage(ctx, search.filter, search.cursor)
	results := search.take(charges, next, failure)
	var deliveries []inbox.EncodedDelivery
	found := make(map[int64]bool)
	for _, charge := range charges {
		if results[charge.OrderID] != "" {
			found[charge.OrderID] = true
			deliveries = append(deliveries, inbox.Encode(inbox.Recharge, inbox.TopicLookup, "", charge.Body))
		}
	}
	if err := s.appendAll(ctx, deliveries); err != nil {
		return false, err
	}
	// In batches, since intake waits behind each.
	for orderIDs := range slices.Chunk(slices.Sorted(maps.Keys(results)), dispatchBatch) {
		err := s.DB.Write(ctx, func(tx *schema.Tx) error {
			for _, orderID := range orderIDs {
				fulfillment.LookedUp(tx, s.Backoff, orderID, found[orderID], results[orderID])
			}
			return nil
		})
		if err != nil {
			return false, err
		}
		s.Burst.Yield(ctx)
	}
	return true, nil
}

func (l *lookups) begin(due []fulfillment.Lookup, now schema.Time) {
	*l = lookups{wanted: make(map[int64]bool), lastCall: l.lastCall}
	since := now
	for _, lookup := range due {
		if now.Sub(lookup.PaidAt) < lookupSpan {
			l.wanted[lookup.OrderID], since = true, min(since, lookup.PaidAt)
		}
	}
	l.filter.UpdatedSince = since.Add(-lookupMargin).Time()
	if first := due[0].OrderID; len(l.wanted) <= 1 || !l.wanted[first] {
		l.wanted, l.filter = map[int64]bool{first: true}, recharge.ChargeFilter{OrderID: first}
	}
}

// take notes a page, and returns what can now be said of each order that is done with.
func (l *lookups) take(charges []recharge.Charge, next string, failure error) map[int64]string {
	results := make(map[int64]string)
	for _, charge := range charges {
		if l.wanted[charge.OrderID] {
			results[charge.OrderID] = fmt.Sprintf("found charge %d", charge.ID)
			delete(l.wanted, charge.OrderID)
		}
	}
	l.pages++
	// If Recharge ignored the filter for one order, paging on would read the whole shop.
	if failure == nil && next != "" && next != l.cursor && l.pages < remote.MaxPages && l.filter.OrderID == 0 {
		l.cursor = next
		return results
	}
	result := "Recharge has no charge for it yet"
	if failure != nil {
		result = failure.Error()
	}
	for orderID := range l.wanted {
		results[orderID] = result
	}
	clear(l.wanted)
	return results
}
