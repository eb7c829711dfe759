package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"onekit/fulfillment"
	"onekit/internal/inbox"
	"onekit/rotation"
	"onekit/schema"
)

// Address is where a kit goes.
type Address = inbox.Address

// actOnKit runs an action that returns the kit that it leaves of interest.
func (a *Admin) actOnKit(ctx context.Context, ref string, action func(*schema.Tx, *fulfillment.Kit) (*fulfillment.Kit, error)) (Result, error) {
	return a.act(ctx, func(tx *schema.Tx) (string, error) {
		k, err := findKit(tx.Reader, ref)
		if err != nil {
			return "", err
		}
		if k, err = action(tx, k); k == nil {
			return "", err
		}
		if k.State == fulfillment.Ordered {
			return fmt.Sprintf("Kit %s is Tasso order %s.", k.Ref(), k.TassoOrderID), err
		}
		return fmt.Sprintf("Kit %s is %s.", k.Ref(), k.State), err
	})
}

// Retry makes a kit due now. For one that a rule had stopped, it overrules that rule.
// If that was a cancellation or a refund, despite must be the kit's reason.
func (a *Admin) Retry(ctx context.Context, by Operator, ref string, despite fulfillment.Reason) (Result, error) {
	return a.actOnKit(ctx, ref, func(tx *schema.Tx, k *fulfillment.Kit) (*fulfillment.Kit, error) {
		if err := k.Retry(tx, by, despite); err != nil {
			return k, err
		}
		charge, err := inbox.ChargeOfOrder(tx.Reader, k.OrderID)
		if charge != nil && k.Number == 1 {
			rotation.Reinstate(tx, charge.ID)
		}
		return k, err
	})
}

// Link says that a Tasso order is this kit.
func (a *Admin) Link(ctx context.Context, by Operator, ref, tassoOrderID string) (Result, error) {
	tassoOrderID, err := checkTassoID(tassoOrderID)
	if err != nil {
		return Result{}, err
	}
	return a.actOnKit(ctx, ref, func(tx *schema.Tx, k *fulfillment.Kit) (*fulfillment.Kit, error) {
		return k, k.Link(tx, by, tassoOrderID)
	})
}

func checkTassoID(text string) (string, error) {
	id, err := plainText(text)
	if err != nil || id == "" || strings.ContainsAny(id, " /:+") {
		return "", errorf(Invalid, "%q is not a Tasso order id", text)
	}
	return id, nil
}

// Resend sends a kit that may be at Tasso already. token is the ResendToken of
// the KitDetail that the person saw, so that they decide on the facts as they stand.
func (a *Admin) Resend(ctx context.Context, by Operator, ref, token string) (Result, error) {
	var seen, sentAt int64
	if _, err := fmt.Sscanf(token, resendTokenFormat, &seen, &sentAt); err != nil {
		seen, sentAt = -1, -1 // matches no kit, so the refusal can say why this one needs none
	}
	return a.actOnKit(ctx, ref, func(tx *schema.Tx, k *fulfillment.Kit) (*fulfillment.Kit, error) {
		return k, k.Resend(tx, by, seen, schema.Time(sentAt))
	})
}

// Cancel stops a kit that has not been sent.
func (a *Admin) Cancel(ctx context.Context, by Operator, ref string) (Result, error) {
	return a.actOnKit(ctx, ref, func(tx *schema.Tx, k *fulfillment.Kit) (*fulfillment.Kit, error) { return k, k.Cancel(tx, by) })
}

// SetAddress corrects where a kit goes.
func (a *Admin) SetAddress(ctx context.Context, by Operator, ref string, address Address) (Result, error) {
	if err := tidyAddress(&address); err != nil {
		return Result{}, err
	}
	return a.actOnKit(ctx, ref, func(tx *schema.Tx, k *fulfillment.Kit) (*fulfillment.Kit, error) {
		return k, k.SetAddress(tx, by, address)
	})
}

func tidyAddress(a *Address) (err error) {
	for _, field := range []*string{&a.FirstName, &a.LastName, &a.Line1, &a.Line2, &a.City, &a.Province, &a.ZIP, &a.Country, &a.Phone} {
		if *field, err = plainText(*field); err != nil {
			return errorf(Invalid, "address: %v", err)
		}
	}
	if err := fulfillment.CheckAddress(*a); err != nil {
		return errorf(Invalid, "%v", err)
	}
	return nil
}

// Assign says which subscriber will give the sample.
func (a *Admin) Assign(ctx context.Context, by Operator, ref string, customerID int64) (Result, error) {
	return a.actOnKit(ctx, ref, func(tx *schema.Tx, k *fulfillment.Kit) (*fulfillment.Kit, error) {
		return k, k.Assign(tx, by, customerID)
	})
}

// Replace orders a new kit in place of one that failed or was lost. address may be nil.
func (a *Admin) Replace(ctx context.Context, by Operator, ref string, address *Address) (Result, error) {
	if address != nil {
		if err := tidyAddress(address); err != nil {
			return Result{}, err
		}
	}
	return a.actOnKit(ctx, ref, func(tx *schema.Tx, k *fulfillment.Kit) (*fulfillment.Kit, error) { return k.Replace(tx, by, address) })
}

// OrderExtra orders the unit-th kit that an order paid for, counted from 1.
func (a *Admin) OrderExtra(ctx context.Context, by Operator, ref string, unit int) (Result, error) {
	return a.actOnKit(ctx, ref, func(tx *schema.Tx, k *fulfillment.Kit) (*fulfillment.Kit, error) {
		return k.OrderExtra(tx, by, a.Catalog, unit)
	})
}

// RetryFilter selects the kits to retry together. It needs at least one field.
type RetryFilter struct {
	Reason fulfillment.Reason `json:"reason"`
	SKU    string             `json:"sku"`
}

// RetryAll retries the kits that match. Overruling a rule, such as a
// cancellation or the cut-over, ships a kit that may not be owed, so that is done only one at a time.
func (a *Admin) RetryAll(ctx context.Context, by Operator, filter RetryFilter) (Result, error) {
	reasons := fulfillment.RetriedInBulk()
	switch {
	case filter == RetryFilter{}:
		return Result{}, errorf(Invalid, "name a kit, a reason or a SKU")
	case filter.Reason != "" && !slices.Contains(reasons, filter.Reason):
		return Result{}, errorf(Invalid, "kits are retried together only for these reasons: %v", reasons)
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
			err = a.DB.Write(ctx, func(tx *schema.Tx) error {
				for _, listed := range kits {
					k, err := fulfillment.GetKit(tx.Reader, listed.Ref())
					if err != nil || k.Reason != listed.Reason || !slices.Contains(reasons, k.Reason) || !k.HasSKU(tx, filter.SKU) {
						continue // a failed read fails the transaction
					}
					if err := k.Retry(tx, by, ""); err != nil && !errors.Is(err, errAlreadyDone) {
						return err
					}
					retried++
				}
				return nil
			})
			if err != nil {
				return Result{}, classify(err)
			}
		}
	}
	return Result{Changed: retried > 0, Message: "Retried " + count(retried, "kit") + "."}, nil
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
