package shopify

import (
	"context"
	"encoding/json"
	"iter"
	"strconv"
	"strings"
	"time"

	"onekit/internal/loose"
	"onekit/internal/remote"
)

const orderLineFields = `nodes {
  id sku title quantity currentQuantity variant { id }
  discountedUnitPriceAfterAllDiscountsSet { shopMoney { amount } }
} pageInfo { hasNextPage endCursor }`

// A list costs 2 points and each object that it may hold 1, so an order with these fields costs 8 + 4 × 4 = 24.
const orderFields = `
  legacyResourceId name test tags displayFinancialStatus createdAt processedAt updatedAt cancelledAt
  customer { id }
  lineItems(first: 4) { ` + orderLineFields + ` }
  refunds { id refundLineItems(first: 1) { nodes { id } } }`

// This asks for 2 + 40 × 24 = 962 of the 1,000 points that one query may cost.
const ordersQuery = `query Orders($search: String!, $after: String) {
  orders(first: 40, after: $after, sortKey: UPDATED_AT, query: $search) {
    nodes { ` + orderFields + ` }
    pageInfo { hasNextPage endCursor }
  }
}`

const orderLinesQuery = `query OrderLines($id: ID!, $after: String) {
  order(id: $id) { lineItems(first: 100, after: $after) { ` + orderLineFields + ` } }
}`

// OrderScopes returns the scopes that Orders needs. The ids of an order's
// customer and variants each have a scope of their own.
func OrderScopes() []string { return []string{"read_orders", "read_customers", "read_products"} }

// Orders lists the orders updated at or after since, oldest first, a page at a
// time. Each is in the shape of a webhook, for ParseOrder, and an unchanged
// order always gives the same bytes. Shopify lists 60 days back at most.
func (c *Client) Orders(ctx context.Context, since time.Time) iter.Seq2[[]json.RawMessage, error] {
	search := "updated_at:>='" + since.UTC().Format(time.RFC3339) + "'"
	return remote.Pages(func(after string) ([]json.RawMessage, string, error) {
		page, err := callWithThrottleRetry[ordersResponse](ctx, c, operation{"list orders", ordersQuery}, variables{Search: search, After: after})
		if err != nil {
			return nil, "", err
		}
		bodies := make([]json.RawMessage, len(page.Orders.Nodes))
		for i, order := range page.Orders.Nodes {
			if bodies[i], err = c.webhookBody(ctx, order); err != nil {
				return nil, "", err
			}
		}
		return bodies, page.Orders.next(), nil
	})
}

func (c *Client) webhookBody(ctx context.Context, order listedOrder) (json.RawMessage, error) {
	lines, err := order.Lines.all(func(after string) (connection[listedLine], error) {
		vars := variables{ID: gidOfOrder(int64(order.ID)), After: after}
		page, err := callWithThrottleRetry[orderLinesResponse](ctx, c, operation{"list an order's lines", orderLinesQuery}, vars)
		return page.Order.Lines, err
	})
	if err != nil {
		return nil, err
	}
	refunds, err := c.moneyRefunds(ctx, order.Refunds)
	if err != nil {
		return nil, err
	}
	body := orderBody{
		ID:              order.ID,
		Name:            order.Name,
		Test:            order.Test,
		FinancialStatus: strings.ToLower(string(order.FinancialStatus)),
		Tags:            strings.Join(order.Tags, ", "),
		CreatedAt:       order.CreatedAt.UTC(),
		ProcessedAt:     order.ProcessedAt.UTC(),
		UpdatedAt:       order.UpdatedAt.UTC(),
		CancelledAt:     order.CancelledAt.UTC(),
		Customer:        order.Customer,
		Lines:           make([]lineBody, len(lines)),
		Refunds:         refunds,
	}
	for i, line := range lines {
		quantity := line.Quantity.Or(1)
		body.Lines[i] = lineBody{line.ID, line.SKU, line.Variant.ID, quantity, line.Current.Or(quantity), line.Title, line.Price.Shop.Amount}
	}
	return json.Marshal(body)
}

func gidOfOrder(id int64) string { return orderGID + strconv.FormatInt(id, 10) }

type ordersResponse struct {
	Orders connection[listedOrder] `json:"orders"`
}

func (r ordersResponse) check() error {
	for _, order := range r.Orders.Nodes {
		if !order.complete() {
			return errIncomplete
		}
	}
	return r.Orders.check()
}

type orderLinesResponse struct {
	Order listedOrder `json:"order"`
}

func (r orderLinesResponse) check() error { return r.Order.Lines.check() }

type listedOrder struct {
	ID              loose.Int              `json:"legacyResourceId"`
	Name            loose.Text             `json:"name"`
	Test            loose.Bool             `json:"test"`
	FinancialStatus loose.Text             `json:"displayFinancialStatus"`
	Tags            []string               `json:"tags"`
	CreatedAt       loose.Time             `json:"createdAt"`
	ProcessedAt     loose.Time             `json:"processedAt"`
	UpdatedAt       loose.Time             `json:"updatedAt"`
	CancelledAt     loose.Time             `json:"cancelledAt"`
	Customer        node                   `json:"customer"`
	Lines           connection[listedLine] `json:"lineItems"`
	Refunds         []listedRefund         `json:"refunds"`
}

func (o listedOrder) complete() bool {
	return o.ID > 0 && (!bool(o.Lines.PageInfo.HasNextPage) || o.Lines.next() != "")
}

type listedLine struct {
	ID       loose.Int         `json:"id"`
	SKU      loose.Text        `json:"sku"`
	Variant  node              `json:"variant"`
	Quantity loose.OptionalInt `json:"quantity"`
	Current  loose.OptionalInt `json:"currentQuantity"`
	Title    loose.Text        `json:"title"`
	Price    moneyBag          `json:"discountedUnitPriceAfterAllDiscountsSet"`
}

// orderBody is a listed order under the names that a webhook uses.
type orderBody struct {
	ID              loose.Int    `json:"id"`
	Name            loose.Text   `json:"name"`
	Test            loose.Bool   `json:"test"`
	FinancialStatus string       `json:"financial_status"`
	Tags            string       `json:"tags,omitzero"`
	CreatedAt       time.Time    `json:"created_at,omitzero"`
	ProcessedAt     time.Time    `json:"processed_at,omitzero"`
	UpdatedAt       time.Time    `json:"updated_at,omitzero"`
	CancelledAt     time.Time    `json:"cancelled_at,omitzero"`
	Customer        node         `json:"customer,omitzero"`
	Lines           []lineBody   `json:"line_items"`
	Refunds         []wireRefund `json:"refunds,omitzero"`
}

type lineBody struct {
	ID       loose.Int  `json:"id"`
	SKU      loose.Text `json:"sku,omitzero"`
	Variant  loose.Int  `json:"variant_id,omitzero"`
	Quantity int64      `json:"quantity"`
	Current  int64      `json:"current_quantity"`
	Title    loose.Text `json:"title,omitzero"`
	Price    cents      `json:"price,omitzero"` // after discounts, so the body lists none
}
