package demo

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http/httptest"
	"slices"
	"time"

	"onekit/internal/sim/shopsim"
	"onekit/server"
)

const (
	day         = 24 * time.Hour
	historyDays = 100
)

// trader plays the shop's customers, and Tasso's warehouse and lab.
type trader struct {
	*stage
	clock     *clock
	dice      *rand.Rand
	liveSince time.Time // zero while the history is being made
}

func newTrader(s *stage, c *clock) *trader {
	return &trader{stage: s, clock: c, dice: rand.New(rand.NewPCG(1, 2))}
}

// makeHistory trades up to the present. It runs the workers itself, so that a day takes only as long as its work.
func (t *trader) makeHistory(ctx context.Context) error {
	intake := httptest.NewServer(t.server.Handler())
	defer intake.Close()
	t.url = intake.URL
	for daysAgo := historyDays; daysAgo > 0; daysAgo-- {
		if err := t.tradeForADay(ctx, time.Duration(daysAgo)*day); err != nil {
			return err
		}
	}
	for i, mishap := range t.mishaps() {
		t.clock.skipTo(6*time.Hour - time.Duration(i)*40*time.Minute)
		if err := mishap(ctx); err != nil {
			return err
		}
	}
	t.clock.skipTo(0)
	return t.run(ctx, server.Poll, server.Sweep)
}

// tradeForADay moves the kits on, and then makes the renewals that are due and a few checkouts.
func (t *trader) tradeForADay(ctx context.Context, behind time.Duration) error {
	t.clock.skipTo(behind)
	t.moveKits()
	if err := t.run(ctx, server.Poll); err != nil {
		return err
	}
	for range len(t.dueRenewals()) + t.dice.IntN(3) {
		behind -= time.Duration(10+t.dice.IntN(50)) * time.Minute
		t.clock.skipTo(behind)
		sale, err := t.nextSale(ctx)
		if err != nil {
			return err
		}
		if err := t.deliver(ctx, sale.Webhooks...); err != nil {
			return err
		}
	}
	return nil
}

func (t *trader) deliver(ctx context.Context, webhooks ...shopsim.Webhook) error {
	if err := t.post(ctx, webhooks...); err != nil {
		return err
	}
	return t.server.Drain(ctx)
}

func (t *trader) run(ctx context.Context, jobs ...server.JobName) error {
	for _, job := range jobs {
		if err := errors.Join(t.server.RunJob(ctx, job), t.server.Drain(ctx)); err != nil {
			return err
		}
	}
	return nil
}

func (t *trader) dueRenewals() (subscriptionIDs []int64) {
	for _, subscription := range t.shop.Recharge.Subscriptions() {
		if subscription.NextChargeAt.Before(t.clock.now()) {
			subscriptionIDs = append(subscriptionIDs, subscription.ID)
		}
	}
	return subscriptionIDs
}

// nextSale is a renewal if one is due, and otherwise a new subscriber's checkout.
func (t *trader) nextSale(ctx context.Context) (shopsim.Sale, error) {
	if due := t.dueRenewals(); len(due) > 0 {
		return t.shop.Renew(due[0]), nil
	}
	customer := t.shop.NewCustomer()
	return t.shop.Checkout(customer, shopsim.Performance), t.enrol(ctx, customer)
}

// journey is Tasso's status for a kit on each day after its order.
var journey = []string{
	"accepted", "readyToShip", "inTransitToPatient", "inTransitToPatient", "atPatient", "atPatient",
	"inTransitToLab", "inTransitToLab", "atLab", "atLab", "resultsReady",
}

// moveKits takes each kit as far as its age allows. One that is in trouble stays so.
func (t *trader) moveKits() {
	for _, kit := range t.shop.Tasso.Orders() {
		pace := day
		if !t.liveSince.IsZero() && kit.CreatedAt.After(t.liveSince) {
			pace = tradeEvery
		}
		due := min(int(t.clock.now().Sub(kit.CreatedAt)/pace), len(journey)-1)
		if at := slices.Index(journey, kit.Status); at >= 0 && at < due && journey[due] != kit.Status {
			t.shop.Tasso.SetStatus(kit.ID, journey[due])
		}
	}
}
