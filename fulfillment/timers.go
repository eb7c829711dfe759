package fulfillment

import (
	"cmp"
	"context"
	"time"

	"onekit/internal/journal"
	"onekit/internal/remote"
	"onekit/schema"
)

// timers say when an order is next looked at. An order that needs no further look has no row.
type timers struct {
	reconcileAt schema.Time

	lookupAt      schema.Time // when to ask Recharge for its charge
	lookups       int
	noChargeFound bool

	// The migration from format version 1 sets these, for the order's first reconciling.
	upgraded     bool
	writtenOffBy string
}

func (t *timers) fields() []any {
	return []any{&t.reconcileAt, &t.lookupAt, &t.lookups, &t.noChargeFound, &t.upgraded, &t.writtenOffBy}
}

func timersOf(r schema.Reader, orderID int64) (timers, error) {
	found, err := schema.One(r, (*timers).fields,
		"SELECT reconcile_at, lookup_at, lookups, no_charge_found, upgraded, written_off_by FROM order_timers WHERE order_id = ?", orderID)
	return *cmp.Or(found, &timers{}), err
}

func (t timers) save(tx *schema.Tx, orderID int64) {
	if t == (timers{}) {
		tx.Exec("DELETE FROM order_timers WHERE order_id = ?", orderID)
	} else {
		tx.Exec("REPLACE INTO order_timers VALUES (?, ?, ?, ?, ?, ?, ?)", append([]any{orderID}, t.fields()...)...)
	}
}

const onQueued = " ON CONFLICT DO UPDATE SET reconcile_at = excluded.reconcile_at"

// Queue has an order reconciled soon, for a change that concerns too many orders to do at once.
func Queue(tx *schema.Tx, orderID int64) { queueAt(tx, orderID, tx.Now) }

func queueAt(tx *schema.Tx, orderID int64, at schema.Time) {
	tx.Exec("INSERT INTO order_timers (order_id, reconcile_at) VALUES (?, ?)"+onQueued, orderID, at)
}

// queueWhere queues the orders of the kits that meet a condition, whose own parameters start at ?2.
func queueWhere(tx *schema.Tx, condition string, args ...any) {
	tx.Exec("INSERT INTO order_timers (order_id, reconcile_at) SELECT order_id, ?1 FROM kits WHERE ("+condition+")"+onQueued, append([]any{tx.Now}, args...)...)
}

// QueueForCatalog queues the orders whose kits wait for the catalog to change.
func QueueForCatalog(tx *schema.Tx) { queueWhere(tx, "state = 'held' AND reason = 'catalog_conflict'") }

// QueueSecondSubscriptions queues the orders whose kits are held for a person's other subscription, since that may have ended.
func QueueSecondSubscriptions(tx *schema.Tx) {
	queueWhere(tx, "state = 'held' AND reason = 'second_subscription'")
}

// retryFailedAfter is the wait after an order could not be reconciled.
const retryFailedAfter = 5 * time.Minute

// ReconcileDue reconciles a batch of the orders whose time has come, and reports whether there may be more.
func (s *Service) ReconcileDue(ctx context.Context) (more bool, err error) {
	// The latest go first, so that the backlog of an upgrade does not keep today's orders waiting.
	const due = "SELECT order_id FROM order_timers WHERE reconcile_at <= ? ORDER BY reconcile_at DESC, order_id DESC LIMIT 100"
	orderIDs, err := schema.Column[int64](s.DB.Read(ctx), due, s.DB.Now())
	if len(orderIDs) == 0 {
		return false, err
	}
	return true, s.DB.Write(ctx, func(tx *schema.Tx) error {
		for _, orderID := range orderIDs {
			s.reconcileOrReport(tx, orderID)
		}
		syncPause(tx)
		return nil
	})
}

// syncPause keeps one problem open for all the kits that a pause has made late.
func syncPause(tx *schema.Tx) {
	pausedAt, _ := schema.Paused.At(tx.Reader)
	late := false
	if pausedAt != 0 {
		late, _ = schema.Value[bool](tx.Reader, "SELECT 1 FROM kits WHERE state = 'waiting' AND reason <> 'cooling_off' AND reason <> 'scheduled' AND since <= ? LIMIT 1", tx.Now.Add(-orderWithin))
	}
	journal.Set(tx, late, journal.Problem{Kind: journal.StillPaused, Subject: journal.Service,
		Cause: "onekit has been paused since " + pausedAt.String() + ", and paid kits are waiting"})
}

// reconcileOrReport keeps one order's failure from failing the transaction. It tries twice, so that a passing error alerts nobody.
func (s *Service) reconcileOrReport(tx *schema.Tx, orderID int64) {
	reconcile := func(tx *schema.Tx) error { return s.Reconcile(tx, orderID) }
	if tx.Try(reconcile) == nil {
		return
	}
	if err := tx.Try(reconcile); err != nil {
		s.Log.Error("reconciling an order failed", "order_id", orderID, "error", err)
		queueAt(tx, orderID, tx.Now.Add(retryFailedAfter))
		journal.Open(tx, journal.Problem{Kind: journal.OrderFailing, Subject: journal.Order(orderID), Cause: "onekit fails when it looks at the order", Private: err.Error()})
	}
}

// Lookup is an order whose charge should be asked for.
type Lookup struct {
	OrderID int64
	PaidAt  schema.Time
}

// DueLookups returns the orders that wait for their charge and are due to ask for it.
func DueLookups(r schema.Reader, now schema.Time) ([]Lookup, error) {
	return schema.All(r, func(l *Lookup) []any { return []any{&l.OrderID, &l.PaidAt} }, `SELECT t.order_id, paid_at
		FROM order_timers t CROSS JOIN kits k ON k.order_id = t.order_id AND number = 1 WHERE lookup_at <= ? ORDER BY lookup_at LIMIT 10000`, now)
}

// LookedUp records that Recharge was asked for an order's charge, and sets when to ask again.
func LookedUp(tx *schema.Tx, backoff remote.Backoff, orderID int64, found bool, result string) {
	t, _ := timersOf(tx.Reader, orderID)
	if t.lookupAt == 0 {
		return // its charge came meanwhile
	}
	if !found && !t.noChargeFound {
		t.noChargeFound, t.reconcileAt = true, tx.Now
	}
	t.lookups++
	t.lookupAt = tx.Now.Add(backoff.After(t.lookups+1, orderID))
	t.save(tx, orderID)
	journal.RecordAttempt(tx, t.lookups, journal.Entry{Subject: journal.Order(orderID), Event: "recharge.lookup", Text: result})
}
