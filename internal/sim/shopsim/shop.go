// Package shopsim is a simulated shop that sells through the Shopify, Recharge
// and Tasso simulators. Each action, such as a checkout, updates them and
// returns the webhooks that it would cause, for the caller to deliver, drop,
// repeat or reorder. The same actions on the same clock give the same ids and bytes.
//
// A Shop is safe for concurrent use. An action that could not happen, such as
// renewing a cancelled subscription, is the caller's bug and panics.
package shopsim

import (
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"onekit/recharge/rechargesim"
	"onekit/shopify/shopifysim"
	"onekit/tasso/tassosim"
)

// Shop is the three simulators, each on its own loopback port.
type Shop struct {
	Tasso    *tassosim.Sim
	Recharge *rechargesim.Sim
	Shopify  *shopifysim.Sim

	TassoURL, RechargeURL, ShopifyURL string

	now     func() time.Time
	servers []*httptest.Server

	mu          sync.Mutex
	customers   int
	subscribers map[int64]parties // by subscription
	sales       []Sale
	saleOf      map[int64]int // the index in sales, by order
}

// Start opens a shop that sells the Catalog.
func Start(now func() time.Time) *Shop {
	s := &Shop{
		Tasso:       tassosim.New(now),
		Recharge:    rechargesim.New(now),
		Shopify:     shopifysim.New(now),
		now:         now,
		subscribers: make(map[int64]parties),
		saleOf:      make(map[int64]int),
	}
	var configurations []string
	for _, product := range Catalog() {
		s.Recharge.AddProducts(product.inRecharge())
		if product.IsKit() {
			configurations = append(configurations, product.Configuration)
		}
	}
	s.Tasso.SetConfigurations(configurations...)
	s.servers = []*httptest.Server{httptest.NewServer(s.Tasso), httptest.NewServer(s.Recharge), httptest.NewServer(s.Shopify)}
	s.TassoURL, s.RechargeURL, s.ShopifyURL = s.servers[0].URL, s.servers[1].URL, s.servers[2].URL
	return s
}

// Close stops the servers, and ends any call that a fault is holding.
func (s *Shop) Close() {
	for _, server := range s.servers {
		_ = server.Config.Close() // server.Close alone would wait for such a call
		server.Close()
	}
}

// Env returns the settings that point onekit at every simulator. It has none
// of onekit's own, so the caller adds the database, catalog and admin token.
func (s *Shop) Env() map[string]string {
	return map[string]string{
		"SHOPIFY_WEBHOOK_SECRET": shopifysim.WebhookSecret,
		"SHOPIFY_SHOP":           shopifysim.ShopDomain,
		"SHOPIFY_ACCESS_TOKEN":   shopifysim.AccessToken,
		"SHOPIFY_API_URL":        s.ShopifyURL,
		"JOY_API_SECRET":         shopifysim.JoySecret,
		"RECHARGE_API_TOKEN":     rechargesim.Token,
		"RECHARGE_CLIENT_SECRET": rechargesim.ClientSecret,
		"RECHARGE_API_URL":       s.RechargeURL,
		"TASSO_API_URL":          s.TassoURL,
		"TASSO_USERNAME":         tassosim.Username,
		"TASSO_SECRET":           tassosim.Secret,
		"TASSO_PROJECT_ID":       tassosim.ProjectID,
	}
}

// Sale is a paid order.
type Sale struct {
	OrderID        int64
	OrderName      string
	ChargeID       int64 // 0 if Recharge made no charge for it
	SubscriptionID int64
	Customer       Customer // the buyer
	PaidAt         time.Time
	Test           bool
	Lines          []shopifysim.Line // those paid for; one that an edit added appears once the balance is paid

	// SubscriptionIDs are those of the first lines, in order. SubscriptionID is the first of them.
	SubscriptionIDs []int64
	// Recipient is the name and address on the parcel.
	Recipient Customer
	// Person really gives the sample of each unit, except where People, by line and then by unit, names another.
	Person Customer
	People map[int64][]Customer

	// Product is what the first kit line billed, and zero if there is none.
	Product
	KitLineID int64

	Cancelled   bool
	Refunded    bool // in full
	KitRefunded bool // the kit's line, alone or with the rest
	// MoneyRefunded is the sum of the refunds that named no line, in cents.
	MoneyRefunded int

	// Webhooks are those of the action that returned this Sale, Shopify's first. The ledger keeps none.
	Webhooks []Webhook
}

// KitsOwed returns a product for each unit of a kit that was paid for and is still wanted.
func (s Sale) KitsOwed() (kits []Product) {
	if s.Test || s.Cancelled || s.Refunded {
		return nil
	}
	for _, line := range s.Lines {
		if product := ProductOf(line.Variant, line.SKU); product.IsKit() {
			kits = append(kits, slices.Repeat([]Product{product}, max(line.Current(), 0))...)
		}
	}
	return kits
}

// OwesKit reports whether any kit is owed.
func (s Sale) OwesKit() bool { return len(s.KitsOwed()) > 0 }

// findKit sets Product and KitLineID from the first kit line, unless they are set.
func (s *Sale) findKit() {
	for _, line := range s.Lines {
		if product := ProductOf(line.Variant, line.SKU); !s.IsKit() && product.IsKit() && line.Current() > 0 {
			s.Product, s.KitLineID = product, line.ID
		}
	}
}

// Sales returns the ledger of paid orders, oldest first.
func (s *Shop) Sales() []Sale {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.sales)
}

// Sale looks up an order in the ledger.
func (s *Shop) Sale(orderID int64) (Sale, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at, ok := s.saleOf[orderID]; ok {
		return s.sales[at], true
	}
	return Sale{}, false
}
