package main

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"onekit/internal/sim/rig"
	"onekit/internal/sim/shopsim"
	"onekit/schema"
	"onekit/server"
)

const (
	seedSubscribers = 1000
	seedMonths      = 10
)

// seed is a file that the real service has written: ten months of a shop in
// which every kit has gone through all its stages.
type seed struct {
	db    string
	sales []shopsim.Sale
	// bytesPerOrder is how much the first months added to the file, before any body was pruned.
	bytesPerOrder int
	// bytesKept is what an order takes for good, once its bodies are pruned.
	bytesKept int
}

func (b *bench) seed() seed {
	const day = 24 * time.Hour
	ctx, clock := context.Background(), rig.NewClock(time.Now().Add(-seedMonths*30*day))
	shop := shopsim.Start(clock.Now)
	defer shop.Close()
	made, people := seed{db: b.newDB()}, subscribe(shop, seedSubscribers)
	b.enrol(shop, made.db, people)
	service := must(server.Open(ctx, rig.Config(shop, made.db, clock.Now)))
	defer service.Close()
	check(rig.IgnoreNonKit(ctx, service.Admin()))
	front := httptest.NewServer(service.Handler())
	defer front.Close()
	size := func() int {
		return must(schema.Value[int](service.Admin().DB.Read(ctx), "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"))
	}
	empty := size()

	for month := range seedMonths {
		placed := len(shop.Tasso.Orders())
		for _, person := range people {
			clock.Advance(time.Minute)
			sale := shop.Renew(person.subscription, shopsim.WithItem(shopsim.NonKit()))
			for _, webhook := range sale.Webhooks {
				expect(must(webhook.Post(ctx, front.URL)) == http.StatusOK, "a webhook was refused")
			}
			check(service.Drain(ctx))
			made.sales = append(made.sales, sale)
		}
		for _, status := range []string{"pendingFulfillment", "inTransitToPatient", "atPatient", "inTransitToLab", "atLab", "resultsReady"} {
			for _, order := range shop.Tasso.OrdersAfter(placed) {
				shop.Tasso.SetStatus(order.ID, status)
			}
			check(service.RunJob(ctx, server.Poll))
			check(service.Drain(ctx)) // a poll only queues the orders that it concerns
			clock.Advance((30*day - seedSubscribers*time.Minute) / 6)
		}
		if month == 1 {
			made.bytesPerOrder = (size() - empty) / len(made.sales)
		}
		check(service.RunJob(ctx, server.Upkeep))
	}
	check(service.RunJob(ctx, server.Sweep))
	made.bytesKept = must(schema.Value[int](service.Admin().DB.Read(ctx), "SELECT sum(pgsize) FROM dbstat WHERE name <> 'delivery_bodies'")) / len(made.sales)
	return made
}

// multiply writes a file that holds so many copies of the seed's shop. Copy k
// has each id n as n*copies+k, so the copies interleave as one larger shop's rows would.
func (b *bench) multiply(from seed, copies int) string {
	path := b.newDB()
	check(must(schema.Open(context.Background(), path, schema.Options{Mode: schema.ReadWrite})).Close())
	db := must(sql.Open("sqlite", "file:"+path+"?_pragma=journal_mode(OFF)&_pragma=synchronous(OFF)&_pragma=cache_size(-2000000)"))
	defer db.Close()
	db.SetMaxOpenConns(1)
	must(db.Exec("ATTACH ? AS seed", from.db))
	must(db.Exec(`CREATE TEMP TABLE copies AS WITH RECURSIVE c (k) AS (SELECT 0 UNION ALL SELECT k + 1 FROM c WHERE k + 1 < ?) SELECT k FROM c`, copies))

	number, text := fmt.Sprintf("%%[1]s * %d + k", copies), "%[1]s || '-' || k"
	subject := fmt.Sprintf("substr(%%[1]s, 1, instr(%%[1]s, ':')) || (substr(%%[1]s, instr(%%[1]s, ':') + 1) * %d + k)", copies)
	person := "CAST(" + number + " AS TEXT)" // everyone in the seed holds their own account
	rewrites := map[string]string{
		"id": number, "seq": number, "lead": number, "order_id": number, "customer_id": number, "kit_id": number, "charge_id": number,
		"subscribers.id": person, "person": person, "subscriber_id": person, "subscription_id": number, "subject": subject, "email": "k || %[1]s", "email_key": "k || %[1]s",
		"name": text, "tasso_order_id": text, "patient_id": text, "tracking_number": text, "patients.id": text, "tasso_orders.id": text,
	}
	for name := range strings.FieldsSeq("deliveries delivery_bodies orders charges subscribers subscriptions kits sends other_lines patients tasso_orders rotations processed_charges history") {
		var columns string
		check(db.QueryRow("SELECT group_concat(name, ' ') FROM pragma_table_info(?)", name).Scan(&columns))
		names := strings.Fields(columns)
		values := make([]string, len(names))
		for i, column := range names {
			values[i] = column
			for _, key := range []string{column, name + "." + column} {
				if rewrites[key] != "" {
					values[i] = fmt.Sprintf(rewrites[key], column)
				}
			}
		}
		must(db.Exec(fmt.Sprintf("INSERT INTO main.%[1]s (%s) SELECT %s FROM seed.%[1]s CROSS JOIN copies", name, strings.Join(names, ", "), strings.Join(values, ", "))))
	}
	must(db.Exec("INSERT INTO main.other_products SELECT name_key, name, title, orders * ?, last_at, ignored_by FROM seed.other_products", copies))
	must(db.Exec("INSERT INTO main.runs SELECT * FROM seed.runs"))
	must(db.Exec("PRAGMA main.journal_mode = WAL"))
	return path
}
