package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"slices"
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
	"onekit/server/admin"
	"onekit/shopify"
)

// sweepOverlap is how far each sweep reaches back before the last, for what a vendor listed late.
const sweepOverlap = 30 * time.Minute

// chargeSweep is shared by the sweep and the swap worker.
type chargeSweep struct {
	sync.Mutex
	caughtUp atomic.Bool // since this start
	// These belong to the swap worker.
	failures  int
	notBefore schema.Time
}

// sweep fetches what the senders may have lost. One vendor's failure does not stop the other's part.
func (s *Server) sweep(ctx context.Context) error {
	var errs []error
	if s.vendors.Shopify != nil {
		// First, so that a cancelled order is known before its charge can claim a kit.
		errs = append(errs, s.sweepOrders(ctx))
	}
	if s.config.PublicURL != "" {
		errs = append(errs, s.restoreWebhooks(ctx))
	}
	if s.vendors.Recharge != nil {
		err := s.sweepCharges(ctx)
		if err == nil {
			err = s.rotations.SweepDesync(ctx)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// swap makes the next swap, once the charges have caught up: a file that is behind wants the wrong panels.
func (s *Server) swap(ctx context.Context) (more bool, err error) {
	if s.charges.caughtUp.Load() {
		return s.rotations.SwapNext(ctx)
	}
	now := s.db.Now()
	if due, err := rotation.SwapIsDue(s.db.Read(ctx), now); !due || now < s.charges.notBefore {
		return false, err
	}
	err = s.sweepCharges(ctx)
	switch {
	case remote.VendorOf(err) == "":
		return true, err
	case remote.OutcomeOf(err) == remote.Refused || remote.StatusOf(err) == http.StatusForbidden:
		s.charges.caughtUp.Store(true) // waiting won't help, and the sweep reports it
	default:
		s.charges.failures++
		s.charges.notBefore = now.Add(s.backoff.After(s.charges.failures, 0))
	}
	s.log.Warn("fetching the charges before the first swap failed", "error", err)
	return true, nil
}

func (s *Server) sweepCharges(ctx context.Context) error {
	s.charges.Lock()
	defer s.charges.Unlock()
	list := func(since time.Time) iter.Seq2[[]recharge.Charge, error] {
		return remote.Pages(func(cursor string) ([]recharge.Charge, string, error) {
			return s.vendors.Recharge.ChargePage(ctx, recharge.ChargeFilter{UpdatedSince: since}, cursor)
		})
	}
	err := sweepFrom(ctx, s, inbox.Recharge, schema.LastChargeSweep, list, s.chargeIsNews)
	if err == nil {
		s.charges.caughtUp.Store(true)
	}
	return err
}

func (s *Server) sweepOrders(ctx context.Context) error {
	list := func(since time.Time) iter.Seq2[[]json.RawMessage, error] { return s.vendors.Shopify.Orders(ctx, since) }
	return sweepFrom(ctx, s, inbox.Shopify, schema.LastOrderSweep, list, s.orderIsNews)
}

// sweepFrom appends, as deliveries, the items that changed since the watermark
// and are news, and sees them dispatched. The watermark moves only after the last page.
func sweepFrom[T any](ctx context.Context, s *Server, sender inbox.Sender, watermark schema.Mark,
	list func(since time.Time) iter.Seq2[[]T, error], news func(schema.Reader, T) (body []byte, err error),
) error {
	began, r := s.db.Now(), s.db.Read(ctx)
	last, err := watermark.At(r)
	if err != nil {
		return err
	}
	// A floor that has moved back uncovers payments that earlier sweeps passed over.
	if floor, err := watermark.Note(r); err != nil {
		return err
	} else if last == 0 || s.floor.String() < floor {
		last = min(s.floor, began)
	}
	for page, err := range list(last.Add(-sweepOverlap).Time()) {
		if err != nil {
			return err
		}
		var parcels []inbox.Parcel
		for _, item := range page {
			if body, err := news(r, item); err != nil {
				return err
			} else if body != nil {
				parcels = append(parcels, inbox.Wrap(sender, inbox.TopicSweep, "", body))
			}
		}
		if err := s.appendAll(ctx, parcels); err != nil {
			return err
		}
	}
	if err := s.db.Write(ctx, func(tx *schema.Tx) error { watermark.Set(tx, began, s.floor.String()); return nil }); err != nil {
		return err
	}
	return s.dispatchUntil(ctx, s.db.Now())
}

func (s *Server) appendAll(ctx context.Context, parcels []inbox.Parcel) error {
	if len(parcels) == 0 {
		return nil
	}
	return s.db.Write(ctx, func(tx *schema.Tx) error {
		for _, parcel := range parcels {
			inbox.Append(tx, parcel)
		}
		return nil
	})
}

// dispatchUntil returns once each delivery that was due at a time has had its turn.
func (s *Server) dispatchUntil(ctx context.Context, at schema.Time) error {
	for {
		if waiting, err := inbox.Due(s.db.Read(ctx), at, 1); len(waiting) == 0 {
			return err
		}
		if _, err := s.dispatch(ctx); err != nil {
			return err
		}
		s.intake.giveWay(ctx)
	}
}

// chargeIsNews returns the charge's body if it could change anything here.
func (s *Server) chargeIsNews(r schema.Reader, charge recharge.Charge) ([]byte, error) {
	if copyOfCharge(charge, s.db.Now()).ProcessedAt < s.floor {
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
	if known, err := inbox.HasReversal(r, charge.OrderID, inbox.OrderRefunded); known || !charge.Refunded() {
		return nil, err
	}
	return charge.Body, nil
}

// orderIsNews returns the order's body if it could change anything here. Most updates, such as a fulfilment, can't.
func (s *Server) orderIsNews(r schema.Reader, body json.RawMessage) ([]byte, error) {
	order, err := shopify.ParseOrder(body)
	if err != nil {
		return nil, err
	}
	k, err := fulfillment.GetKit(r, fulfillment.Ref{OrderID: order.ID, Number: 1})
	if err != nil || k == nil && orderTime(order) < s.floor {
		return nil, err
	}
	stored, err := inbox.GetOrder(r, order.ID)
	if err != nil {
		return nil, err
	}
	switch {
	case !order.CancelledAt.IsZero() || order.Refunded():
		if known, err := inbox.HasReversal(r, order.ID, inbox.OrderCancelled, inbox.OrderRefunded); known || err != nil {
			return nil, err
		}
	case !order.Paid():
		return nil, nil
	case k != nil && stored != nil && (schema.At(order.UpdatedAt) < stored.UpdatedAt || slices.Equal(stored.Lines, copyOfOrder(order).Lines)):
		return nil, nil
	}
	return body, nil
}

// restoreWebhooks puts back the registrations of ours that a sender has deleted.
func (s *Server) restoreWebhooks(ctx context.Context) error {
	if paused, err := schema.Paused.At(s.db.Read(ctx)); paused != 0 || err != nil {
		return err
	}
	registrations, err := s.vendors.Webhooks(ctx, s.config.PublicURL, true)
	return errors.Join(err, s.db.Write(ctx, func(tx *schema.Tx) error {
		for _, hook := range registrations {
			if hook.State != admin.Registered && hook.State != admin.Created {
				continue
			}
			subject := journal.Named("webhook", fmt.Sprintf("%s/%s", hook.Sender, hook.Topic))
			seenAt, _ := schema.Mark(subject).Note(tx.Reader)
			if seenAt != hook.Address {
				schema.Mark(subject).Set(tx, tx.Now, hook.Address)
			}
			if hook.State == admin.Created {
				s.log.Warn("registered a webhook that was missing", "sender", hook.Sender, "topic", hook.Topic)
				journal.Record(tx, journal.Entry{Subject: subject, Event: "webhook.registered", Text: "it was missing"})
			}
			if hook.State == admin.Created && seenAt == hook.Address {
				journal.Open(tx, journal.Problem{Kind: journal.WebhookRestored, Subject: subject,
					Cause: fmt.Sprintf("%s had deleted our %s webhook, as it does after failed deliveries", hook.Sender, hook.Topic)})
			}
		}
		return nil
	}))
}
