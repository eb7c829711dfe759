package shopsim_test

import (
	"testing"

	"onekit/internal/sim/shopsim"
	"onekit/recharge"
	"onekit/shopify"
)

func peopleOf(sale shopsim.Sale) (people []shopsim.Customer) {
	for _, unit := range sale.Units() {
		people = append(people, unit.Person)
	}
	return people
}

func firstOrder(t *testing.T, sale shopsim.Sale) shopify.Order {
	t.Helper()
	order, err := shopify.ParseOrder(sale.Webhooks[0].Body)
	same(t, err, nil)
	return order
}

func TestAGiftIsTheRecipientsAtEveryRenewal(t *testing.T) {
	t.Parallel()
	shop := open(t)
	buyer, friend := shop.NewCustomer(), shop.NewCustomer()
	friend.Address.Company = "Example Works"
	checkout := shop.Checkout(buyer, shopsim.Energy, shopsim.ShipTo(friend))
	for _, sale := range []shopsim.Sale{checkout, shop.Renew(checkout.SubscriptionID)} {
		order, charge := firstOrder(t, sale), chargeIn(t, sale.Webhooks[1])
		same(t, []int64{order.CustomerID, charge.CustomerID}, []int64{buyer.ID, buyer.ID})
		same(t, []string{order.FirstName, order.Address.FirstName, charge.Address.FirstName}, []string{buyer.FirstName, friend.FirstName, friend.FirstName})
		same(t, []string{order.Address.Company, charge.Address.Company}, []string{"Example Works", "Example Works"})
		same(t, sale.Product, shopsim.PanelProduct(shopsim.Energy, friend.Sex))
		same(t, peopleOf(sale), []shopsim.Customer{friend})
	}
}

func TestTheLedgerKnowsWhoGivesEachSample(t *testing.T) {
	t.Parallel()
	shop := open(t)
	buyer, other := shop.NewCustomer(), shop.NewCustomer()
	nicknamed := buyer
	nicknamed.FirstName = "Addie"
	kit := shopsim.OneOffKit()
	same(t, peopleOf(shop.Buy(buyer, kit)), []shopsim.Customer{buyer})

	sale := shop.BuyWith(buyer, []shopsim.Product{kit, shopsim.NonKit(), kit}, shopsim.ShipTo(nicknamed), shopsim.For(buyer, other))
	same(t, firstOrder(t, sale).Address.FirstName, "Addie")
	shop.AddUnits(sale.OrderID, sale.KitLineID, 1)
	shop.PayBalance(sale.OrderID)
	same(t, shop.RefundUnits(sale.OrderID, sale.KitLineID, 1).Units(), []shopsim.Unit{
		{LineID: sale.KitLineID, Product: kit, Person: buyer, Owed: true},
		{LineID: sale.KitLineID, Index: 1, Product: kit, Person: buyer},
		{LineID: sale.Lines[2].ID, Product: kit, Person: other, Owed: true},
	})
}

func TestACoupleSharesAChargeAndNotASubscription(t *testing.T) {
	t.Parallel()
	shop := open(t)
	config := recharge.Config{Token: shop.Env()["RECHARGE_API_TOKEN"]}
	config.URL = shop.RechargeURL
	client := recharge.New(config)
	defer client.Close()
	her, him := shop.NewCustomer(), shop.NewCustomer()
	checkout := shop.CheckoutTogether(her, him, shopsim.Performance)
	same(t, topics(checkout), "orders/paid charge/created charge/created")
	same(t, peopleOf(checkout), []shopsim.Customer{her, him})
	hers, his := checkout.SubscriptionIDs[0], checkout.SubscriptionIDs[1]

	herPanel, hisPanel := shopsim.PanelProduct(shopsim.Performance, her.Sex), shopsim.PanelProduct(shopsim.Longevity, him.Sex)
	_, err := client.Swap(t.Context(), his, hisPanel.Variant)
	same(t, err, nil)
	renewal := shop.RenewTogether(hers, his)
	same(t, renewal.ChargeID, chargeIn(t, checkout.Webhooks[2]).ID)
	same(t, chargeIn(t, renewal.Webhooks[1]).Lines, []recharge.Line{
		{SubscriptionID: hers, Variant: herPanel.Variant, SKU: herPanel.SKU, Quantity: 1},
		{SubscriptionID: his, Variant: hisPanel.Variant, SKU: hisPanel.SKU, Quantity: 1},
	})
	same(t, renewal.Units(), []shopsim.Unit{
		{LineID: renewal.Lines[0].ID, Product: herPanel, SubscriptionID: hers, Person: her, Owed: true},
		{LineID: renewal.Lines[1].ID, Product: hisPanel, SubscriptionID: his, Person: him, Owed: true},
	})

	herAlone, himAlone := shop.Renew(hers), shop.Renew(his)
	same(t, herAlone.ChargeID != himAlone.ChargeID, true)
	same(t, peopleOf(himAlone), []shopsim.Customer{him})
	same(t, firstOrder(t, himAlone).Address.FirstName, her.FirstName)
}
