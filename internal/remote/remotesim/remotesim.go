// Package remotesim is what the vendor simulators share: counting calls, making
// them fail, and the parts of a ledger that more than one of them keeps.
package remotesim

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
)

// Call is the Nth request, from 1, for one operation.
type Call struct {
	Op string
	N  int
}

// Fault is how one call goes wrong. The zero Fault is none.
type Fault struct {
	// After lets the call take effect first, so that only its reply is lost.
	After bool
	// Status and Body replace the reply. A Body alone comes with 200.
	Status int
	Body   string
	// Redirect replaces the reply with this Location, and 307 unless Status is set.
	Redirect string
	// Reset breaks the connection in place of a reply.
	Reset bool
	// Hang holds the call until the channel closes, and then the rest of the
	// Fault applies; if that is zero, the call succeeds. If the client leaves
	// first, nothing more happens.
	Hang <-chan struct{}
	// Reached, if set, runs at the point of the fault, before any Hang.
	Reached func()
}

func (f Fault) replacesReply() bool {
	return f.Status != 0 || f.Body != "" || f.Redirect != "" || f.Reset
}

// Faults is embedded by each simulator. Its zero value is ready, and it is
// safe for concurrent use.
type Faults struct {
	mu        sync.Mutex
	calls     map[string]int
	queued    map[string][]Fault
	intercept func(Call) Fault
	down      bool
}

// Intercept has choose pick the fault of every call that SetDown and FailNext
// leave alone; nil ends that. It runs under no lock, so it may use the
// simulator, and it may run for several calls at once.
func (f *Faults) Intercept(choose func(Call) Fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.intercept = choose
}

// FailNext queues fault for the next n calls of op.
func (f *Faults) FailNext(op string, n int, fault Fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.queued == nil {
		f.queued = make(map[string][]Fault)
	}
	for range n {
		f.queued[op] = append(f.queued[op], fault)
	}
}

// SetDown starts or ends an outage, in which every call gets 503 and has no effect.
func (f *Faults) SetDown(down bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.down = down
}

// Calls counts the requests for op, failed ones too. The empty op counts all.
func (f *Faults) Calls(op string) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.calls[op]
}

// Wrap counts the calls of handler under the name op, and applies their faults.
func (f *Faults) Wrap(op string, handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		// The server notices that a client has left only once the body is read.
		body, err := io.ReadAll(r.Body)
		if err != nil {
			reset(w)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))

		fault := f.next(op)
		var held *httptest.ResponseRecorder
		if fault.After {
			held = httptest.NewRecorder()
			handler(held, r)
		}
		if fault.Reached != nil {
			fault.Reached()
		}
		if fault.Hang != nil {
			select {
			case <-fault.Hang:
			case <-r.Context().Done():
				reset(w)
				return
			}
		}
		switch {
		case fault.replacesReply():
			fault.reply(w)
		case held != nil:
			release(w, held)
		default:
			handler(w, r)
		}
	}
}

func (f *Faults) next(op string) Fault {
	f.mu.Lock()
	if f.calls == nil {
		f.calls = make(map[string]int)
	}
	f.calls[""]++
	f.calls[op]++
	call, choose := Call{Op: op, N: f.calls[op]}, f.intercept
	var fault Fault
	if f.down {
		fault, choose = Fault{Status: http.StatusServiceUnavailable}, nil
	} else if queue := f.queued[op]; len(queue) > 0 {
		fault, choose, f.queued[op] = queue[0], nil, queue[1:]
	}
	f.mu.Unlock()

	if choose != nil {
		return choose(call)
	}
	return fault
}

func (f Fault) reply(w http.ResponseWriter) {
	if f.Reset {
		reset(w)
		return
	}
	status := cmp.Or(f.Status, http.StatusOK)
	if f.Redirect != "" {
		w.Header().Set("Location", f.Redirect)
		status = cmp.Or(f.Status, http.StatusTemporaryRedirect)
	}
	w.WriteHeader(status)
	_, _ = io.WriteString(w, f.Body)
}

func release(w http.ResponseWriter, held *httptest.ResponseRecorder) {
	maps.Copy(w.Header(), held.Header())
	w.WriteHeader(held.Code)
	_, _ = held.Body.WriteTo(w)
}

func reset(w http.ResponseWriter) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0) // RST in place of FIN
	}
	_ = conn.Close()
}

// JSON writes body as the reply. It ignores the error from a client that has disconnected.
func JSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
