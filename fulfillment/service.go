// Package fulfillment turns each paid order into exactly one Tasso kit: it
// claims, prepares, sends, confirms and follows it.
//
// Every decision is made inside a transaction, and every call to Tasso outside
// one. What an operator does needs neither settings nor Tasso, so those are
// plain functions and not methods of Service.
package fulfillment

import (
	"log/slog"
	"sync"
	"time"

	"onekit/internal/catalog"
	"onekit/internal/remote"
	"onekit/schema"
	"onekit/tasso"
)

const vendor = "tasso"

// Config is what a Service works with.
type Config struct {
	DB      *schema.DB
	Catalog *catalog.Catalog
	Tasso   *tasso.Client
	Log     *slog.Logger
	Backoff remote.Backoff

	MatchWait       time.Duration // how long an order waits for its charge
	Settle          time.Duration // how long Tasso may take to list an order
	StartAt         schema.Time   // what was paid earlier is the previous system's
	AllowTestOrders bool
	HasRecharge     bool
	HasReferences   bool // each Tasso order carries its kit's Ref

	// OnOrdered hears of each kit that Tasso has accepted, for the metrics.
	OnOrdered func(sincePayment time.Duration)
}

// Service does the work on kits that needs no person.
type Service struct {
	Config
	startedAt schema.Time

	// listing lets one listing run at a time, since each moves the watermark.
	listing sync.Mutex

	// The rest belongs to the one goroutine that calls SendNext.
	mustList   bool // nothing is sent until a listing has caught up
	breaker    remote.Breaker
	unrecorded *answer
}

// New returns a Service that sends nothing before it has listed Tasso's orders:
// the file may be an old copy that has not heard of the latest ones.
func New(config Config) *Service {
	return &Service{Config: config, startedAt: config.DB.Now(), mustList: true, breaker: remote.Breaker{Backoff: config.Backoff}}
}
