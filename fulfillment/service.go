package fulfillment

import (
	"context"
	"log/slog"
	"time"

	"onekit/fulfillment/tassosync"
	"onekit/internal/remote"
	"onekit/schema"
	"onekit/tasso"
)

// Config is what a Service works with.
type Config struct {
	*Reconciler
	DB      *schema.DB
	Tasso   *tasso.Client
	Log     *slog.Logger
	Backoff remote.Backoff

	HasReferences bool // each Tasso order carries its kit's Ref
	// Look, if set, asks Shopify how up to LookSize orders stand, and stores that. It returns those with a change that is not yet acted on.
	Look     func(ctx context.Context, orderIDs []int64) (pending []int64, err error)
	LookSize int
	// OnOrdered hears of each kit that Tasso has accepted, for the metrics.
	OnOrdered func(sincePayment time.Duration)
}

// Service does the work on kits that needs Tasso or the passing of time. Its Reconciler must be started before it runs.
type Service struct {
	Config
	sync        *tassosync.Syncer
	linkBreaker remote.Breaker

	// The rest belongs to the one goroutine that calls SendNext.
	mustList       bool // nothing is sent until a listing has caught up
	breaker        remote.Breaker
	shopifyBreaker remote.Breaker
	lookedAt       map[int64]schema.Time // by kit
	unrecorded     *answer
	fetchedFor     int64 // the replacement whose original has just been fetched
}

// New returns a Service that sends nothing before it has listed Tasso's orders.
func New(config Config) *Service {
	return &Service{
		Config: config, mustList: true, breaker: remote.Breaker{Backoff: config.Backoff}, linkBreaker: remote.Breaker{Backoff: config.Backoff},
		shopifyBreaker: remote.Breaker{Backoff: config.Backoff}, lookedAt: make(map[int64]schema.Time),
		sync: &tassosync.Syncer{DB: config.DB, Tasso: config.Tasso, Log: config.Log, HasReferences: config.HasReferences},
	}
}
