package privacy_test

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/internal/subscriber"
	"onekit/server"
)

// wantErased runs the scrub, and then searches all that is stored.
func wantErased(r *rigtest.Rig, further ...string) {
	r.T.Helper()
	r.Clock.Advance(time.Hour)
	r.Run(server.Scrub)
	wantUnmarked(r, "the file", everythingStored(r), further...)
	r.WantAudit()
}

func TestErasureLeavesNoTraceAndNothingBringsThePersonBack(t *testing.T) {
	t.Parallel()
	for name, erase := range map[string]func(*rigtest.Rig, shopsim.Customer){
		"by command": func(r *rigtest.Rig, c shopsim.Customer) {
			r.Did(r.Admin.EraseSubscriber(r.T.Context(), rigtest.Tester, subscriber.Holder(c.ID)))
			wantUnmarked(r, "the file, straight after the command,", everythingStored(r))
		},
		"by webhook": func(r *rigtest.Rig, c shopsim.Customer) { r.Deliver(r.RedactCustomer(c)); r.Restart() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rigtest.New(t)
			customer, bystander := markedCustomer(r), r.NewSubscriber()
			theirs := r.Sell(r.Checkout(bystander, shopsim.Performance))
			webhooks, tracking := storeEverywhere(r, customer)
			undelivered := r.Buy(customer, shopsim.OneOffKit())
			r.Clock.Advance(time.Second)
			erase(r, customer)
			wantErased(r, tracking)

			// The first six are two sales. A space makes each a new delivery.
			r.Deliver(append(webhooks, undelivered.Webhooks...)...)
			for _, w := range webhooks[:6] {
				if body := append(bytes.Clone(w.Body), ' '); w.Path == shopsim.ShopifyPath {
					r.Deliver(r.SignShopify(w.Topic(), body))
				} else {
					r.Deliver(r.SignRecharge(w.Topic(), body))
				}
			}
			r.Deliver(r.SignJoy("subscription_contracts/update", fmt.Appendf(nil, `{"idempotencyKey":"k2","subscriptionContractId":"55","email":%q}`, customer.Email)))
			r.Tasso.SetStatus(r.Shipped(customer)[0].ID, "atPatient")
			r.Live(2, time.Hour)
			if status, _ := r.Request(http.MethodPut, fmt.Sprint("/api/subscribers/", customer.ID), `{"first_name":"Zqmarkfirst"}`); status != http.StatusConflict {
				t.Errorf("adding them again is answered %d", status)
			}
			wantErased(r, tracking)
			r.WantOrders(2)

			if !bytes.Contains(everythingStored(r), theirs.Webhooks[0].Body) || r.Subscriber(bystander).Email != bystander.Email {
				t.Error("someone else was erased too")
			}
			r.Sell(r.Buy(customer, shopsim.OneOffKit()))
			r.Enrol(customer)
			r.Run(server.Scrub)
			r.Wait(time.Hour)
			if got := r.WantOrders(3)[2]; got.OrderedTo.Line1 != customer.Address.Line1 {
				t.Errorf("their new order went to %+v", got.OrderedTo)
			}
		})
	}
}

func TestErasureReachesWhatStillWaitsForDispatch(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	customer := r.Enrol(markedCustomer(r))
	r.Post(r.Checkout(customer, shopsim.Performance).Webhooks...)
	r.Post(r.SignShopify("orders/paid", fmt.Appendf(nil, `{"email":%q`, customer.Email)),
		chargeOf2021(r, customer, 501, 0, "QUEUED", r.Clock.Now()), chargeOf2021(r, customer, 502, 602, "SUCCESS", r.Clock.Now()))
	r.Did(r.Admin.EraseSubscriber(t.Context(), rigtest.Tester, subscriber.Holder(customer.ID)))
	r.Drain()
	wantErased(r)
	r.Live(2, time.Hour)
	wantErased(r)
	r.WantOrders(0)
}

func TestErasureReachesGuestsAndChargesWithNoCustomerID(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	guest, paidAt := markedCustomer(r), r.Clock.Now()
	guest.ID = 0
	similar := r.NewCustomer()
	similar.Email = "jo" + guest.Email
	theirs := chargeOf2021(r, similar, 599, 0, "QUEUED", paidAt)
	listed, unlisted, late := r.Sell(r.Buy(guest, shopsim.OneOffKit())), r.Sell(r.Buy(guest, shopsim.OneOffKit())), r.Buy(guest, shopsim.OneOffKit())
	r.Deliver(theirs, chargeOf2021(r, guest, 501, 601, "SUCCESS", paidAt), r.RequestData(guest, listed.OrderID))
	r.Wait(time.Hour)
	r.Deliver(r.RedactCustomer(guest, listed.OrderID, late.OrderID))
	if r.Run(server.Scrub); !bytes.Contains(everythingStored(r), theirs.Body) {
		t.Error("a body with a longer email was dropped")
	}

	r.Deliver(r.RedactCustomer(similar), late.Webhooks[0], r.CancelOrder(unlisted.OrderID).Webhooks[0],
		chargeOf2021(r, guest, 501, 601, "SUCCESS", paidAt), chargeOf2021(r, guest, 502, listed.OrderID, "SUCCESS", paidAt))
	r.Live(1, time.Hour)
	wantErased(r)
	r.WantKit(listed, fulfillment.Skipped, fulfillment.Erased)
	r.WantKit(late, fulfillment.Skipped, fulfillment.Erased)
	r.WantKit(unlisted, fulfillment.Skipped, fulfillment.Erased) // final, so that no retry can overrule its cancellation
	r.WantOrders(0)
}

func TestOtherPrivacyRequestsOpenProblemsAndEraseNothing(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	customer := r.NewSubscriber()
	sale, request := r.Sell(r.Checkout(customer, shopsim.Performance)), r.RequestData(customer)
	r.Deliver(request, r.RedactShop(), r.RequestData(shopsim.Customer{Email: "a@example.com"}), r.RequestData(shopsim.Customer{Email: "b@example.com"}))
	for _, problem := range r.Problems() {
		if !strings.Contains(problem.NextStep, "`onekit ") {
			t.Errorf("%s names no command", problem.Kind)
		}
	}
	r.Deliver(r.SignShopify("customers/redact", request.Body), r.SignShopify("customers/redact", sale.Webhooks[0].Body))
	r.WantProblems(journal.DataRequest, journal.DataRequest, journal.DataRequest, journal.ShopRedact, journal.DeliveryUnreadable, journal.DeliveryUnreadable)
	if got := r.Subscriber(customer).Email; got != customer.Email {
		t.Errorf("the email is now %q", got)
	}
}
