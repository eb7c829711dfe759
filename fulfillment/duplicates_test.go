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
	"onekit/server/admin"
	"onekit/shopify/shopifysim"
	"onekit/tasso/tassosim"
)

func TestOnlyACandidateHoldsASend(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	sell := func(age time.Duration, panel string) shopsim.Sale {
		customer := r.NewSubscriber()
		r.Tasso.AddOrder(addPatient(r, customer), shopsim.PanelProduct(panel, customer.Sex).Configuration)
		finishKits(r)
		r.Clock.Advance(age)
		return r.Sell(r.Checkout(customer, shopsim.Performance))
	}
	r.WantShipped(sell(6*time.Minute, shopsim.Performance))
	otherTest := sell(0, shopsim.Energy)
	r.WantKit(otherTest, fulfillment.Held, fulfillment.PossibleDuplicate)
	resend(r, rigtest.Ref(otherTest))
	r.WantShipped(otherTest)
	sale := sell(4*time.Minute, shopsim.Performance)
	r.Deliver(r.JoyPaid(sale.OrderID, "", 0))
	kit := r.WantKit(sale, fulfillment.Held, fulfillment.PossibleDuplicate)
	r.WantProblems(journal.PossibleDuplicate)

	r.Did(r.Admin.ActOnKit(t.Context(), rigtest.Tester, kit.Ref, &admin.ResendRequest{Token: kit.ResendToken}))
	r.Live(1, time.Minute)
	r.WantShipped(sale)
	r.WantCount("patients", len(r.Tasso.Patients()), 3)
	r.WantProblems()
}

func TestCandidateThatTurnsUpAfterAResendIsAProblem(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	loseReply(r)
	sale := r.SellFirstKit()
	r.Tasso.SetListedAt(r.WantOrders(1)[0].ID, r.Clock.Now().Add(3*time.Hour))
	sellOtherKits(r, 2, 20*time.Minute)
	resend(r, rigtest.Ref(sale))
	r.WantCount("kits", len(r.Shipped(sale.Customer)), 2)
	r.Live(3, time.Hour)
	r.WantProblems(journal.DuplicateKit)
}

func TestLinkingOneOfTwoCandidatesReportsTheOther(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	customer := r.NewSubscriber()
	restore := copyFile(r)
	sale := r.Sell(r.Checkout(customer, shopsim.Performance))
	first := r.WantOrders(1)[0]
	r.Tasso.AddOrder(first.PatientID, first.Configuration)
	restore()
	r.Live(1, time.Minute)
	r.WantProblems(journal.PossibleDuplicate)

	r.Did(r.Admin.ActOnKit(t.Context(), rigtest.Tester, rigtest.Ref(sale), &admin.LinkRequest{TassoOrder: first.ID}))
	r.Live(1, time.Minute)
	r.WantProblems(journal.DuplicateKit)
}

func TestNothingIsSentAfterAStartUntilAListingHasCaughtUp(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	r.Restart()
	r.Tasso.FailNext(tassosim.OpListOrders, 1, remotesim.Fault{Status: http.StatusInternalServerError})
	r.SellFirstKit()
	r.WantOrders(0)
	r.Wait(time.Minute)
	r.WantAllShippedOnce()
}

func TestNewFileFindsAKitThatShippedBeforeIt(t *testing.T) {
	t.Parallel()
	for name, age := range map[string]time.Duration{"within the first listing": 47 * time.Hour, "before it": 10 * rigtest.Day} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rigtest.NewStopped(t, rigtest.NoRecharge)
			customer, paidAt := r.NewCustomer(), r.Clock.Now()
			r.Tasso.AddOrder(addPatient(r, customer), shopsim.OneOffKit().Configuration)
			r.Clock.Advance(age)
			r.Start()
			sale := r.Sell(r.BuyWith(r.Enrol(customer), []shopsim.Product{shopsim.OneOffKit()},
				shopsim.EditOrder(func(o *shopifysim.Order) { o.CreatedAt, o.ProcessedAt = paidAt, paidAt })))
			r.WantKit(sale, fulfillment.Held, fulfillment.PossibleDuplicate)
			r.WantOrders(1)
		})
	}
}

func TestALaterKitThatAnOldFileHasForgottenIsNoDuplicate(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoShopifyAdmin, rigtest.NoRecharge)
	customer := r.NewSubscriber()
	sellKit(r, customer)
	restore := copyFile(r)
	r.Live(2, time.Hour)
	sellKit(r, customer)
	r.Tasso.SetStatus(r.WantOrders(2)[1].ID, "inTransitToPatient")
	restore()
	r.Live(3, time.Hour)
	r.WantProblems()
}
