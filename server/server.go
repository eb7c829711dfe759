// Package server wires one running onekit together: its listeners, workers, periodic jobs, health and metrics.
package server

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"onekit/fulfillment"
	"onekit/internal/catalog"
	"onekit/internal/journal"
	"onekit/internal/notify"
	"onekit/internal/remote"
	"onekit/recharge"
	"onekit/rotation"
	"onekit/schema"
	"onekit/server/admin"
	"onekit/server/backup"
	"onekit/server/ingest"
	"onekit/server/notifier"
	"onekit/server/vendors"
	"onekit/server/webhook"
	"onekit/shopify"
)

// Config is the service's settings, already checked. docs/settings.md explains each.
type Config struct {
	DB          string
	Listen      string
	AdminListen string
	AdminToken  string
	PublicURL   string
	TLS         TLSConfig
	Catalog     catalog.Source

	RetryBase  time.Duration
	MatchWait  time.Duration
	SweepEvery time.Duration
	PollEvery  time.Duration
	Settle     time.Duration
	StartAt    time.Time

	SendAfter     time.Duration
	BlockedStates []string
	MinAge        int
	HoldTags      []string

	ShopifySecrets  []string
	RechargeSecrets []string
	JoySecrets      []string
	AllowTestOrders bool

	Vendors vendors.Config
	Backups backup.Config
	Notify  notifier.Config

	Log *slog.Logger
	Now func() time.Time // time.Now if nil
	// Connector makes the database's connections. It is SQLite's own if nil.
	Connector func(dsn string) (driver.Connector, error)
}

// Server is the service. Open prepares it, and Run or Drain make it work.
type Server struct {
	config    Config
	log       *slog.Logger
	db        *schema.DB
	startedAt schema.Time

	vendors  vendors.Clients
	intake   *webhook.Intake
	ingest   *ingest.Service
	kits     *fulfillment.Service
	admin    *admin.Admin
	notifier *notifier.Notifier
	backups  *backup.Service
	metrics  *metrics
	streaks  streaks
}

// Open takes the instance lock, opens and migrates the file, and wires the parts together.
func Open(ctx context.Context, config Config) (*Server, error) {
	if config.Now == nil {
		config.Now = time.Now
	}
	db, err := schema.Open(ctx, config.DB, schema.Options{Mode: schema.Serve, Now: config.Now, Connector: config.Connector})
	if err != nil {
		return nil, err
	}
	s := &Server{config: config, log: config.Log, db: db, startedAt: db.Now(), metrics: newMetrics()}
	backoff, burst := remote.Backoff(config.RetryBase), &webhook.Burst{Now: config.Now}
	s.admin = admin.New(db)
	s.backups = &backup.Service{Config: config.Backups, DB: db, Log: s.log, StartedAt: s.startedAt}
	s.intake = webhook.New(webhook.Config{
		DB: db, Log: s.log, Burst: burst, ShopifySecrets: config.ShopifySecrets, RechargeSecrets: config.RechargeSecrets, JoySecrets: config.JoySecrets,
	})
	s.vendors = config.Vendors.Connect(func(options *remote.Options) { options.Now, options.Observe = config.Now, s.observeCall })
	s.kits = fulfillment.New(fulfillment.Config{
		Reconciler: s.admin.Reconciler, DB: db, Tasso: s.vendors.Tasso, Log: s.log, Backoff: backoff,
		HasReferences: config.Vendors.Tasso.ReferenceAttribute != "",
		OnOrdered:     s.metrics.kitOrdered,
	})
	rotations := rotation.New(rotation.Config{
		DB: db, Catalog: &s.admin.Reconciler.Catalog, Recharge: s.vendors.Recharge, Log: s.log, Backoff: backoff,
	})
	s.ingest = ingest.New(ingest.Config{
		DB: db, Log: s.log, Backoff: backoff, Burst: burst, Vendors: s.vendors, Kits: s.admin.Reconciler, Rotations: rotations,
		Catalog: config.Catalog, PublicURL: config.PublicURL, RechargeRate: cmp.Or(config.Vendors.Recharge, &recharge.Config{}).Rate,
	})
	if s.vendors.Shopify != nil {
		s.kits.Look, s.kits.LookSize = s.ingest.Look, shopify.LookSize
	}
	if s.notifier, err = config.Notify.Open(notify.Outbox{DB: db, Log: s.log, Backoff: backoff}, config.AdminListen, s.admin.Reconciler, s.vendors.Shopify); err == nil {
		err = db.Write(ctx, s.start)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// start checks that this file may be served with these settings, and notes the start in it.
func (s *Server) start(tx *schema.Tx) error {
	if redacted, _ := schema.Redacted.At(tx.Reader); redacted != 0 {
		return fmt.Errorf("%s is a redacted copy, and can only be read", s.config.DB)
	}
	s.config.Vendors.BindAccount(tx)

	first, _ := schema.FirstStart.At(tx.Reader)
	if first == 0 {
		first = schema.At(tx.Now.Time().Truncate(time.Second)) // senders' times have no fractions
		schema.FirstStart.Set(tx, first, "")
	}
	s.ingest.Settings = s.kits.Start(tx, fulfillment.Settings{
		MatchWait: s.config.MatchWait, FirstLookup: s.config.RetryBase, Settle: s.config.Settle, CutOver: schema.At(s.config.StartAt),
		AllowTestOrders: s.config.AllowTestOrders, HasRecharge: s.vendors.Recharge != nil,
		SendAfter: s.config.SendAfter, BlockedStates: s.config.BlockedStates, MinAge: s.config.MinAge, HoldTags: s.config.HoldTags,
		PublicURL: s.config.PublicURL, AsksCustomers: s.config.Notify.EmailCustomers,
	}, first)
	text := ""
	if schema.Copied.Clear(tx) {
		text = "on a backup"
	}
	if paused, _ := schema.Paused.At(tx.Reader); paused != 0 {
		s.log.Warn("paused: webhooks are taken in, but nothing goes out until `onekit resume`")
	}
	journal.SetChannels(tx, s.notifier.Channels())
	journal.Record(tx, journal.Entry{Subject: journal.Service, Event: "service.started", Text: text})
	return s.ingest.LoadCatalog(tx)
}

// Admin gives an operator's view of the running service.
func (s *Server) Admin() *admin.Admin { return s.admin }

// Close releases the file. Call it after Run has returned.
func (s *Server) Close() error {
	s.vendors.Close()
	return s.db.Close()
}
