// Package rechargesim is a Recharge store behind real HTTP, with a ledger for
// tests to check. It shares no code with the client. Its methods are safe for
// concurrent use, and those that change something panic on an unknown id.
package rechargesim

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"onekit/internal/remote/remotesim"
)

// The store's credentials.
const (
	Token        = "sk_test_simulated_recharge_token"
	ClientSecret = "simulated-recharge-client-secret"
)

const (
	firstSubscriptionID = 410_000_001
	firstChargeID       = 930_000_001
	billingInterval     = 30 * 24 * time.Hour
)

// Product is a variant that Recharge knows from Shopify.
type Product struct {
	Variant    int64
	SKU, Title string
	Cents      int
}

// Customer is a buyer, and where their orders go.
type Customer struct {
	ShopifyID int64 // 0 is sent as null
	Email     string
	Address   Address
}

// Address is a shipping address, with the province spelled out. An empty field is sent as null.
type Address struct {
	FirstName, LastName, Line1, Line2, City, Province, ZIP, Country, Phone, Company string
}

// Subscription bills its Product, whatever that is at the time.
type Subscription struct {
	ID       int64
	Customer Customer
	Product
	Quantity     int
	Status       string // active, cancelled or expired
	SKUOverride  bool   // a swap keeps the old SKU
	Prepaid      bool   // a swap is refused
	NextChargeAt time.Time
	UpdatedAt    time.Time
	BusyUntil    time.Time // a swap gets 409 before this

	queuedCharge int64
}

// Line is a line of a charge.
type Line struct {
	SubscriptionID int64 // 0 for a one-time item
	Product
	Quantity int
}

// Charge is a payment, made or queued.
type Charge struct {
	ID, OrderID int64
	Customer    Customer
	Status      string
	Checkout    bool
	Lines       []Line

	ScheduledAt, ProcessedAt, UpdatedAt time.Time
	HiddenUntil                         time.Time // the API leaves it out before this
}

func (c *Charge) clone() Charge {
	clone := *c
	clone.Lines = slices.Clone(c.Lines)
	return clone
}

// Swap is an accepted request to set a subscription's variant, even to the one it had.
type Swap struct {
	SubscriptionID, From, To int64
	At                       time.Time
}

// Sim is the store. It is an http.Handler.
type Sim struct {
	remotesim.Faults
	remotesim.Registry
	now    func() time.Time
	routes *http.ServeMux

	mu            sync.Mutex
	products      map[int64]Product
	subscriptions []*Subscription // by id
	charges       []*Charge       // by id
	byUpdate      remotesim.Index[*Charge]
	byOrder       map[int64][]*Charge
	swaps         []Swap
	scopes        []string
	listingLag    time.Duration
	bucket        bucket
}

// New returns an empty store whose token has every scope and no rate limit.
func New(now func() time.Time) *Sim {
	s := &Sim{
		now:      now,
		products: make(map[int64]Product),
		byOrder:  make(map[int64][]*Charge),
		scopes:   []string{"read_orders", "read_subscriptions", "write_subscriptions"},
	}
	s.routes = s.newRoutes()
	return s
}

func (s *Sim) timestamp() time.Time { return s.now().UTC().Truncate(time.Second) }

// AddProducts makes variants known. A swap to any other is refused.
func (s *Sim) AddProducts(products ...Product) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, product := range products {
		s.products[product.Variant] = product
	}
}

// SetListingLag hides charges paid from now on from the API for that long.
func (s *Sim) SetListingLag(lag time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listingLag = lag
}

// Subscribe adds a subscription and gives it an id. It charges nothing.
func (s *Sim) Subscribe(subscription Subscription) Subscription {
	s.mu.Lock()
	defer s.mu.Unlock()
	subscription.ID = firstSubscriptionID + int64(len(s.subscriptions))
	subscription.Quantity = cmp.Or(subscription.Quantity, 1)
	subscription.Status = cmp.Or(subscription.Status, "active")
	subscription.UpdatedAt = s.timestamp()
	subscription.NextChargeAt = cmp.Or(subscription.NextChargeAt, s.timestamp().Add(billingInterval))
	s.subscriptions = append(s.subscriptions, &subscription)
	return subscription
}

// UpdateSubscription changes a subscription as the merchant or the subscriber might. It is not recorded as a Swap.
func (s *Sim) UpdateSubscription(id int64, edit func(*Subscription)) Subscription {
	s.mu.Lock()
	defer s.mu.Unlock()
	subscription := must(s.subscription(id), id)
	subscription.UpdatedAt = s.timestamp()
	edit(subscription)
	return *subscription
}

// UpdateCharge changes a charge, as a refund does.
func (s *Sim) UpdateCharge(id int64, edit func(*Charge)) Charge {
	s.mu.Lock()
	defer s.mu.Unlock()
	charge := must(s.charge(id), id).clone()
	charge.UpdatedAt = s.timestamp()
	edit(&charge)
	return s.save(charge)
}

// save adds a charge with no id or replaces one, and keeps the indexes right.
func (s *Sim) save(charge Charge) Charge {
	stored := s.charge(charge.ID)
	if stored == nil {
		stored, charge.ID = new(Charge), firstChargeID+int64(len(s.charges))
		s.charges = append(s.charges, stored)
	} else {
		s.byUpdate.Remove(stored)
	}
	if charge.OrderID != stored.OrderID {
		s.byOrder[charge.OrderID] = append(s.byOrder[charge.OrderID], stored)
	}
	*stored = charge.clone()
	s.byUpdate.Insert(stored)
	return charge
}

// Subscription looks one up.
func (s *Sim) Subscription(id int64) (Subscription, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if subscription := s.subscription(id); subscription != nil {
		return *subscription, true
	}
	return Subscription{}, false
}

// Subscriptions returns them all, oldest first.
func (s *Sim) Subscriptions() []Subscription {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := make([]Subscription, len(s.subscriptions))
	for i, subscription := range s.subscriptions {
		all[i] = *subscription
	}
	return all
}

// Charges returns them all by id, queued and hidden ones too.
func (s *Sim) Charges() []Charge {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := make([]Charge, len(s.charges))
	for i, charge := range s.charges {
		all[i] = charge.clone()
	}
	return all
}

// Swaps returns them all, oldest first.
func (s *Sim) Swaps() []Swap {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.swaps)
}

func (s *Sim) subscription(id int64) *Subscription {
	return nth(s.subscriptions, id-firstSubscriptionID)
}

func (s *Sim) charge(id int64) *Charge { return nth(s.charges, id-firstChargeID) }

func nth[T any](items []*T, n int64) *T {
	if n < 0 || n >= int64(len(items)) {
		return nil
	}
	return items[n]
}

func must[T any](found *T, id int64) *T {
	if found == nil {
		panic(fmt.Sprintf("rechargesim: there is no %T with id %d", found, id))
	}
	return found
}
