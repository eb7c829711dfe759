package cli_test

import (
	"database/sql"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/shopsim"
	"onekit/recharge/rechargesim"
	"onekit/server"
	"onekit/server/admin"
	"onekit/server/backup"
	"onekit/shopify"
	"onekit/shopify/shopifysim"
	"onekit/tasso/tassosim"
)

const aDay = 24 * time.Hour

// incident is one problem, from its cause to its end.
type incident struct {
	fixture
	kind    journal.Kind
	problem admin.Problem
}

// opened ends the test unless the problem is open, and is the only one.
func (i *incident) opened() {
	i.t.Helper()
	i.WantProblems(i.kind)
	i.problem = asJSON[admin.ProblemPage](i.terminal, "problems").Problems[0]
	i.says(i.ok("problems"), strings.ReplaceAll(i.problem.Cause, "\n", " "), i.problem.NextStep)
	i.says(i.ok("status"), i.kind.Title())
	i.says(i.ok("explain", i.problem.Subject), i.problem.NextStep)
}

// follow runs a command that the next step names. {} stands for the problem's subject.
func (i *incident) follow(command string, more ...any) {
	i.t.Helper()
	command = strings.ReplaceAll(command, "{}", i.problem.Subject.Name())
	i.says(i.problem.NextStep, "`onekit "+command)
	var args []any
	for word := range strings.FieldsSeq(command) {
		args = append(args, word)
	}
	i.ok(append(args, more...)...)
	i.Drain()
}

func (i *incident) resolve() {
	i.t.Helper()
	i.says(i.problem.NextStep, "resolve this problem")
	i.ok("problems", "resolve", i.problem.ID, "--note", "dealt with")
}

// sqlOn stands in for a fault in a file or in onekit.
func (d fixture) sqlOn(path, statement string) {
	d.t.Helper()
	db, err := sql.Open("sqlite", "file:"+path+"?_pragma=busy_timeout(10000)")
	d.Must(err)
	defer db.Close()
	_, err = db.Exec(statement)
	d.Must(err)
}

// unconfirmed sells a kit whose request is lost, and waits until that is a problem.
func (d fixture) unconfirmed() shopsim.Sale {
	d.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{Status: http.StatusBadGateway})
	sale := d.subscribed()
	d.Live(1, 31*time.Minute)
	return sale
}

func (d fixture) tassoReports(status string) {
	d.Tasso.SetStatus(d.lastKit().ID, status)
	d.Run(server.Poll)
}

func shipTo(edit func(*shopifysim.Address)) shopsim.Option {
	return shopsim.EditOrder(func(o *shopifysim.Order) { edit(&o.Address) })
}

func abroad() shopsim.Option {
	return shipTo(func(a *shopifysim.Address) { a.Country, a.CountryCode = "Canada", "CA" })
}

func provo() []any {
	return []any{"--line1", "12 Canyon Rd", "--city", "Provo", "--state", "Utah", "--zip", "84604"}
}

func (d fixture) holds(sale shopsim.Sale, variant int64) {
	d.Recharge.UpdateSubscription(sale.SubscriptionID, func(s *rechargesim.Subscription) {
		s.Variant, s.SKU = variant, shopsim.ProductOf(variant, "").SKU
	})
}

func (d fixture) wantPanel(sale shopsim.Sale, panel string) {
	d.t.Helper()
	held, _ := d.Recharge.Subscription(sale.SubscriptionID)
	if got := shopsim.ProductOf(held.Variant, "").Panel; got != panel {
		d.t.Errorf("Recharge holds %q, want %s", got, panel)
	}
}

func (i *incident) replaceAfter(status string, wait time.Duration) {
	i.subscribed()
	i.tassoReports(status)
	i.Live(1, wait)
	i.opened()
	i.follow("kits replace {}")
	i.WantOrders(2)
}

func rotationIncidents() map[journal.Kind]func(*incident) {
	return map[journal.Kind]func(*incident){
		journal.VariantDesync: func(i *incident) {
			i.Recharge.FailNext(rechargesim.OpSwap, 3, remotesim.Fault{Status: http.StatusUnprocessableEntity})
			sale := i.subscribed()
			i.Wait(time.Minute)
			i.Wait(time.Minute)
			i.opened()
			i.Wait(time.Minute)
			i.wantPanel(sale, shopsim.Longevity)
		},
		journal.WrongPanel: func(i *incident) {
			sale := i.subscribed()
			i.holds(sale, sale.Variant)
			i.Clock.Advance(time.Hour)
			i.Sell(i.Renew(sale.SubscriptionID))
			i.opened()
			i.resolve()
			i.wantPanel(sale, shopsim.Longevity)
		},
		journal.PanelOwed: func(i *incident) {
			sale := i.subscribed(abroad())
			i.Sell(i.CancelOrder(sale.OrderID))
			i.opened()
			i.says(i.problem.Cause, sale.Customer.ID)
			i.follow("subscribers set-next", sale.Customer.ID, shopsim.Performance)
			i.wantPanel(sale, shopsim.Performance)
		},
		journal.NotRotated: func(i *incident) {
			second := i.Sell(i.Checkout(i.subscribed().Customer, shopsim.Energy))
			i.ok("kits", "assign", second.OrderID, second.Customer.ID)
			i.Drain()
			i.opened()
			i.follow("subscribers set {} --subscription", second.SubscriptionID)
			i.wantPanel(second, shopsim.Longevity)
		},
		journal.NoPanelLine: func(i *incident) {
			sale := i.subscribed()
			i.holds(sale, shopsim.NonKit().Variant)
			i.Sell(i.Renew(sale.SubscriptionID))
			i.opened()
			i.holds(sale, shopsim.PanelProduct(shopsim.Longevity, sale.Customer.Sex).Variant)
			i.resolve()
		},
		journal.UnknownVariant: func(i *incident) {
			sale := i.subscribed()
			i.holds(sale, shopsim.NonKit().Variant)
			i.Live(1, time.Minute)
			i.opened()
			i.follow("subscribers set-next {}", shopsim.Longevity)
			i.wantPanel(sale, shopsim.Longevity)
		},
		journal.AmbiguousEmail: func(i *incident) {
			buyer, twin := i.NewSubscriber(), i.NewCustomer()
			twin.Email = buyer.Email
			i.Enrol(twin)
			guest := shopsim.EditOrder(func(o *shopifysim.Order) { o.Customer.ID = 0 })
			sale := i.Sell(i.Checkout(buyer, shopsim.Performance, guest, shopsim.EditCharge(func(c *rechargesim.Charge) { c.Customer.ShopifyID = 0 })))
			i.opened()
			i.follow("subscribers set", twin.ID, "--email", "twin@example.com")
			i.follow("subscribers set-next", buyer.ID, shopsim.Longevity)
			i.follow("subscribers set", buyer.ID, "--subscription", sale.SubscriptionID)
			i.resolve()
			i.wantPanel(sale, shopsim.Longevity)
		},
	}
}

func serviceIncidents() map[journal.Kind]func(*incident) {
	return map[journal.Kind]func(*incident){
		journal.UnknownProduct: func(i *incident) {
			i.Sell(i.Buy(i.NewCustomer(), mug()))
			i.opened()
			i.follow("catalog ignore", "MUG")
		},
		journal.BadCatalog: func(i *incident) {
			i.SetCatalog(nil, "BROKEN")
			i.opened()
			i.says(i.ok("catalog", "list"), "CAN'T BE USED", "no Tasso configuration", "PERF-F")
			i.SetCatalog(nil)
		},
		journal.VendorDown: func(i *incident) {
			i.Tasso.SetDown(true)
			i.subscribed()
			i.Live(4, time.Minute)
			i.opened()
			i.says(i.fails("doctor"), "503")
			i.Tasso.SetDown(false)
			i.Live(1, 15*time.Minute)
			i.WantOrders(1)
		},
		journal.StillPaused: func(i *incident) {
			i.ok("pause")
			i.subscribed()
			i.Wait(61 * time.Minute)
			i.opened()
			i.follow("resume")
			i.WantOrders(1)
		},
		journal.BadSignatures: func(i *incident) {
			i.Config.ShopifySecrets = []string{"the wrong secret"}
			i.Restart()
			sale := i.Checkout(i.NewSubscriber(), shopsim.Performance)
			for range 10 {
				_, err := sale.Webhooks[0].Post(i.t.Context(), i.URL)
				i.Must(err)
			}
			i.opened()
			i.Config.ShopifySecrets = []string{shopifysim.WebhookSecret}
			i.Restart()
			i.Sell(sale)
			i.WantOrders(1)
		},
		journal.DeliveryFailing: func(i *incident) {
			i.sqlOn(i.Config.DB, "CREATE TRIGGER fault BEFORE INSERT ON orders BEGIN SELECT raise(ABORT, 'a fault'); END")
			i.subscribed()
			i.Wait(time.Minute)
			i.Wait(time.Minute)
			i.opened()
			i.follow("deliveries show {}")
			i.sqlOn(i.Config.DB, "DROP TRIGGER fault")
			i.follow("deliveries replay {}")
			i.WantOrders(1)
		},
		journal.DeliveryUnreadable: func(i *incident) {
			i.Deliver(i.SignShopify("orders/paid", []byte("{cut off")))
			i.opened()
			i.follow("deliveries show {}")
			i.resolve()
		},
		journal.ListingRefused: func(i *incident) {
			i.Tasso.RefuseListing(http.StatusMethodNotAllowed)
			i.Run(server.Poll)
			i.opened()
			i.Tasso.RefuseListing(0)
			i.Run(server.Poll)
		},
		journal.HoldsHidden: func(i *incident) {
			i.Shopify.SetScopes(shopify.OrderScopes()...)
			i.SellFirstKit()
			i.opened()
			i.Shopify.SetScopes(append(shopify.OrderScopes(), shopify.FulfilScope)...)
			i.SellFirstKit()
		},
		journal.JobFailing: func(i *incident) {
			i.Recharge.FailNext(rechargesim.OpListCharges, 5, remotesim.Fault{Status: http.StatusUnprocessableEntity})
			i.Live(5, time.Minute)
			i.opened()
			i.follow("doctor")
			i.Run(server.Sweep)
		},
		journal.WebhookRestored: func(i *incident) {
			i.Config.PublicURL = "https://kits.example.com"
			i.Restart()
			i.Run(server.Sweep)
			i.Shopify.DeleteWebhooks("orders/paid")
			i.Run(server.Sweep)
			i.opened()
			i.resolve()
		},
		journal.BackupFailed: func(i *incident) {
			inTheWay := i.file("backups", "")
			i.Config.Backups = backup.Config{Every: time.Hour, Keep: 2, Dir: inTheWay}
			i.Restart()
			i.Clock.Advance(time.Hour)
			i.Run(server.Backup)
			i.opened()
			i.Must(os.Remove(inTheWay))
			i.Run(server.Backup)
		},
		journal.BackupStale: func(i *incident) {
			i.Config.Backups = backup.Config{Every: time.Hour, Keep: 2}
			i.Restart()
			i.Clock.Advance(4 * time.Hour)
			i.Run(server.Upkeep)
			i.opened()
			i.follow("backup", filepath.Join(i.t.TempDir(), "by-hand.db"))
			i.Run(server.Backup)
		},
		journal.NotificationFailing: func(i *incident) {
			var back atomic.Bool
			receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				if !back.Load() {
					w.WriteHeader(http.StatusServiceUnavailable)
				}
			}))
			i.t.Cleanup(receiver.Close)
			i.Config.Notify.EventsURL, i.Config.Notify.EventsSecret = receiver.URL, "whsec_"+strings.Repeat("A", 44)
			i.Restart()
			i.subscribed()
			i.Live(6, 15*time.Minute)
			i.opened()
			back.Store(true)
			i.Live(2, 15*time.Minute)
		},
		journal.DataRequest: func(i *incident) {
			i.Deliver(i.RequestData(i.subscribed().Customer))
			i.opened()
			i.follow("subscribers show {} --json")
			i.resolve()
		},
		journal.ShopRedact: func(i *incident) {
			i.Deliver(i.RedactShop())
			i.opened()
			i.follow("backup --redact", filepath.Join(i.t.TempDir(), "kept.db"))
			i.resolve()
		},
	}
}

func TestEveryKindOfProblemIsClearedByItsNextStep(t *testing.T) {
	t.Parallel()
	for _, kind := range journal.Kinds() {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			for _, incidents := range []map[journal.Kind]func(*incident){kitIncidents(), personIncidents(), rotationIncidents(), serviceIncidents()} {
				if play := incidents[kind]; play != nil {
					i := &incident{fixture: newFixture(t), kind: kind}
					play(i)
					i.WantProblems()
					i.Live(1, 15*time.Minute) // and it stays away
					i.WantProblems()
					i.WantAudit()
					return
				}
			}
			t.Fatal("no incident produces this kind")
		})
	}
}
