package notifier_test

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/schema"
	"onekit/server/admin"
	"onekit/server/notifier"
)

var everyStage = []string{"kit.ordered", "kit.shipped", "kit.delivered", "kit.at_lab", "kit.results_ready"}

func TestEventsFollowTheStandard(t *testing.T) {
	t.Parallel()
	const nextSecret = "whsec_YW5vdGhlci1zaW11bGF0ZWQtc2VjcmV0LTQ1Njc="
	r := newNotifyRig(t, func(c *notifier.Config) { c.EventsSecret += ", " + nextSecret })
	sale := r.SellFirstKit()
	orderedAt := r.Clock.Now()
	r.setStatus(sale, "resultsReady")
	r.setStatus(sale, "failed")
	wantEqual(t, "events of several stages between two polls", r.app.typesOf(sale), append(slices.Clone(everyStage), "kit.problem")...)

	byType, ids := map[string]hookPost{}, map[string]bool{}
	for _, post := range r.app.tries() {
		byType[post.Type], ids[post.header.Get("webhook-id")] = post, true
		for _, secret := range []string{eventsSecret, nextSecret} {
			verifier, err := standardwebhooks.NewWebhook(secret)
			r.Must(err)
			// The library would compare the timestamp with the real clock.
			r.Must(verifier.VerifyIgnoringTimestamp(post.body, post.header))
			if verifier.VerifyIgnoringTimestamp(append(post.body, ' '), post.header) == nil {
				t.Error("a changed body passed")
			}
		}
		rigtest.WantOmits(t, string(post.body), sale.Customer.Email, sale.Customer.LastName, sale.Customer.Address.Line1)
	}
	if len(ids) != 7 {
		t.Errorf("7 events have %d ids", len(ids))
	}
	wantEqual(t, "kit.ordered", []string{string(byType["kit.ordered"].body), byType["kit.ordered"].header.Get("webhook-timestamp")},
		fmt.Sprintf(`{"type":"kit.ordered","timestamp":%q,"data":{"kit":"%d","shopify_order_id":"%[2]d","shopify_customer_id":"%d","subscriber_id":"%[3]d","tasso_order_id":%q}}`,
			orderedAt.Format(time.RFC3339), sale.OrderID, sale.Customer.ID, r.tassoOrder(sale)),
		strconv.FormatInt(orderedAt.Unix(), 10))
	rigtest.WantContains(t, string(byType["kit.shipped"].body), `"tracking_number":"`+r.WantOrders(1)[0].TrackingNumber, `"carrier":"USPS"`)
	rigtest.WantContains(t, string(byType["kit.problem"].body), `"kind":"kit_trouble"`, "onekit kits replace "+rigtest.Ref(sale))
	rigtest.WantContains(t, string(byType["rotation.advanced"].body),
		fmt.Sprintf(`"recharge_charge_id":"%d","panel":"performance","next_panel":"longevity","position":1,"cycle":1`, sale.ChargeID))
}

func TestReceiverDownForADayGetsEverythingInOrder(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	r.app.answerAll(http.StatusServiceUnavailable)
	var sales []shopsim.Sale
	for range 6 {
		sales = append(sales, r.SellFirstKit())
	}
	for _, status := range []string{"inTransitToPatient", "atPatient", "atLab", "resultsReady"} {
		for _, sale := range sales {
			r.setStatus(sale, status)
		}
		r.idle(6*time.Hour, 20*time.Minute)
	}
	r.WantOrders(6)
	wantLen(t, "fulfilments during the outage", r.Shopify.Fulfilments(), 6)
	r.WantProblems(journal.NotificationFailing)
	rigtest.WantContains(t, wantLen(t, "alerts", r.slack.tries(), 1)[0].Text, "the events channel keeps failing")

	before := len(r.app.tries())
	r.idle(40*time.Second, time.Second)
	if tries := len(r.app.tries()) - before; tries > 1 {
		t.Errorf("with 36 events waiting, the receiver was tried %d times in 40 s", tries)
	}

	r.app.answerWith(nil)
	r.idle(11*time.Minute, time.Minute)
	for _, sale := range sales {
		wantEqual(t, "events", r.app.typesOf(sale), everyStage...)
	}
	ids := map[string]bool{}
	for _, try := range r.app.tries() {
		ids[try.header.Get("webhook-id")] = true
	}
	if wantLen(t, "events", r.app.accepted(), 36); len(ids) != 36 {
		t.Errorf("36 events were tried under %d ids", len(ids))
	}
	r.WantProblems()
	rigtest.WantContains(t, wantLen(t, "alerts", r.slack.tries(), 2)[1].Text, "all closed")
	rigtest.WantOmits(t, r.Log.String(), secretPath)
}

func TestOneBadEventHoldsUpOnlyItsOwnKit(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusBadRequest, http.StatusInternalServerError} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			t.Parallel()
			r := newNotifyRig(t)
			bad := r.Checkout(r.NewSubscriber(), shopsim.Performance)
			r.app.answerWith(func(post hookPost) int {
				if post.Type == "kit.ordered" && post.field("kit") == rigtest.Ref(bad) {
					return status
				}
				return http.StatusOK
			})
			r.setStatus(r.Sell(bad), "inTransitToPatient")
			r.idle(2*time.Hour, 10*time.Minute)
			good := r.SellFirstKit()
			r.Wait(64 * time.Second)
			wantEqual(t, "the other kit's events", r.app.typesOf(good), "kit.ordered")
			wantEqual(t, "the bad kit's events", r.app.typesOf(bad))
			r.WantProblems(journal.NotificationFailing)

			waiting := wantLen(t, "unsent", r.unsent(), 2)
			if status, _ := r.Request(http.MethodPost, fmt.Sprintf("/api/notifications/%d/resend", waiting[0].ID), ""); status != http.StatusConflict {
				t.Errorf("a resend that would jump the queue was answered %d", status)
			}
			r.Did(rigtest.API[admin.Result](r.Rig, http.MethodPost, fmt.Sprintf("/api/notifications/%d/drop", waiting[1].ID), ""), nil)
			r.Wait(64 * time.Second)
			wantEqual(t, "its events after the drop", r.app.typesOf(bad), "kit.shipped")
			r.WantProblems()
			r.WantAudit()
		})
	}
}

func TestHangingReceiverBlocksNeitherKitsNorAlerts(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	hanging, alerted, release := make(chan struct{}, 1), make(chan struct{}, 1), make(chan struct{})
	r.app.answerWith(func(hookPost) int { schema.Signal(hanging); <-release; return http.StatusOK })
	r.slack.answerWith(func(hookPost) int { schema.Signal(alerted); return http.StatusOK })
	r.RunInBackground(t.Context(), r.Listen())
	defer close(release)

	r.Post(r.Checkout(r.NewSubscriber(), shopsim.Performance).Webhooks...)
	<-hanging
	// The alert can come only after the kit's worker has asked Tasso.
	customer := r.NewSubscriber()
	customer.Address.Line1 = "0 Nowhere Lane"
	r.Tasso.SetUnverifiable(customer.Address.Line1)
	r.Post(r.Checkout(customer, shopsim.Performance).Webhooks...)
	<-alerted
	wantLen(t, "events that have been answered", r.app.tries(), 0)
}
