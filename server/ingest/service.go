// Package ingest turns what the senders say into kits and rotations. It dispatches stored
// deliveries, fetches those that never came, and is the one place that coordinates the two domains.
package ingest

import (
	"log/slog"
	"sync"
	"time"

	"onekit/fulfillment"
	"onekit/internal/remote"
	"onekit/rotation"
	"onekit/schema"
	"onekit/server/vendors"
	"onekit/server/webhook"
)

// Config is what a Service works with.
type Config struct {
	DB        *schema.DB
	Log       *slog.Logger
	Backoff   remote.Backoff
	Burst     *webhook.Burst
	Vendors   vendors.Clients
	Kits      *fulfillment.Service
	Rotations *rotation.Service

	MatchWait    time.Duration
	RechargeRate float64
	PublicURL    string
	// Floor is the earliest payment that is taken without a webhook announcing it.
	Floor schema.Time
}

// Service has the workers and the sweep.
type Service struct {
	Config
	dispatching sync.Mutex // the sweep dispatches too
	charges     chargeSweep
	lookups     lookups
}

// New returns a Service.
func New(config Config) *Service {
	return &Service{Config: config, charges: chargeSweep{breaker: remote.Breaker{Backoff: config.Backoff}}}
}
