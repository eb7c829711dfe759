package recharge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"onekit/internal/loose"
	"onekit/internal/remote"
)

// Subscription is what onekit uses of a subscription.
type Subscription struct {
	ID, Variant  int64
	SKU          string
	Status       string // lower case
	NextChargeOn string // YYYY-MM-DD, or empty
	UpdatedAt    time.Time
}

// Active reports whether the subscription will be charged again.
func (s Subscription) Active() bool { return s.Status == "active" }

// Subscriptions fetches up to PageSize subscriptions of any status in one
// call. Those that Recharge does not know are left out.
func (c *Client) Subscriptions(ctx context.Context, ids []int64) ([]Subscription, error) {
	if len(ids) == 0 {
		return nil, nil // an empty filter would list them all
	}
	if len(ids) > PageSize {
		return nil, fmt.Errorf("recharge: one call lists %d subscriptions, not %d", PageSize, len(ids))
	}
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = strconv.FormatInt(id, 10)
	}
	request := remote.Request{
		Op:     "list subscriptions",
		Method: http.MethodGet,
		Path:   "/subscriptions",
		Query:  url.Values{"ids": {strings.Join(texts, ",")}, "limit": {strconv.Itoa(PageSize)}},
	}
	var subscriptions []Subscription
	err := call(ctx, c, request, func(page struct {
		Subscriptions loose.List[wireSubscription] `json:"subscriptions"`
	}) error {
		if !page.Subscriptions.Present {
			return errIncomplete
		}
		for _, wire := range page.Subscriptions.Items {
			subscription, err := wire.subscription()
			if err != nil {
				return err
			}
			if slices.Contains(ids, subscription.ID) {
				subscriptions = append(subscriptions, subscription)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return subscriptions, nil
}

// Swap sets the variant that a subscription bills next, and returns the
// subscription as Recharge now has it. Check its SKU too: sku_override keeps
// the old one.
func (c *Client) Swap(ctx context.Context, subscriptionID, variant int64) (Subscription, error) {
	request := remote.Request{
		Op:     "swap a variant",
		Method: http.MethodPut,
		Path:   "/subscriptions/" + strconv.FormatInt(subscriptionID, 10),
		// Nothing else is sent: other fields reset dates and skips, or change the price.
		Body: fmt.Appendf(nil, `{"external_variant_id":{"ecommerce":"%d"}}`, variant),
	}
	var subscription Subscription
	err := call(ctx, c, request, func(reply struct {
		Subscription wireSubscription `json:"subscription"`
	}) (err error) {
		if int64(reply.Subscription.ID) != subscriptionID {
			return errIncomplete
		}
		subscription, err = reply.Subscription.subscription()
		return err
	})
	return subscription, err
}

type wireSubscription struct {
	ID         loose.Int  `json:"id"`
	Variant    externalID `json:"external_variant_id"`
	OldVariant externalID `json:"shopify_variant_id"` // 2021-01
	SKU        loose.Text `json:"sku"`
	Status     loose.Text `json:"status"`
	NextCharge loose.Text `json:"next_charge_scheduled_at"`
	UpdatedAt  loose.Text `json:"updated_at"`
}

func (w *wireSubscription) subscription() (Subscription, error) {
	if w.ID <= 0 {
		return Subscription{}, errors.New("the subscription has no id")
	}
	date, _, _ := strings.Cut(string(w.NextCharge), "T")
	if _, err := time.Parse(time.DateOnly, date); err != nil {
		date = ""
	}
	return Subscription{
		ID:           int64(w.ID),
		Variant:      int64(cmp.Or(w.Variant, w.OldVariant)),
		SKU:          string(w.SKU),
		Status:       strings.ToLower(string(w.Status)),
		NextChargeOn: date,
		UpdatedAt:    parseTime(w.UpdatedAt),
	}, nil
}
