package fulfillment

import (
	"context"
	"fmt"
	"strings"

	"onekit/internal/journal"
	"onekit/internal/remote"
	"onekit/schema"
)

// call is the one thing to ask of Tasso next. It runs outside any transaction.
type call func(context.Context) error

// SendNext makes the next call to Tasso that a kit is waiting for, and reports
// whether there may be more to do. Only one goroutine may call it: kits go one
// at a time, so that an outage leaves few of them in doubt.
func (s *Service) SendNext(ctx context.Context) (more bool, err error) {
	if s.unrecorded != nil {
		return true, s.recordAnswer(ctx)
	}
	now := s.DB.Now()
	var paused, interrupted, due bool
	_, err = schema.One(s.DB.Read(ctx), func(*struct{}) []any { return []any{&paused, &interrupted, &due} }, `SELECT
		EXISTS (SELECT 1 FROM marks WHERE name = 'paused'),
		EXISTS (SELECT 1 FROM kits WHERE state = 'sending'),
		EXISTS (SELECT 1 FROM kits WHERE due_at <= ?)`, now)
	switch {
	case err != nil:
		return false, err
	case interrupted:
		s.mustList = true
		return true, s.DB.Write(ctx, s.doubtInterrupted)
	case paused:
		s.mustList = true // another system may ship while we are paused
		return false, nil
	case s.breaker.Open(now.Time()):
		return false, nil
	case s.mustList:
		return true, s.catchUp(ctx, now)
	case !due:
		return false, nil
	}

	var next call
	if err := s.DB.Write(ctx, func(tx *schema.Tx) error { next = s.nextCall(tx); return nil }); err != nil || next == nil {
		return true, err
	}
	return true, next(ctx)
}

// catchUp lists Tasso's orders, at least as far back as from.
func (s *Service) catchUp(ctx context.Context, from schema.Time) error {
	err := s.list(ctx, from)
	if err == nil {
		s.mustList = false
		return nil
	}
	s.breaker.Failed(s.DB.Now().Time())
	if remote.VendorOf(err) == "" {
		return err
	}
	s.Log.Warn("nothing is sent until Tasso lists its orders", "error", err)
	return nil
}

// doubtInterrupted deals with a kit that is `sending` while no send is in
// flight, which means that a crash or a failed commit came between.
func (s *Service) doubtInterrupted(tx *schema.Tx) error {
	kits, err := schema.All(tx.Reader, (*Kit).fields, selectKits+"WHERE state = 'sending'")
	for _, k := range kits {
		s.doubt(tx, &k, Interrupted, "")
	}
	return err
}

// nextCall takes due kits in turn until one needs Tasso.
func (s *Service) nextCall(tx *schema.Tx) (next call) {
	if paused, _ := schema.Paused.At(tx.Reader); paused != 0 {
		return nil
	}
	for range 50 {
		k, _ := schema.One(tx.Reader, (*Kit).fields, selectKits+"WHERE due_at <= ? ORDER BY due_at, id LIMIT 1", tx.Now)
		if k == nil {
			break
		}
		attempt := *k
		err := tx.Try(func(tx *schema.Tx) (err error) { next, err = s.advance(tx, &attempt); return err })
		if err != nil {
			// One bad kit must not block the rest. It shows as not ordered after an hour.
			s.Log.Error("preparing a kit failed", "order_id", k.OrderID, "error", err)
			s.postpone(tx, k, InternalError, err.Error())
		} else if next != nil {
			return next
		}
	}
	return nil
}

// advance takes a due kit as far as it can go without Tasso. The transaction
// that commits `sending` is the one that made every check.
func (s *Service) advance(tx *schema.Tx, k *Kit) (call, error) {
	f, err := loadFacts(tx.Reader, k.OrderID)
	if err != nil {
		return nil, err
	}
	stop, plan := s.prepare(tx, k, f)
	if stop != nil {
		s.apply(tx, k, f, *stop)
		return nil, nil
	}
	k.SKU, k.Configuration = plan.item.SKU, plan.item.Configuration

	if unlisted(tx, k) {
		// It was paid before anything that we have listed, so it may have shipped unseen.
		return func(ctx context.Context) error { return s.catchUp(ctx, k.candidatesFrom().Add(-firstLookBack)) }, nil
	}
	if s.adoptByReference(tx, k) {
		return nil, nil
	}
	if inDoubt(tx, k.CustomerID) {
		s.postpone(tx, k, BehindEarlierKit, "")
		return nil, nil
	}
	if candidates, _ := Candidates(tx.Reader, k); len(candidates) > 0 {
		s.apply(tx, k, f, verdict{Held, PossibleDuplicate, "candidates: " + orderIDs(candidates)})
		s.reviewUnits(tx, k, f) // a person who links it takes it past the check at sending
		return nil, nil
	}
	// A kit that is sent again has been looked for already, by a listing or by a person.
	if listed, _ := listedTo.At(tx.Reader); k.Doubts == 0 && k.Overrides.Dismissed == 0 && s.mayBeUnlisted(tx, k, listed) {
		return s.awaitListing(tx, k), nil
	}

	patient, _ := patientOf(tx.Reader, k.CustomerID)
	switch {
	case patient == nil:
		return s.needPatient(tx, k, plan.patient), nil
	case patient.addressHash != hashAddress(plan.patient.Address):
		return s.needAddress(tx, k, patient, plan.patient.Address), nil
	}
	k.SentAt = tx.Now
	k.move(tx, Sending, "", "")
	journal.RecordAttempt(tx, k.Attempts+1, journal.Entry{Subject: k.Subject(), Event: "kit.sending", Text: "POST /orders"})
	f.kits[k.Number-1] = *k
	s.reviewSent(tx, k, f)
	return func(ctx context.Context) error { return s.send(ctx, k, patient.id) }, nil
}

// awaitListing keeps a kit waiting until Tasso's listing has settled after this start, and then asks for it.
func (s *Service) awaitListing(tx *schema.Tx, k *Kit) call {
	if tx.Now >= s.settledAt() {
		return func(ctx context.Context) error { return s.catchUp(ctx, s.DB.Now()) }
	}
	k.DueAt = s.settledAt()
	k.move(tx, Waiting, AwaitingListing, "")
	k.record(tx, "kit.waiting", AwaitingListing.Text())
	return nil
}

// postpone leaves a kit waiting, with backoff.
func (s *Service) postpone(tx *schema.Tx, k *Kit, reason Reason, private string) {
	k.Attempts++
	k.DueAt = tx.Now.Add(s.Backoff.After(k.Attempts, k.OrderID))
	k.move(tx, Waiting, reason, private)
	k.recordAttempt(tx, "kit.waiting", fmt.Sprintf("try %d: %s", k.Attempts, reason.Text()))
}

// hold stops a kit until a person has seen why.
func (k *Kit) hold(tx *schema.Tx, reason Reason, private string) {
	k.move(tx, Held, reason, private)
	k.record(tx, "kit.held", reason.Text())
	journal.Open(tx, k.problem(journal.Kind(reason), reason.Text()))
}

// inDoubt reports whether one of the subscriber's kits may or may not be at Tasso.
func inDoubt(tx *schema.Tx, customerID int64) bool {
	found, _ := schema.Value[bool](tx.Reader, `SELECT 1 FROM kits INDEXED BY kits_customer
		WHERE customer_id = ? AND (state = 'sending' OR state = 'unconfirmed') LIMIT 1`, customerID)
	return found
}

// wakeBehind makes due the subscriber's kits that were waiting for an earlier one.
func wakeBehind(tx *schema.Tx, customerID int64) {
	tx.Exec("UPDATE kits INDEXED BY kits_customer SET due_at = ? WHERE customer_id = ? AND reason = 'behind_earlier_kit'", tx.Now, customerID)
}

func orderIDs(orders []TassoOrder) string {
	ids := make([]string, len(orders))
	for i, order := range orders {
		ids[i] = order.ID
	}
	return strings.Join(ids, ", ")
}
