package admin

import (
	"context"
	"errors"
	"slices"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/schema"
)

// RetryFilter selects the kits to retry together. It needs at least one field.
type RetryFilter struct {
	Reason fulfillment.Reason `json:"reason" placeholder:"REASON" help:"All kits with this reason."`
	SKU    string             `json:"sku" name:"sku" placeholder:"SKU" help:"All kits whose order has this SKU."`
	// UpTo is the highest problem id that the operator saw. It leaves out the kits whose problem has opened since.
	UpTo *int64 `json:"-" placeholder:"ID" help:"With --reason, only kits whose open problem has this id or a lower one."`
}

// Run implements BulkRequest.
func (f *RetryFilter) Run(ctx context.Context, a *Admin, by Operator, _ func([]Kit) error) (Result, error) {
	return a.RetryAll(ctx, by, *f)
}

// RetryAll retries the kits that match. Overruling a rule, such as a
// cancellation or the cut-over, ships a kit that may not be owed, so that is done only one at a time.
func (a *Admin) RetryAll(ctx context.Context, by Operator, filter RetryFilter) (Result, error) {
	reasons := fulfillment.RetriedInBulk()
	switch {
	case filter.Reason == "" && filter.SKU == "":
		return Result{}, errorf(Invalid, "name a kit, a reason or a SKU")
	case filter.Reason != "" && !slices.Contains(reasons, filter.Reason):
		return Result{}, errorf(Invalid, "kits are retried together only for these reasons: %v", reasons)
	}
	shown, err := filter.shown(a.DB.Read(ctx))
	if err != nil {
		return Result{}, err
	}
	var retried int
	for _, state := range []fulfillment.State{fulfillment.Waiting, fulfillment.Held, fulfillment.Skipped} {
		// A page at a time, so that intake is never kept waiting for long.
		for page := (fulfillment.Filter{State: state, Reason: filter.Reason, Limit: PageSize}); ; {
			kits, err := fulfillment.Kits(a.DB.Read(ctx), page)
			if err != nil {
				return Result{}, err
			}
			if len(kits) == 0 {
				break
			}
			page.Before = kits[len(kits)-1].ID
			kits = slices.DeleteFunc(kits, func(k fulfillment.Kit) bool { return filter.UpTo != nil && !shown[k.Subject()] })
			err = a.DB.Write(ctx, func(tx *schema.Tx) error {
				for _, listed := range kits {
					k, err := a.Reconciler.Inspect(tx.Reader, tx.Now, listed.Ref())
					if tx.Fail(err); err != nil || k.Reason != listed.Reason || !slices.Contains(reasons, k.Reason) || !k.HasSKU(filter.SKU) {
						continue
					}
					if err := k.Retry(tx, by, ""); err == nil {
						retried++
					} else if !errors.Is(err, errAlreadyDone) {
						return err
					}
				}
				return nil
			})
			if err != nil {
				return Result{}, classify(err)
			}
		}
	}
	return Result{Changed: retried > 0, Message: "Retried " + Count(retried, "kit") + "."}, nil
}

// shown returns the kits that UpTo allows.
func (f RetryFilter) shown(r schema.Reader) (map[journal.Subject]bool, error) {
	switch {
	case f.UpTo == nil:
		return nil, nil
	case !slices.Contains(journal.Kinds(), journal.Kind(f.Reason)):
		return nil, errorf(Invalid, "a highest problem id needs a reason that is also a kind of problem")
	}
	problems, _, err := ProblemSelection{Kind: journal.Kind(f.Reason), UpTo: f.UpTo}.load(r)
	subjects := make(map[journal.Subject]bool)
	for _, p := range problems {
		subjects[p.Subject] = true
	}
	return subjects, err
}
