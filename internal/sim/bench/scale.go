package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"strings"
	"syscall"
	"time"

	"onekit/internal/sim/rig"
	"onekit/internal/sim/shopsim"
	"onekit/schema"
	"onekit/server/admin"
	"onekit/server/console"
)

// scale times each feature, through each interface, on files of three sizes.
func (b *bench) scale() {
	from := b.seed()
	fmt.Printf("\nAn order takes %s bytes of disk, from its three webhooks to its results, bodies included, and %s once they are pruned.\n",
		whole(from.bytesPerOrder), whole(from.bytesKept))
	var results grid
	var headings []string
	var db string
	for _, copies := range []int{1, max(b.copies/10, 2), b.copies} {
		if db != "" {
			removeDB(db)
		}
		db = b.multiply(from, copies)
		syscall.Sync()
		headings = append(headings, whole(copies*len(from.sales))+" orders")
		results.add("File", whole(int(must(os.Stat(db)).Size()>>20))+" MiB")
		b.timeFeatures(&results, from, db, copies)
	}
	results.print("Features as the file grows, with a subscriber for each ten orders (the slowest of 20, for a page or a call)", headings...)
	b.intakeOn(db, headings[2])
}

func (b *bench) timeFeatures(results *grid, from seed, db string, copies int) {
	shop := shopsim.Start(time.Now)
	defer shop.Close()
	p := b.serve(shop, db)
	results.add("Start, until `/healthz` answers", span(p.started))
	p.call(http.MethodGet, strings.TrimPrefix(console.SignInURL(p.url(), rig.AdminToken), p.url()), "")

	// pick fills in the placeholders from a kit drawn afresh each time, so that no cache has seen it.
	pick := func(template string, escape func(string) string) string {
		order := from.sales[rand.N(len(from.sales))].OrderID*int64(copies) + rand.N(int64(copies))
		var k admin.KitDetail
		check(json.Unmarshal(p.call(http.MethodGet, fmt.Sprint("/api/orders/", order), ""), &k))
		return strings.NewReplacer("ORDER_NAME", escape(k.OrderName), "ORDER", k.Ref, "CUSTOMER", fmt.Sprint(k.CustomerID), "EMAIL", escape(k.Subscriber.Email),
			"SURNAME", escape(k.Subscriber.LastName), "TRACKING", k.TrackingNumber, "TASSO_ID", k.TassoOrderID).Replace(template)
	}
	slowest := func(name string, tries int, prepare func() (work func())) {
		var worst time.Duration
		for range tries {
			worst = max(worst, timed(prepare()))
		}
		results.add(name, span(worst))
	}
	request := func(tries int, method, path, body string) {
		slowest("`"+method+" "+path+"`", tries, func() func() {
			target := pick(path, url.QueryEscape)
			return func() { p.call(method, target, body) }
		})
	}
	command := func(tries int, line string) {
		slowest("`onekit "+line+"`", tries, func() func() {
			args := strings.Fields(pick(line, func(text string) string { return text }))
			return func() { b.cli(shop, db, args...) }
		})
	}
	for path := range strings.FieldsSeq(`/ /problems /kits /kits/ORDER /subscribers /subscribers/CUSTOMER /deliveries /deliveries?sender=joy
		/search?q=EMAIL /search?q=SURNAME /search?q=TRACKING /explain?q=EMAIL /metrics /api/status /api/trends /api/problems /api/orders?stage=held
		/api/orders/ORDER /api/subscribers /api/subscribers/CUSTOMER /api/search?q=ORDER_NAME /api/explain?q=TASSO_ID /api/explain?q=EMAIL`) {
		request(20, http.MethodGet, path, "")
	}
	request(20, http.MethodPut, "/api/subscribers/CUSTOMER", `{"phone":"+18015550100"}`)
	for _, line := range []string{"status", "explain ORDER", "explain EMAIL", "kits list", "deliveries list"} {
		command(20, line)
	}
	request(1, http.MethodGet, "/api/exports/subscribers", "")
	for _, line := range []string{"subscribers export", "audit", "backup copy.db", "backup --redact copy.db", "subscribers erase CUSTOMER --yes"} {
		command(1, line)
	}
	p.stop()
	file := must(schema.Open(context.Background(), db, schema.Options{Mode: schema.ReadWrite}))
	results.add("The scrub that follows an erasure", span(timed(func() { check(file.Scrub(context.Background())) })))
	check(file.Close())
}

// intakeOn compares intake on a large file with intake on an empty one, taking turns.
func (b *bench) intakeOn(large, size string) {
	orders := newBurst(b.rounds * b.burstSize())
	defer orders.shop.Close()
	forgetAccount(large)
	var onLarge, onEmpty turns
	all := orders.requests
	for round := range b.rounds {
		orders.requests = all[round*b.burstSize():][:b.burstSize()]
		for _, side := range []struct {
			db      string
			results *turns
		}{{large, &onLarge}, {b.newDB(), &onEmpty}} {
			p, result := b.takeBurst(orders, side.db, 64)
			side.results.add(result)
			await("the backlog", 5*time.Minute, time.Second, func() bool { return p.status().Undispatched.Count == 0 })
			p.stop()
		}
	}
	table("Intake on 64 connections", "File", "acks/s", "p99", "Of the empty file's rate")
	row("Empty", rates(onEmpty.rates), span(median(onEmpty.p99s)), "")
	row(size, rates(onLarge.rates), span(median(onLarge.p99s)), fmt.Sprintf("%.0f%%", 100*median(onLarge.rates)/median(onEmpty.rates)))
}

// forgetAccount lets a file serve another simulated Tasso, which listens on another port.
func forgetAccount(path string) {
	db := openPeerDB(path)
	defer db.Close()
	must(db.Exec("DELETE FROM marks WHERE name = 'tasso_account'"))
}
