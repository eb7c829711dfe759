package ingest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"onekit/fulfillment"
	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/remote"
	"onekit/recharge"
	"onekit/rotation"
	"onekit/schema"
	"onekit/server/vendors"
	"onekit/shopify"
)

// sweepOverlap is how far each sweep reaches back before the last, for what a vendor listed late.
const sweepOverlap = 30 * time.Minute

// chargeSweep is shared by the sweep and the swap worker.
type chargeSweep struct {
	sync.Mutex
	caughtUp atomic.Bool    // since this start
	breaker  remote.Breaker // belongs to the swap worker
}

// Sweep fetches what the senders may have lost. One vendor's failure does not stop the other's part.
func (s *Service) Sweep(ctx context.Context) error {
	var errs []error
	if s.Vendors.Shopify != nil {
		// First, so that a cancelled order is known before its charge can claim a kit.
		errs = append(errs, s.sweepOrders(ctx), s.lookAgain(ctx))
	}
	if vendors.CheckPublicURL(s.PublicURL) == nil { // not if it is unset, nor the demo's, which no sender would take
		errs = append(errs, s.restoreWebhooks(ctx))
	}
	if s.Vendors.Recharge != nil {
		err := s.sweepCharges(ctx)
		if err == nil {
			err = s.Rotations.SweepDesync(ctx)
		}
		if err == nil {
			err = s.DB.Write(ctx, func(tx *schema.Tx) error { fulfillment.QueueSecondSubscriptions(tx); return nil })
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// Swap makes the next swap, once the charges have caught up: a file that is behind would swap to the wrong panels.
func (s *Service) Swap(ctx context.Context) (more bool, err error) {
	if s.charges.caughtUp.Load() {
		return s.Rotations.SwapNext(ctx)
	}
	now := s.DB.Now()
	if due, err := rotation.SwapIsDue(s.DB.Read(ctx), now); !due || s.charges.breaker.Open(now.Time()) {
		return false, err
	}
	err = s.sweepCharges(ctx)
	switch {
	case remote.VendorOf(err) == "":
		return true, err
	case remote.OutcomeOf(err) == remote.Refused || remote.StatusOf(err) == http.StatusForbidden:
		s.charges.caughtUp.Store(true) // waiting won't help, and the sweep reports it
	default:
		s.charges.breaker.Failed(now.Time())
	}
	s.Log.Warn("fetching the charges before the first swap failed", "error", err)
	return true, nil
}

func (s *Service) sweepCharges(ctx context.Context) error {
	s.charges.Lock()
	defer s.charges.Unlock()
	list := func(since time.Time) iter.Seq2[[]recharge.Charge, error] {
		return remote.Pages(func(cursor string) ([]recharge.Charge, string, error) {
			return s.Vendors.Recharge.ChargePage(ctx, recharge.ChargeFilter{UpdatedSince: since}, cursor)
		})
	}
	err := sweepFrom(ctx, s, inbox.Recharge, schema.LastChargeSweep, list, s.chargeToDispatch)
	if err == nil {
		s.charges.caughtUp.Store(true)
	}
	return err
}

func (s *Service) sweepOrders(ctx context.Context) error {
	list := func(since time.Time) iter.Seq2[[]json.RawMessage, error] { return s.Vendors.Shopify.Orders(ctx, since) }
	return sweepFrom(ctx, s, inbox.Shopify, schema.LastOrderSweep, list, s.orderToDispatch)
}

// sweepFrom appends, as deliveries, the items that changed since the watermark
// and could change something here, and waits for their dispatch. The watermark moves only after the last page.
func sweepFrom[T any](ctx context.Context, s *Service, sender inbox.Sender, watermark schema.Mark,
	list func(since time.Time) iter.Seq2[[]T, error], bodyOf func(schema.Reader, T) (body []byte, err error),
) error {
	began, r := s.DB.Now(), s.DB.Read(ctx)
	last, err := watermark.At(r)
	if err != nil {
		return err
	}
	// A floor that has moved back uncovers payments that earlier sweeps passed over.
	if floor, err := watermark.Note(r); err != nil {
		return err
	} else if last == 0 || s.Settings.Floor.String() < floor {
		last = min(s.Settings.Floor, began)
	}
	for page, err := range list(last.Add(-sweepOverlap).Time()) {
		if err != nil {
			return err
		}
		var deliveries []inbox.EncodedDelivery
		for _, item := range page {
			if body, err := bodyOf(r, item); err != nil {
				return err
			} else if body != nil {
				deliveries = append(deliveries, inbox.Encode(sender, inbox.TopicSweep, "", body))
			}
		}
		if err := s.appendAll(ctx, deliveries); err != nil {
			return err
		}
	}
	if err := s.DB.Write(ctx, func(tx *schema.Tx) error { watermark.Set(tx, began, s.Settings.Floor.String()); return nil }); err != nil {
		return err
	}
	return s.dispatchUntil(ctx, s.DB.Now())
}

func (s *Service) appendAll(ctx context.Context, deliveries []inbox.EncodedDelivery) error {
	if len(deliveries) == 0 {
		return nil
	}
	return s.DB.Write(ctx, func(tx *schema.Tx) error {
		for _, delivery := range deliveries {
			inbox.Append(tx, delivery)
		}
		return nil
	})
}

// dispatchUntil returns once each delivery that was due at a time has had its turn.
func (s *Service) dispatchUntil(ctx context.Context, at schema.Time) error {
	for {
		if waiting, err := inbox.AnyDue(s.DB.Read(ctx), at); !waiting {
			return err
		}
		if _, err := s.Dispatch(ctx); err != nil {
			return err
		}
		s.Burst.Yield(ctx)
	}
}

// chargeToDispatch returns the charge's body if it could change anything here.
func (s *Service) chargeToDispatch(r schema.Reader, charge recharge.Charge) ([]byte, error) {
	if storedCharge(charge, s.DB.Now()).ProcessedAt < s.Settings.Floor {
		if k, err := fulfillment.GetKit(r, fulfillment.Ref{OrderID: charge.OrderID, Number: 1}); k == nil || !charge.Refunded() {
			return nil, err
		}
	}
	stored, err := inbox.GetCharge(r, charge.ID)
	if err != nil {
		return nil, err
	}
	if stored == nil || stored.UpdatedAt < schema.At(charge.UpdatedAt) {
		return charge.Body, nil
	}
	// Recharge's times are whole seconds, so a refund can share one with the payment.
	if known, err := inbox.AllStored(r, []inbox.Reversal{{OrderID: charge.OrderID, Kind: inbox.ChargeRefunded}}); known || !charge.Refunded() {
		return nil, err
	}
	return charge.Body, nil
}

// orderToDispatch returns the order's body if it could change anything here.
func (s *Service) orderToDispatch(r schema.Reader, body json.RawMessage) ([]byte, error) {
	wire, err := shopify.ParseOrder(body)
	if err != nil {
		return nil, err
	}
	if changes, err := s.changesAnything(r, wire, storedOrder(wire)); !changes {
		return nil, err
	}
	return body, nil
}

// restoreWebhooks puts back the registrations of ours that a sender has deleted.
func (s *Service) restoreWebhooks(ctx context.Context) error {
	if paused, err := schema.Paused.At(s.DB.Read(ctx)); paused != 0 || err != nil {
		return err
	}
	registrations, err := s.Vendors.Webhooks(ctx, s.PublicURL, true)
	return errors.Join(err, s.DB.Write(ctx, func(tx *schema.Tx) error {
		for _, hook := range registrations {
			if hook.State != vendors.Registered && hook.State != vendors.Created {
				continue
			}
			subject := journal.Named("webhook", fmt.Sprintf("%s/%s", hook.Sender, hook.Topic))
			seenAt, _ := schema.Mark(subject).Note(tx.Reader)
			if seenAt != hook.Address {
				schema.Mark(subject).Set(tx, tx.Now, hook.Address)
			}
			if hook.State == vendors.Created {
				s.Log.Warn("registered a webhook that was missing", "sender", hook.Sender, "topic", hook.Topic)
				journal.Record(tx, journal.Entry{Subject: subject, Event: "webhook.registered", Text: "it was missing"})
			}
			if hook.State == vendors.Created && seenAt == hook.Address {
				journal.Open(tx, journal.Problem{Kind: journal.WebhookRestored, Subject: subject,
					Cause: fmt.Sprintf("%s had deleted our %s webhook, as it does after failed deliveries", hook.Sender, hook.Topic)})
			}
		}
		return nil
	}))
}
