package fulfillment

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"onekit/internal/journal"
	"onekit/internal/remote"
	"onekit/schema"
	"onekit/tasso"
)

const (
	// listedFrom and listedTo bound the time whose orders we have all seen.
	listedFrom schema.Mark = "listed_from"
	listedTo   schema.Mark = "listed_to"

	firstLookBack = 48 * time.Hour
	listOverlap   = 10 * time.Minute
	// straggling is how long a listing still reaches back for an order that it should have had.
	straggling = 24 * time.Hour
)

// Poll learns what has changed at Tasso, and settles what it can of the kits in doubt.
func (s *Service) Poll(ctx context.Context) error {
	if err := s.list(ctx, s.DB.Now()); err != nil {
		return err
	}
	if err := s.fetchUnheard(ctx); err != nil {
		return err
	}
	return s.DB.Write(ctx, func(tx *schema.Tx) error { schema.LastPoll.Set(tx, tx.Now, ""); return nil })
}

// listing is one complete pass over the orders that changed since some time.
type listing struct {
	since, began, firstPageAt schema.Time
	listedPatients            bool
}

// list pages through Tasso's orders, from no later than from.
func (s *Service) list(ctx context.Context, from schema.Time) error {
	s.listing.Lock()
	defer s.listing.Unlock()

	pass := listing{began: s.DB.Now()}
	since, err := s.listingStart(s.DB.Read(ctx), pass.began)
	if err != nil {
		return err
	}
	pass.since = min(since, from)
	for page, err := range s.Tasso.Orders(ctx, pass.since.Time()) {
		if pass.firstPageAt == 0 && refusesListing(err) {
			return s.DB.Write(ctx, func(tx *schema.Tx) error { listingRefused(tx, err); return nil })
		}
		if err == nil {
			err = s.identify(ctx, &pass, page)
		}
		if err == nil {
			err = s.DB.Write(ctx, func(tx *schema.Tx) error {
				pass.firstPageAt = cmp.Or(pass.firstPageAt, tx.Now)
				for _, order := range page {
					s.remember(tx, order, pass.began)
				}
				return nil
			})
		}
		if err != nil {
			return err
		}
	}
	return s.DB.Write(ctx, func(tx *schema.Tx) error {
		earlier, _ := listedFrom.At(tx.Reader)
		listedFrom.Set(tx, min(cmp.Or(earlier, pass.since), pass.since), "")
		listedTo.Set(tx, pass.began, "")
		if listingIsRefused.Clear(tx) {
			journal.Close(tx, journal.Vendor(vendor), journal.ListingRefused)
		}
		noteLag(tx, pass)
		s.confirm(tx, pass)
		vetStrangers(tx)
		return nil
	})
}

// listingStart returns the watermark less an overlap, or the earliest send
// whose order a lagging listing may yet show.
func (s *Service) listingStart(r schema.Reader, now schema.Time) (schema.Time, error) {
	watermark, err := listedTo.At(r)
	if err != nil {
		return 0, err
	}
	since := watermark.Add(-listOverlap)
	if watermark == 0 {
		since = now.Add(-firstLookBack)
	} else if watermark < s.settledAt() {
		since = min(since, s.startedAt.Add(-s.Settle)) // the file may not know of the last sends before this start
	}
	send, err := schema.Value[schema.Time](r, `SELECT min(at) FROM (
		SELECT min(doubted_at) AS at FROM kits WHERE state = 'unconfirmed'
		UNION ALL SELECT min(doubted_at) FROM kits WHERE state = 'waiting' AND doubts > 0
		UNION ALL SELECT min(doubted_at) FROM kits WHERE doubts > 0 AND sent_at > ?1
		UNION ALL SELECT min(placed_at) FROM tasso_orders WHERE placed_at > ?1 AND first_listed_at IS NULL)`, now.Add(-straggling))
	if send != 0 {
		since = min(since, send.Add(-clockSlack))
	}
	return since, err
}

// listingIsRefused is set while orders must be polled one by one.
const listingIsRefused schema.Mark = "listing_refused"

func refusesListing(err error) bool {
	return slices.Contains([]int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}, remote.StatusOf(err))
}

// listingRefused lets kits go on without the guard that a listing gives, and tells a person so.
func listingRefused(tx *schema.Tx, err error) {
	if since, _ := listingIsRefused.At(tx.Reader); since != 0 {
		return
	}
	listingIsRefused.Set(tx, tx.Now, "")
	journal.Open(tx, journal.Problem{Kind: journal.ListingRefused, Subject: journal.Vendor(vendor),
		Cause: "Tasso refuses to list orders, so they are polled one by one", Private: remote.Explain(err)})
}

// unlisted reports whether a listing could tell more of the time around the kit's payment.
func unlisted(tx *schema.Tx, k *Kit) bool {
	from, _ := listedFrom.At(tx.Reader)
	if k.candidatesFrom() >= from {
		return false
	}
	refused, _ := listingIsRefused.At(tx.Reader)
	return refused == 0
}

// remember stores what Tasso says of an order. listedAt is zero if it was fetched by id.
func (s *Service) remember(tx *schema.Tx, heard tasso.Order, listedAt schema.Time) {
	order := tassoOrderOrStub(tx, heard.ID)
	before := *order
	order.update(tx.Now, heard)
	if order.TrackingNumber != before.TrackingNumber && erasedPatient(tx, order.PatientID) {
		order.TrackingNumber = ""
	}
	if listedAt != 0 {
		order.ListedAt, order.FirstListedAt = listedAt, cmp.Or(order.FirstListedAt, tx.Now)
	}
	order.save(tx)
	if _, known := tasso.ParseStatus(order.RawStatus); !known && order.RawStatus != before.RawStatus {
		s.Log.Warn("Tasso reports a status that onekit does not know", "tasso_order_id", order.ID, "status", order.RawStatus)
	}
	if order.KitID == 0 {
		if before.Seq == 0 {
			s.metStranger(tx, order)
		}
		if before.Status == tasso.Accepted && order.Status != tasso.Accepted {
			wakeBehind(tx, customerOfPatient(tx, order.PatientID))
		}
		return
	}
	if order.RawStatus != before.RawStatus || order.ReplacedBy != before.ReplacedBy || order.TrackingNumber != before.TrackingNumber {
		if k, _ := KitOfTassoOrder(tx.Reader, order.ID); k != nil && k.TassoOrderID == order.ID {
			k.follow(tx, order)
		}
	}
}

// fetchUnheard asks by id for the open orders that no listing has mentioned for a day.
func (s *Service) fetchUnheard(ctx context.Context) error {
	due := s.DB.Now()
	if refused, err := listingIsRefused.At(s.DB.Read(ctx)); err != nil {
		return err
	} else if refused != 0 {
		due = due.Add(fetchAfter)
	}
	// Bounded, so that a large import doesn't keep the next listing waiting.
	ids, err := schema.Column[string](s.DB.Read(ctx), "SELECT id FROM tasso_orders WHERE fetch_at <= ? ORDER BY fetch_at LIMIT 1000", due)
	if err != nil {
		return err
	}
	for _, id := range ids {
		heard, failure := s.Tasso.Order(ctx, id)
		if failure != nil && !denied(failure) {
			return failure
		}
		if err := s.DB.Write(ctx, func(tx *schema.Tx) error { s.fetched(tx, id, heard, failure); return nil }); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) fetched(tx *schema.Tx, id string, heard tasso.Order, refusal error) {
	k, _ := KitOfTassoOrder(tx.Reader, id)
	if refusal == nil {
		s.remember(tx, heard, 0)
		if k != nil {
			journal.Close(tx, k.Subject(), journal.TassoOrderMissing)
		}
		return
	}
	order := tassoOrderOrStub(tx, id)
	order.FetchAt = 0
	if k != nil && k.TassoOrderID == id {
		order.FetchAt = tx.Now.Add(fetchAfter)
		// Reads may lag too, so an order that we have only just placed gets time to appear.
		if order.PlacedAt.Add(s.Settle) <= tx.Now {
			journal.OpenOnce(tx, journal.Problem{Kind: journal.TassoOrderMissing, Subject: k.Subject(),
				Cause: "Tasso does not know order " + id, Private: remote.Explain(refusal)})
		}
	}
	order.save(tx)
}
