package shopifysim

import (
	"cmp"
	"slices"
	"time"
)

// fulfilmentOrder is a view of an order. The units with no date are in one that
// reuses the order's id, and those of each scheduled date are in another.
type fulfilmentOrder struct {
	id    int64
	order *Order
	date  time.Time // zero if it is not scheduled
	lines []share
}

// share is the part of a line that is in one fulfilment order.
type share struct {
	line             Line
	total, remaining int
}

type scheduledDate struct {
	orderID int64
	date    time.Time
}

// fulfilmentOrders counts a line's earliest units as the fulfilled ones, and its latest as the removed ones.
func (s *Sim) fulfilmentOrders(order *Order) []fulfilmentOrder {
	if !s.visible(order) || s.now().Before(order.RoutedAt) {
		return nil
	}
	var all []fulfilmentOrder
	for _, line := range order.Lines {
		dates := order.Schedule[line.ID]
		for unit, date := range append(make([]time.Time, line.Quantity-len(dates)), dates...) {
			at := slices.IndexFunc(all, func(f fulfilmentOrder) bool { return f.date.Equal(date) })
			if at < 0 {
				at, all = len(all), append(all, fulfilmentOrder{id: s.fulfilmentOrderID(order.ID, date), order: order, date: date})
			}
			all[at].add(line, unit)
		}
	}
	return all
}

func (f *fulfilmentOrder) add(line Line, unit int) {
	if len(f.lines) == 0 || f.lines[len(f.lines)-1].line.ID != line.ID {
		f.lines = append(f.lines, share{line: line})
	}
	if last := &f.lines[len(f.lines)-1]; unit < line.Current() {
		last.total++
		if unit >= line.Fulfilled {
			last.remaining++
		}
	}
}

func (s *Sim) fulfilmentOrderID(orderID int64, date time.Time) int64 {
	if date.IsZero() {
		return orderID
	}
	key := scheduledDate{orderID, date}
	if !slices.Contains(s.scheduled, key) {
		s.scheduled = append(s.scheduled, key)
	}
	return firstScheduledID + int64(slices.Index(s.scheduled, key))
}

func (s *Sim) fulfilmentOrder(gid string) (fulfilmentOrder, bool) {
	id := idOf("FulfillmentOrder", gid)
	order := s.orders[id]
	if n := id - firstScheduledID; n >= 0 && n < int64(len(s.scheduled)) {
		order = s.orders[s.scheduled[n].orderID]
	}
	for _, f := range s.fulfilmentOrders(order) {
		if f.id == id {
			return f, true
		}
	}
	return fulfilmentOrder{}, false
}

func (s *Sim) statusOf(f fulfilmentOrder) string {
	switch {
	case !f.order.CancelledAt.IsZero(), !slices.ContainsFunc(f.lines, func(l share) bool { return l.remaining > 0 }):
		return "CLOSED"
	case f.order.FulfilmentHold != "":
		return f.order.FulfilmentHold
	case s.now().Before(f.date):
		return "SCHEDULED"
	case slices.ContainsFunc(f.lines, func(l share) bool { return l.remaining < l.total }):
		return "IN_PROGRESS"
	default:
		return "OPEN"
	}
}

func (s *Sim) findFulfilmentOrder(f field) any {
	if found, ok := s.fulfilmentOrder(argument[string](f, "id")); ok {
		return s.fulfilmentOrderNode(found)
	}
	return nil
}

func (s *Sim) fulfilmentOrderNode(from fulfilmentOrder) object {
	scalars := record(
		property{"id", gid("FulfillmentOrder", from.id)},
		property{"status", s.statusOf(from)},
		property{"fulfillAt", cmp.Or(from.date, from.order.CreatedAt).UTC()},
	)
	return func(f field) any {
		if f.name != "lineItems" {
			return scalars(f)
		}
		return pageOf(f, from.lines, func(share share) object {
			return record(
				property{"id", gid("FulfillmentOrderLineItem", share.line.ID)},
				property{"totalQuantity", share.total},
				property{"remainingQuantity", share.remaining},
				property{"lineItem", s.lineNode(share.line)},
			)
		})
	}
}
