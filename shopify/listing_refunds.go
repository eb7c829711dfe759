package shopify

import (
	"context"
	"strconv"

	"onekit/internal/loose"
)

// Few orders have a refund with no lines, so its amounts are fetched by a query
// of their own. In the listing they would cost points for every order.
const refundQuery = `query Refund($id: ID!) {
  refund(id: $id) {
    transactions(first: 50) { nodes { kind status amountSet { shopMoney { amount } } } }
    refundShippingLines(first: 20) { nodes { subtotalAmountSet { shopMoney { amount } } } }
  }
}`

type listedRefund struct {
	ID    loose.Int        `json:"id"`
	Lines connection[node] `json:"refundLineItems"`
}

type refundResponse struct {
	Refund struct {
		Transactions connection[struct {
			Kind   loose.Text `json:"kind"`
			Status loose.Text `json:"status"`
			Amount moneyBag   `json:"amountSet"`
		}] `json:"transactions"`
		Shipping connection[struct {
			Subtotal moneyBag `json:"subtotalAmountSet"`
		}] `json:"refundShippingLines"`
	} `json:"refund"`
}

func (r refundResponse) check() error { return r.Refund.Transactions.check() }

// moneyRefunds returns those of an order's refunds that have no lines, in the shape of a webhook.
func (c *Client) moneyRefunds(ctx context.Context, listed []listedRefund) ([]wireRefund, error) {
	var refunds []wireRefund
	for _, refund := range listed {
		if len(refund.Lines.Nodes) > 0 {
			continue
		}
		vars := variables{ID: "gid://shopify/Refund/" + strconv.FormatInt(int64(refund.ID), 10)}
		found, err := callWithThrottleRetry[refundResponse](ctx, c, operation{"get a refund", refundQuery}, vars)
		if err != nil {
			return nil, err
		}
		wire := wireRefund{ID: refund.ID}
		for _, t := range found.Refund.Transactions.Nodes {
			wire.Transactions = append(wire.Transactions, wireTransaction{t.Kind, t.Status, t.Amount.Shop.Amount})
		}
		for _, shipping := range found.Refund.Shipping.Nodes {
			var line wireShippingLine
			line.Subtotal.Shop = shipping.Subtotal.Shop
			wire.Shipping = append(wire.Shipping, line)
		}
		refunds = append(refunds, wire)
	}
	return refunds, nil
}
