package fulfillment_test

import (
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server"
	"onekit/shopify/shopifysim"
)

func TestOrderIsShippedSkippedOrHeld(t *testing.T) {
	t.Parallel()
	type order = shopifysim.Order
	for name, c := range map[string]struct {
		edit    func(*order)
		state   fulfillment.State
		reason  fulfillment.Reason
		problem journal.Kind
	}{
		"test order":               {func(o *order) { o.Test = true }, fulfillment.Skipped, fulfillment.TestOrder, ""},
		"no kit line":              {func(o *order) { o.Lines[0].SKU, o.Lines[0].Variant = "MUG", 7 }, fulfillment.Skipped, fulfillment.NoKitLine, journal.UnknownProduct},
		"line edited out":          {func(o *order) { o.Lines[0].Removed = 1 }, fulfillment.Skipped, fulfillment.LineRemoved, ""},
		"known by SKU":             {func(o *order) { o.Lines[0].Variant = 0 }, fulfillment.Ordered, "", ""},
		"known by variant":         {func(o *order) { o.Lines[0].SKU = "" }, fulfillment.Ordered, "", ""},
		"kit after another line":   {func(o *order) { o.Lines = append([]shopifysim.Line{{SKU: "MUG"}}, o.Lines...) }, fulfillment.Ordered, "", journal.UnknownProduct},
		"two units":                {func(o *order) { o.Lines[0].Quantity = 2 }, fulfillment.Ordered, "", journal.ExtraKits},
		"two lines of one test":    {func(o *order) { o.Lines = append(o.Lines, shopifysim.Line{SKU: "VITD-KIT"}) }, fulfillment.Ordered, "", journal.ExtraKits},
		"SKU and variant disagree": {func(o *order) { o.Lines[0].SKU = "PERF-F" }, fulfillment.Held, fulfillment.CatalogConflict, journal.CatalogConflict},
		"abroad":                   {func(o *order) { o.Address.Country, o.Address.CountryCode = "Canada", "CA" }, fulfillment.Held, fulfillment.BadAddress, journal.BadAddress},
		"no city":                  {func(o *order) { o.Address.City = "" }, fulfillment.Held, fulfillment.BadAddress, journal.BadAddress},
		"no address":               {func(o *order) { o.Address = shopifysim.Address{} }, fulfillment.Held, fulfillment.BadAddress, journal.BadAddress},
		"gift":                     {func(o *order) { o.Address.FirstName, o.Address.LastName = "Some", "Other" }, fulfillment.Held, fulfillment.LikelyGift, journal.LikelyGift},
		"same last name":           {func(o *order) { o.Address.FirstName = "Some" }, fulfillment.Held, fulfillment.LikelyGift, journal.LikelyGift},
		"same first name":          {func(o *order) { o.Address.LastName = "Other" }, fulfillment.Held, fulfillment.LikelyGift, journal.LikelyGift},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
			before := r.Tasso.Calls("")
			sale := r.Sell(r.BuyWith(r.NewSubscriber(), []shopsim.Product{shopsim.OneOffKit()}, shopsim.EditOrder(c.edit)))
			if r.WantKit(sale, c.state, c.reason); c.state == fulfillment.Ordered {
				r.WantAllShippedOnce()
			} else {
				r.WantCount("calls to Tasso", r.Tasso.Calls("")-before, 0)
			}
			if c.problem == "" {
				r.WantProblems()
			} else {
				r.WantProblems(c.problem)
			}
		})
	}
}

func TestAllowedTestOrderShips(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, func(c *server.Config) { c.AllowTestOrders = true })
	r.WantShipped(r.SellFirstKit(shopsim.EditOrder(func(o *shopifysim.Order) { o.Test = true })))
}

func TestKitWaitsForItsSubscriber(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	sale := r.Sell(r.Checkout(r.NewCustomer(), shopsim.Performance))
	r.Wait(r.Config.MatchWait - time.Second)
	r.WantKit(sale, fulfillment.Held, fulfillment.NoSubscriber)
	r.WantProblems()
	r.Wait(time.Second)
	r.WantProblems(journal.NoSubscriber)

	r.Enrol(sale.Customer)
	r.Drain()
	r.WantAllShippedOnce()
	r.WantProblems()
}
