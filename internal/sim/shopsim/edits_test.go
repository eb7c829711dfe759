package shopsim_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"onekit/internal/sim/shopsim"
	"onekit/shopify"
	"onekit/shopify/shopifysim"
)

// listed returns the shop's one order, as the Admin API lists it.
func listed(t *testing.T, shop *shopsim.Shop) shopify.Order {
	t.Helper()
	config := shopify.Config{AccessToken: shopifysim.AccessToken}
	config.URL = shop.ShopifyURL
	client := shopify.New(config)
	defer client.Close()
	var order shopify.Order
	for page, err := range client.Orders(t.Context(), time.Time{}) {
		same(t, err, nil)
		order, err = shopify.ParseOrder(page[0])
		same(t, err, nil)
	}
	return order
}

// summarize describes an action by its webhooks, the listing and the ledger. It
// fails the test if an order in a webhook differs from the listed one.
func summarize(t *testing.T, shop *shopsim.Shop, sale shopsim.Sale, order shopify.Order) string {
	t.Helper()
	var sent, lines, owed []string
	for _, webhook := range sale.Webhooks {
		text := webhook.Topic()
		if refund, err := shopify.ParseRefund(webhook.Body); err == nil {
			text += fmt.Sprintf("(%d lines, %d)", len(refund.Lines), refund.Cents)
		} else {
			delivered, _ := shopify.ParseOrder(webhook.Body)
			same(t, delivered.FinancialStatus, order.FinancialStatus)
			same(t, delivered.Lines, order.Lines)
			same(t, delivered.Refunds, order.Refunds)
		}
		sent = append(sent, text)
	}
	for _, line := range order.Lines {
		lines = append(lines, fmt.Sprintf("%d/%d", line.Current, line.Quantity))
	}
	for _, kit := range shop.Sales()[0].KitsOwed() {
		owed = append(owed, kit.SKU)
	}
	return fmt.Sprintf("%s: %s %v owes %v", strings.Join(sent, " "), order.FinancialStatus, lines, owed)
}

func TestEditsAndRefundsShowInWebhooksListingAndLedger(t *testing.T) {
	t.Parallel()
	type action = func(*shopsim.Shop, shopsim.Sale) shopsim.Sale
	type step struct {
		do   action
		want string
	}
	add := func(p shopsim.Product) action {
		return func(s *shopsim.Shop, x shopsim.Sale) shopsim.Sale { return s.AddLine(x.OrderID, p) }
	}
	exchange := func(p shopsim.Product) action {
		return func(s *shopsim.Shop, x shopsim.Sale) shopsim.Sale { return s.Exchange(x.OrderID, x.KitLineID, p) }
	}
	money := func(cents int) action {
		return func(s *shopsim.Shop, x shopsim.Sale) shopsim.Sale { return s.RefundMoney(x.OrderID, cents) }
	}
	pay := func(s *shopsim.Shop, x shopsim.Sale) shopsim.Sale { return s.PayBalance(x.OrderID) }
	raise := func(s *shopsim.Shop, x shopsim.Sale) shopsim.Sale { return s.AddUnits(x.OrderID, x.KitLineID, 1) }
	remove := func(s *shopsim.Shop, x shopsim.Sale) shopsim.Sale { return s.RemoveLine(x.OrderID, x.KitLineID) }
	unit := func(s *shopsim.Shop, x shopsim.Sale) shopsim.Sale { return s.RefundUnits(x.OrderID, x.KitLineID, 1) }
	all := func(s *shopsim.Shop, x shopsim.Sale) shopsim.Sale { return s.Refund(x.OrderID) }

	for name, steps := range map[string][]step{
		"an added line is owed once it is paid for": {
			{add(shopsim.AddOnKit()), "orders/updated: partially_paid [1/1 1/1] owes [VITD-KIT]"},
			{pay, "orders/paid orders/updated: paid [1/1 1/1] owes [VITD-KIT A1C-KIT]"},
		},
		"a unit is added, paid for and refunded": {
			{raise, "orders/updated: partially_paid [2/2] owes [VITD-KIT]"},
			{pay, "orders/paid orders/updated: paid [2/2] owes [VITD-KIT VITD-KIT]"},
			{unit, "refunds/create(1 lines, 6269): partially_refunded [1/2] owes [VITD-KIT]"},
		},
		"a removed line is refunded separately": {
			{remove, "refunds/create(1 lines, 0) orders/updated: paid [0/1] owes []"},
			{money(6268), "refunds/create(0 lines, 6268): partially_refunded [0/1] owes []"},
		},
		"an even exchange stays paid": {
			{exchange(shopsim.AddOnKit()), "refunds/create(1 lines, 0) orders/updated: paid [0/1 1/1] owes [A1C-KIT]"},
		},
		"a dearer exchange waits for the balance": {
			{exchange(shopsim.PanelProduct(shopsim.Energy, shopsim.Female)), "refunds/create(1 lines, 0) orders/updated: partially_paid [0/1 1/1] owes []"},
			{pay, "orders/paid orders/updated: paid [0/1 1/1] owes [ENER-F]"},
		},
		"money alone is refunded in part and then in full": {
			{money(5900), "refunds/create(0 lines, 5900): partially_refunded [1/1] owes [VITD-KIT]"},
			{money(math.MaxInt), "refunds/create(0 lines, 963): refunded [1/1] owes []"},
		},
		"a refund returns no more than is left": {
			{money(5900), "refunds/create(0 lines, 5900): partially_refunded [1/1] owes [VITD-KIT]"},
			{unit, "refunds/create(1 lines, 963): refunded [0/1] owes []"},
			{add(shopsim.NonKit()), "orders/updated: partially_paid [0/1 1/1] owes []"},
		},
		"a refunded order is added to": {
			{all, "refunds/create(1 lines, 6268): refunded [0/1] owes []"},
			{add(shopsim.AddOnKit()), "orders/updated: partially_paid [0/1 1/1] owes []"},
			{pay, "orders/paid orders/updated: partially_refunded [0/1 1/1] owes [A1C-KIT]"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			shop := open(t)
			sale := shop.Buy(shop.NewCustomer(), shopsim.OneOffKit())
			updated := sale.PaidAt
			for _, step := range steps {
				changed := step.do(shop, sale)
				order := listed(t, shop)
				same(t, summarize(t, shop, changed, order), step.want)
				same(t, order.UpdatedAt.After(updated), true)
				updated = order.UpdatedAt
			}
		})
	}
}

func TestTheLedgerFindsAKitThatAnEditAdded(t *testing.T) {
	t.Parallel()
	shop := open(t)
	id := shop.Buy(shop.NewCustomer(), shopsim.NonKit()).OrderID
	same(t, shop.AddLine(id, shopsim.AddOnKit()).IsKit(), false)
	sale := shop.PayBalance(id)
	same(t, sale.Product, shopsim.AddOnKit())
	same(t, sale.KitLineID, sale.Lines[1].ID)
	same(t, shop.RefundMoney(id, 500).MoneyRefunded, 500)
}
