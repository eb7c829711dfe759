package tassosync

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"onekit/internal/journal"
	"onekit/internal/remote"
	"onekit/internal/subscriber"
	"onekit/schema"
	"onekit/tasso"
)

const (
	// listedFrom and listedTo bound the time whose orders we have all seen.
	listedFrom schema.Mark = "listed_from"
	listedTo   schema.Mark = "listed_to"
	// listingRefused is set while orders must be fetched one by one.
	listingRefused schema.Mark = "listing_refused"

	// FirstLookBack is how far a new file's first listing reaches.
	FirstLookBack = 48 * time.Hour
	listOverlap   = 10 * time.Minute
)

// Listing says how much of Tasso's orders has been seen.
type Listing struct {
	From, To schema.Time // To is when the last complete listing began
	Refused  bool
}

// Listed returns how much has been seen.
func Listed(r schema.Reader) (Listing, error) {
	from, errFrom := listedFrom.At(r)
	to, errTo := listedTo.At(r)
	refusedAt, err := listingRefused.At(r)
	return Listing{from, to, refusedAt != 0}, cmp.Or(errFrom, errTo, err)
}

// Syncer reads from Tasso into the file.
type Syncer struct {
	DB            *schema.DB
	Tasso         *tasso.Client
	Log           *slog.Logger
	HasReferences bool // each order of ours carries its kit's name

	listing sync.Mutex // one listing runs at a time, since each moves the watermark
}

// Denied reports whether Tasso won't give what a read asked for. A 403 has outlasted a fresh token.
func Denied(err error) bool {
	return remote.OutcomeOf(err) == remote.Refused || remote.StatusOf(err) == http.StatusForbidden
}

// List pages through the orders that changed since the last listing, or since from if that is earlier.
func (s *Syncer) List(ctx context.Context, from schema.Time) error {
	s.listing.Lock()
	defer s.listing.Unlock()

	began := s.DB.Now()
	before, err := Listed(s.DB.Read(ctx))
	if err != nil {
		return err
	}
	since := min(before.To.Add(-listOverlap), from)
	if before.To == 0 {
		since = min(began.Add(-FirstLookBack), from)
	}
	firstPage, listedPatients := true, false
	for page, err := range s.Tasso.Orders(ctx, since.Time()) {
		if firstPage && slices.Contains([]int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}, remote.StatusOf(err)) {
			return s.DB.Write(ctx, func(tx *schema.Tx) error { setRefused(tx, err); return nil })
		}
		if firstPage = false; err == nil {
			err = s.saveAll(ctx, page, &listedPatients, true)
		}
		if err != nil {
			return err
		}
	}
	return s.DB.Write(ctx, func(tx *schema.Tx) error {
		listedFrom.Set(tx, min(cmp.Or(before.From, since), since), "")
		listedTo.Set(tx, began, "")
		setRefused(tx, nil)
		return nil
	})
}

func setRefused(tx *schema.Tx, refusal error) {
	problem := journal.Problem{Kind: journal.ListingRefused, Subject: journal.Vendor("tasso"), Cause: "Tasso refuses to list orders, so they are polled one by one"}
	if refusal != nil {
		problem.Private = remote.Explain(refusal)
		listingRefused.Set(tx, tx.Now, "")
	} else {
		listingRefused.Clear(tx)
	}
	journal.Set(tx, refusal != nil, problem)
}

// saveAll finds out whose each new order is, and stores them. Our own are known already, and cost no call.
func (s *Syncer) saveAll(ctx context.Context, orders []tasso.Order, listedPatients *bool, fromListing bool) error {
	for i, order := range orders {
		known, err := Get(s.DB.Read(ctx), order.ID)
		if err != nil {
			return err
		}
		if bare := order.PatientID == "" || order.Configuration == "" || s.HasReferences && order.Reference == ""; bare && fromListing && (known == nil || known.Status == "") {
			if whole, err := s.Tasso.Order(ctx, order.ID); err == nil {
				orders[i] = whole
			} else if !Denied(err) {
				return err
			}
		}
		if err := s.identifyPatient(ctx, orders[i].PatientID, listedPatients); err != nil {
			return err
		}
	}
	return s.DB.Write(ctx, func(tx *schema.Tx) error {
		for _, order := range orders {
			s.save(tx, order)
		}
		return nil
	})
}

// save stores what Tasso says of an order.
func (s *Syncer) save(tx *schema.Tx, got tasso.Order) {
	order := getOrNew(tx, got.ID)
	before := *order
	order.update(tx.Now, got)
	if order.TrackingNumber != before.TrackingNumber {
		person, _ := PersonOf(tx.Reader, order.PatientID)
		if erased, _ := subscriber.IsErased(tx.Reader, person); erased {
			order.TrackingNumber = ""
		}
	}
	changed := *order != before
	order.scheduleFetch(tx.Now)
	order.save(tx, changed)
	if _, known := tasso.ParseStatus(order.RawStatus); !known && order.RawStatus != before.RawStatus {
		s.Log.Warn("Tasso reports a status that onekit does not know", "tasso_order_id", order.ID, "status", order.RawStatus)
	}
	if before.Status == "" && order.KitID == 0 {
		Distrust(tx, order.PatientID) // whoever placed it may have changed the address
	}
	// Tasso may show either end of a replacement first.
	if order.ReplacedBy != before.ReplacedBy {
		next := getOrNew(tx, order.ReplacedBy)
		next.Replaces, next.PatientID = order.ID, cmp.Or(next.PatientID, order.PatientID)
		next.save(tx, true)
	}
	if order.Replaces != before.Replaces {
		tx.Exec("UPDATE tasso_orders SET replaced_by = ?, changed = 1 WHERE id = ? AND replaced_by IS NULL", order.ID, order.Replaces)
	}
}

// FetchDue asks by id for the open orders that no listing has had for a day, or while Tasso refuses the listing, for all.
func (s *Syncer) FetchDue(ctx context.Context) error {
	listing, err := Listed(s.DB.Read(ctx))
	if err != nil {
		return err
	}
	due := s.DB.Now()
	if listing.Refused {
		due = due.Add(FetchAfter)
	}
	// Bounded, so that a large import doesn't keep the next listing waiting.
	ids, err := schema.Column[string](s.DB.Read(ctx), "SELECT id FROM tasso_orders WHERE fetch_at <= ? ORDER BY fetch_at LIMIT 1000", due)
	for _, id := range ids {
		if err := s.Fetch(ctx, id); err != nil {
			return err
		}
	}
	return err
}

// Fetch asks for one order by id.
func (s *Syncer) Fetch(ctx context.Context, id string) error {
	got, err := s.Tasso.Order(ctx, id)
	if got.ID = id; err == nil {
		return s.saveAll(ctx, []tasso.Order{got}, new(false), false)
	}
	if !Denied(err) {
		return err
	}
	return s.DB.Write(ctx, func(tx *schema.Tx) error {
		order := getOrNew(tx, id)
		order.Missing = true
		order.scheduleFetch(tx.Now)
		order.save(tx, true)
		return nil
	})
}
