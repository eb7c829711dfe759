package fulfillment

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"onekit/fulfillment/tassosync"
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
	r, now := s.DB.Read(ctx), s.DB.Now()
	var interrupted, due bool
	pausedAt, errPaused := schema.Paused.At(r)
	_, err = schema.One(r, func(*struct{}) []any { return []any{&interrupted, &due} },
		"SELECT EXISTS (SELECT 1 FROM sends WHERE outcome = 'in_flight'), EXISTS (SELECT 1 FROM kits WHERE due_at <= ?)", now)
	switch err = cmp.Or(errPaused, err); {
	case err != nil:
		return false, err
	case interrupted:
		s.mustList = true
		return true, s.DB.Write(ctx, s.markInterrupted)
	case pausedAt != 0:
		s.mustList = true // another system may ship while we are paused
		return false, nil
	case s.breaker.Open(now.Time()) || s.shopifyBreaker.Open(now.Time()):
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
		if err := tx.Try(func(tx *schema.Tx) (err error) { next, err = s.prepare(tx, k); return err }); err != nil {
			// One bad kit must not block the rest.
			s.Log.Error("preparing a kit failed", "order_id", k.OrderID, "error", err)
			s.postpone(tx, k, InternalError, err.Error())
		} else if next != nil {
			return next
		}
	}
	return nil
}

// prepare takes a due kit as far as it can go without Tasso. The transaction that commits a send is the one that made every check.
func (s *Service) prepare(tx *schema.Tx, due *Kit) (call, error) {
	f, err := loadFacts(tx.Reader, due.OrderID)
	if err != nil {
		return nil, err
	}
	p, err := s.reconcile(tx, f)
	if err != nil {
		return nil, err
	}
	step := p.steps[slices.IndexFunc(p.steps, func(s *step) bool { return s.ID == due.ID })]
	k := &step.Kit
	if k.Reason == AwaitingListing && k.DueAt <= tx.Now {
		from := tx.Now
		if k.candidatesFrom() < p.listing.From {
			from = k.candidatesFrom().Add(-tassosync.FirstLookBack) // it may have shipped before anything that we have listed
		}
		return func(ctx context.Context) error { return s.catchUp(ctx, from) }, nil
	}
	if !step.ready() {
		return nil, nil
	}
	if k.Replaces != "" && s.fetchedFor != k.ID {
		// It may have been replaced in Tasso's portal since the last poll, and that order is then a candidate.
		return func(ctx context.Context) error {
			return s.afterPatientCall(ctx, k, s.sync.Fetch(ctx, k.Replaces), func(*schema.Tx, *Kit) { s.fetchedFor = k.ID })
		}, nil
	}
	if look := s.lastLook(tx, k); look != nil {
		return look, nil
	}
	return s.syncPatient(tx, p, k), nil
}

// postpone leaves a kit waiting, with backoff.
func (s *Service) postpone(tx *schema.Tx, k *Kit, reason Reason, private string) {
	read := k.State
	s.fetchedFor = 0
	k.Attempts++
	k.State, k.Reason, k.Private, k.DueAt = Waiting, reason, private, tx.Now.Add(s.Backoff.After(k.Attempts, k.OrderID))
	k.save(tx, read)
	journal.RecordAttempt(tx, k.Attempts, k.entry("kit.waiting", fmt.Sprintf("try %d: %s", k.Attempts, reason.Text())))
	Queue(tx, k.OrderID)
}

// recordFailure records a failed call that ordered nothing.
func (s *Service) recordFailure(tx *schema.Tx, k *Kit, err error) {
	if remote.OutcomeOf(err) == remote.Refused {
		k.holdAsRefused(tx, remote.Explain(err))
	} else {
		s.postpone(tx, k, TassoUnavailable, remote.Explain(err))
	}
}

func (k *Kit) holdAsRefused(tx *schema.Tx, words string) {
	read := k.State
	k.State, k.Reason, k.Private, k.Since, k.DueAt = Held, TassoRefused, words, tx.Now, 0
	k.save(tx, read)
	k.announceHeld(tx)
	Queue(tx, k.OrderID)
}

// backOffAfter slows the queue after a call that failed for a reason other than the kit.
func (s *Service) backOffAfter(k *Kit, err error) {
	outcome := remote.OutcomeOf(err)
	if outcome == remote.OK {
		return
	}
	s.Log.Warn("a call to Tasso failed", "order_id", k.OrderID, "outcome", outcome, "error", err)
	if outcome != remote.Refused {
		s.breaker.Failed(s.DB.Now().Time())
	}
	if outcome == remote.Unknown {
		s.mustList = true
	}
}
