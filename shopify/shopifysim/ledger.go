// Package shopifysim is a Shopify store with a ledger for tests: the bodies
// and signatures of its webhooks and of Joy's, and its Admin API behind real
// HTTP. It shares no code with the client. Its methods are safe for concurrent
// use, and those that change an order panic if there is none.
package shopifysim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"onekit/internal/remote/remotesim"
)

// The store's identity and credentials.
const (
	ShopDomain    = "simulated-labs.myshopify.com"
	ShopID        = 61_500_200_300
	WebhookSecret = "simulated-shopify-webhook-secret"
	AccessToken   = "simulated-shopify-access-token"
	ClientID      = "simulated-shopify-client-id"
	ClientSecret  = "simulated-shopify-client-secret"
	JoySecret     = "simulated-joy-api-secret"
)

const (
	firstOrderID  = 1<<53 + 1 // so that a float can't tell neighbours apart
	firstLineID   = 15_300_000_000_001
	firstRefundID = 970_000_000_001

	firstScheduledID = 6_400_000_000_001
)

// Customer is a buyer. The zero Customer is sent as null.
type Customer struct {
	ID                         int64
	Email, FirstName, LastName string
}

// Address is a shipping address. The zero Address is sent as null.
type Address struct {
	FirstName, LastName, Line1, Line2, City string
	Province, ProvinceCode, ZIP             string
	Country, CountryCode, Phone, Company    string
}

// Line is a line of an order. A zero Variant or SKU is sent as null.
type Line struct {
	ID, Variant int64
	SKU, Title  string
	Cents       int // the price of one unit
	Discount    int // the cents taken off each unit
	Quantity    int
	Removed     int // units edited out or refunded
	Fulfilled   int
}

// Current counts the units that are still on the order.
func (l Line) Current() int { return l.Quantity - l.Removed }

func (l Line) unitCents() int { return l.Cents - l.Discount }
func (l Line) remaining() int { return max(0, l.Current()-l.Fulfilled) }

// Order is an order as the store has it.
type Order struct {
	ID              int64
	Name            string
	Test            bool
	Renewal         bool // made by a subscription app, with no checkout
	FinancialStatus string
	Tags            []string
	HighRisk        bool // the fraud analysis recommends cancelling it

	CreatedAt, ProcessedAt, UpdatedAt, CancelledAt time.Time

	Customer Customer
	Address  Address
	Lines    []Line
	Refunds  []Refund
	// Outstanding is what edits have left the buyer to pay. It is negative if the shop owes them.
	Outstanding int

	// Anonymous renders the order as an app without access to personal data sees it.
	Anonymous bool
	// RoutedAt is when its fulfilment orders appear.
	RoutedAt time.Time
	// FulfilmentHold, such as ON_HOLD or SCHEDULED, is the status of those that are not closed.
	FulfilmentHold string
	// Schedule holds, by line, the dates of its scheduled units, earliest first.
	Schedule map[int64][]time.Time

	trackingNumbers []string
	credited        int // refunded beyond the price of removed units
}

func (o *Order) clone() Order {
	clone := *o
	clone.Lines, clone.trackingNumbers = slices.Clone(o.Lines), slices.Clone(o.trackingNumbers)
	clone.Refunds, clone.Tags, clone.Schedule = slices.Clone(o.Refunds), slices.Clone(o.Tags), maps.Clone(o.Schedule)
	return clone
}

// Sim is the store. It is an http.Handler.
type Sim struct {
	remotesim.Faults
	remotesim.Registry
	now func() time.Time

	mu           sync.Mutex
	orders       map[int64]*Order
	byUpdate     remotesim.Index[*Order]
	lines        int64
	refunded     map[int64]*Order // by refund
	deliveries   int64
	routingDelay time.Duration
	fulfilments  []Fulfilment
	scheduled    []scheduledDate // by fulfilment order, from firstScheduledID
	scopes       []string
	tokens       map[string]time.Time // when each expires
	granted      int
	throttle     throttle
}

// New returns an empty store whose app has every scope that onekit needs, and is never throttled.
func New(now func() time.Time) *Sim {
	return &Sim{
		now:      now,
		orders:   make(map[int64]*Order),
		refunded: make(map[int64]*Order),
		tokens:   make(map[string]time.Time),
		scopes:   []string{"read_orders", "read_customers", "read_products", fulfilScope},
	}
}

func (s *Sim) timestamp() time.Time { return s.now().UTC().Truncate(time.Second) }

// SetRoutingDelay makes the fulfilment orders of later orders appear that long after them.
func (s *Sim) SetRoutingDelay(delay time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.routingDelay = delay
}

// Place records an order. What is left zero gets its default: new ids, paid, now, one unit a line.
func (s *Sim) Place(order Order) Order {
	s.mu.Lock()
	defer s.mu.Unlock()
	order = order.clone()
	if s.orders[order.ID] != nil {
		panic(fmt.Sprintf("shopifysim: there is an order %d already", order.ID))
	}
	for id := firstOrderID + int64(len(s.orders)); order.ID == 0; id++ {
		if s.orders[id] == nil {
			order.ID = id
		}
	}
	order.Name = cmp.Or(order.Name, fmt.Sprintf("#%d", 1001+len(s.orders)))
	order.FinancialStatus = cmp.Or(order.FinancialStatus, "paid")
	order.CreatedAt = cmp.Or(order.CreatedAt, order.ProcessedAt, s.timestamp())
	order.ProcessedAt = cmp.Or(order.ProcessedAt, order.CreatedAt)
	order.UpdatedAt = cmp.Or(order.UpdatedAt, order.ProcessedAt)
	order.RoutedAt = cmp.Or(order.RoutedAt, order.CreatedAt.Add(s.routingDelay))
	if order.Renewal && order.Tags == nil {
		order.Tags = []string{"Subscription", "Subscription Recurring Order"}
	}
	for i, line := range order.Lines {
		order.Lines[i] = s.withDefaults(line)
	}
	s.orders[order.ID] = &order
	s.byUpdate.Insert(&order)
	return order.clone()
}

func (s *Sim) withDefaults(line Line) Line {
	line.ID, line.Quantity = cmp.Or(line.ID, firstLineID+s.lines), cmp.Or(line.Quantity, 1)
	s.lines++
	return line
}

// Update changes any fields of an order. Unlike Edit, it leaves the payments and refunds to the caller.
func (s *Sim) Update(id int64, edit func(*Order)) Order {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.update(id, 0, edit)
}

// update moves the order's updated_at to now, or by minStep if that is later.
func (s *Sim) update(id int64, minStep time.Duration, edit func(*Order)) Order {
	order := s.mustFind(id)
	s.byUpdate.Remove(order)
	order.UpdatedAt = order.UpdatedAt.Add(max(s.timestamp().Sub(order.UpdatedAt), minStep))
	edit(order)
	s.byUpdate.Insert(order)
	return order.clone()
}

func (s *Sim) mustFind(id int64) *Order {
	order := s.orders[id]
	if order == nil {
		panic(fmt.Sprintf("shopifysim: there is no order %d", id))
	}
	return order
}

// Cancel cancels an order and refunds nothing, so it still reads as paid.
func (s *Sim) Cancel(id int64) Order {
	return s.Update(id, func(order *Order) { order.CancelledAt = order.UpdatedAt })
}

// Order looks one up.
func (s *Sim) Order(id int64) (Order, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if order := s.orders[id]; order != nil {
		return order.clone(), true
	}
	return Order{}, false
}

// Position is the order's place in a listing by time of update.
func (o *Order) Position() remotesim.Position {
	return remotesim.Position{Updated: o.UpdatedAt.Unix(), ID: o.ID}
}
