package shopifysim

import (
	"fmt"
	"slices"
	"time"
)

// change is Update, but the order gets a later updated_at even if the clock stands still.
func (s *Sim) change(orderID int64, edit func(*Order)) Order {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.update(orderID, time.Second, edit)
}

// Touch changes nothing but the order's updated_at, as a note or another app's metafield would.
func (s *Sim) Touch(orderID int64) Order { return s.change(orderID, func(*Order) {}) }

// ChangeAddress replaces the shipping address.
func (s *Sim) ChangeAddress(orderID int64, address Address) Order {
	return s.change(orderID, func(order *Order) { order.Address = address })
}

// SetTags replaces the order's tags.
func (s *Sim) SetTags(orderID int64, tags ...string) Order {
	return s.change(orderID, func(order *Order) { order.Tags = slices.Clone(tags) })
}

// HoldFulfilment puts all the order's fulfilment orders on hold.
func (s *Sim) HoldFulfilment(orderID int64) Order {
	return s.change(orderID, func(order *Order) { order.FulfilmentHold = "ON_HOLD" })
}

// ReleaseFulfilment lifts the hold.
func (s *Sim) ReleaseFulfilment(orderID int64) Order {
	return s.change(orderID, func(order *Order) { order.FulfilmentHold = "" })
}

// SetHighRisk sets the result of the fraud analysis. It leaves updated_at alone, so no listing shows that it changed.
func (s *Sim) SetHighRisk(orderID int64, high bool) Order {
	s.mu.Lock()
	defer s.mu.Unlock()
	order := s.mustFind(orderID)
	order.HighRisk = high
	return order.clone()
}

// ScheduleLine gives one unit of a line to each date, in place of any earlier
// schedule. A date's fulfilment order is SCHEDULED until the clock reaches it.
// Any further units can be fulfilled at once.
func (s *Sim) ScheduleLine(orderID, lineID int64, dates ...time.Time) Order {
	return s.change(orderID, func(order *Order) {
		if units := order.line(lineID).Quantity; len(dates) > units {
			panic(fmt.Sprintf("shopifysim: line %d has %d units for %d dates", lineID, units, len(dates)))
		}
		if order.Schedule == nil {
			order.Schedule = make(map[int64][]time.Time)
		}
		order.Schedule[lineID] = slices.SortedFunc(slices.Values(dates), time.Time.Compare)
	})
}
