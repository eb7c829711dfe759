package rigtest

import (
	"context"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"onekit/internal/sim/shopsim"
	"onekit/schema"
	"onekit/server"
)

// Day is 24 hours.
const Day = 24 * time.Hour

// NewCaughtUp is New with the first poll and sweep done, so that a test counts only its own calls.
func NewCaughtUp(t testing.TB, options ...func(*server.Config)) *Rig {
	t.Helper()
	r := New(t, options...)
	r.Run(server.Poll, server.Sweep)
	return r
}

// NoRecharge is the option for a shop with no Recharge account.
func NoRecharge(c *server.Config) { c.Vendors.Recharge, c.RechargeSecrets = nil, nil }

// NoShopifyAdmin is the option for a shop that gives no access to Shopify's Admin API.
func NoShopifyAdmin(c *server.Config) { c.Vendors.Shopify = nil }

// SellFirstKit sells a new subscriber their first panel.
func (r *Rig) SellFirstKit(options ...shopsim.Option) shopsim.Sale {
	r.T.Helper()
	return r.Sell(r.Checkout(r.NewSubscriber(), shopsim.Performance, options...))
}

// SellRenewal sells the next panel of a sale's subscription, an hour later.
func (r *Rig) SellRenewal(earlier shopsim.Sale, options ...shopsim.Option) shopsim.Sale {
	r.T.Helper()
	r.Clock.Advance(time.Hour)
	return r.Sell(r.Renew(earlier.SubscriptionID, options...))
}

// Reversals returns each way to cancel or refund a sale, as a function that does so and returns the webhook.
func Reversals() map[string]func(*Rig, shopsim.Sale) shopsim.Webhook {
	return map[string]func(*Rig, shopsim.Sale) shopsim.Webhook{
		"order cancelled": func(r *Rig, s shopsim.Sale) shopsim.Webhook { return r.CancelOrder(s.OrderID).Webhooks[0] },
		"order refunded":  func(r *Rig, s shopsim.Sale) shopsim.Webhook { return r.Refund(s.OrderID).Webhooks[0] },
		"charge refunded": func(r *Rig, s shopsim.Sale) shopsim.Webhook { return r.Refund(s.OrderID).Webhooks[1] },
		"kit refunded":    func(r *Rig, s shopsim.Sale) shopsim.Webhook { return r.Refund(s.OrderID, s.KitLineID).Webhooks[0] },
	}
}

// DeliverAtOnce posts the webhooks concurrently while the workers run.
func (r *Rig) DeliverAtOnce(webhooks []shopsim.Webhook) {
	r.T.Helper()
	var senders sync.WaitGroup
	for _, webhook := range webhooks {
		senders.Go(func() {
			if status, err := webhook.Post(r.T.Context(), r.URL); status != http.StatusOK {
				r.T.Errorf("%s was answered %d, %v", webhook.Topic(), status, err)
			}
		})
	}
	r.Drain()
	senders.Wait()
	r.Drain()
}

// Listen opens the service's own listeners.
func (r *Rig) Listen() server.Listeners {
	r.T.Helper()
	listeners, err := r.Server.Listen()
	r.Must(err)
	return listeners
}

// RunInBackground runs the real workers and jobs until the test ends, or stop is called, which waits for them.
func (r *Rig) RunInBackground(ctx context.Context, listeners server.Listeners) (stop func() error) {
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan error, 1)
	go func() { ended <- r.Server.Run(ctx, listeners) }()
	stop = sync.OnceValue(func() error { cancel(); return <-ended })
	r.T.Cleanup(func() { _ = stop() })
	return stop
}

// SetCatalog rewrites the catalog's file without the rows of some SKUs, and with any further rows. A running service reloads it.
func (r *Rig) SetCatalog(without []string, with ...string) {
	r.T.Helper()
	rows := slices.DeleteFunc(strings.Fields(shopsim.CatalogCSV()), func(row string) bool {
		sku, _, _ := strings.Cut(row, ",")
		return slices.Contains(without, sku)
	})
	r.Must(os.WriteFile(r.Config.Catalog.Path, []byte(strings.Join(append(rows, with...), "\n")), 0o600))
	if r.Server != nil {
		r.Run(server.Catalog)
	}
}

// Write changes the file directly.
func (r *Rig) Write(change func(*schema.Tx)) {
	r.T.Helper()
	r.Must(r.Admin.DB.Write(r.T.Context(), func(tx *schema.Tx) error { change(tx); return nil }))
}

// RefuseWrites fails the writes that a trigger's clause names, such as "INSERT ON kits", until allow is called.
func (r *Rig) RefuseWrites(clause string) (allow func()) {
	r.T.Helper()
	exec := func(statement string) { r.Write(func(tx *schema.Tx) { tx.Exec(statement) }) }
	exec("CREATE TRIGGER refusal BEFORE " + clause + " BEGIN SELECT RAISE(ABORT, 'refused by the test'); END")
	return func() { exec("DROP TRIGGER refusal") }
}

// Permutations returns the items in every order.
func Permutations[T any](items ...T) (all [][]T) {
	if len(items) <= 1 {
		return [][]T{items}
	}
	for i, first := range items {
		for _, rest := range Permutations(slices.Delete(slices.Clone(items), i, i+1)...) {
			all = append(all, append([]T{first}, rest...))
		}
	}
	return all
}
