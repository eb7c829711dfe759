package notifier_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server"
	"onekit/server/admin"
	"onekit/server/notifier"
	"onekit/shopify/shopifysim"
	"onekit/tasso/tassosim"
)

func TestShippingFulfilsOnlyTheKitsLineAndSendsOneEmail(t *testing.T) {
	t.Parallel()
	for _, ours := range []bool{true, false} {
		t.Run(fmt.Sprint("our email on: ", ours), func(t *testing.T) {
			t.Parallel()
			r := newNotifyRig(t, func(c *notifier.Config) { c.EmailCustomers = ours })
			sale := r.SellFirstKit(shopsim.WithItem(shopsim.NonKit()))
			r.setStatus(sale, "inTransitToPatient")
			wantEqual(t, "fulfilments", r.Shopify.Fulfilments(), shopifysim.Fulfilment{
				OrderID: sale.OrderID, Lines: []shopifysim.FulfilledLine{{LineID: sale.KitLineID, Quantity: 1}},
				Carrier: "USPS", Number: r.WantOrders(1)[0].TrackingNumber, NotifyCustomer: !ours, At: r.Clock.Now(),
			})
			if emailed := strings.Contains(fmt.Sprint(r.mail.SubjectsTo(sale.Customer.Email)), shippedSubject); emailed != ours {
				t.Errorf("we sent a shipping email: %v", emailed)
			}
		})
	}
}

func TestTurningEmailOffBeforeTheFulfilmentMakesNoSecondEmail(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	r.Shopify.SetRoutingDelay(time.Hour)
	sale := r.SellFirstKit()
	r.setStatus(sale, "inTransitToPatient")
	r.Config.Notify.EmailCustomers = false
	r.Restart()
	r.Wait(2 * time.Hour)
	wantEqual(t, "emails", r.mail.SubjectsTo(sale.Customer.Email), orderedSubject, shippedSubject)
	if wantLen(t, "fulfilments", r.Shopify.Fulfilments(), 1)[0].NotifyCustomer {
		t.Error("Shopify was asked to email the customer too")
	}
}

func TestTrackingCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t, func(c *notifier.Config) { c.NoTracking = true })
	r.setStatus(r.SellFirstKit(), "inTransitToPatient")
	wantLen(t, "fulfilments", r.Shopify.Fulfilments(), 0)
}

func TestTrackingWaitsForTheFulfilmentOrder(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	r.Shopify.SetRoutingDelay(30 * time.Hour)
	late := r.SellFirstKit()
	r.Shopify.SetRoutingDelay(0)
	prompt := r.SellFirstKit()
	r.setStatus(late, "inTransitToPatient")
	r.setStatus(prompt, "inTransitToPatient")
	r.idle(23*time.Hour, time.Hour)
	wantLen(t, "fulfilments", r.Shopify.Fulfilments(), 1)
	r.WantProblems()
	r.idle(6*time.Hour, time.Hour)
	r.WantProblems(journal.NotificationFailing)
	r.Wait(2 * time.Hour)
	wantLen(t, "fulfilments", r.Shopify.Fulfilments(), 2)
	r.WantProblems()
}

func TestShippingWaitsForTheTrackingNumber(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	soon, late := r.SellFirstKit(), r.SellFirstKit()
	for _, sale := range []shopsim.Sale{soon, late} {
		r.Tasso.SetStatus(r.tassoOrder(sale), "inTransitToPatient")
		r.Tasso.SetTrackingNumber(r.tassoOrder(sale), "")
	}
	r.Live(2, 10*time.Minute)
	wantLen(t, "unsent", r.unsent(), 6)

	r.Tasso.SetTrackingNumber(r.tassoOrder(soon), "94001")
	r.Live(1, 10*time.Minute)
	rigtest.WantContains(t, string(wantLen(t, "events", r.app.tries(), 5)[4].body), `"tracking_number":"94001"`)

	r.Live(2, time.Hour)
	wantEqual(t, "events, which wait an hour at most", r.app.typesOf(late), "kit.ordered", "kit.shipped")
	wantLen(t, "unsent", r.unsent(), 2)
	r.Tasso.SetTrackingNumber(r.tassoOrder(late), "94002")
	r.Live(1, 10*time.Minute)
	rigtest.WantContains(t, wantLen(t, "emails", r.mail.To(late.Customer.Email), 2)[1].Body, "94002")
	rigtest.WantContains(t, fmt.Sprint(wantLen(t, "fulfilments", r.Shopify.Fulfilments(), 2)), "94001", "94002")
	r.WantProblems()
}

func twoUnits(order *shopifysim.Order) { order.Lines[0].Quantity = 2 }

func TestLostReplyDoesNotFulfilTwice(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	sale := r.SellFirstKit(shopsim.EditOrder(twoUnits))
	r.Shopify.FailNext(shopifysim.OpFulfil, 1, remotesim.Fault{After: true, Reset: true})
	r.setStatus(sale, "inTransitToPatient")
	wantLen(t, "unsent", r.unsent(), 1)
	r.Wait(time.Minute)
	wantLen(t, "unsent", r.unsent(), 0)
	wantLen(t, "fulfilments", r.Shopify.Fulfilments(), 1)
}

func TestShopifyOutageIsOneProblem(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	sale := r.SellFirstKit()
	r.Shopify.SetDown(true)
	r.setStatus(sale, "inTransitToPatient")
	r.idle(2*time.Hour, 10*time.Minute)
	r.WantProblems(journal.VendorDown)
	r.Shopify.SetDown(false)
	r.Wait(10 * time.Minute)
	wantLen(t, "fulfilments", r.Shopify.Fulfilments(), 1)
	r.WantProblems()
}

func TestReplacementFulfilsOnlyWhatTheFirstKitDidNot(t *testing.T) {
	t.Parallel()
	for name, replace := range map[string]func(notifyRig, shopsim.Sale){
		"in the portal": func(r notifyRig, sale shopsim.Sale) { r.Tasso.Replace(r.tassoOrder(sale)) },
		"by an operator": func(r notifyRig, sale shopsim.Sale) {
			r.Did(r.Admin.ActOnKit(r.T.Context(), rigtest.Tester, rigtest.Ref(sale), &admin.ReplaceRequest{}))
		},
	} {
		for _, firstShipped := range []bool{true, false} {
			t.Run(fmt.Sprint(name, ", first shipped: ", firstShipped), func(t *testing.T) {
				t.Parallel()
				r := newNotifyRig(t)
				sale := r.SellFirstKit(shopsim.EditOrder(twoUnits))
				fulfilledBy := 1
				if firstShipped {
					r.setStatus(sale, "inTransitToPatient")
					fulfilledBy = 0
				}
				r.setStatus(sale, "failed")
				replace(r, sale)
				r.Live(1, time.Minute)
				r.setStatus(sale, "inTransitToPatient")
				orders, mails := r.WantOrders(2), r.mail.To(sale.Customer.Email)
				wantEqual(t, "the number", []string{wantLen(t, "fulfilments", r.Shopify.Fulfilments(), 1)[0].Number}, orders[fulfilledBy].TrackingNumber)
				rigtest.WantContains(t, mails[len(mails)-1].Body, orders[1].TrackingNumber)
			})
		}
	}
}

func TestExtraKitFulfilsTheNextUnit(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	sale := r.SellFirstKit(shopsim.EditOrder(twoUnits))
	r.setStatus(sale, "inTransitToPatient")
	r.Did(r.Admin.ActOnKit(t.Context(), rigtest.Tester, rigtest.Ref(sale), &admin.ExtraRequest{Unit: 2}))
	r.Drain()
	r.setStatus(sale, "inTransitToPatient")
	wantLen(t, "fulfilments", r.Shopify.Fulfilments(), 2)
}

func TestImportedKitNeverFulfilsAGuess(t *testing.T) {
	t.Parallel()
	one, two := []shopsim.Product{shopsim.OneOffKit()}, []shopsim.Product{shopsim.PanelProduct(shopsim.Energy, shopsim.Female), shopsim.OneOffKit()}
	for name, test := range map[string]struct {
		products    []shopsim.Product
		orderKnown  bool
		fulfilments int
	}{"an unknown order": {one, false, 0}, "two kit lines": {two, true, 0}, "one kit line": {one, true, 1}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newNotifyRig(t)
			sale := r.Buy(r.NewSubscriber(), test.products...)
			patient := r.Tasso.AddPatient(tassosim.Patient{SubjectID: rigtest.SubjectID(sale.Customer)})
			file := fmt.Sprintf("shopify_order_id,tasso_order_id\n%d,%s\n", sale.OrderID, r.Tasso.AddOrder(patient, shopsim.OneOffKit().Configuration))
			_, err := r.Admin.ImportKits(t.Context(), rigtest.Tester, strings.NewReader(file), admin.ImportOptions{})
			if r.Must(err); test.orderKnown {
				r.Sell(sale)
			}
			r.Run(server.Poll)
			r.setStatus(sale, "inTransitToPatient")
			wantEqual(t, "events", r.app.typesOf(sale), "kit.shipped")
			wantLen(t, "fulfilments", r.Shopify.Fulfilments(), test.fulfilments)
			wantLen(t, "unsent", r.unsent(), 0)
		})
	}
}
