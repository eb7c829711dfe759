package fulfillment_test

import (
	"net/http"
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/recharge/rechargesim"
	"onekit/server/admin"
	"onekit/shopify/shopifysim"
	"onekit/tasso/tassosim"
)

func TestChargeSuppliesWhatTheOrderLacks(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	for _, edit := range []func(*shopifysim.Order){
		func(o *shopifysim.Order) { o.Anonymous = true },
		func(o *shopifysim.Order) { o.Customer = shopifysim.Customer{} },
		func(o *shopifysim.Order) { o.Address.Line1, o.Address.City = "1 Partial Street", "" },
	} {
		sale := r.SellFirstKit(shopsim.EditOrder(edit))
		if got, want := r.WantShipped(sale).OrderedTo, sale.Customer.Address; got.Line1 != want.Line1 || got.State != want.State {
			t.Errorf("shipped to %+v, want %+v", got, want)
		}
	}
	// A line that names nothing is not skipped until the charge has arrived.
	sale := r.Checkout(r.NewSubscriber(), shopsim.Performance, shopsim.EditOrder(func(o *shopifysim.Order) { o.Lines[0].SKU, o.Lines[0].Variant = "", 0 }))
	r.Deliver(sale.Webhooks[0])
	r.Deliver(sale.Webhooks[1])
	r.WantOrders(4)
	r.WantProblems()
}

func TestStateNamesBecomeCodes(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	for name, code := range map[string]string{
		"new york": "NY", "District of Columbia": "DC", "Puerto Rico": "PR", "Guam": "GU", "Armed Forces Europe": "AE", "WA": "WA",
	} {
		sale := r.SellFirstKit(shopsim.EditCharge(func(c *rechargesim.Charge) { c.Customer.Address.Province = name }),
			shopsim.EditOrder(func(o *shopifysim.Order) { o.Address = shopifysim.Address{} }))
		if got := r.WantShipped(sale).OrderedTo.State; got != code {
			t.Errorf("%s became %s, want %s", name, got, code)
		}
	}
}

func TestAddressChangeWaitsForTheEarlierOrder(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	first := r.SellFirstKit()
	moved := shopsim.Address{Line1: "9 New Street", City: "Reno", State: "NV", StateName: "Nevada", ZIP: "89501"}
	r.Move(first.SubscriptionID, moved)
	second := r.SellRenewal(first)
	r.WantKit(second, fulfillment.Waiting, fulfillment.BehindEarlierKit)
	r.Wait(time.Hour)
	r.WantProblems(journal.NotOrdered)

	finishKits(r)
	finishKits(r)
	if a, b := r.WantShipped(first).ShippedTo, r.WantShipped(second).ShippedTo; a.Line1 != first.Customer.Address.Line1 || b.Line1 != moved.Line1 {
		t.Errorf("the kits went to %s and %s", a.Line1, b.Line1)
	}
	r.SellRenewal(first)
	r.WantCount("address updates", r.Tasso.Calls(tassosim.OpUpdatePatient), 1)
	r.WantProblems()
}

func TestAnAddressWaitsForALinkedOrderThatIsNotYetFetched(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	r.Tasso.SetListLag(time.Hour)
	loseReply(r)
	first := r.SellFirstKit()
	r.Did(r.Admin.ActOnKit(t.Context(), rigtest.Tester, rigtest.Ref(first), &admin.LinkRequest{TassoOrder: r.WantOrders(1)[0].ID}))

	moved := first.Customer.Address
	moved.Line1 = "2 Second Home Way"
	r.Move(first.SubscriptionID, moved)
	r.Clock.Advance(time.Minute)
	r.WantKit(r.Sell(r.Renew(first.SubscriptionID)), fulfillment.Waiting, fulfillment.BehindEarlierKit)
	if at := r.Tasso.Patients()[0].Address.Line1; at != first.Customer.Address.Line1 {
		t.Fatalf("the patient's address became %q while their order was only accepted", at)
	}
}

func TestAnAddressWaitsForAResend(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	r.Tasso.SetListLag(rigtest.Day)
	loseReply(r)
	first := r.SellFirstKit()
	r.Tasso.SetListLag(0)
	moved := first.Customer.Address
	moved.Line1 = "2 Second Home Way"
	r.Move(first.SubscriptionID, moved)
	r.Clock.Advance(time.Minute)
	second := r.Sell(r.Renew(first.SubscriptionID))
	r.SellFirstKit() // a later order, whose listing seems to prove the first absent
	r.Live(1, time.Minute)
	r.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{Status: http.StatusTooManyRequests}) // so the second kit's turn comes first
	r.Live(1, time.Hour)
	r.Wait(time.Minute)

	r.WantKit(second, fulfillment.Waiting, fulfillment.BehindEarlierKit)
	if at := r.Tasso.Patients()[0].Address.Line1; at != first.Customer.Address.Line1 {
		t.Fatalf("the patient's address became %q while an order of theirs might be accepted", at)
	}
}

func TestAnAddressThatTassoAlreadyHoldsDoesNotWait(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	first := r.SellFirstKit()
	// An order placed in the portal may have changed the address, and is still only accepted.
	r.Tasso.AddOrder(r.WantShipped(first).PatientID, shopsim.OneOffKit().Configuration)
	r.Live(1, time.Hour)
	r.WantShipped(r.SellRenewal(first))
	r.WantCount("address changes", r.Tasso.Calls(tassosim.OpUpdatePatient), 0)
}

func TestAnUnreadableReplyDoesNotConfirmAnAddressChange(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	first := r.SellFirstKit()
	finishKits(r)
	moved := r.NewCustomer().Address
	r.Move(first.SubscriptionID, moved)
	r.Tasso.FailNext(tassosim.OpUpdatePatient, 1, remotesim.Fault{Body: "<html>"})
	second := r.SellRenewal(first)
	r.Wait(time.Minute)
	if got := r.WantShipped(second).OrderedTo.Line1; got != moved.Line1 {
		t.Errorf("the kit went to %s, want %s", got, moved.Line1)
	}
}
