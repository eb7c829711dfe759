package simulation

import (
	"math/rand/v2"
	"net/http"
	"time"

	"onekit/recharge/rechargesim"
	"onekit/server"
	"onekit/tasso/tassosim"
)

// randomFaults picks faults at random. It has its own generator, since other goroutines call it.
type randomFaults struct {
	h         *harness
	rng       *rand.Rand
	severity  float64 // scales every chance
	downUntil map[target]time.Time
	// lateListing lets one order be missing from Tasso's listing for longer than TASSO_SETTLE, while later ones are in it.
	lateListing bool
}

func (r *randomFaults) chance(p float64) bool { return r.rng.Float64() < p*r.severity }

func (r *randomFaults) choose(p point) fault {
	switch {
	case p.target == read:
		return fault{fails: r.chance(0.0002)}
	case p.target == write && p.what == "COMMIT":
		return r.maybeFail(0.003, 0.25)
	case p.target == write:
		return r.maybeFail(0.0004, 0.05)
	case r.h.clock.Now().Before(r.downUntil[p.target]):
		return fault{fails: true, status: http.StatusServiceUnavailable}
	case p.what == tassosim.OpPlaceOrder:
		return r.withOverlap(r.withResponse(r.maybeFail(0.12, 0.08)), true)
	case p.what == tassosim.OpUpdatePatient, p.what == tassosim.OpCreatePatient, p.what == rechargesim.OpSwap:
		return r.withOverlap(r.withResponse(r.maybeFail(0.06, 0.05)), false)
	default:
		return r.withResponse(r.maybeFail(0.015, 0.02))
	}
}

func (r *randomFaults) maybeFail(fails, thenCrashes float64) fault {
	if !r.chance(fails) {
		return fault{}
	}
	return fault{fails: true, after: r.rng.IntN(2) == 0, crash: r.rng.Float64() < thenCrashes}
}

// withResponse chooses how a failed call is answered. A call that took effect never gets 401 or 429.
func (r *randomFaults) withResponse(f fault) fault {
	switch {
	case !f.fails:
	case f.after && r.rng.IntN(4) == 0:
		f.status, f.body = http.StatusOK, `<html>`
	case f.after:
		f.status = pick(r.rng, 0, http.StatusInternalServerError, http.StatusRequestTimeout)
	default:
		f.status = pick(r.rng, 0, 0, http.StatusBadGateway, http.StatusTooManyRequests, http.StatusUnauthorized)
	}
	return f
}

// withOverlap sometimes runs the rest of the service while a call waits for its reply, as its other goroutines would.
func (r *randomFaults) withOverlap(f fault, order bool) fault {
	h := r.h
	switch {
	case order && f.after && r.lateListing && r.chance(0.3):
		late := h.clock.Now().Add(time.Hour + time.Duration(r.rng.Int64N(int64(20*time.Hour))))
		f.overlap = func() {
			h.record("orders that Tasso hid for hours")
			if placed := h.shop.Tasso.OrdersAfter(h.tassoOrdersSeen); len(placed) > 0 {
				h.shop.Tasso.SetListedAt(placed[len(placed)-1].ID, late)
			}
		}
	case !f.crash && r.chance(0.01):
		f.after = f.after || !f.fails && r.rng.IntN(2) == 0
		f.overlap = func() {
			h.faults.state() // orders this goroutine with the one that waits for it
			h.reverseOrder()
			h.deliver()
			_ = h.server.RunJob(h.ctx, server.Poll)
			_ = h.server.RunJob(h.ctx, server.Sweep)
			h.faults.state()
		}
	}
	return f
}

// changeConditions sometimes starts an outage, or changes how far the listings lag.
func (r *randomFaults) changeConditions() {
	h := r.h
	if h.chance(0.12) {
		vendor := pick(h.rng, atTasso, atTasso, atRecharge, atShopify, atApp)
		until := h.clock.Now().Add(h.upTo(pick(h.rng, 20*time.Minute, 2*time.Hour, 2*day)))
		choose := h.faults.set(nil)
		r.downUntil[vendor] = until
		h.faults.set(choose)
		h.record("outages", vendor, until)
	}
	if h.chance(0.15) {
		lag := h.upTo(pick(h.rng, time.Second, time.Minute, h.config.Settle))
		h.shop.Tasso.SetListLag(lag)
		h.shop.Recharge.SetListingLag(min(lag, 14*time.Minute))
	}
	if h.chance(0.2) {
		h.repairCatalog()
	}
	if h.chance(0.05) {
		h.shop.Tasso.ExpireTokens()
	}
}
