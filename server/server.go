// Package server is one running onekit: its routes, intake, dispatch, workers and periodic jobs.
package server

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"onekit/fulfillment"
	"onekit/internal/catalog"
	"onekit/internal/journal"
	"onekit/internal/remote"
	"onekit/rotation"
	"onekit/schema"
	"onekit/server/admin"
)

// Config is the service's settings, already checked. docs/settings.md explains each.
type Config struct {
	DB          string
	Listen      string
	AdminListen string
	AdminToken  string
	PublicURL   string
	TLS         TLSConfig
	Catalog     *catalog.Catalog

	RetryBase  time.Duration
	MatchWait  time.Duration
	SweepEvery time.Duration
	PollEvery  time.Duration
	Settle     time.Duration
	StartAt    time.Time

	ShopifySecrets  []string
	RechargeSecrets []string
	JoySecrets      []string
	AllowTestOrders bool

	Vendors admin.VendorConfig
	Backups BackupConfig
	Notify  NotifyConfig

	Log *slog.Logger
	Now func() time.Time // time.Now if nil
	// Connector makes the database's connections. It is SQLite's own if nil.
	Connector func(dsn string) (driver.Connector, error)
}

// Server is the service. Open prepares it, and Run or Drain make it work.
type Server struct {
	config    Config
	log       *slog.Logger
	backoff   remote.Backoff
	db        *schema.DB
	vendors   admin.Vendors
	admin     *admin.Admin
	kits      *fulfillment.Service
	rotations *rotation.Service
	metrics   *metrics
	notifier  notifier
	intake    *intake
	streaks   streaks

	startedAt schema.Time
	// floor is the earliest payment that we take without being told of it.
	floor schema.Time
	// dispatching lets the sweep lend the dispatcher a hand without racing it.
	dispatching sync.Mutex
	charges     chargeSweep
	lookups     lookups
}

// Open takes the instance lock, opens and migrates the file, and wires the parts together.
func Open(ctx context.Context, config Config) (*Server, error) {
	db, err := schema.Open(ctx, config.DB, schema.Options{Mode: schema.Serve, Now: config.Now, Connector: config.Connector})
	if err != nil {
		return nil, err
	}
	s := &Server{config: config, log: config.Log, backoff: remote.Backoff(config.RetryBase), db: db, startedAt: db.Now()}
	s.admin = &admin.Admin{DB: db, Catalog: config.Catalog}
	s.metrics = newMetrics()
	s.intake = newIntake(s)
	s.vendors = config.Vendors.Connect(func(options *remote.Options) { options.Now, options.Observe = config.Now, s.observeCall })
	s.kits = fulfillment.New(fulfillment.Config{
		DB: db, Catalog: config.Catalog, Tasso: s.vendors.Tasso, Log: s.log, Backoff: s.backoff,
		MatchWait: config.MatchWait, Settle: config.Settle, StartAt: schema.At(config.StartAt), AllowTestOrders: config.AllowTestOrders,
		HasRecharge: s.vendors.Recharge != nil, HasReferences: config.Vendors.Tasso.ReferenceAttribute != "",
		OnOrdered: s.metrics.kitOrdered,
	})
	s.rotations = &rotation.Service{Config: rotation.Config{
		DB: db, Catalog: config.Catalog, Recharge: s.vendors.Recharge, Log: s.log, Backoff: s.backoff, StartAt: schema.At(config.StartAt),
	}}
	if err = s.openNotifier(); err == nil {
		err = db.Write(ctx, s.start)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

const firstStart schema.Mark = "first_start"

// start checks that this file may be served with these settings, and notes the start in it.
func (s *Server) start(tx *schema.Tx) error {
	if redacted, _ := schema.Redacted.At(tx.Reader); redacted != 0 {
		return fmt.Errorf("%s is a redacted copy, and can only be read", s.config.DB)
	}
	s.config.Vendors.BindAccount(tx)

	first, _ := firstStart.At(tx.Reader)
	if first == 0 {
		first = schema.At(tx.Now.Time().Truncate(time.Second)) // senders' times have no fractions
		firstStart.Set(tx, first, "")
	}
	if s.floor = schema.At(s.config.StartAt); s.floor == 0 {
		s.floor = first
	}
	text := ""
	if schema.Copied.Clear(tx) {
		text = "on a backup"
		fulfillment.ForgetAddresses(tx)
	}
	if paused, _ := schema.Paused.At(tx.Reader); paused != 0 {
		s.log.Warn("paused: webhooks are taken in, but nothing goes out until `onekit resume`")
	}
	journal.SetChannels(tx, s.notifier.channels())
	journal.Record(tx, journal.Entry{Subject: journal.Service, Event: "service.started", Text: text})
	return nil
}

// Admin gives an operator's view of the running service.
func (s *Server) Admin() *admin.Admin { return s.admin }

// Close releases the file. Call it after Run has returned.
func (s *Server) Close() error {
	s.vendors.Close()
	return s.db.Close()
}
