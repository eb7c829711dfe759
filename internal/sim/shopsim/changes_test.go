package shopsim_test

import (
	"testing"
	"time"

	"onekit/internal/sim/shopsim"
	"onekit/shopify"
)

func TestEachChangeSendsANewerCopyOfTheOrder(t *testing.T) {
	t.Parallel()
	shop := open(t)
	sale := shop.Buy(shop.NewCustomer(), shopsim.OneOffKit())
	id, want := sale.OrderID, firstOrder(t, sale)
	check := func(changed shopsim.Sale) {
		t.Helper()
		want.UpdatedAt = want.UpdatedAt.Add(time.Second)
		same(t, topics(changed), "orders/updated")
		same(t, firstOrder(t, changed), want)
	}
	check(shop.Touch(id))
	want.Tags = []string{"hold", "VIP"}
	check(shop.SetTags(id, "hold", "VIP"))
	want.Tags = nil
	check(shop.SetTags(id))
	moved := shopsim.Address{Line1: "9 New Street", City: "Reno", State: "NV", StateName: "Nevada", ZIP: "89501", Company: "Example Works"}
	a := &want.Address
	a.Line1, a.City, a.Province, a.ZIP, a.Company = moved.Line1, moved.City, moved.State, moved.ZIP, moved.Company
	check(shop.ChangeAddress(id, moved))
	entry, _ := shop.Sale(id)
	same(t, entry.Recipient.Address, moved)
}

func TestOnlyTheAdminAPIShowsHoldsRisksAndDates(t *testing.T) {
	t.Parallel()
	shop := open(t)
	config := shopify.Config{AccessToken: shop.Env()["SHOPIFY_ACCESS_TOKEN"]}
	config.URL = shop.ShopifyURL
	client := shopify.New(config)
	defer client.Close()
	sale := shop.Buy(shop.NewCustomer(), shopsim.OneOffKit())
	id, later := sale.OrderID, sale.PaidAt.AddDate(0, 1, 0)
	check := func(changed shopsim.Sale, webhooks string, want shopify.Look) {
		t.Helper()
		same(t, topics(changed), webhooks)
		looks, err := client.Look(t.Context(), []int64{id})
		same(t, err, nil)
		want.OrderID, want.Body = id, looks[0].Body
		same(t, looks[0], want)
	}
	check(shop.HoldFulfilment(id), "orders/updated", shopify.Look{OnHold: true})
	check(shop.ReleaseFulfilment(id), "orders/updated", shopify.Look{})
	check(shop.SetHighRisk(id, true), "", shopify.Look{HighRisk: true})
	check(shop.ScheduleLine(id, sale.KitLineID, later), "orders/updated",
		shopify.Look{HighRisk: true, Dates: []shopify.LineDate{{LineID: sale.KitLineID, Quantity: 1, At: later, Scheduled: true}}})
}
