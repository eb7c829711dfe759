package simulation

import (
	"net/http"
	"slices"
	"sync"
	"time"

	"onekit/internal/remote/remotesim"
	"onekit/tasso/tassosim"
)

// target is what the service is talking to.
type target string

const (
	read       target = "read"
	write      target = "write"
	atTasso    target = "tasso"
	atRecharge target = "recharge"
	atShopify  target = "shopify"
	atApp      target = "app" // the receiver of events
)

func (p target) onDisk() bool { return p == read || p == write }

// point is one statement or one call.
type point struct {
	target target
	what   string
}

// fault is how a point goes wrong. The zero fault is none.
type fault struct {
	fails bool
	after bool // it takes effect first
	crash bool // and the process dies there

	status  int    // of a call; 0 breaks the connection
	body    string // of a call
	overlap func() // runs while the call waits for its reply
}

// faults decides which points fail. The service reaches them one at a
// time, though from several goroutines, so a seed gives the same answers.
type faults struct {
	mu          sync.Mutex
	choose      func(point) fault // nil while no faults are injected
	crashed     bool
	disruptions int // failures of the disk, and crashes
}

func (f *faults) set(choose func(point) fault) (was func(point) fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	was, f.choose, f.crashed = f.choose, choose, false
	return was
}

func (f *faults) at(p point) fault {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.crashed: // a dead process changes nothing, on disk or outside
		return fault{fails: true, status: http.StatusServiceUnavailable}
	case f.choose == nil:
		return fault{}
	}
	chosen := f.choose(p)
	if f.crashed = chosen.crash; chosen.crash || chosen.fails && p.target.onDisk() {
		f.disruptions++
	}
	return chosen
}

func (f *faults) state() (crashed bool, disruptions int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.crashed, f.disruptions
}

// intercept puts a simulator's calls under the harness's faults.
func (h *harness) intercept(vendor target) func(remotesim.Call) remotesim.Fault {
	return func(call remotesim.Call) remotesim.Fault {
		h.clock.Advance(40 * time.Millisecond)
		chosen := h.faults.at(point{vendor, call.Op})
		out := remotesim.Fault{After: chosen.after, Reached: chosen.overlap, Status: chosen.status, Body: chosen.body}
		if chosen.fails && chosen.status == 0 {
			// net/http repeats a GET whose reused connection breaks, and which
			// ones are reused depends on timing. These calls always get a new one.
			fresh := slices.Contains([]string{tassosim.OpPlaceOrder, tassosim.OpCreatePatient, tassosim.OpToken}, call.Op)
			if out.Reset = vendor == atTasso && fresh; !out.Reset {
				out.Status = http.StatusGatewayTimeout
			}
		}
		return out
	}
}
