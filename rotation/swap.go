package rotation

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"onekit/internal/catalog"
	"onekit/internal/journal"
	"onekit/internal/remote"
	"onekit/internal/subscriber"
	"onekit/recharge"
	"onekit/schema"
)

const (
	vendor = "recharge"
	// desyncAfter is how many failed swaps make a problem.
	desyncAfter = 3
)

// Config is what a Service works with.
type Config struct {
	DB       *schema.DB
	Catalog  *catalog.Cache
	Recharge *recharge.Client
	Log      *slog.Logger
	Backoff  remote.Backoff
}

// Service does the work on rotations that needs the catalog or Recharge.
type Service struct {
	Config
	breaker remote.Breaker
}

// New returns a Service. The fifth failure in a row, of any swaps, slows them all.
func New(config Config) *Service {
	return &Service{config, remote.Breaker{Backoff: config.Backoff, Tolerated: 4}}
}

// dueSwap finds the swap whose subscription renews soonest. One that has just
// been charged has no date and a whole interval ahead, so it goes last.
func dueSwap(r schema.Reader, now schema.Time) (*Rotation, error) {
	const due = selectRotations + `INDEXED BY rotations_swap WHERE swap_at IS NOT NULL AND subscription_id IS NOT NULL AND swap_at <= ? `
	dated, err := schema.One(r, (*Rotation).fields, due+"AND renews_on > '' ORDER BY renews_on, swap_at LIMIT 1", now)
	if dated != nil || err != nil {
		return dated, err
	}
	return schema.One(r, (*Rotation).fields, due+"AND renews_on = '' ORDER BY swap_at LIMIT 1", now)
}

// SwapIsDue reports whether a swap is waiting for its turn.
func SwapIsDue(r schema.Reader, now schema.Time) (bool, error) {
	due, err := dueSwap(r, now)
	return due != nil, err
}

// wanted returns the variant that the rotation's subscription should hold.
func (s *Service) wanted(r schema.Reader, rotation *Rotation) (item catalog.Item, exists bool, err error) {
	person, err := subscriber.Get(r, rotation.SubscriberID)
	if person == nil {
		return item, false, err
	}
	products, err := s.Catalog.Get(r)
	if err != nil {
		return item, false, err
	}
	item, exists = products.ForPanel(rotation.NextPanel(), person.Sex)
	return item, exists, nil
}

// SwapNext makes one due swap, and reports whether there may be more. Only one
// goroutine may call it, so that two calls for one subscription never race. A
// swap sets a variant and doesn't step one, so it is safe to repeat.
func (s *Service) SwapNext(ctx context.Context) (more bool, err error) {
	now, reader := s.DB.Now(), s.DB.Read(ctx)
	if s.breaker.Open(now.Time()) {
		return false, nil
	}
	r, err := dueSwap(reader, now)
	if r == nil {
		return false, err
	}
	if paused, err := schema.Paused.At(reader); paused != 0 || err != nil {
		return false, err
	}
	item, exists, err := s.wanted(reader, r)
	if err != nil {
		return false, err
	}
	var reply recharge.Subscription
	failure := fmt.Errorf("the catalog has no variant of %s for the subscriber's sex", r.NextPanel())
	if exists {
		reply, failure = s.Recharge.Swap(ctx, r.SubscriptionID, item.Variant)
		s.pace(failure)
		if failure == nil {
			failure = checkSwap(reply, item)
		}
	}
	return true, s.DB.Write(ctx, func(tx *schema.Tx) error { return s.recordSwap(tx, r, item, reply, failure) })
}

// pace keeps an outage from spending a try of every swap that waits.
func (s *Service) pace(err error) {
	if outcome := remote.OutcomeOf(err); outcome == remote.OK || outcome == remote.Refused {
		s.breaker.Succeeded()
	} else {
		s.breaker.Failed(s.DB.Now().Time())
	}
}

func checkSwap(reply recharge.Subscription, want catalog.Item) error {
	switch {
	case reply.Variant != want.Variant:
		return fmt.Errorf("the subscription holds variant %d after a swap to %d", reply.Variant, want.Variant)
	case reply.SKU != "" && !strings.EqualFold(reply.SKU, want.SKU):
		return fmt.Errorf("the subscription kept SKU %s and not %s; turn off its sku_override", reply.SKU, want.SKU)
	default:
		return nil
	}
}

func (s *Service) recordSwap(tx *schema.Tx, asked *Rotation, sent catalog.Item, reply recharge.Subscription, failure error) error {
	r, err := Get(tx.Reader, asked.SubscriberID)
	if r == nil || r.SubscriptionID != asked.SubscriptionID || r.Cancelled {
		return err
	}
	if reply.ID != 0 {
		r.SeenVariant, r.SeenAt, r.RenewsOn = reply.Variant, tx.Now, reply.NextChargeOn
	}
	switch want, _, _ := s.wanted(tx.Reader, r); {
	case want != sent:
		r.wantSwap(tx) // the rotation moved during the call
	case failure == nil:
		r.SwapAt, r.SwapAttempts, r.SwapError, r.UnknownVariant = 0, 0, "", false
		journal.Record(tx, journal.Entry{Subject: r.subject(), Event: "recharge.swap", Text: fmt.Sprintf("subscription %d now holds %s", r.SubscriptionID, sent.Panel)})
	default:
		s.swapFailed(tx, r, failure)
	}
	r.save(tx, r.Place)
	return nil
}

func (s *Service) swapFailed(tx *schema.Tx, r *Rotation, failure error) {
	r.SwapAttempts, r.SwapError = r.SwapAttempts+1, remote.Explain(failure)
	r.SwapAt = tx.Now.Add(s.Backoff.After(r.SwapAttempts, r.SubscriberID.Account()))
	journal.RecordAttempt(tx, r.SwapAttempts, journal.Entry{Subject: r.subject(), Event: "recharge.swap_failed",
		Text: fmt.Sprintf("try %d for subscription %d", r.SwapAttempts, r.SubscriptionID), Private: remote.Explain(failure)})
	if r.SwapAttempts == desyncAfter {
		s.Log.Error("Recharge does not hold the subscriber's next panel",
			"event", string(journal.VariantDesync), "user_id", r.SubscriberID, "panel_id", r.NextPanel(), "error", failure)
	}
}
