package simulation

import (
	"net/http"
	"slices"
	"sync"
	"time"

	"onekit/internal/remote/remotesim"
	"onekit/tasso/tassosim"
)

// place is what the service is talking to.
type place string

const (
	read       place = "read"
	write      place = "write"
	atTasso    place = "tasso"
	atRecharge place = "recharge"
	atShopify  place = "shopify"
	atApp      place = "app" // the receiver of events
)

func (p place) onDisk() bool { return p == read || p == write }

// point is one statement or one call.
type point struct {
	place place
	what  string
}

// fault is how a point goes wrong. The zero fault is none.
type fault struct {
	fails bool
	after bool // it takes effect first
	crash bool // and the process dies there

	status  int    // of a call; 0 breaks the connection
	body    string // of a call
	overlap func() // runs while a call is on the wire
}

// faults decides the fate of every point. The service reaches them one at a
// time, though from several goroutines, so a seed gives the same answers.
type faults struct {
	mu      sync.Mutex
	choose  func(point) fault // nil while all goes well
	crashed bool
	upsets  int // failures of the disk, and crashes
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
	if f.crashed = chosen.crash; chosen.crash || chosen.fails && p.place.onDisk() {
		f.upsets++
	}
	return chosen
}

func (f *faults) state() (crashed bool, upsets int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.crashed, f.upsets
}

// intercept puts a simulator's calls under the world's faults.
func (w *world) intercept(vendor place) func(remotesim.Call) remotesim.Fault {
	return func(call remotesim.Call) remotesim.Fault {
		w.clock.Advance(40 * time.Millisecond)
		chosen := w.faults.at(point{vendor, call.Op})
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
