package main

import (
	"fmt"
	"time"

	"onekit/internal/sim/shopsim"
)

// burst is a shop whose subscribers have all just renewed, and Shopify's webhooks for that.
type burst struct {
	shop     *shopsim.Shop
	people   []subscriber
	requests [][]byte
	bodySize int
}

func newBurst(orders int) burst {
	b := burst{shop: shopsim.Start(time.Now)}
	// So that the sweeps and lookups can't find the orders ahead of their webhooks.
	b.shop.Recharge.SetListingLag(24 * time.Hour)
	b.people = subscribe(b.shop, 5000)
	for i := range orders {
		// The second line brings the body to 6 KB.
		order := b.shop.Renew(b.people[i%len(b.people)].subscription, shopsim.WithItem(shopsim.NonKit())).Webhooks[0]
		b.requests, b.bodySize = append(b.requests, wire(order)), len(order.Body)
	}
	return b
}

// takeBurst starts onekit on db, with dispatch and all its workers, and loads it.
func (b *bench) takeBurst(orders burst, db string, connections int) (*process, turn) {
	// The orders were paid before this start, so no sweep takes them.
	p := b.serve(orders.shop, db, "SHOPIFY_SHOP=", "SHOPIFY_ACCESS_TOKEN=")
	return p, load(p.address, orders.requests, connections, b.length)
}

func (b *bench) burstSize() int { return int(35_000 * b.length.Seconds()) }

func (b *bench) intake() {
	orders := newBurst(b.burstSize())
	defer orders.shop.Close()
	for _, connections := range []int{64, 1} {
		var ours turns
		var peak string
		var dispatched []float64
		theirs := make([]turns, len(peers()))
		for range b.rounds {
			db := b.newDB()
			b.enrol(orders.shop, db, orders.people)
			p, result := b.takeBurst(orders, db, connections)
			ours.add(result)
			peak = p.memory("VmHWM")
			dispatched = append(dispatched, float64(result.acks-p.status().Undispatched.Count)/b.length.Seconds())
			p.stop()
			removeDB(db)
			for i, peer := range peers() {
				db := b.newDB()
				p := peer.start(db)
				theirs[i].add(load(p.address, orders.requests, connections, b.length))
				p.stop()
				removeDB(db)
			}
		}
		table(fmt.Sprintf("Intake: %s-byte orders on %d connection(s)", whole(orders.bodySize), connections), "Intake", "acks/s", "p99", "onekit's rate", "onekit's p99")
		row("onekit", rates(ours.rates), span(median(ours.p99s)), "", "")
		for i, peer := range peers() {
			row(peer.title, rates(theirs[i].rates), span(median(theirs[i].p99s)),
				fmt.Sprintf("%.2fx", median(ours.rates)/median(theirs[i].rates)), fmt.Sprintf("%.2fx", median(ours.p99s).Seconds()/median(theirs[i].p99s).Seconds()))
		}
		fmt.Printf("\nMeanwhile onekit dispatched %s deliveries a second. Its peak memory was %s.\n", whole(median(dispatched)), peak)
	}
}
