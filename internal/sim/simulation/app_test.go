package simulation

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"onekit/internal/journal"
	"onekit/internal/remote/remotesim"
)

const eventsSecret = "whsec_c2ltdWxhdGVkLWV2ZW50cy1zZWNyZXQtMDEyMzQ1Njc4OQ=="

// event is what one notification says, without its time.
type event struct {
	Type string `json:"type"`
	Data struct {
		Kit          string `json:"kit"`
		TassoOrderID string `json:"tasso_order_id"`
		ChargeID     int64  `json:"recharge_charge_id,string"`
		ProblemID    string `json:"problem_id"`
		Kind         string `json:"kind"`
		Person       string `json:"subscriber_id"`
	} `json:"data"`
}

// app is the shop's own app, which receives onekit's events.
type app struct {
	*httptest.Server
	h *harness

	mu   sync.Mutex
	idOf map[event]string
	// acked has the webhook-ids that were answered 200, and when. The service must not send them again.
	acked       map[string]time.Time
	lastAcked   string // the id that was answered 200 in the present pass
	disruptions int    // the count at the time of that answer
}

func (h *harness) newApp() *app {
	a := &app{h: h, idOf: map[event]string{}, acked: map[string]time.Time{}}
	a.Server = httptest.NewServer(a)
	return a
}

func (a *app) ServeHTTP(rw http.ResponseWriter, r *http.Request) {
	fault := a.h.faults.at(point{atApp, "event"})
	if !fault.fails || fault.after {
		a.receive(r, !fault.fails)
	}
	if fault.fails {
		remotesim.JSON(rw, cmp.Or(fault.status, http.StatusGatewayTimeout), nil)
	}
}

func (a *app) receive(r *http.Request, answered bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	var e event
	if err := json.NewDecoder(r.Body).Decode(&e); err != nil {
		a.h.t.Errorf("an event is unreadable: %v", err)
	}
	id := r.Header.Get("Webhook-Id")
	// A kit can be held more than once, and each time is an event.
	if first := cmp.Or(a.idOf[e], id); first != id && e.Type != journal.KitHeld {
		a.h.t.Errorf("promise 5: %+v came as %s and as %s", e, first, id)
	}
	if _, again := a.acked[id]; again {
		a.h.t.Errorf("promise 5: %+v came again after it was answered 200, with no failure between", e)
	}
	if a.idOf[e] = id; answered {
		a.acked[id], a.lastAcked = a.h.clock.Now(), id
		_, a.disruptions = a.h.faults.state()
	}
}

// endPass ends a pass of the workers. If the disk failed after an answer, that event may come again under its id.
func (a *app) endPass() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, disruptions := a.h.faults.state(); disruptions != a.disruptions {
		delete(a.acked, a.lastAcked)
	}
	a.lastAcked = ""
}

// forgetAcks lets the events since a time come again, because a restore has lost the record of their delivery.
func (a *app) forgetAcks(since time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	maps.DeleteFunc(a.acked, func(_ string, at time.Time) bool { return !at.Before(since) })
}

func (a *app) events() map[event]string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return maps.Clone(a.idOf)
}
