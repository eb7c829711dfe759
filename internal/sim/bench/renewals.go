package main

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/shopsim"
	"onekit/recharge/rechargesim"
	"onekit/tasso/tassosim"
)

func post(p *process, webhooks ...shopsim.Webhook) {
	for _, webhook := range webhooks {
		expect(must(webhook.PostWith(context.Background(), p.client, p.url())) == http.StatusOK, "%s was refused", webhook.Topic())
	}
}

// latency times one kit at a time on a service that is otherwise idle.
func (b *bench) latency() {
	shop := shopsim.Start(time.Now)
	defer shop.Close()
	db, people := b.newDB(), subscribe(shop, 100)
	b.enrol(shop, db, people)
	p := b.serve(shop, db, "TASSO_RATE=1000", "RECHARGE_RATE=1000")
	defer p.stop()

	const rest = 20 * time.Second
	time.Sleep(2 * time.Second)
	before := p.cpu()
	time.Sleep(rest)
	table("Idle", "What", "Measured")
	row("Memory", p.memory("VmRSS"))
	row("Of that, private to the process", p.memory("RssAnon"))
	row("Processor", fmt.Sprintf("%.2f%% of a core", 100*(p.cpu()-before).Seconds()/rest.Seconds()))

	placed := make(chan time.Time, 1)
	shop.Tasso.Intercept(func(call remotesim.Call) remotesim.Fault {
		if call.Op == tassosim.OpPlaceOrder {
			placed <- time.Now()
		}
		return remotesim.Fault{}
	})
	table("From the order's webhook to Tasso's POST /orders, with the charge at hand", "Subscriber", "Kits", "Median", "p99", "Tasso calls each")
	for _, round := range []struct {
		name    string
		repeats int
	}{{"New", 1}, {"Returning", 5}} {
		var waits []time.Duration
		calls := shop.Tasso.Calls("")
		for i := range round.repeats * len(people) {
			sale := shop.Renew(people[i%len(people)].subscription)
			post(p, sale.Webhooks[1:]...)
			time.Sleep(20 * time.Millisecond)
			began := time.Now()
			post(p, sale.Webhooks[0])
			waits = append(waits, (<-placed).Sub(began))
			time.Sleep(5 * time.Millisecond)
		}
		row(round.name, whole(len(waits)), span(median(waits)), span(quantile(waits, .99)), fmt.Sprintf("%.2f", float64(shop.Tasso.Calls("")-calls)/float64(len(waits))))
	}
}

// renewals counts Recharge calls in a burst. Every rate and wait is scaled by b.speed.
func (b *bench) renewals() {
	const renewals, webhookLag = 5000, 6 * time.Second
	shop := shopsim.Start(time.Now)
	defer shop.Close()
	db, people := b.newDB(), subscribe(shop, renewals)
	b.enrol(shop, db, people)
	scaled := func(d time.Duration) time.Duration { return time.Duration(float64(d) / b.speed) }
	refused := limitRate(shop.Recharge, 2*b.speed)
	p := b.serve(shop, db, fmt.Sprint("RECHARGE_RATE=", 2*b.speed), fmt.Sprint("TASSO_RATE=", 5*b.speed),
		fmt.Sprint("ONEKIT_RETRY_BASE=", scaled(2*time.Second)), fmt.Sprint("ONEKIT_MATCH_WAIT=", scaled(30*time.Minute)),
		fmt.Sprint("ONEKIT_SWEEP_EVERY=", scaled(15*time.Minute)), "SHOPIFY_SHOP=", "SHOPIFY_ACCESS_TOKEN=")
	defer p.stop()
	await("the first sweep", time.Minute, 50*time.Millisecond, func() bool { return p.status().LastDesyncSweep != 0 })

	var orders, charges [][]byte
	for _, person := range people {
		sale := shop.Renew(person.subscription)
		orders, charges = append(orders, wire(sale.Webhooks[0])), append(charges, wire(sale.Webhooks[1]))
	}
	before, began := shop.Recharge.Calls(""), time.Now()
	load(p.address, orders, 16, time.Hour)
	time.Sleep(scaled(webhookLag))
	load(p.address, charges, 16, time.Hour)
	await("the kits", 2*time.Hour, 100*time.Millisecond, func() bool { return shop.Tasso.Calls(tassosim.OpPlaceOrder) >= renewals })
	kitsDone, swapsThen := time.Since(began), len(shop.Recharge.Swaps())
	await("the swaps", 2*time.Hour, 100*time.Millisecond, func() bool { return p.status().SwapsDue.Count == 0 })
	calls := shop.Recharge.Calls("") - before

	for _, subscription := range shop.Recharge.Subscriptions() {
		expect(shopsim.ProductOf(subscription.Variant, "").Panel == shopsim.Longevity, "subscription %d is on the wrong panel", subscription.ID)
	}
	expect(len(shop.Tasso.Orders()) == renewals, "Tasso has %d orders", len(shop.Tasso.Orders()))
	table(fmt.Sprintf("%s renewals in a burst, Shopify's webhooks first, at %g times life's speed", whole(renewals), b.speed), "What", "Measured")
	row("Recharge calls for each renewal, sweeps included", fmt.Sprintf("%.3f", float64(calls)/renewals))
	row("Answered 429", whole(refused()))
	row("All kits ordered, each with a new patient", fmt.Sprintf("after %s, when %s swaps were done", span(kitsDone), whole(swapsThen)))
	row("All swaps done", "after "+span(time.Since(began)))
}

// limitRate gives the simulator Recharge's bucket of 40, draining at rate, and returns a count of the calls it refused.
func limitRate(sim *rechargesim.Sim, rate float64) (refused func() int) {
	var mu sync.Mutex
	var level float64
	var overflows int
	last := time.Now()
	sim.Intercept(func(remotesim.Call) remotesim.Fault {
		mu.Lock()
		defer mu.Unlock()
		level, last = max(level-time.Since(last).Seconds()*rate, 0), time.Now()
		if level+1 > 40 {
			overflows++
			return remotesim.Fault{Status: http.StatusTooManyRequests}
		}
		level++
		return remotesim.Fault{}
	})
	return func() int {
		mu.Lock()
		defer mu.Unlock()
		return overflows
	}
}
