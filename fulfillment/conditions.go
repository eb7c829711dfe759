package fulfillment

import (
	"cmp"
	"time"

	"onekit/fulfillment/tassosync"
	"onekit/internal/catalog"
	"onekit/internal/journal"
	"onekit/schema"
)

// Settings are those that the rules depend on. The file keeps them for each start, so
// that a command which is run without them decides as the service does.
type Settings struct {
	MatchWait       time.Duration `json:"match_wait"`   // how long an order and its charge wait for each other
	FirstLookup     time.Duration `json:"first_lookup"` // how long an order waits before Recharge is asked
	Settle          time.Duration `json:"settle"`       // how long Tasso may take to list an order
	AllowTestOrders bool          `json:"allow_test_orders"`
	HasRecharge     bool          `json:"has_recharge"`

	SendAfter     time.Duration `json:"send_after"`
	BlockedStates []string      `json:"blocked_states"`
	MinAge        int           `json:"min_age"`
	HoldTags      []string      `json:"hold_tags"`
	// A held kit has a page under PublicURL, if that is set. With AsksCustomers its buyer is emailed the link.
	PublicURL     string `json:"public_url"`
	AsksCustomers bool   `json:"asks_customers"`

	// What was paid before CutOver is the previous system's. A start without one keeps the last.
	CutOver schema.Time `json:"cut_over"`
	// Floor is the earliest payment that is taken without a webhook announcing it, and FormerFloor the latest that it has ever been.
	Floor       schema.Time `json:"floor"`
	FormerFloor schema.Time `json:"former_floor"`
}

// run is one start of the service.
type run struct {
	id        int64
	startedAt schema.Time
	Settings
}

// settledAt is when Tasso lists all that was sent before this start.
func (r run) settledAt() schema.Time { return r.startedAt.Add(r.Settle) }

func (rc *Reconciler) lastRun(r schema.Reader) (run, error) {
	if rc.run != nil {
		return *rc.run, nil
	}
	found, err := schema.One(r, func(r *run) []any { return []any{&r.id, &r.startedAt, schema.JSON(&r.Settings)} },
		"SELECT id, started_at, settings FROM runs ORDER BY id DESC LIMIT 1")
	return *cmp.Or(found, &run{}), err
}

// Start records a start of the service, and returns its settings as the file completes them.
func (rc *Reconciler) Start(tx *schema.Tx, settings Settings, firstStart schema.Time) Settings {
	before, _ := rc.lastRun(tx.Reader)
	settings.CutOver = cmp.Or(settings.CutOver, before.CutOver)
	settings.Floor = cmp.Or(settings.CutOver, firstStart)
	if settings.FormerFloor = before.FormerFloor; settings.Floor < before.Floor {
		settings.FormerFloor = max(before.FormerFloor, before.Floor)
	}
	// Senders' times have no fractions, so a payment in this same second must not count as earlier.
	started := run{startedAt: schema.At(tx.Now.Time().Truncate(time.Second)), Settings: settings}
	started.id = tx.Insert("INSERT INTO runs (started_at, settings) VALUES (?, ?)", started.startedAt, schema.JSON(&settings))
	rc.run = &started

	queueWhere(tx, "state = 'waiting' OR state = 'held' OR state = 'unconfirmed'")
	if settings.CutOver != before.CutOver || settings.AllowTestOrders != before.AllowTestOrders {
		queueWhere(tx, "state = 'skipped' AND (reason = 'test_order' OR reason = 'before_start')")
	}
	return settings
}

// conditions are the facts that are the same for every order.
type conditions struct {
	run
	now                        schema.Time
	catalog                    *catalog.Catalog
	listing                    tassosync.Listing
	paused                     bool
	lastPoll                   schema.Time
	tassoOutage, shopifyOutage journal.Outage
}

func (rc *Reconciler) conditions(r schema.Reader, now schema.Time) (*conditions, error) {
	c := &conditions{now: now}
	var errs [7]error
	c.run, errs[0] = rc.lastRun(r)
	var pausedAt schema.Time
	c.catalog, errs[1] = rc.Catalog.Get(r)
	c.listing, errs[2] = tassosync.Listed(r)
	pausedAt, errs[3] = schema.Paused.At(r)
	c.lastPoll, errs[4] = schema.LastPoll.At(r)
	c.tassoOutage, errs[5] = journal.OutageOf(r, journal.Vendor("tasso"))
	c.shopifyOutage, errs[6] = journal.OutageOf(r, journal.Vendor("shopify"))
	c.paused = pausedAt != 0
	return c, cmp.Or(errs[:]...)
}
