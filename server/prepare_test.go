package server_test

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
	"onekit/server"
	"onekit/server/admin"
	"onekit/shopify/shopifysim"
	"onekit/tasso/tassosim"
)

func TestPrepareRules(t *testing.T) {
	t.Parallel()
	type order = shopifysim.Order
	for name, c := range map[string]struct {
		edit    func(*order)
		state   fulfillment.State
		reason  fulfillment.Reason
		problem journal.Kind
	}{
		"test order":               {func(o *order) { o.Test = true }, fulfillment.Skipped, fulfillment.TestOrder, ""},
		"no kit line":              {func(o *order) { o.Lines[0].SKU, o.Lines[0].Variant = "MUG", 7 }, fulfillment.Skipped, fulfillment.NoKitLine, ""},
		"line edited out":          {func(o *order) { o.Lines[0].Removed = 1 }, fulfillment.Skipped, fulfillment.LineRemoved, ""},
		"known by SKU":             {func(o *order) { o.Lines[0].Variant = 0 }, fulfillment.Ordered, "", ""},
		"known by variant":         {func(o *order) { o.Lines[0].SKU = "" }, fulfillment.Ordered, "", ""},
		"kit after another line":   {func(o *order) { o.Lines = append([]shopifysim.Line{{SKU: "MUG"}}, o.Lines...) }, fulfillment.Ordered, "", ""},
		"two units":                {func(o *order) { o.Lines[0].Quantity = 2 }, fulfillment.Ordered, "", journal.ExtraKits},
		"two kit lines":            {func(o *order) { o.Lines = append(o.Lines, shopifysim.Line{SKU: "PERF-F"}) }, fulfillment.Ordered, "", journal.ExtraKits},
		"SKU and variant disagree": {func(o *order) { o.Lines[0].SKU = "PERF-F" }, fulfillment.Held, fulfillment.CatalogConflict, journal.CatalogConflict},
		"abroad":                   {func(o *order) { o.Address.Country, o.Address.CountryCode = "Canada", "CA" }, fulfillment.Held, fulfillment.BadAddress, journal.BadAddress},
		"no city":                  {func(o *order) { o.Address.City = "" }, fulfillment.Held, fulfillment.BadAddress, journal.BadAddress},
		"no address":               {func(o *order) { o.Address = shopifysim.Address{} }, fulfillment.Held, fulfillment.BadAddress, journal.BadAddress},
		"gift":                     {func(o *order) { o.Address.FirstName, o.Address.LastName = "Some", "Other" }, fulfillment.Held, fulfillment.LikelyGift, journal.LikelyGift},
		"same last name":           {func(o *order) { o.Address.FirstName = "Some" }, fulfillment.Ordered, "", ""},
		"same first name":          {func(o *order) { o.Address.LastName = "Other" }, fulfillment.Ordered, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t, noRechargeAccount)
			before := s.Tasso.Calls("")
			sale := s.Sell(s.BuyWith(s.NewSubscriber(), []shopsim.Product{shopsim.OneOffKit()}, shopsim.EditOrder(c.edit)))
			if s.wantKit(sale, c.state, c.reason); c.state == fulfillment.Ordered {
				s.wantAllShippedOnce()
			} else {
				s.wantCount("calls to Tasso", s.Tasso.Calls("")-before, 0)
			}
			if c.problem == "" {
				s.WantProblems()
			} else {
				s.WantProblems(c.problem)
			}
		})
	}
}

func TestAllowedTestOrderShips(t *testing.T) {
	s := newScenario(t, func(c *server.Config) { c.AllowTestOrders = true })
	s.wantShipped(s.checkout(shopsim.EditOrder(func(o *shopifysim.Order) { o.Test = true })))
}

func TestChargeSuppliesWhatTheOrderLacks(t *testing.T) {
	s := newScenario(t)
	for _, edit := range []func(*shopifysim.Order){
		func(o *shopifysim.Order) { o.Anonymous = true },
		func(o *shopifysim.Order) { o.Customer = shopifysim.Customer{} },
		func(o *shopifysim.Order) { o.Address.Line1 = "1 Stale Street" },
	} {
		sale := s.checkout(shopsim.EditOrder(edit))
		if got, want := s.wantShipped(sale).OrderedTo, sale.Customer.Address; got.Line1 != want.Line1 || got.State != want.State {
			t.Errorf("shipped to %+v, want %+v", got, want)
		}
	}
	// A line that names nothing is not skipped before the charge has had its say.
	sale := s.Checkout(s.NewSubscriber(), shopsim.Performance, shopsim.EditOrder(func(o *shopifysim.Order) { o.Lines[0].SKU, o.Lines[0].Variant = "", 0 }))
	s.Deliver(sale.Webhooks[0])
	s.Deliver(sale.Webhooks[1])
	s.WantOrders(4)
	s.WantProblems()
}

func TestStateNamesBecomeCodes(t *testing.T) {
	s := newScenario(t)
	for name, code := range map[string]string{
		"new york": "NY", "District of Columbia": "DC", "Puerto Rico": "PR", "Guam": "GU", "Armed Forces Europe": "AE", "WA": "WA",
	} {
		sale := s.checkout(shopsim.EditCharge(func(c *rechargesim.Charge) { c.Customer.Address.Province = name }))
		if got := s.wantShipped(sale).OrderedTo.State; got != code {
			t.Errorf("%s became %s, want %s", name, got, code)
		}
	}
}

func TestPatientIsNamedByOrderThenAddressThenSubscriber(t *testing.T) {
	s := newScenario(t, noRechargeAccount)
	for _, c := range []struct{ buyer, recipient, want string }{{"Buyer", "Recipient", "Buyer"}, {"", "Recipient", "Recipient"}, {"", "", "Subscriber"}} {
		customer := s.NewCustomer()
		customer.FirstName = "Subscriber"
		sale := s.Sell(s.BuyWith(s.Enrol(customer), []shopsim.Product{shopsim.OneOffKit()},
			shopsim.EditOrder(func(o *shopifysim.Order) { o.Customer.FirstName, o.Address.FirstName = c.buyer, c.recipient })))
		if got := s.Tasso.Patient(s.wantShipped(sale).PatientID).FirstName; got != c.want {
			t.Errorf("the patient is named %s, want %s", got, c.want)
		}
	}
}

func TestKitWaitsForItsSubscriber(t *testing.T) {
	s := newScenario(t)
	sale := s.Sell(s.Checkout(s.NewCustomer(), shopsim.Performance))
	s.Wait(s.Config.MatchWait - time.Second)
	s.wantKit(sale, fulfillment.Held, fulfillment.NoSubscriber)
	s.WantProblems()
	s.Wait(time.Second)
	s.WantProblems(journal.NoSubscriber)

	s.Enrol(sale.Customer)
	s.Drain()
	s.wantAllShippedOnce()
	s.WantProblems()
}

func TestOperatorOverridesAGift(t *testing.T) {
	s := newScenario(t)
	gift := shopsim.EditCharge(func(c *rechargesim.Charge) {
		c.Customer.Address.FirstName, c.Customer.Address.LastName = "Some", "Other"
	})
	corrected, assigned, recipient := s.checkout(gift), s.checkout(gift), s.NewSubscriber()
	s.WantOrders(0)
	s.Did(s.Admin.SetAddress(t.Context(), rigtest.Tester, rigtest.Ref(corrected), admin.Address{Line1: "5 Right Road", City: "Reno", Province: "NV", ZIP: "89501"}))
	s.Did(s.Admin.Assign(t.Context(), rigtest.Tester, rigtest.Ref(assigned), recipient.ID))
	s.Drain()
	if got := s.wantShipped(corrected).OrderedTo.Line1; got != "5 Right Road" {
		t.Errorf("shipped to %s", got)
	}
	s.wantCount("kits for the recipient", len(s.Shipped(recipient)), 1)
	s.WantProblems()
}

func TestReturningSubscriberCostsOneTassoCall(t *testing.T) {
	s := newScenario(t)
	first := s.checkout()
	before := s.Tasso.Calls("")
	s.Sell(s.Renew(first.SubscriptionID))
	s.wantCount("calls to Tasso", s.Tasso.Calls("")-before, 1)
	s.wantAllShippedOnce()
}

func TestPatientWhoseReplyWasLostIsFoundAgain(t *testing.T) {
	s := newScenario(t)
	s.Tasso.FailNext(tassosim.OpCreatePatient, 1, remotesim.Fault{After: true, Status: http.StatusBadGateway})
	s.checkout()
	s.Wait(time.Minute)
	s.wantAllShippedOnce()
	s.wantCount("patients", len(s.Tasso.Patients()), 1)
}

func TestAddressChangeWaitsForTheEarlierOrder(t *testing.T) {
	s := newScenario(t)
	first := s.checkout()
	moved := shopsim.Address{Line1: "9 New Street", City: "Reno", State: "NV", StateName: "Nevada", ZIP: "89501"}
	s.Move(first.SubscriptionID, moved)
	second := s.renew(first)
	s.wantKit(second, fulfillment.Waiting, fulfillment.BehindEarlierKit)
	s.Wait(time.Hour)
	s.WantProblems(journal.NotOrdered)

	s.finishKits()
	s.finishKits()
	if a, b := s.wantShipped(first).ShippedTo, s.wantShipped(second).ShippedTo; a.Line1 != first.Customer.Address.Line1 || b.Line1 != moved.Line1 {
		t.Errorf("the kits went to %s and %s", a.Line1, b.Line1)
	}
	s.renew(first)
	s.wantCount("address updates", s.Tasso.Calls(tassosim.OpSetAddress), 1)
	s.WantProblems()
}
