package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"onekit/fulfillment"
	"onekit/schema"
)

// maxUnlisted is as many kits as fit in one form or one API call. The rest are listed once those have been resent.
const maxUnlisted = 1000

// SeenKit is a kit as an operator saw it.
type SeenKit struct {
	Ref     string `json:"kit"`
	Version string `json:"version"`
}

// UnlistedKit is an unconfirmed kit for which Tasso's listing, TASSO_SETTLE after the send, has no order.
type UnlistedKit struct {
	Kit
	Version string `json:"version"`
}

// UnlistedKits is what ResendUnlisted would send.
type UnlistedKits struct {
	Kits []UnlistedKit `json:"kits"` // the oldest first
}

// Unlisted returns the kits that wait for a person only because Tasso does not list them.
func (a *Admin) Unlisted(ctx context.Context) (UnlistedKits, error) {
	r, list := a.DB.Read(ctx), UnlistedKits{Kits: []UnlistedKit{}}
	kits, err := fulfillment.Kits(r, fulfillment.Filter{State: fulfillment.Unconfirmed, Limit: -1})
	if err != nil {
		return list, err
	}
	for _, unconfirmed := range slices.Backward(kits) {
		k, err := a.Reconciler.Inspect(r, a.DB.Now(), unconfirmed.Ref())
		if err != nil {
			return list, err
		}
		if !k.Unlisted() {
			continue
		}
		view, err := a.viewKit(r, k.Kit)
		if list.Kits = append(list.Kits, UnlistedKit{view, k.Version()}); err != nil || len(list.Kits) == maxUnlisted {
			return list, err
		}
	}
	return list, nil
}

// ResendUnlisted resends the kits that an operator was shown. It skips and names each that is no longer as shown.
func (a *Admin) ResendUnlisted(ctx context.Context, by Operator, shown []SeenKit) (Result, error) {
	var resent, onTheirWay int
	var skipped []string
	var causes string
	for kits := range slices.Chunk(shown, PageSize) { // so that intake is never kept waiting for long
		err := a.DB.Write(ctx, func(tx *schema.Tx) error {
			for _, seen := range kits {
				k, err := a.inspectForAction(tx, seen.Ref)
				if err != nil {
					return err
				}
				if k.Unlisted() && k.Version() == seen.Version {
					resent++
					tx.Fail(k.Resend(tx, by))
					continue
				}
				if errors.Is(k.MayResend(), errAlreadyDone) {
					onTheirWay++
				}
				skipped, causes = append(skipped, k.Ref().String()), causes+fmt.Sprintf("\nSkipped kit %s: %s.", k.Ref(), whySkipped(k, seen))
			}
			return nil
		})
		if err != nil {
			return Result{}, classify(err)
		}
	}
	message := "Tasso will be sent " + Count(resent, "kit") + " again."
	switch {
	case len(shown) == 0:
		message = "No kit is unlisted."
	case onTheirWay == len(shown):
		message = "Already done."
	case resent == 0:
		message = "No kit was resent."
	}
	return Result{Changed: resent > 0, Message: message + causes, Skipped: skipped}, nil
}

func whySkipped(k *fulfillment.Inspection, seen SeenKit) string {
	switch candidates := k.Candidates(); {
	case k.State == fulfillment.Ordered:
		return "it is Tasso order " + k.TassoOrderID
	case len(candidates) > 0:
		return "it may be Tasso order " + candidates[0].ID
	case k.State != fulfillment.Unconfirmed:
		return "it is " + string(k.State)
	case k.Version() != seen.Version:
		return "it has changed since you looked"
	default:
		return "Tasso's listing may yet show it"
	}
}

// UnlistedFilter is what `kits resend` takes in place of a kit.
type UnlistedFilter struct {
	Unlisted bool `help:"All unconfirmed kits that Tasso's listing still lacks, TASSO_SETTLE after their send."`
}

// Run implements BulkRequest.
func (f *UnlistedFilter) Run(ctx context.Context, a *Admin, by Operator, confirm func([]Kit) error) (Result, error) {
	if !f.Unlisted {
		return Result{}, errorf(Invalid, "name a kit, or give --unlisted")
	}
	list, err := a.Unlisted(ctx)
	var kits []Kit
	var shown []SeenKit
	for _, k := range list.Kits {
		kits, shown = append(kits, k.Kit), append(shown, SeenKit{k.Ref, k.Version})
	}
	if err == nil && len(kits) > 0 {
		err = confirm(kits)
	}
	if err != nil {
		return Result{}, err
	}
	return a.ResendUnlisted(ctx, by, shown)
}
