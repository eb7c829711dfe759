package simulation

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first shop's seed; each further shop has the next")
	shops     = flag.Int("shops", 3, "how many shops to simulate")
	orders    = flag.Int("orders", 60, "how many orders each shop sells")
	trace     = flag.Bool("story", false, "log all that happens, and the service's own log")
)

// tally counts what happened, by name.
type tally map[string]int

// simulate runs one shop and judges it.
func simulate(t *testing.T, seed uint64, orders int) *world {
	w := newWorld(t, seed, setup{references: seed%2 == 0, silent: seed%5 != 1, noAdminAPI: seed%7 == 3})
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("to replay: go test ./internal/sim/simulation -run TestShops -shops 1 -seed %d -orders %d -story -v", seed, orders)
		}
	})
	w.trade(seed, orders)
	w.judge()
	_, w.tally["disk failures and crashes"] = w.faults.state()
	return w
}

func TestShopsKeepThePromises(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	total := tally{}
	t.Cleanup(func() {
		for _, what := range slices.Sorted(maps.Keys(total)) {
			t.Logf("%9d %s", total[what], what)
		}
	})
	for i := range uint64(*shops) {
		t.Run(fmt.Sprint("seed ", *firstSeed+i), func(t *testing.T) {
			t.Parallel()
			w := simulate(t, *firstSeed+i, *orders)
			mu.Lock()
			defer mu.Unlock()
			for what, n := range w.tally {
				total[what] += n
			}
		})
	}
}

func TestASeedReplays(t *testing.T) {
	t.Parallel()
	ledgers := func() [sha256.Size]byte {
		w := simulate(t, *firstSeed, *orders/2)
		return sha256.Sum256(fmt.Append(nil, w.shop.Tasso.Orders(), w.shop.Tasso.Patients(), w.shop.Recharge.Charges(),
			w.shop.Recharge.Swaps(), w.shop.Shopify.Fulfilments(), w.app.events(), w.tally, w.clock.Now()))
	}
	if first, second := ledgers(), ledgers(); first != second {
		t.Errorf("seed %d left other ledgers the second time", *firstSeed)
	}
}
