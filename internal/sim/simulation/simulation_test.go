package simulation

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first shop's seed; each further shop has the next")
	shops     = flag.Int("shops", 3, "how many shops to simulate")
	orders    = flag.Int("orders", 60, "how many orders each shop sells")
	trace     = flag.Bool("trace", false, "log all that happens, and the service's own log")
)

// counts says how often each thing happened, by name.
type counts map[string]int

// simulate runs one shop and checks it.
func simulate(t *testing.T, seed uint64, orders int) *harness {
	h := newHarness(t, seed, setup{
		references: seed%2 == 0, noNotifications: seed%5 != 1, noAdminAPI: seed%7 == 3,
		sendAfter: []time.Duration{0, 30 * time.Minute, 5 * time.Minute}[seed%3],
	})
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("to replay: go test ./internal/sim/simulation -run TestShops -shops 1 -seed %d -orders %d -trace -v", seed, orders)
		}
	})
	h.runShop(seed, orders)
	h.check()
	_, h.counts["disk failures and crashes"] = h.faults.state()
	return h
}

func TestShopsKeepThePromises(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	total := counts{}
	t.Cleanup(func() {
		for _, what := range slices.Sorted(maps.Keys(total)) {
			t.Logf("%9d %s", total[what], what)
		}
	})
	for i := range uint64(*shops) {
		t.Run(fmt.Sprint("seed ", *firstSeed+i), func(t *testing.T) {
			t.Parallel()
			h := simulate(t, *firstSeed+i, *orders)
			mu.Lock()
			defer mu.Unlock()
			for what, n := range h.counts {
				total[what] += n
			}
		})
	}
}

func TestASeedReplays(t *testing.T) {
	t.Parallel()
	ledgers := func() [sha256.Size]byte {
		h := simulate(t, *firstSeed, *orders/2)
		return sha256.Sum256(fmt.Append(nil, h.shop.Tasso.Orders(), h.shop.Tasso.Patients(), h.shop.Recharge.Charges(),
			h.shop.Recharge.Swaps(), h.shop.Shopify.Fulfilments(), h.app.events(), h.counts, h.clock.Now()))
	}
	if first, second := ledgers(), ledgers(); first != second {
		t.Errorf("seed %d left other ledgers the second time", *firstSeed)
	}
}
