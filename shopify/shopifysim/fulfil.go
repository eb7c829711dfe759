package shopifysim

import (
	"slices"
	"time"
)

const (
	fulfilScope         = "write_merchant_managed_fulfillment_orders"
	readFulfilmentScope = "read_merchant_managed_fulfillment_orders"
)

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
	from, found := s.fulfilmentOrder(input.Orders[0].ID)
	if !found {
		return refused("fulfillment", "The fulfillment order does not exist.")
	}
	if status := s.statusOf(from); status != "OPEN" && status != "IN_PROGRESS" {
		return refused("fulfillment", "The fulfillment order is "+status+".")
	}
	made := Fulfilment{from.order.ID, nil, input.Tracking.Company, input.Tracking.Number, input.NotifyCustomer, s.now()}
	for _, asked := range input.Orders[0].Lines {
		at := slices.IndexFunc(from.lines, func(l share) bool { return l.line.ID == idOf("FulfillmentOrderLineItem", asked.ID) })
		if at < 0 || asked.Quantity < 1 || asked.Quantity > from.lines[at].remaining {
			return refused("fulfillment", "The line item or its quantity is not valid.")
		}
		from.lines[at].remaining -= asked.Quantity
		made.Lines = append(made.Lines, FulfilledLine{from.lines[at].line.ID, asked.Quantity})
	}
	for _, share := range from.lines {
		if len(input.Orders[0].Lines) == 0 && share.remaining > 0 {
			made.Lines = append(made.Lines, FulfilledLine{share.line.ID, share.remaining})
		}
	}
	s.update(from.order.ID, 0, func(order *Order) {
		for _, fulfilled := range made.Lines {
			order.line(fulfilled.LineID).Fulfilled += fulfilled.Quantity
		}
		order.trackingNumbers = append(order.trackingNumbers, made.Number)
	})
	s.fulfilments = append(s.fulfilments, made)
	return mutated("fulfillment", record(property{"id", gid("Fulfillment", int64(len(s.fulfilments)))}))
}
