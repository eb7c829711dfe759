package shopify

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"onekit/internal/loose"
)

// LookSize is the most orders that one call can look at. Each costs 24 points
// for its body, 2 for its risk and 7 for its fulfilment orders: 990 of 1,000 in all.
const LookSize = 30

// Neither risk nor fulfillmentOrders can be null, so a denial of one nulls its
// whole order. Each is asked for under a root field of its own, which spares the rest.
// Orders are read by id because a search may not have their latest change yet.
const lookQuery = `query Look($ids: [ID!]!) {
  orders: nodes(ids: $ids) { ... on Order { ` + orderFields + ` } }
  risks: nodes(ids: $ids) { ... on Order { risk { recommendation } } }
  fulfilments: nodes(ids: $ids) { ... on Order {
    fulfillmentOrders(first: 4) { nodes { status fulfillAt } pageInfo { hasNextPage endCursor } }
  } }
}`

const datedLineFields = `nodes { totalQuantity lineItem { id } } pageInfo { hasNextPage endCursor }`

// Few orders have dates, so their lines are fetched by a query of their own.
const scheduleQuery = `query Schedule($id: ID!, $after: String) {
  order(id: $id) {
    fulfillmentOrders(first: 15, after: $after) {
      nodes { id status fulfillAt lineItems(first: 5) { ` + datedLineFields + ` } }
      pageInfo { hasNextPage endCursor }
    }
  }
}`

const datedLinesQuery = `query DatedLines($id: ID!, $after: String) {
  fulfillmentOrder(id: $id) { lineItems(first: 100, after: $after) { ` + datedLineFields + ` } }
}`

// LookScopes returns the scopes, besides OrderScopes, without which a Look has
// no OnHold and no Dates. FulfilScope includes them.
func LookScopes() []string { return []string{"read_merchant_managed_fulfillment_orders"} }

// Look is an order as Shopify has it now.
type Look struct {
	OrderID  int64
	Body     json.RawMessage // the same bytes as Orders gives
	OnHold   bool            // one of its fulfilment orders is on hold
	HighRisk bool            // the fraud analysis recommends cancelling it
	// HoldsHidden is set if the app lacks LookScopes.
	HoldsHidden bool
	// Dates is empty unless a fulfilment order is scheduled or their dates differ. The earliest comes first.
	Dates []LineDate
}

// LineDate is when so many units of an order's line are to be fulfilled.
type LineDate struct {
	LineID    int64
	Quantity  int
	At        time.Time
	Scheduled bool // Shopify has not opened it yet
}

// Look reads orders, LookSize to a call, and returns them in the order asked
// for. It leaves out those that Shopify does not show. If the app's scopes deny
// the risk or the fulfilment orders, the fields that come from them are zero.
func (c *Client) Look(ctx context.Context, orderIDs []int64) ([]Look, error) {
	var looks []Look
	for ids := range slices.Chunk(orderIDs, LookSize) {
		var vars variables
		for _, id := range ids {
			vars.IDs = append(vars.IDs, gidOfOrder(id))
		}
		found, err := callWithThrottleRetry[lookResponse](ctx, c, operation{"look at orders", lookQuery}, vars)
		if err != nil {
			return nil, err
		}
		for i, order := range found.Orders {
			if order == nil {
				continue
			}
			look := Look{OrderID: int64(order.ID), HighRisk: found.Risks[i].Risk.Recommendation == "CANCEL"}
			if look.Body, err = c.webhookBody(ctx, *order); err != nil {
				return nil, err
			}
			fulfilments := found.Fulfilments[i].Orders.Nodes
			look.HoldsHidden = fulfilments == nil
			if found.Fulfilments[i].Orders.next() != "" || hasSchedule(fulfilments) {
				if fulfilments, err = c.datedOrders(ctx, look.OrderID); err != nil {
					return nil, err
				}
			}
			look.OnHold = slices.ContainsFunc(fulfilments, func(o datedOrder) bool { return o.Status == "ON_HOLD" })
			look.Dates = lineDates(fulfilments)
			looks = append(looks, look)
		}
	}
	return looks, nil
}

// datedOrders returns all of an order's fulfilment orders, each with all its lines.
func (c *Client) datedOrders(ctx context.Context, orderID int64) ([]datedOrder, error) {
	fetch := func(after string) (connection[datedOrder], error) {
		vars := variables{ID: gidOfOrder(orderID), After: after}
		page, err := callWithThrottleRetry[scheduleResponse](ctx, c, operation{"read an order's schedule", scheduleQuery}, vars)
		return page.Order.Orders, err
	}
	first, err := fetch("")
	if err != nil {
		return nil, err
	}
	orders, err := first.all(fetch)
	if err != nil {
		return nil, err
	}
	for i, order := range orders {
		orders[i].Lines.Nodes, err = order.Lines.all(func(after string) (connection[datedLine], error) {
			vars := variables{ID: string(order.ID), After: after}
			page, err := callWithThrottleRetry[datedLinesResponse](ctx, c, operation{"read a fulfilment order's lines", datedLinesQuery}, vars)
			return page.Order.Lines, err
		})
		if err != nil {
			return nil, err
		}
	}
	return orders, nil
}

// hasSchedule tells a schedule from an ordinary order, whose fulfilment orders all bear the date of the order.
func hasSchedule(orders []datedOrder) bool {
	var first time.Time
	for _, order := range orders {
		if order.dated() {
			if first = cmp.Or(first, order.At.Time); order.Status == "SCHEDULED" || !order.At.Equal(first) {
				return true
			}
		}
	}
	return false
}

func lineDates(orders []datedOrder) []LineDate {
	if !hasSchedule(orders) {
		return nil
	}
	var dates []LineDate
	for _, order := range orders {
		if !order.dated() {
			continue
		}
		for _, line := range order.Lines.Nodes {
			dates = append(dates, LineDate{int64(line.Item.ID), int(line.Quantity), order.At.UTC(), order.Status == "SCHEDULED"})
		}
	}
	slices.SortStableFunc(dates, func(a, b LineDate) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.LineID, b.LineID)) })
	return dates
}

// datedOrder is a fulfilment order.
type datedOrder struct {
	ID     loose.Text            `json:"id"`
	Status loose.Text            `json:"status"`
	At     loose.Time            `json:"fulfillAt"`
	Lines  connection[datedLine] `json:"lineItems"`
}

func (o datedOrder) dated() bool { return !o.At.IsZero() && o.Status != "CANCELLED" }

type datedLine struct {
	Quantity loose.Int `json:"totalQuantity"`
	Item     node      `json:"lineItem"`
}

type orderSchedule struct {
	Orders connection[datedOrder] `json:"fulfillmentOrders"`
}

// lookResponse has an entry in each list for each id. Those that are not shown or are denied are null.
type lookResponse struct {
	Orders []*listedOrder `json:"orders"`
	Risks  []struct {
		Risk struct {
			Recommendation loose.Text `json:"recommendation"`
		} `json:"risk"`
	} `json:"risks"`
	Fulfilments []orderSchedule `json:"fulfilments"`
}

func (lookResponse) optionalRoots() []string { return []string{"risks", "fulfilments"} }

func (r lookResponse) check() error {
	broken := slices.ContainsFunc(r.Orders, func(o *listedOrder) bool { return o != nil && !o.complete() })
	if broken || len(r.Orders) == 0 || len(r.Risks) != len(r.Orders) || len(r.Fulfilments) != len(r.Orders) {
		return errIncomplete
	}
	return nil
}

type scheduleResponse struct {
	Order orderSchedule `json:"order"`
}

func (r scheduleResponse) check() error {
	for _, order := range r.Order.Orders.Nodes {
		if err := order.Lines.check(); err != nil {
			return err
		}
	}
	return r.Order.Orders.check()
}

type datedLinesResponse struct {
	Order datedOrder `json:"fulfillmentOrder"`
}

func (r datedLinesResponse) check() error { return r.Order.Lines.check() }
