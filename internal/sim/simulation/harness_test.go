// Package simulation runs the real service through months of a simulated
// shop's sales while everything around it fails, and then checks onekit's
// promises against the simulators' ledgers. docs/simulation.md describes it.
package simulation

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"onekit/internal/sim/rig"
	"onekit/internal/sim/shopsim"
	"onekit/schema"
	"onekit/server"
	"onekit/server/admin"
	"onekit/server/notifier"
)

const (
	day                = 24 * time.Hour
	referenceAttribute = "shopifyOrderId"
)

// setup is what differs from shop to shop, apart from the seed.
type setup struct {
	references      bool // TASSO_REFERENCE_ATTRIBUTE is set
	noNotifications bool // no events and no tracking, which are half of the work
	sendAfter       time.Duration
	noAdminAPI      bool // so nothing makes up for a lost Shopify webhook
}

// harness is one shop, its service and its operator. One goroutine drives it.
type harness struct {
	setup
	t      testing.TB
	ctx    context.Context // never cancelled, which spares each query two goroutines
	rng    *rand.Rand
	clock  *rig.Clock
	shop   *shopsim.Shop
	faults *faults
	counts counts

	config          server.Config
	server          *server.Server
	handler         atomic.Pointer[http.Handler]
	proxy           *httptest.Server // outlives the service's restarts
	polled, swept   time.Time
	catalog         catalogFile
	backup          *backupFile
	restores        []time.Time
	webhooks        webhookQueue
	app             *app
	shipments       []*shipment // Tasso's orders that are still on their way
	tassoOrdersSeen int
	portal          map[string][]string // Tasso's order ids, by subjectId
	people          []*person
	purchases       []*purchase
	purchaseOf      map[int64]*purchase
	unpaid          []*purchase // with a balance that is to be paid
	openPages       []form
	releases        []decision // of further units
	shown           map[problemKey]bool
	wrongPanels     map[chargeOf]bool
	replacementsFor map[string]bool // the Tasso orders that the operator asked onekit to replace
	serviceInputs
}

// serviceInputs is what the service has been given. A restore rolls it back.
type serviceInputs struct {
	acks      []ack
	moves     []move
	writeOffs []decision
}

func newHarness(t testing.TB, seed uint64, s setup) *harness {
	h := &harness{
		setup: s, t: t, ctx: context.WithoutCancel(t.Context()), rng: rand.New(rand.NewPCG(seed, 1)), faults: &faults{}, counts: counts{},
		clock:  rig.NewClock(time.Date(2027, time.March, 1, 9, 0, 0, 0, time.UTC)),
		portal: map[string][]string{}, purchaseOf: map[int64]*purchase{}, shown: map[problemKey]bool{}, replacementsFor: map[string]bool{},
		wrongPanels: map[chargeOf]bool{},
	}
	h.shop = shopsim.Start(h.clock.Now)
	h.catalog.revised = map[string]bool{}
	h.shop.Tasso.SetConfigurations(allConfigurations()...)
	h.shop.Tasso.SetUnverifiable(unverifiable)
	h.shop.Tasso.Intercept(h.intercept(atTasso))
	h.shop.Recharge.Intercept(h.intercept(atRecharge))
	h.shop.Shopify.Intercept(h.intercept(atShopify))
	h.app = h.newApp()
	h.proxy = httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) { (*h.handler.Load()).ServeHTTP(rw, r) }))

	h.config = rig.Config(h.shop, filepath.Join(t.TempDir(), "onekit.db"), h.clock.Now)
	h.config.SendAfter, h.config.HoldTags, h.config.BlockedStates = s.sendAfter, []string{holdTag}, []string{blockedState}
	h.config.Connector = h.faults.connector
	h.config.Notify = notifier.Config{EventsURL: h.app.URL, EventsSecret: eventsSecret}
	if s.noNotifications {
		h.config.Notify = notifier.Config{NoTracking: true}
	}
	if s.references {
		h.shop.Tasso.SetAttributes(referenceAttribute)
		h.config.Vendors.Tasso.ReferenceAttribute = referenceAttribute
	}
	if s.noAdminAPI {
		h.config.Vendors.Shopify = nil
	}
	if *trace {
		h.config.Log = slog.New(slog.NewTextHandler(t.Output(), nil))
	}
	t.Cleanup(func() {
		h.proxy.Close()
		if h.server != nil {
			h.must(h.server.Close())
		}
		h.app.Close()
		h.shop.Close()
	})
	h.restart(nil)
	return h
}

func (h *harness) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

// record counts something that happened, and prints it under -trace.
func (h *harness) record(what string, details ...any) {
	if h.counts[what]++; *trace {
		fmt.Fprintln(h.t.Output(), h.clock.Now().Format(time.StampMilli), what, details)
	}
}

func (h *harness) chance(p float64) bool { return h.rng.Float64() < p }

func (h *harness) upTo(d time.Duration) time.Duration { return time.Duration(h.rng.Int64N(int64(d))) }

func pick[T any](rng *rand.Rand, from ...T) T { return from[rng.IntN(len(from))] }

func (h *harness) admin() *admin.Admin { return h.server.Admin() }

// restart stops the service, calls whileStopped unless it is nil, and starts it again.
func (h *harness) restart(whileStopped func()) {
	choose := h.faults.set(nil)
	if h.server != nil {
		h.must(h.server.Close())
		h.server = nil
	}
	if whileStopped != nil {
		whileStopped()
	}
	h.clock.Advance(time.Second)
	started, err := server.Open(h.ctx, h.config)
	h.must(err)
	h.server, h.polled, h.swept = started, time.Time{}, time.Time{}
	h.handler.Store(new(started.Handler()))
	h.faults.set(choose)
}

// restartIfCrashed starts the service again if it has crashed.
func (h *harness) restartIfCrashed() {
	if crashed, _ := h.faults.state(); crashed {
		h.record("crashes")
		h.restart(nil)
	}
}

// afterPass ignores a worker's error, which an injected fault explains, but fails the test on a panic.
func (h *harness) afterPass(err error) {
	if panicked, ok := errors.AsType[*schema.PanicError](err); ok {
		h.t.Fatalf("%v\n%s", err, panicked.Stack)
	}
	h.app.endPass()
	h.restartIfCrashed()
}

// work runs at most so many passes of the workers.
func (h *harness) work(passes int) {
	for range passes {
		h.clock.Advance(20 * time.Millisecond)
		more, err := h.server.Step(h.ctx)
		if h.afterPass(err); !more && err == nil {
			return
		}
	}
}

// runJobs runs the periodic jobs that are due.
func (h *harness) runJobs() {
	h.reloadCatalog()
	if now := h.clock.Now(); now.Sub(h.polled) >= h.config.PollEvery {
		h.polled = now
		h.afterPass(h.server.RunJob(h.ctx, server.Poll))
	}
	if now := h.clock.Now(); now.Sub(h.swept) >= h.config.SweepEvery {
		h.swept = now
		h.afterPass(h.server.RunJob(h.ctx, server.Sweep))
	}
}

// allWork is more passes than any backlog here needs.
const allWork = 20_000

// advance lets time pass, and has everyone but the operator do what is then due.
func (h *harness) advance(d time.Duration) {
	h.clock.Advance(d)
	h.advanceShipments()
	h.deliver()
	h.runJobs()
	h.work(allWork)
	h.openProblems()
}

// backupFile is a copy of the database, and what the service knew when it was made.
type backupFile struct {
	path          string
	plain         []byte // the file's bytes, if it was copied with cp and not by onekit
	at            time.Time
	serviceInputs serviceInputs
}

func (h *harness) takeBackup(plain bool) {
	old := &backupFile{path: h.config.DB + ".backup", at: h.clock.Now(), serviceInputs: serviceInputs{slices.Clip(h.acks), slices.Clip(h.moves), slices.Clip(h.writeOffs)}}
	if h.backup = old; !plain {
		h.must(schema.Backup(h.ctx, h.config.DB, old.path, schema.BackupOptions{Now: schema.At(old.at)}))
		return
	}
	h.restart(func() {
		var err error
		old.plain, err = os.ReadFile(h.config.DB)
		h.must(err)
	})
}

func (h *harness) restoreBackup() {
	old := h.backup
	h.serviceInputs, h.restores = old.serviceInputs, append(h.restores, h.clock.Now())
	h.app.forgetAcks(old.at)
	// The one thing that onekit assumes: Tasso lists within TASSO_SETTLE an order that the old file does not know of.
	for _, order := range h.shop.Tasso.Orders() {
		if latest := order.CreatedAt.Add(h.config.Settle); !order.CreatedAt.Before(old.at) && order.ListedAt.After(latest) {
			h.shop.Tasso.SetListedAt(order.ID, latest)
		}
	}
	h.restart(func() {
		if old.plain != nil {
			h.record("backups restored with cp", old.at)
			h.must(os.WriteFile(h.config.DB, old.plain, 0o600))
			return
		}
		h.record("backups restored with restore", old.at)
		kept, err := schema.Restore(h.ctx, old.path, h.config.DB, schema.At(h.clock.Now()))
		h.must(errors.Join(err, os.Remove(kept)))
	})
}

func (h *harness) restoredBetween(from, to time.Time) bool {
	return slices.ContainsFunc(h.restores, func(at time.Time) bool { return !at.Before(from) && !at.After(to) })
}
