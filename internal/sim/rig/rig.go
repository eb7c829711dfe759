// Package rig points the real service at the simulated shop, for the demo, the tests and the benchmarks.
package rig

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"onekit/internal/catalog"
	"onekit/internal/remote"
	"onekit/internal/sim/shopsim"
	"onekit/recharge"
	"onekit/recharge/rechargesim"
	"onekit/server"
	"onekit/server/admin"
	"onekit/server/vendors"
	"onekit/shopify"
	"onekit/shopify/shopifysim"
	"onekit/tasso"
	"onekit/tasso/tassosim"
)

// AdminToken is the token of a service that Config describes.
const AdminToken = "simulated-admin-token-0123456789"

// Clock is a fake clock, which only Advance moves.
type Clock struct{ milliseconds atomic.Int64 }

// NewClock returns a clock set to start.
func NewClock(start time.Time) *Clock {
	clock := &Clock{}
	clock.milliseconds.Store(start.UnixMilli())
	return clock
}

// Now reads the clock.
func (c *Clock) Now() time.Time { return time.UnixMilli(c.milliseconds.Load()).UTC() }

// Advance moves the clock forward.
func (c *Clock) Advance(d time.Duration) { c.milliseconds.Add(d.Milliseconds()) }

// Config returns the default settings with every vendor on, but no wait before sending, rate limits, backups or log.
func Config(shop *shopsim.Shop, dbPath string, now func() time.Time) server.Config {
	source := catalog.Source{Path: filepath.Join(filepath.Dir(dbPath), "catalog.csv")}
	_ = os.WriteFile(source.Path, []byte(shopsim.CatalogCSV()), 0o600) // if it fails, the start says that there is no catalog
	return server.Config{
		DB: dbPath, Listen: "127.0.0.1:0", AdminListen: "127.0.0.1:0", AdminToken: AdminToken, Catalog: source,
		RetryBase: 2 * time.Second, MatchWait: 30 * time.Minute, SweepEvery: 15 * time.Minute, PollEvery: 5 * time.Minute, Settle: 30 * time.Minute,
		MinAge: 18, HoldTags: []string{"hold"},
		ShopifySecrets: []string{shopifysim.WebhookSecret}, RechargeSecrets: []string{rechargesim.ClientSecret}, JoySecrets: []string{shopifysim.JoySecret},
		Vendors: vendors.Config{
			Tasso:    tasso.Config{Options: remote.Options{URL: shop.TassoURL}, Username: tassosim.Username, Secret: tassosim.Secret, ProjectID: tassosim.ProjectID},
			Recharge: &recharge.Config{Options: remote.Options{URL: shop.RechargeURL}, Token: rechargesim.Token},
			Shopify:  &shopify.Config{Options: remote.Options{URL: shop.ShopifyURL}, AccessToken: shopifysim.AccessToken},
		},
		Log: slog.New(slog.DiscardHandler), Now: now,
	}
}

// Enrolment is what the shop's app sends onekit for a customer: their details, and the usual rotation.
func Enrolment(c shopsim.Customer) admin.SubscriberChange {
	return admin.SubscriberChange{
		Email: &c.Email, FirstName: &c.FirstName, LastName: &c.LastName, Phone: &c.Phone, DateOfBirth: &c.DateOfBirth, Sex: &c.Sex,
		RotationOrder: shopsim.Panels(),
	}
}

// IgnoreNonKit tells the service, as the shop's operator would, that its one other product is no kit.
func IgnoreNonKit(ctx context.Context, service *admin.Admin) error {
	_, err := service.IgnoreProducts(ctx, admin.Operator{Name: "operator"}, admin.IgnoreRequest{SKUs: []string{shopsim.NonKit().SKU}})
	return err
}
