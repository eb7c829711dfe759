package simulation

import (
	"math/rand/v2"
	"time"

	"onekit/internal/journal"
)

// runShop runs the shop under random faults until it has sold so many orders, which takes three to four months.
func (h *harness) runShop(seed uint64, orders int) {
	r := &randomFaults{
		h: h, rng: rand.New(rand.NewPCG(seed, 2)), severity: pick(h.rng, 0.3, 1, 1, 2.5),
		downUntil: map[target]time.Time{}, lateListing: h.chance(0.5),
	}
	h.shop.Tasso.SetBareListItems(h.chance(0.5))
	h.shop.Tasso.SetUniqueSubjects(h.chance(0.5))
	h.webhooks.unreliable = true
	h.faults.set(r.choose)
	for len(h.purchases) < orders {
		r.changeConditions()
		h.runBusyPeriod(1 + orders/170)
		h.clock.Advance(h.upTo(4 * day))
	}
	h.faults.set(nil)
	h.webhooks.unreliable = false
	h.shop.Tasso.SetListLag(0)
}

// runBusyPeriod runs an hour or two of sales, in which the renewals that have come due are billed.
func (h *harness) runBusyPeriod(signups int) {
	const ticks, quietAtEnd = 10, 3
	var actions [ticks][]func()
	plan := func(action func()) { at := h.rng.IntN(ticks - quietAtEnd); actions[at] = append(actions[at], action) }
	for range signups {
		plan(h.signUp)
	}
	for _, p := range h.people {
		if p.active() && p.renewsAt.Before(h.clock.Now()) {
			plan(func() {
				if !p.ended && p.renewsAt.Before(h.clock.Now()) { // a partner's charge may have billed it
					h.renew(p)
				}
			})
		}
	}
	for _, now := range actions {
		for _, action := range now {
			if action(); h.chance(0.3) {
				h.deliver()
				h.work(h.rng.IntN(4))
			}
			if h.chance(0.3) {
				h.subscriberAction()
			}
			if h.chance(0.2) {
				h.updateOrder()
			}
			if h.chance(0.07) {
				h.reverseOrder()
			}
			if h.chance(0.1) {
				if h.editOrder(); h.chance(0.3) {
					h.reverseOrder()
				}
			}
		}
		h.tick()
		h.clock.Advance(h.upTo(pick(h.rng, 5*time.Second, time.Minute, 5*time.Minute, 20*time.Minute, 40*time.Minute)))
	}
}

// tick lets the service do some or all of its work, and may then restart, back up or restore it.
func (h *harness) tick() {
	h.advanceShipments()
	h.deliver()
	// At a start, the workers and the jobs race.
	h.work(h.rng.IntN(3))
	h.runJobs()
	h.work(pick(h.rng, 1, 4, allWork, allWork, allWork))
	h.openProblems()
	if h.chance(0.2) {
		h.resume()
		h.clearProblems()
	}
	if h.chance(0.08) {
		h.submitOpenPage()
	}
	switch n := h.rng.IntN(400); {
	case n < 3:
		h.record("restarts")
		h.restart(nil)
	case n < 8:
		h.takeBackup(h.chance(0.5))
	case n < 32 && h.backup != nil && h.clock.Now().Sub(h.backup.at) < 6*day:
		h.restoreBackup()
		if h.chance(0.8) {
			h.backup = nil
		}
	case n < 40 && n >= 32:
		h.unpromptedAction()
	case n == 40:
		h.send(0, h.shop.SignShopify("orders/paid", []byte(h.clock.Now().String())))
	case n > 40 && n < 48:
		h.changeCatalog()
	case n >= 380:
		h.payOldestBalance()
	}
}

// drain runs the service until only work that needs an operator is left, and every snooze has ended.
func (h *harness) drain() {
	h.resume()
	for len(h.webhooks.waiting) > 0 {
		h.advance(6 * time.Hour)
	}
	for _, d := range []time.Duration{time.Minute, 31 * time.Minute, 31 * time.Minute, 2 * time.Hour, journal.SnoozeFor, 31 * time.Minute, 2 * time.Hour} {
		h.advance(d)
	}
}

// resolveAll has the operator clear every problem, and waits for every shipment to end.
func (h *harness) resolveAll() {
	h.repairCatalog()
	for range 20 {
		h.clearProblems()
		h.advance(time.Minute)
		h.advance(31 * time.Minute)
		h.advance(3 * day)
		if h.collectTassoOrders(); len(h.shipments) == 0 && len(h.openProblems()) == 0 {
			break
		}
	}
	for _, problem := range h.openProblems() {
		h.t.Errorf("following its next step does not clear the problem %+v", problem)
	}
}
