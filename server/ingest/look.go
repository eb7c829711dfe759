package ingest

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"onekit/fulfillment"
	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/schema"
	"onekit/shopify"
)

// Look asks Shopify how some orders stand now. A cancellation, refund or edit becomes a delivery, as its
// webhook would have. It returns the orders with a change that could not be acted on, whose kits must wait.
func (s *Service) Look(ctx context.Context, orderIDs []int64) (pending []int64, err error) {
	looks, err := s.Vendors.Shopify.Look(ctx, orderIDs)
	if err != nil {
		return nil, err
	}
	changed := func() (deliveries []inbox.EncodedDelivery, orderIDs []int64, err error) {
		for _, look := range looks {
			if body, err := s.orderToDispatch(s.DB.Read(ctx), look.Body); err != nil {
				return nil, nil, err
			} else if body != nil {
				deliveries, orderIDs = append(deliveries, inbox.Encode(inbox.Shopify, inbox.TopicLook, "", body)), append(orderIDs, look.OrderID)
			}
		}
		return deliveries, orderIDs, nil
	}
	deliveries, pending, err := changed()
	if err == nil && len(deliveries) > 0 {
		if err = s.appendAll(ctx, deliveries); err == nil {
			err = s.dispatchUntil(ctx, s.DB.Now())
		}
		if err == nil {
			_, pending, err = changed()
		}
	}
	if err != nil {
		return nil, err
	}
	return pending, s.DB.Write(ctx, func(tx *schema.Tx) error {
		if len(looks) > 0 {
			journal.Set(tx, looks[0].HoldsHidden, journal.Problem{Kind: journal.HoldsHidden, Subject: journal.Vendor("shopify"),
				Cause: "kits go without a look at Shopify's holds and scheduled fulfilments, since the app lacks " + strings.Join(shopify.LookScopes(), ", ")})
		}
		for _, look := range looks {
			if inbox.SetStatus(tx, look.OrderID, statusOf(look)) {
				fulfillment.Queue(tx, look.OrderID)
			}
		}
		return nil
	})
}

func statusOf(look shopify.Look) inbox.Status {
	status := inbox.Status{OnHold: look.OnHold, HighRisk: look.HighRisk}
	for _, date := range look.Dates {
		status.Dates = append(status.Dates, inbox.LineDate{LineID: date.LineID, Quantity: date.Quantity, At: schema.At(date.At), Scheduled: date.Scheduled})
	}
	slices.SortStableFunc(status.Dates, func(a, b inbox.LineDate) int { return cmp.Compare(a.At, b.At) })
	return status
}

// lookAgain asks about the orders whose kits wait on Shopify, since no webhook of ours says when a hold is lifted or a fulfilment opens.
func (s *Service) lookAgain(ctx context.Context) error {
	orderIDs, err := fulfillment.WaitingOnShopify(s.DB.Read(ctx))
	for batch := range slices.Chunk(orderIDs, shopify.LookSize) {
		if _, err := s.Look(ctx, batch); err != nil {
			return err
		}
	}
	return err
}
