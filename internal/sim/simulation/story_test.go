package simulation

import (
	"math/rand/v2"
	"net/http"
	"time"

	"onekit/recharge/rechargesim"
	"onekit/server"
	"onekit/tasso/tassosim"
)

// weather is how badly things go. It has luck of its own, since other goroutines ask it.
type weather struct {
	w         *world
	luck      *rand.Rand
	roughness float64 // scales every chance
	downUntil map[place]time.Time
	// stragglers lets one order be missing from Tasso's listing for longer than TASSO_SETTLE, while later ones are in it.
	stragglers bool
}

func (s *weather) chance(p float64) bool { return s.luck.Float64() < p*s.roughness }

func (s *weather) choose(p point) fault {
	switch {
	case p.place == read:
		return fault{fails: s.chance(0.0002)}
	case p.place == write && p.what == "COMMIT":
		return s.strike(0.003, 0.25)
	case p.place == write:
		return s.strike(0.0004, 0.05)
	case s.w.clock.Now().Before(s.downUntil[p.place]):
		return fault{fails: true, status: http.StatusServiceUnavailable}
	case p.what == tassosim.OpPlaceOrder:
		return s.onTheWire(s.spoil(s.strike(0.12, 0.08)), true)
	case p.what == tassosim.OpSetAddress, p.what == tassosim.OpCreatePatient, p.what == rechargesim.OpSwap:
		return s.onTheWire(s.spoil(s.strike(0.06, 0.05)), false)
	default:
		return s.spoil(s.strike(0.015, 0.02))
	}
}

func (s *weather) strike(fails, thenCrashes float64) fault {
	if !s.chance(fails) {
		return fault{}
	}
	return fault{fails: true, after: s.luck.IntN(2) == 0, crash: s.luck.Float64() < thenCrashes}
}

// spoil chooses what a failed call looks like. A vendor that says "not now" has done nothing.
func (s *weather) spoil(f fault) fault {
	switch {
	case !f.fails:
	case f.after && s.luck.IntN(4) == 0:
		f.status, f.body = http.StatusOK, `<html>`
	case f.after:
		f.status = pick(s.luck, 0, http.StatusInternalServerError, http.StatusRequestTimeout)
	default:
		f.status = pick(s.luck, 0, 0, http.StatusBadGateway, http.StatusTooManyRequests, http.StatusUnauthorized)
	}
	return f
}

// onTheWire has the rest of the service go on while a call waits for its reply, as its other goroutines would.
func (s *weather) onTheWire(f fault, order bool) fault {
	w := s.w
	switch {
	case order && f.after && s.stragglers && s.chance(0.3):
		late := w.clock.Now().Add(time.Hour + time.Duration(s.luck.Int64N(int64(20*time.Hour))))
		f.overlap = func() {
			if placed := w.shop.Tasso.OrdersAfter(w.knownAtTasso); len(placed) > 0 {
				w.shop.Tasso.SetListedAt(placed[len(placed)-1].ID, late)
			}
		}
	case !f.crash && s.chance(0.01):
		f.after = f.after || !f.fails && s.luck.IntN(2) == 0
		f.overlap = func() {
			w.faults.state() // orders this goroutine with the one that waits for it
			w.takeBack()
			w.deliver()
			_ = w.server.RunJob(w.ctx, server.Poll)
			_ = w.server.RunJob(w.ctx, server.Sweep)
			w.faults.state()
		}
	}
	return f
}

// change now and then starts an outage, or changes how far the listings lag.
func (s *weather) change() {
	w := s.w
	if w.chance(0.12) {
		vendor := pick(w.luck, atTasso, atTasso, atRecharge, atShopify, atApp)
		until := w.clock.Now().Add(w.upTo(pick(w.luck, 20*time.Minute, 2*time.Hour, 2*day)))
		choose := w.faults.set(nil)
		s.downUntil[vendor] = until
		w.faults.set(choose)
		w.note("outages", vendor, until)
	}
	if w.chance(0.15) {
		lag := w.upTo(pick(w.luck, time.Second, time.Minute, 14*time.Minute))
		w.shop.Tasso.SetListLag(lag)
		w.shop.Recharge.SetListingLag(lag)
	}
	if w.chance(0.05) {
		w.shop.Tasso.ExpireTokens()
	}
}

// trade runs the shop in bad weather until it has sold so many orders, which takes three to four months.
func (w *world) trade(seed uint64, orders int) {
	s := &weather{
		w: w, luck: rand.New(rand.NewPCG(seed, 2)), roughness: pick(w.luck, 0.3, 1, 1, 2.5),
		downUntil: map[place]time.Time{}, stragglers: w.chance(0.3),
	}
	w.shop.Tasso.SetBareListItems(w.chance(0.5))
	w.shop.Tasso.SetUniqueSubjects(w.chance(0.5))
	w.post.unreliable = true
	w.faults.set(s.choose)
	for len(w.purchases) < orders {
		s.change()
		w.rush(1 + orders/170)
		w.clock.Advance(w.upTo(4 * day))
	}
	w.faults.set(nil)
	w.post.unreliable = false
	w.shop.Tasso.SetListLag(0)
}

// rush is a busy hour or two, in which the renewals that have come due are billed.
func (w *world) rush(signups int) {
	const moments, quietAtEnd = 10, 3
	var acts [moments][]func()
	plan := func(act func()) { at := w.luck.IntN(moments - quietAtEnd); acts[at] = append(acts[at], act) }
	for range signups {
		plan(w.signUp)
	}
	for _, p := range w.people {
		if p.subscription != 0 && !p.ended && p.renewsAt.Before(w.clock.Now()) {
			plan(func() {
				if !p.ended {
					w.renew(p)
				}
			})
		}
	}
	for _, now := range acts {
		for _, act := range now {
			if act(); w.chance(0.3) {
				w.deliver()
				w.work(w.luck.IntN(4))
			}
			if w.chance(0.3) {
				w.whim()
			}
			if w.chance(0.06) {
				w.takeBack()
			}
		}
		w.moment()
		w.clock.Advance(w.upTo(pick(w.luck, 5*time.Second, time.Minute, 5*time.Minute, 20*time.Minute, 40*time.Minute)))
	}
}

// moment lets the service catch up, or only begin to, and then something may befall it.
func (w *world) moment() {
	w.moveParcels()
	w.deliver()
	// At a start, the workers and the jobs race.
	w.work(w.luck.IntN(3))
	w.runJobs()
	w.work(pick(w.luck, 1, 4, allWork, allWork, allWork))
	w.lookAtProblems()
	if w.chance(0.2) {
		w.resume()
		w.clearProblems()
	}
	switch n := w.luck.IntN(400); {
	case n < 3:
		w.note("restarts")
		w.restart(nil)
	case n < 8:
		w.copyFile(w.chance(0.5))
	case n < 32 && w.backup != nil && w.clock.Now().Sub(w.backup.at) < 6*day:
		w.putFileBack()
		if w.chance(0.8) {
			w.backup = nil
		}
	case n < 40 && n >= 32:
		w.meddle()
	case n == 40:
		w.send(0, w.shop.SignShopify("orders/paid", []byte(w.clock.Now().String())))
	}
}

// drain lets all that can finish by itself do so.
func (w *world) drain() {
	w.resume()
	for len(w.post.waiting) > 0 {
		w.live(6 * time.Hour)
	}
	for _, d := range []time.Duration{time.Minute, 31 * time.Minute, 31 * time.Minute, 2 * time.Hour, 2 * day, 31 * time.Minute, 2 * time.Hour} {
		w.live(d)
	}
}

// finish has the operator clear every problem, and every parcel arrive.
func (w *world) finish() {
	for range 20 {
		w.clearProblems()
		w.live(time.Minute)
		w.live(31 * time.Minute)
		w.live(3 * day)
		if w.readLedger(); len(w.parcels) == 0 && len(w.lookAtProblems()) == 0 {
			break
		}
	}
	for _, problem := range w.lookAtProblems() {
		w.t.Errorf("following its next step does not clear the problem %+v", problem)
	}
}
