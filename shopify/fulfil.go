package shopify

import (
	"context"
	"errors"

	"onekit/internal/loose"
	"onekit/internal/remote"
)

// FulfilScope is the scope that Fulfil needs besides OrderScopes.
const FulfilScope = "write_merchant_managed_fulfillment_orders"

// ErrNoOrder means that Shopify no longer shows the order to apps, or never had it.
var ErrNoOrder = errors.New("there is no such order in the last 60 days")

// ErrNoFulfilmentOrder means that the line can't be fulfilled yet: no
// fulfilment order has it, or the one that does is on hold or scheduled.
var ErrNoFulfilmentOrder = errors.New("shopify: no open fulfilment order has the line yet")

const fulfilmentLineFields = `nodes { id remainingQuantity lineItem { id sku variant { id } } } pageInfo { hasNextPage endCursor }`

// Order.fulfillments has no cursor, so this asks for far more than an order has.
const fulfilmentOrdersQuery = `query FulfilmentOrders($id: ID!, $after: String) {
  order(id: $id) {
    fulfillments(first: 100) { trackingInfo { number } }
    fulfillmentOrders(first: 3, after: $after) {
      nodes { id status lineItems(first: 10) { ` + fulfilmentLineFields + ` } }
      pageInfo { hasNextPage endCursor }
    }
  }
}`

const fulfilmentLinesQuery = `query FulfilmentLines($id: ID!, $after: String) {
  fulfillmentOrder(id: $id) { lineItems(first: 100, after: $after) { ` + fulfilmentLineFields + ` } }
}`

const fulfilMutation = `mutation Fulfil($fulfillment: FulfillmentInput!) {
  fulfillmentCreate(fulfillment: $fulfillment) { fulfillment { id } userErrors { message } }
}`

// Tracking is a parcel that holds one unit of an order's line. The line is
// found by LineID, else by Variant, else by SKU.
type Tracking struct {
	OrderID, LineID, Variant int64
	SKU, Carrier, Number     string
	NotifyCustomer           bool
}

// Fulfil marks one unit of one line as shipped, and reports whether this call
// did so. It does nothing if a fulfilment already has the tracking number or
// no unit remains, so it is safe to repeat after a lost reply.
func (c *Client) Fulfil(ctx context.Context, tracking Tracking) (done bool, err error) {
	if tracking.Number == "" {
		// Without a number, a retry would fulfil a second unit.
		return false, &remote.Error{Vendor: "shopify", Op: "fulfil a line", Outcome: remote.Refused, Err: errors.New("there is no tracking number")}
	}
	lines, tracked, err := c.fulfilmentLines(ctx, tracking)
	if err != nil || tracked {
		return false, err
	}
	lines = tracking.matching(lines)
	pending := len(lines) == 0
	for _, line := range lines {
		if line.Remaining <= 0 {
			continue
		}
		switch line.status {
		case "OPEN", "IN_PROGRESS":
			_, err := call[fulfilResponse](ctx, c, operation{"fulfil a line", fulfilMutation}, variables{Fulfillment: tracking.input(line)})
			return err == nil, err
		case "ON_HOLD", "SCHEDULED":
			pending = true
		}
	}
	if pending {
		return false, ErrNoFulfilmentOrder
	}
	return false, nil
}

// fulfilmentLines returns the lines of all the order's fulfilment orders, unless the parcel is already tracked.
func (c *Client) fulfilmentLines(ctx context.Context, tracking Tracking) (lines []fulfilmentLine, tracked bool, err error) {
	fetch := func(after string) (connection[fulfilmentOrder], error) {
		vars := variables{ID: gidOfOrder(tracking.OrderID), After: after}
		page, err := call[fulfilmentOrdersResponse](ctx, c, operation{"read fulfilment orders", fulfilmentOrdersQuery}, vars)
		if err != nil {
			return connection[fulfilmentOrder]{}, err
		}
		tracked = tracked || page.tracks(tracking.Number)
		return page.Order.FulfilmentOrders, nil
	}
	first, err := fetch("")
	if err != nil || tracked {
		return nil, tracked, err
	}
	orders, err := first.all(fetch)
	if err != nil {
		return nil, false, err
	}
	for _, order := range orders {
		orderLines, err := order.Lines.all(func(after string) (connection[fulfilmentLine], error) {
			vars := variables{ID: string(order.ID), After: after}
			page, err := call[fulfilmentLinesResponse](ctx, c, operation{"read a fulfilment order's lines", fulfilmentLinesQuery}, vars)
			return page.Order.Lines, err
		})
		if err != nil {
			return nil, false, err
		}
		for _, line := range orderLines {
			line.order, line.status = order.ID, order.Status
			lines = append(lines, line)
		}
	}
	return lines, tracked, nil
}

// matching returns the lines that the most exact of t's identifiers finds.
func (t Tracking) matching(lines []fulfilmentLine) []fulfilmentLine {
	var byID, byVariant, bySKU []fulfilmentLine
	for _, line := range lines {
		switch {
		case t.LineID != 0 && int64(line.Item.ID) == t.LineID:
			byID = append(byID, line)
		case t.Variant != 0 && int64(line.Item.Variant.ID) == t.Variant:
			byVariant = append(byVariant, line)
		case t.SKU != "" && string(line.Item.SKU) == t.SKU:
			bySKU = append(bySKU, line)
		}
	}
	switch {
	case byID != nil:
		return byID
	case byVariant != nil:
		return byVariant
	default:
		return bySKU
	}
}

// input always names the line: without one, Shopify fulfils the whole order.
func (t Tracking) input(line fulfilmentLine) *fulfilmentInput {
	return &fulfilmentInput{
		Orders:         [1]fulfilmentOrderInput{{ID: line.order, Lines: [1]fulfilmentLineInput{{ID: line.ID, Quantity: 1}}}},
		Tracking:       trackingInput{Company: t.Carrier, Number: t.Number},
		NotifyCustomer: t.NotifyCustomer,
	}
}

type fulfilmentInput struct {
	Orders         [1]fulfilmentOrderInput `json:"lineItemsByFulfillmentOrder"`
	Tracking       trackingInput           `json:"trackingInfo"`
	NotifyCustomer bool                    `json:"notifyCustomer"`
}

type fulfilmentOrderInput struct {
	ID    loose.Text             `json:"fulfillmentOrderId"`
	Lines [1]fulfilmentLineInput `json:"fulfillmentOrderLineItems"`
}

type fulfilmentLineInput struct {
	ID       loose.Text `json:"id"`
	Quantity int        `json:"quantity"`
}

type trackingInput struct {
	Company string `json:"company,omitempty"`
	Number  string `json:"number"`
}

type fulfilmentOrder struct {
	ID     loose.Text                 `json:"id"`
	Status loose.Text                 `json:"status"`
	Lines  connection[fulfilmentLine] `json:"lineItems"`
}

type fulfilmentLine struct {
	ID        loose.Text `json:"id"`
	Remaining loose.Int  `json:"remainingQuantity"`
	Item      listedLine `json:"lineItem"`

	order, status loose.Text // of its fulfilment order
}

type fulfilmentOrdersResponse struct {
	Order *struct {
		Fulfilments []struct {
			Tracking []struct {
				Number loose.Text `json:"number"`
			} `json:"trackingInfo"`
		} `json:"fulfillments"`
		FulfilmentOrders connection[fulfilmentOrder] `json:"fulfillmentOrders"`
	} `json:"order"`
}

func (r fulfilmentOrdersResponse) check() error {
	switch {
	case r.Order == nil:
		return &remote.Error{Outcome: remote.Refused, Err: ErrNoOrder}
	case r.Order.Fulfilments == nil:
		return errIncomplete
	default:
		return r.Order.FulfilmentOrders.check()
	}
}

func (r fulfilmentOrdersResponse) tracks(number string) bool {
	for _, fulfilment := range r.Order.Fulfilments {
		for _, tracking := range fulfilment.Tracking {
			if string(tracking.Number) == number {
				return true
			}
		}
	}
	return false
}

type fulfilmentLinesResponse struct {
	Order fulfilmentOrder `json:"fulfillmentOrder"`
}

func (r fulfilmentLinesResponse) check() error { return r.Order.Lines.check() }

type fulfilResponse struct {
	Result struct {
		Fulfilment node       `json:"fulfillment"`
		Errors     userErrors `json:"userErrors"`
	} `json:"fulfillmentCreate"`
}

func (r fulfilResponse) check() error { return r.Result.Errors.checkCreated(r.Result.Fulfilment) }
