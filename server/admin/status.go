package admin

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"onekit/fulfillment"
	"onekit/internal/catalog"
	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/rotation"
	"onekit/schema"
	"onekit/tasso"
)

// Status is the service on one screen.
type Status struct {
	Now       schema.Time `json:"now"`
	PausedAt  schema.Time `json:"paused_at"` // null unless paused
	PausedWhy string      `json:"paused_why,omitempty"`

	Undispatched inbox.Backlog `json:"undispatched_deliveries"`
	UnsentKits   inbox.Backlog `json:"waiting_kits"`
	SwapsDue     inbox.Backlog `json:"swaps_due"`
	Unnotified   inbox.Backlog `json:"unsent_notifications"`

	Stages   []fulfillment.Stage `json:"kits"`             // in the order of a kit's life
	Problems []journal.KindCount `json:"problems"`         // the most urgent first
	Snoozed  int                 `json:"snoozed_problems"` // of all kinds
	Vendors  []VendorHealth      `json:"vendors"`
	// OtherProducts are a few that were sold and are not in the catalog, the unknown ones first.
	OtherProducts []catalog.Other `json:"skipped_skus"`

	LastPoll        schema.Time `json:"last_poll"`
	LastChargeSweep schema.Time `json:"last_charge_sweep"`
	LastOrderSweep  schema.Time `json:"last_order_sweep"`
	LastDesyncSweep schema.Time `json:"last_desync_sweep"`
	LastBackup      schema.Time `json:"last_backup"`
}

// VendorHealth is how a vendor's latest call went.
type VendorHealth struct {
	Name  string      `json:"name"`
	Since schema.Time `json:"since"`
	Error string      `json:"error"` // empty while it answers
}

// VendorMark holds when a vendor last began to answer or to fail, and the failure.
func VendorMark(vendor string) schema.Mark { return schema.Mark(journal.Vendor(vendor)) }

// Status returns the state of the service, as the file has it.
func (a *Admin) Status(ctx context.Context) (Status, error) {
	r := a.DB.Read(ctx)
	var errs []error
	keep := func(err error) { errs = append(errs, err) }
	at := func(mark schema.Mark) schema.Time { at, err := mark.At(r); keep(err); return at }
	note := func(mark schema.Mark) string { note, err := mark.Note(r); keep(err); return note }
	backlog := func(b *inbox.Backlog, err error) inbox.Backlog { keep(err); return *cmp.Or(b, &inbox.Backlog{}) }

	status := Status{
		Now: a.DB.Now(), PausedAt: at(schema.Paused), PausedWhy: note(schema.Paused), Vendors: []VendorHealth{},
		Undispatched: backlog(inbox.Undispatched(r)), UnsentKits: backlog(fulfillment.Unsent(r)), SwapsDue: backlog(rotation.SwapsDue(r)),
		Unnotified: backlog(unsentNotifications(r)),
		LastPoll:   at(schema.LastPoll), LastChargeSweep: at(schema.LastChargeSweep), LastOrderSweep: at(schema.LastOrderSweep),
		LastDesyncSweep: at(schema.LastDesyncSweep), LastBackup: at(schema.LastBackup),
	}
	for _, name := range []string{"tasso", "recharge", "shopify"} {
		if since := at(VendorMark(name)); since != 0 {
			status.Vendors = append(status.Vendors, VendorHealth{name, since, note(VendorMark(name))})
		}
	}
	var err error
	status.Stages, err = fulfillment.Stages(r)
	keep(err)
	status.Problems, err = journal.CountProblems(r)
	keep(err)
	for _, kind := range status.Problems {
		status.Snoozed += kind.Snoozed
	}
	others, err := catalog.Others(r)
	keep(err)
	others = slices.DeleteFunc(others, func(other catalog.Other) bool { return other.Orders == 0 })
	status.OtherProducts = others[:min(len(others), 10)]

	states, stages, kinds := fulfillment.States(), tasso.Statuses(), journal.Kinds()
	slices.SortFunc(status.Stages, func(a, b fulfillment.Stage) int {
		return cmp.Or(slices.Index(states, a.State)-slices.Index(states, b.State), slices.Index(stages, a.Status)-slices.Index(stages, b.Status))
	})
	slices.SortFunc(status.Problems, func(a, b journal.KindCount) int { return slices.Index(kinds, a.Kind) - slices.Index(kinds, b.Kind) })
	return status, errors.Join(errs...)
}

// Summary is the part of Status that is cheap enough for every page.
type Summary struct {
	PausedAt     schema.Time
	OpenProblems int
}

// Summary says whether the service is paused, and how many problems are open.
func (a *Admin) Summary(ctx context.Context) (summary Summary, err error) {
	kinds, errCount := journal.CountProblems(a.DB.Read(ctx))
	for _, kind := range kinds {
		summary.OpenProblems += kind.Open
	}
	summary.PausedAt, err = schema.Paused.At(a.DB.Read(ctx))
	return summary, errors.Join(errCount, err)
}

// TrendDays is how far Trends looks, back and ahead.
const TrendDays = 30

// Trends are the figures behind the console's charts.
type Trends struct {
	KitsPerDay  []fulfillment.Day     `json:"kits_per_day"`
	RenewalsDue []rotation.PanelCount `json:"renewals_due"`
}

// Trends returns the kits ordered each day, and the renewals that are coming.
func (a *Admin) Trends(ctx context.Context) (trends Trends, err error) {
	if trends.KitsPerDay, err = fulfillment.Days(a.DB.Read(ctx), a.DB.Now(), TrendDays); err != nil {
		return trends, err
	}
	trends.RenewalsDue, err = rotation.RenewalsDue(a.DB.Read(ctx), a.DB.Now(), TrendDays)
	return trends, err
}
