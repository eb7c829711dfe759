package demo

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"onekit/internal/sim/shopsim"
	"onekit/server"
)

const (
	day         = 24 * time.Hour
	historyDays = 100
)

// shopDriver simulates the shop's customers, and Tasso's warehouse and lab.
type shopDriver struct {
	*setup
	clock      *clock
	random     *rand.Rand
	liveSince  time.Time    // zero while the history is being made
	unenrolled shopsim.Sale // its buyer has yet to give their details
}

func newShopDriver(s *setup, c *clock) *shopDriver {
	return &shopDriver{setup: s, clock: c, random: rand.New(rand.NewPCG(1, 2))}
}

// makeHistory trades up to the present. It runs the workers itself, so that a day takes only as long as its work.
func (d *shopDriver) makeHistory(ctx context.Context) error {
	for daysAgo := historyDays; daysAgo > 0; daysAgo-- {
		if err := d.tradeForADay(ctx, time.Duration(daysAgo)*day); err != nil {
			return err
		}
	}
	for i, cause := range d.problemCases() {
		d.clock.skipTo(6*time.Hour - time.Duration(i)*40*time.Minute)
		if err := cause(ctx); err != nil {
			return err
		}
	}
	d.clock.skipTo(0)
	return d.run(ctx, server.Poll, server.Sweep)
}

// tradeForADay moves the kits on, and then makes the renewals that are due and a few checkouts.
func (d *shopDriver) tradeForADay(ctx context.Context, behind time.Duration) error {
	d.clock.skipTo(behind)
	d.moveKits()
	if err := d.run(ctx, server.Poll); err != nil {
		return err
	}
	for range len(d.dueRenewals()) + d.random.IntN(3) {
		behind -= time.Duration(10+d.random.IntN(50)) * time.Minute
		d.clock.skipTo(behind)
		sale, err := d.nextSale(ctx)
		if err != nil {
			return err
		}
		if err := d.deliver(ctx, sale.Webhooks...); err != nil {
			return err
		}
	}
	return nil
}

func (d *shopDriver) deliver(ctx context.Context, webhooks ...shopsim.Webhook) error {
	if err := d.post(ctx, webhooks...); err != nil {
		return err
	}
	return d.server.Drain(ctx)
}

func (d *shopDriver) run(ctx context.Context, jobs ...server.JobName) error {
	for _, job := range jobs {
		if err := errors.Join(d.server.RunJob(ctx, job), d.server.Drain(ctx)); err != nil {
			return err
		}
	}
	return nil
}

func (d *shopDriver) dueRenewals() (subscriptionIDs []int64) {
	for _, subscription := range d.shop.Recharge.Subscriptions() {
		if subscription.NextChargeAt.Before(d.clock.now()) {
			subscriptionIDs = append(subscriptionIDs, subscription.ID)
		}
	}
	return subscriptionIDs
}

// nextSale is a renewal if one is due, and otherwise a new subscriber's checkout.
func (d *shopDriver) nextSale(ctx context.Context) (shopsim.Sale, error) {
	if due := d.dueRenewals(); len(due) > 0 {
		return d.shop.Renew(due[0]), nil
	}
	customer := d.shop.NewCustomer()
	return d.shop.Checkout(customer, shopsim.Performance), d.enrol(ctx, customer)
}

// statusByDay is Tasso's status for a kit on each day after its order.
var statusByDay = []string{
	"accepted", "readyToShip", "inTransitToPatient", "inTransitToPatient", "atPatient", "atPatient",
	"inTransitToLab", "inTransitToLab", "atLab", "atLab", "resultsReady",
}

// moveKits takes each kit as far as its age allows. One that is in trouble stays so.
func (d *shopDriver) moveKits() {
	for _, kit := range d.shop.Tasso.Orders() {
		pace := day
		if !d.liveSince.IsZero() && kit.CreatedAt.After(d.liveSince) {
			pace = tradeEvery
		}
		due := min(int(d.clock.now().Sub(kit.CreatedAt)/pace), len(statusByDay)-1)
		if at := slices.Index(statusByDay, kit.Status); at >= 0 && at < due && statusByDay[due] != kit.Status {
			d.shop.Tasso.SetStatus(kit.ID, statusByDay[due])
		}
	}
}
