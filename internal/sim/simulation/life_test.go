package simulation

import (
	"flag"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/internal/sim/shopsim"
	"onekit/tasso/tassosim"
)

var everyStep = flag.Bool("every", false, "fail every step of an order's life in every way, and not only the first of each kind")

// oneLife is one order and its charge, from the payment to the results. The
// subscriber has had a kit before and has moved, if returning is set.
func (w *world) oneLife(returning bool, choose func(point) fault) {
	p := w.newPerson()
	p.panels = shopsim.Panels()
	if w.enrol(p); returning {
		w.subscribe(p)
		w.live(time.Second)
		w.arrive()
		p.Address = p.homes[1]
		w.shop.Move(p.subscription, p.Address)
	}
	w.faults.set(choose)
	if returning {
		w.renew(p)
	} else {
		w.subscribe(p)
	}
	w.live(time.Second)
	w.arrive()
	w.faults.set(nil)
}

// arrive takes Tasso's orders to the lab, and lets the service hear of it.
func (w *world) arrive() {
	w.readLedger()
	for _, p := range w.parcels {
		w.shop.Tasso.SetStatus(p.id, "resultsReady")
	}
	w.parcels = nil
	w.live(w.config.SweepEvery)
}

// ways lists how a point can fail.
func ways(p point) []fault {
	all := []fault{{fails: true}, {fails: true, after: true}}
	switch verb, _, _ := strings.Cut(p.what, " "); {
	case !*everyStep && (p.place == read || slices.Contains([]string{"BEGIN", "SAVEPOINT", "RELEASE"}, verb)):
		return nil
	case p.place == read:
		return all[:1]
	case !*everyStep && p.what != tassosim.OpPlaceOrder, p.place == write && verb != "COMMIT":
		return all // a crash inside a transaction is the same as one before its COMMIT
	}
	all = append(all, fault{fails: true, crash: true}, fault{fails: true, after: true, crash: true})
	if !p.place.onDisk() {
		all = append(all, fault{fails: true, status: http.StatusTooManyRequests})
	}
	return all
}

// TestEachStepOfOneOrderMayFail records the statements and calls of one
// order's life, and then lives it again for each way in which each can fail.
func TestEachStepOfOneOrderMayFail(t *testing.T) {
	t.Parallel()
	tried := map[[2]point]bool{}
	for _, returning := range []bool{false, true} {
		var points []point
		liveOnce(t, returning, func(p point) fault { points = append(points, p); return fault{} })

		var lastChange point // tells one COMMIT from another
		for i, p := range points {
			kind := [2]point{p}
			if p.what == "COMMIT" {
				kind[1] = lastChange
			} else if p.place == write && !strings.HasPrefix(p.what, "RELEASE") {
				lastChange = p
			}
			if tried[kind] && !*everyStep {
				continue
			}
			tried[kind] = true
			for _, way := range ways(p) {
				name := fmt.Sprintf("returning=%v step %d %s %.24s after=%v crash=%v %d", returning, i, p.place, p.what, way.after, way.crash, way.status)
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					reached, struck := -1, point{}
					liveOnce(t, returning, func(got point) fault {
						if reached++; reached != i {
							return fault{}
						}
						struck = got
						return way
					})
					if struck != p {
						t.Errorf("the step that failed was %v", struck)
					}
				})
			}
		}
	}
}

// liveOnce judges one life in a shop of its own. A new subscriber's kit goes without a reference, and a returning one's with.
func liveOnce(t *testing.T, returning bool, choose func(point) fault) {
	w := newWorld(t, 1, setup{references: returning})
	w.oneLife(returning, choose)
	w.judge()
	for seen := range w.shown {
		// With no later order to show that the listing has caught up, only a person can say that a kit is absent.
		if seen.kind != journal.Unconfirmed {
			t.Errorf("one failure opened a %s problem", seen.kind)
		}
	}
}
