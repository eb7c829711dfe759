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

var everyStep = flag.Bool("every", false, "fail every step of an order in every way, and not only the first of each kind")

// runOrder runs one order and its charge, from the payment to the results. The
// subscriber has had a kit before and has moved, if returning is set.
func (h *harness) runOrder(returning bool, choose func(point) fault) {
	p := h.newPerson()
	p.panels = shopsim.Panels()
	if h.enrol(p); returning {
		h.subscribe(p)
		h.advance(time.Second)
		h.completeShipments()
		p.Address = p.addresses[1]
		h.shop.Move(p.subscription, p.Address)
	}
	h.faults.set(choose)
	if returning {
		h.renew(p)
	} else {
		h.subscribe(p)
	}
	h.advance(time.Second)
	h.completeShipments()
	h.faults.set(nil)
}

// completeShipments moves Tasso's open orders to resultsReady, and lets the service poll.
func (h *harness) completeShipments() {
	h.collectTassoOrders()
	for _, p := range h.shipments {
		h.shop.Tasso.SetStatus(p.id, "resultsReady")
	}
	h.shipments = nil
	h.advance(h.config.SweepEvery)
}

// failureModes lists how a point can fail.
func failureModes(p point) []fault {
	all := []fault{{fails: true}, {fails: true, after: true}}
	switch verb, _, _ := strings.Cut(p.what, " "); {
	case !*everyStep && (p.target == read || slices.Contains([]string{"BEGIN", "SAVEPOINT", "RELEASE"}, verb)):
		return nil
	case p.target == read:
		return all[:1]
	case !*everyStep && p.what != tassosim.OpPlaceOrder, p.target == write && verb != "COMMIT":
		return all // a crash inside a transaction is the same as one before its COMMIT
	}
	all = append(all, fault{fails: true, crash: true}, fault{fails: true, after: true, crash: true})
	if !p.target.onDisk() {
		all = append(all, fault{fails: true, status: http.StatusTooManyRequests})
	}
	return all
}

// TestEachStepOfOneOrderMayFail records the statements and calls of one
// order, and then runs the order again for each way in which each can fail.
func TestEachStepOfOneOrderMayFail(t *testing.T) {
	t.Parallel()
	tried := map[[2]point]bool{}
	for _, returning := range []bool{false, true} {
		var points []point
		checkOneOrder(t, returning, func(p point) fault { points = append(points, p); return fault{} })

		var lastChange point // tells one COMMIT from another
		for i, p := range points {
			kind := [2]point{p}
			if p.what == "COMMIT" {
				kind[1] = lastChange
			} else if p.target == write && !strings.HasPrefix(p.what, "RELEASE") {
				lastChange = p
			}
			if tried[kind] && !*everyStep {
				continue
			}
			tried[kind] = true
			for _, mode := range failureModes(p) {
				name := fmt.Sprintf("returning=%v step %d %s %.24s after=%v crash=%v %d", returning, i, p.target, p.what, mode.after, mode.crash, mode.status)
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					reached, failedAt := -1, point{}
					checkOneOrder(t, returning, func(got point) fault {
						if reached++; reached != i {
							return fault{}
						}
						failedAt = got
						return mode
					})
					if failedAt != p {
						t.Errorf("the step that failed was %v", failedAt)
					}
				})
			}
		}
	}
}

// checkOneOrder runs and checks one order in a shop of its own. A new subscriber's kit goes without a reference, and a returning one's with.
func checkOneOrder(t *testing.T, returning bool, choose func(point) fault) {
	h := newHarness(t, 1, setup{references: returning})
	h.runOrder(returning, choose)
	h.check()
	for seen := range h.shown {
		// Only a person can say that a kit is absent.
		if seen.kind != journal.Unconfirmed {
			t.Errorf("one failure opened a %s problem", seen.kind)
		}
	}
}
