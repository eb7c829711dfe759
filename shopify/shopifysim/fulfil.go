package shopifysim

import (
	"cmp"
	"slices"
	"time"
)

const fulfilScope = "write_merchant_managed_fulfillment_orders"

// Fulfilment is an accepted fulfillmentCreate.
type Fulfilment struct {
	OrderID         int64
	Lines           []FulfilledLine
	Carrier, Number string
	NotifyCustomer  bool
	At              time.Time
}

// FulfilledLine is so many units of an order's line.
type FulfilledLine struct {
	LineID   int64
	Quantity int
}

// Fulfilments returns them all, oldest first.
func (s *Sim) Fulfilments() []Fulfilment {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.fulfilments)
}

// Each order has one fulfilment order, which reuses the numeric ids of the order and its lines.

func (s *Sim) lacksFulfilmentOrder(order *Order) bool {
	return !s.visible(order) || s.now().Before(order.RoutedAt)
}

func (o *Order) fulfilmentStatus() string {
	switch {
	case !o.CancelledAt.IsZero(), !slices.ContainsFunc(o.Lines, func(l Line) bool { return l.remaining() > 0 }):
		return "CLOSED"
	case len(o.trackingNumbers) > 0:
		return cmp.Or(o.FulfilmentHold, "IN_PROGRESS")
	default:
		return cmp.Or(o.FulfilmentHold, "OPEN")
	}
}

func (s *Sim) findFulfilmentOrder(f field) any {
	if order := s.orders[idOf("FulfillmentOrder", argument[string](f, "id"))]; !s.lacksFulfilmentOrder(order) {
		return s.fulfilmentOrderNode(order)
	}
	return nil
}

func (s *Sim) fulfilmentOrderNode(order *Order) object {
	scalars := record(property{"id", gid("FulfillmentOrder", order.ID)}, property{"status", order.fulfilmentStatus()})
	return func(f field) any {
		if f.name != "lineItems" {
			return scalars(f)
		}
		return pageOf(f, order.Lines, func(line Line) object {
			return record(
				property{"id", gid("FulfillmentOrderLineItem", line.ID)},
				property{"remainingQuantity", line.remaining()},
				property{"lineItem", s.lineNode(line)},
			)
		})
	}
}

type fulfilmentInput struct {
	Orders []struct {
		ID    string `json:"fulfillmentOrderId"`
		Lines []struct {
			ID       string `json:"id"`
			Quantity int    `json:"quantity"`
		} `json:"fulfillmentOrderLineItems"`
	} `json:"lineItemsByFulfillmentOrder"`
	Tracking struct {
		Company string `json:"company"`
		Number  string `json:"number"`
	} `json:"trackingInfo"`
	NotifyCustomer bool `json:"notifyCustomer"`
}

// fulfil has no idempotency, and takes a request with no lines to mean all of them.
func (s *Sim) fulfil(f field) any {
	input := argument[fulfilmentInput](f, "fulfillment")
	if len(input.Orders) != 1 {
		return refused("fulfillment", "Name exactly one fulfillment order.")
	}
	order := s.orders[idOf("FulfillmentOrder", input.Orders[0].ID)]
	if s.lacksFulfilmentOrder(order) {
		return refused("fulfillment", "The fulfillment order does not exist.")
	}
	if status := order.fulfilmentStatus(); status != "OPEN" && status != "IN_PROGRESS" {
		return refused("fulfillment", "The fulfillment order is "+status+".")
	}
	made := Fulfilment{order.ID, nil, input.Tracking.Company, input.Tracking.Number, input.NotifyCustomer, s.now()}
	lines := slices.Clone(order.Lines)
	for _, asked := range input.Orders[0].Lines {
		at := slices.IndexFunc(lines, func(l Line) bool { return l.ID == idOf("FulfillmentOrderLineItem", asked.ID) })
		if at < 0 || asked.Quantity < 1 || asked.Quantity > lines[at].remaining() {
			return refused("fulfillment", "The line item or its quantity is not valid.")
		}
		lines[at].Fulfilled += asked.Quantity
		made.Lines = append(made.Lines, FulfilledLine{lines[at].ID, asked.Quantity})
	}
	for i, line := range lines {
		if len(input.Orders[0].Lines) == 0 && line.remaining() > 0 {
			lines[i].Fulfilled += line.remaining()
			made.Lines = append(made.Lines, FulfilledLine{line.ID, line.remaining()})
		}
	}
	s.update(order.ID, 0, func(order *Order) {
		order.Lines, order.trackingNumbers = lines, append(order.trackingNumbers, made.Number)
	})
	s.fulfilments = append(s.fulfilments, made)
	return mutated("fulfillment", record(property{"id", gid("Fulfillment", int64(len(s.fulfilments)))}))
}
