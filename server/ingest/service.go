// Package ingest turns what the senders say into kits and rotations. It dispatches stored
// deliveries, fetches those that never came, and is the one place that coordinates the two domains.
package ingest

import (
	"log/slog"
	"sync"

	"onekit/fulfillment"
	"onekit/internal/catalog"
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
	Kits      *fulfillment.Reconciler
	Rotations *rotation.Service

	Catalog      catalog.Source
	RechargeRate float64
	PublicURL    string
}

// Service has the workers and the sweep.
type Service struct {
	Config
	// Settings are those of this run, as the file has completed them.
	Settings fulfillment.Settings

	catalogInForce catalog.Contents // zero while the source is bad
	dispatching    sync.Mutex       // the sweep dispatches too
	charges        chargeSweep
	lookups        lookups
}

// New returns a Service.
func New(config Config) *Service {
	return &Service{Config: config, charges: chargeSweep{breaker: remote.Breaker{Backoff: config.Backoff}}}
}

// NewReconciler returns a Reconciler that tells the rotations what becomes of each payment's kit.
func NewReconciler() *fulfillment.Reconciler {
	return &fulfillment.Reconciler{OnPayment: func(tx *schema.Tx, p fulfillment.Payment) {
		paid := rotation.Paid{Charge: p.Charge, BeforeStart: p.BeforeStart}
		for _, panel := range p.Panels {
			paid.Panels = append(paid.Panels, rotation.PaidPanel(panel))
		}
		rotation.Apply(tx, paid)
	}}
}
