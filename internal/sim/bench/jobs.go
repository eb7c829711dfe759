package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"onekit/internal/sim/rig"
	"onekit/internal/sim/shopsim"
	"onekit/server"
)

// jobs times the imports and the periodic jobs, each at three sizes. The jobs
// have no interface but their schedule, so they are run in this process.
func (b *bench) jobs() {
	var results grid
	for _, n := range []int{1000, 10_000, 100_000} {
		b.timeImports(&results, n)
		b.timeJobs(&results, n)
	}
	results.print("Imports and periodic jobs", "N = 1,000", "10,000", "100,000")
}

func (b *bench) timeImports(results *grid, n int) {
	shop := shopsim.Start(time.Now)
	defer shop.Close()
	db, people := b.newDB(), subscribe(shop, n)
	defer removeDB(db)
	results.add("`subscribers import`, N new rows", span(b.enrol(shop, db, people)))
	results.add("The same again, which changes nothing", span(b.enrol(shop, db, people)))

	var kits strings.Builder
	kits.WriteString("shopify_order_id,tasso_order_id\n")
	for i := range n {
		fmt.Fprintf(&kits, "%d,earlier-%d\n", 4_000_000_000_001+i, i)
	}
	check(os.WriteFile(db+".kits", []byte(kits.String()), 0o600))
	results.add("`kits import`, N rows", span(timed(func() { b.cli(shop, db, "kits", "import", db+".kits") })))

	db = b.newDB()
	defer removeDB(db)
	p, file := b.serve(shop, db), subscribersCSV(people)
	defer p.stop()
	results.add("`POST /api/imports/subscribers`, N new rows", span(timed(func() { p.call(http.MethodPost, "/api/imports/subscribers", file) })))
}

func (b *bench) timeJobs(results *grid, n int) {
	ctx, clock := context.Background(), rig.NewClock(time.Now())
	shop := shopsim.Start(clock.Now)
	defer shop.Close()
	db, people := b.newDB(), subscribe(shop, n)
	defer removeDB(db)
	b.enrol(shop, db, people)
	service := must(server.Open(ctx, rig.Config(shop, db, clock.Now)))
	defer service.Close()
	run := func(name string, job server.JobName) {
		calls := func() int { return shop.Tasso.Calls("") + shop.Recharge.Calls("") + shop.Shopify.Calls("") }
		before := calls()
		elapsed := timed(func() { check(service.RunJob(ctx, job)) })
		results.add(name, fmt.Sprintf("%s, %s calls", span(elapsed), whole(calls()-before)))
	}
	run("Sweep: N subscriptions to compare", server.Sweep)

	clock.Advance(time.Hour)
	for _, person := range people[:n/10] {
		shop.Renew(person.subscription)
	}
	run("Sweep: those, and N/10 lost orders and charges", server.Sweep)
	results.add("Sending those kits and swaps, with no rate limit", span(timed(func() { check(service.Drain(ctx)) })))

	check(service.RunJob(ctx, server.Poll))
	clock.Advance(time.Hour)
	check(service.RunJob(ctx, server.Poll))
	run("Poll: N/10 open kits, none changed", server.Poll)
	for _, order := range shop.Tasso.Orders() {
		shop.Tasso.SetStatus(order.ID, "inTransitToPatient")
	}
	run("Poll: all of them changed", server.Poll)
	results.add("Bringing those kits up to date", span(timed(func() { check(service.Drain(ctx)) })))

	clock.Advance(91 * 24 * time.Hour)
	results.add("Pruning N/5 bodies", span(timed(func() { check(service.RunJob(ctx, server.Upkeep)) })))
}
