package main

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/riverqueue/river"
)

func (b *bench) backlog() {
	orders := newBurst(b.burstSize())
	defer orders.shop.Close()
	settings := []int{100, 1000, 4000, 10_000}
	var ours []float64
	var peak string
	var bytesPerOrder int
	theirs := make([][]float64, len(settings))
	for range b.rounds {
		db := b.newDB()
		b.enrol(orders.shop, db, orders.people)
		empty := must(os.Stat(db)).Size()
		p, taken := b.takeBurst(orders, db, 64)
		waiting := p.status().Undispatched.Count
		watcher := must(sql.Open("sqlite", "file:"+db+"?mode=ro&_pragma=busy_timeout(10000)"))
		elapsed := timed(func() { awaitNone(watcher, "deliveries WHERE due_at IS NOT NULL") })
		ours, peak = append(ours, float64(waiting)/elapsed.Seconds()), p.memory("VmHWM")
		check(watcher.Close())
		p.stop()
		bytesPerOrder = int(must(os.Stat(db)).Size()-empty) / taken.acks
		removeDB(db)
		for i, workers := range settings {
			theirs[i] = append(theirs[i], b.riverRate(30_000, workers))
		}
	}
	table("Working off the backlog", "Worker", "a second", "onekit's rate")
	row("onekit: decompress, parse, save the order, claim the kit", rates(ours), "")
	for i, workers := range settings {
		row(fmt.Sprintf("River, empty jobs, %s workers", whole(workers)), rates(theirs[i]), fmt.Sprintf("%.2fx", median(ours)/median(theirs[i])))
	}
	fmt.Printf("\nonekit's peak memory was %s. Stored and claimed, an order took %s bytes of disk.\n", peak, whole(bytesPerOrder))
}

func awaitNone(db *sql.DB, rows string) {
	await("no "+rows, 5*time.Minute, 20*time.Millisecond, func() (none bool) {
		check(db.QueryRow("SELECT NOT EXISTS (SELECT 1 FROM " + rows + ")").Scan(&none))
		return none
	})
}

type emptyJob struct{}

func (emptyJob) Kind() string { return "empty" }

// riverRate is how fast River completes jobs that do nothing, with its shortest fetch cooldown.
func (b *bench) riverRate(jobs, maxWorkers int) float64 {
	ctx, path := context.Background(), b.newDB()
	defer removeDB(path)
	db := openPeerDB(path)
	defer db.Close()
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(context.Context, *river.Job[emptyJob]) error { return nil }))
	client := newRiver(db, river.Config{
		Workers: workers, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: maxWorkers}},
		FetchCooldown: river.FetchCooldownMin, FetchPollInterval: river.FetchPollIntervalMin,
	})
	for range jobs / 1000 {
		must(client.InsertMany(ctx, slices.Repeat([]river.InsertManyParams{{Args: emptyJob{}}}, 1000)))
	}
	elapsed := timed(func() {
		check(client.Start(ctx))
		awaitNone(db, "river_job WHERE state IN ('available', 'running')")
	})
	check(client.Stop(ctx))
	return float64(jobs) / elapsed.Seconds()
}
