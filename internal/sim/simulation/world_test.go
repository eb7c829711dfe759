// Package simulation runs the real service through months of a simulated
// shop's trade while everything around it fails, and then checks onekit's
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

// setup is what differs from shop to shop, apart from luck.
type setup struct {
	references bool // TASSO_REFERENCE_ATTRIBUTE is set
	silent     bool // no events and no tracking, which are half of the work
	noAdminAPI bool // so nothing makes up for a lost Shopify webhook
}

// world is one shop, its service and its operator. One goroutine drives it.
type world struct {
	setup
	t      testing.TB
	ctx    context.Context // never cancelled, which spares each query two goroutines
	luck   *rand.Rand
	clock  *rig.Clock
	shop   *shopsim.Shop
	faults *faults
	tally  tally

	config          server.Config
	server          *server.Server
	handler         atomic.Pointer[http.Handler]
	front           *httptest.Server // outlives the service's restarts
	polled, swept   time.Time
	polls           []time.Time // those that succeeded
	backup          *oldFile
	putBacks        []time.Time
	post            post
	app             *app
	parcels         []*parcel // Tasso's orders that are still on their way
	knownAtTasso    int
	portal          map[string][]string // Tasso's order ids, by subjectId
	people          []*person
	purchases       []*purchase
	purchaseOf      map[int64]*purchase
	shown           map[sighting]bool
	replacementsFor map[string]bool // the Tasso orders that the operator asked onekit to replace
	memory
}

// memory is what the service has been told, and forgets when an old file is put back.
type memory struct {
	acks  []ack
	moves []move
}

func newWorld(t testing.TB, seed uint64, s setup) *world {
	w := &world{
		setup: s, t: t, ctx: context.WithoutCancel(t.Context()), luck: rand.New(rand.NewPCG(seed, 1)), faults: &faults{}, tally: tally{},
		clock:  rig.NewClock(time.Date(2027, time.March, 1, 9, 0, 0, 0, time.UTC)),
		portal: map[string][]string{}, purchaseOf: map[int64]*purchase{}, shown: map[sighting]bool{}, replacementsFor: map[string]bool{},
	}
	w.shop = shopsim.Start(w.clock.Now)
	w.shop.Tasso.SetUnverifiable(unverifiable)
	w.shop.Tasso.Intercept(w.intercept(atTasso))
	w.shop.Recharge.Intercept(w.intercept(atRecharge))
	w.shop.Shopify.Intercept(w.intercept(atShopify))
	w.app = w.newApp()
	w.front = httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) { (*w.handler.Load()).ServeHTTP(rw, r) }))

	w.config = rig.Config(w.shop, filepath.Join(t.TempDir(), "onekit.db"), w.clock.Now)
	w.config.Connector = w.faults.connector
	w.config.Notify = notifier.Config{EventsURL: w.app.URL, EventsSecret: eventsSecret}
	if s.silent {
		w.config.Notify = notifier.Config{NoTracking: true}
	}
	if s.references {
		w.shop.Tasso.SetAttributes(referenceAttribute)
		w.config.Vendors.Tasso.ReferenceAttribute = referenceAttribute
	}
	if s.noAdminAPI {
		w.config.Vendors.Shopify = nil
	}
	if *trace {
		w.config.Log = slog.New(slog.NewTextHandler(t.Output(), nil))
	}
	t.Cleanup(func() {
		w.front.Close()
		if w.server != nil {
			w.must(w.server.Close())
		}
		w.app.Close()
		w.shop.Close()
	})
	w.restart(nil)
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// note counts something that happened, and tells of it in a trace.
func (w *world) note(what string, details ...any) {
	if w.tally[what]++; *trace {
		fmt.Fprintln(w.t.Output(), w.clock.Now().Format(time.StampMilli), what, details)
	}
}

func (w *world) chance(p float64) bool { return w.luck.Float64() < p }

func (w *world) upTo(d time.Duration) time.Duration { return time.Duration(w.luck.Int64N(int64(d))) }

func pick[T any](luck *rand.Rand, from ...T) T { return from[luck.IntN(len(from))] }

func (w *world) admin() *admin.Admin { return w.server.Admin() }

// restart stops the service, runs meanwhile if there is one, and starts it again.
func (w *world) restart(meanwhile func()) {
	choose := w.faults.set(nil)
	if w.server != nil {
		w.must(w.server.Close())
		w.server = nil
	}
	if meanwhile != nil {
		meanwhile()
	}
	w.clock.Advance(time.Second)
	started, err := server.Open(w.ctx, w.config)
	w.must(err)
	w.server, w.polled, w.swept = started, time.Time{}, time.Time{}
	w.handler.Store(new(started.Handler()))
	w.faults.set(choose)
}

// revive starts the service again if it has crashed.
func (w *world) revive() {
	if crashed, _ := w.faults.state(); crashed {
		w.note("crashes")
		w.restart(nil)
	}
}

// survive lets pass the errors that a fault explains. A panic is none of them.
func (w *world) survive(err error) {
	if panicked, ok := errors.AsType[*schema.PanicError](err); ok {
		w.t.Fatalf("%v\n%s", err, panicked.Stack)
	}
	w.app.recorded()
	w.revive()
}

// work runs at most so many passes of the workers.
func (w *world) work(passes int) {
	for range passes {
		w.clock.Advance(20 * time.Millisecond)
		more, err := w.server.Step(w.ctx)
		if w.survive(err); !more && err == nil {
			return
		}
	}
}

// runJobs runs the periodic jobs that are due.
func (w *world) runJobs() {
	if now := w.clock.Now(); now.Sub(w.polled) >= w.config.PollEvery {
		w.polled = now
		err := w.server.RunJob(w.ctx, server.Poll)
		if w.survive(err); err == nil {
			w.polls = append(w.polls, now)
		}
	}
	if now := w.clock.Now(); now.Sub(w.swept) >= w.config.SweepEvery {
		w.swept = now
		w.survive(w.server.RunJob(w.ctx, server.Sweep))
	}
}

// allWork is more passes than any backlog here needs.
const allWork = 20_000

// live lets time pass, and has everyone but the operator do what is then due.
func (w *world) live(d time.Duration) {
	w.clock.Advance(d)
	w.moveParcels()
	w.deliver()
	w.runJobs()
	w.work(allWork)
	w.lookAtProblems()
}

// oldFile is a copy of the database, and what the service knew when it was made.
type oldFile struct {
	path   string
	plain  []byte // the file's bytes, if it was copied with cp and not by onekit
	at     time.Time
	memory memory
}

func (w *world) copyFile(plain bool) {
	old := &oldFile{path: w.config.DB + ".backup", at: w.clock.Now(), memory: memory{slices.Clip(w.acks), slices.Clip(w.moves)}}
	if w.backup = old; !plain {
		w.must(schema.Backup(w.ctx, w.config.DB, old.path, schema.BackupOptions{Now: schema.At(old.at)}))
		return
	}
	w.restart(func() {
		var err error
		old.plain, err = os.ReadFile(w.config.DB)
		w.must(err)
	})
}

func (w *world) putFileBack() {
	old := w.backup
	w.memory, w.putBacks = old.memory, append(w.putBacks, w.clock.Now())
	w.app.forgetAcks(old.at)
	w.restart(func() {
		if old.plain != nil {
			w.note("old files put back with cp", old.at)
			w.must(os.WriteFile(w.config.DB, old.plain, 0o600))
			return
		}
		w.note("old files put back with restore", old.at)
		kept, err := schema.Restore(w.ctx, old.path, w.config.DB, schema.At(w.clock.Now()))
		w.must(errors.Join(err, os.Remove(kept)))
	})
}

func (w *world) putBackBetween(from, to time.Time) bool {
	return slices.ContainsFunc(w.putBacks, func(at time.Time) bool { return !at.Before(from) && !at.After(to) })
}

func subjectOf(c shopsim.Customer) string { return fmt.Sprint("shopify-", c.ID) }
