package server_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/schema"
	"onekit/server"
	"onekit/server/admin"
	"onekit/server/notifier"
)

var everyStage = []string{"kit.ordered", "kit.shipped", "kit.delivered", "kit.at_lab", "kit.results_ready"}

func TestWhoeverTouchesAnOrderFirstEachNotificationGoesOnce(t *testing.T) {
	t.Parallel()
	const shopify, joy, recharge, sweep = 0, 1, 2, 3
	for name, order := range map[string][]int{
		"Shopify first": {shopify, joy, recharge, sweep}, "Joy first": {joy, shopify, sweep, recharge},
		"Recharge first": {recharge, sweep, shopify, joy}, "the sweep first": {sweep, recharge, joy, shopify}, "at once": nil,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newNotifyRig(t)
			sale := r.Checkout(r.NewSubscriber(), shopsim.Performance)
			r.Clock.Advance(time.Second)
			post := func(webhook shopsim.Webhook) func() {
				return func() {
					if status, err := webhook.Post(t.Context(), r.URL); status != http.StatusOK {
						t.Errorf("%s was answered %d, %v", webhook.Topic(), status, err)
					}
				}
			}
			touches := []func(){post(sale.Webhooks[0]), post(r.JoyPaid(sale.OrderID, "7001", 1)), post(sale.Webhooks[1]), func() {
				if err := r.Server.RunJob(t.Context(), server.Sweep); err != nil {
					t.Error(err)
				}
			}}
			for _, i := range order {
				touches[i]()
				r.Drain()
			}
			if order == nil {
				var all sync.WaitGroup
				for _, touch := range append(slices.Repeat(touches[:sweep], 3), touches[sweep]) {
					all.Go(touch)
				}
				r.Drain()
				all.Wait()
			}
			r.Live(2, time.Hour)
			r.reach(sale, "inTransitToPatient")
			r.Live(2, time.Hour)

			r.WantOrders(1)
			wantTold(t, "the kit's events", r.app.typesOf(sale), "kit.ordered", "kit.shipped")
			wantMessages(t, "events, with the rotation's", r.app.tries(), 3)
			wantTold(t, "emails", r.mail.subjectsTo(sale.Customer.Email), orderedSubject, shippedSubject)
			wantMessages(t, "fulfilments", r.Shopify.Fulfilments(), 1)
			wantMessages(t, "alerts", r.slack.tries(), 0)
			r.WantAudit()
		})
	}
}

func TestEventsFollowTheStandard(t *testing.T) {
	t.Parallel()
	const nextSecret = "whsec_YW5vdGhlci1zaW11bGF0ZWQtc2VjcmV0LTQ1Njc="
	r := newNotifyRig(t, func(c *notifier.Config) { c.EventsSecret += ", " + nextSecret })
	sale := r.sellKit()
	orderedAt := r.Clock.Now()
	r.reach(sale, "resultsReady")
	r.reach(sale, "failed")
	wantTold(t, "events of several stages between two polls", r.app.typesOf(sale), append(slices.Clone(everyStage), "kit.problem")...)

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
		wantUnsaid(t, string(post.body), sale.Customer.Email, sale.Customer.LastName, sale.Customer.Address.Line1)
	}
	if len(ids) != 7 {
		t.Errorf("7 events have %d ids", len(ids))
	}
	wantTold(t, "kit.ordered", []string{string(byType["kit.ordered"].body), byType["kit.ordered"].header.Get("webhook-timestamp")},
		fmt.Sprintf(`{"type":"kit.ordered","timestamp":%q,"data":{"kit":"%d","shopify_order_id":"%[2]d","shopify_customer_id":"%d","tasso_order_id":%q}}`,
			orderedAt.Format(time.RFC3339), sale.OrderID, sale.Customer.ID, r.tassoOrder(sale)),
		strconv.FormatInt(orderedAt.Unix(), 10))
	wantSaid(t, string(byType["kit.shipped"].body), `"tracking_number":"`+r.WantOrders(1)[0].TrackingNumber, `"carrier":"USPS"`)
	wantSaid(t, string(byType["kit.problem"].body), `"kind":"kit_trouble"`, "onekit kits replace "+rigtest.Ref(sale))
	wantSaid(t, string(byType["rotation.advanced"].body),
		fmt.Sprintf(`"recharge_charge_id":"%d","panel":"performance","next_panel":"longevity","position":1,"cycle":1`, sale.ChargeID))
}

func TestReceiverDownForADayGetsEverythingInOrder(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	r.app.answerAll(http.StatusServiceUnavailable)
	var sales []shopsim.Sale
	for range 6 {
		sales = append(sales, r.sellKit())
	}
	for _, status := range []string{"inTransitToPatient", "atPatient", "atLab", "resultsReady"} {
		for _, sale := range sales {
			r.reach(sale, status)
		}
		r.idle(6*time.Hour, 20*time.Minute)
	}
	r.WantOrders(6)
	wantMessages(t, "fulfilments during the outage", r.Shopify.Fulfilments(), 6)
	r.WantProblems(journal.NotificationFailing)
	wantSaid(t, wantMessages(t, "alerts", r.slack.tries(), 1)[0].Text, "the events channel keeps failing")

	before := len(r.app.tries())
	r.idle(40*time.Second, time.Second)
	if tries := len(r.app.tries()) - before; tries > 1 {
		t.Errorf("with 36 events waiting, the receiver was tried %d times in 40 s", tries)
	}

	r.app.answerWith(nil)
	r.idle(11*time.Minute, time.Minute)
	for _, sale := range sales {
		wantTold(t, "events", r.app.typesOf(sale), everyStage...)
	}
	ids := map[string]bool{}
	for _, try := range r.app.tries() {
		ids[try.header.Get("webhook-id")] = true
	}
	if wantMessages(t, "events", r.app.accepted(), 36); len(ids) != 36 {
		t.Errorf("36 events were tried under %d ids", len(ids))
	}
	r.WantProblems()
	wantSaid(t, wantMessages(t, "alerts", r.slack.tries(), 2)[1].Text, "all closed")
	wantUnsaid(t, r.Log.String(), secretPath)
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
			r.reach(r.Sell(bad), "inTransitToPatient")
			r.idle(2*time.Hour, 10*time.Minute)
			good := r.sellKit()
			r.Wait(64 * time.Second)
			wantTold(t, "the other kit's events", r.app.typesOf(good), "kit.ordered")
			wantTold(t, "the bad kit's events", r.app.typesOf(bad))
			r.WantProblems(journal.NotificationFailing)

			waiting := wantMessages(t, "unsent", r.unsent(), 2)
			if status, _ := r.Request(http.MethodPost, fmt.Sprintf("/api/notifications/%d/resend", waiting[0].ID), ""); status != http.StatusConflict {
				t.Errorf("a resend that would jump the queue was answered %d", status)
			}
			r.Did(rigtest.API[admin.Result](r.Rig, http.MethodPost, fmt.Sprintf("/api/notifications/%d/drop", waiting[1].ID), ""), nil)
			r.Wait(64 * time.Second)
			wantTold(t, "its events after the drop", r.app.typesOf(bad), "kit.shipped")
			r.WantProblems()
			r.WantAudit()
		})
	}
}

// copyLiveFile copies the database and its log as they are, which is what a crash would leave.
func (r notifyRig) copyLiveFile(to string) {
	// Holding the writer keeps a checkpoint from falling between the two.
	err := r.Admin.DB.Write(r.T.Context(), func(tx *schema.Tx) error {
		for _, suffix := range []string{"", "-wal"} {
			data, err := os.ReadFile(r.Config.DB + suffix)
			tx.Fail(errors.Join(err, os.WriteFile(to+suffix, data, 0o600)))
		}
		return nil
	})
	if err != nil {
		r.T.Error(err)
	}
}

func TestCrashAroundASendLosesNothing(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	sale := r.sellKit()
	r.Tasso.SetStatus(r.tassoOrder(sale), "inTransitToPatient")
	r.Must(r.Server.RunJob(t.Context(), server.Poll))
	changed, justSent := filepath.Join(t.TempDir(), "changed.db"), filepath.Join(t.TempDir(), "sent.db")
	r.copyLiveFile(changed)
	r.app.answerWith(func(hookPost) int { r.copyLiveFile(justSent); return http.StatusOK })
	restartOn := func(file string) {
		r.Stop()
		r.Config.DB = file
		r.Start()
		r.Drain()
	}

	restartOn(changed)
	wantTold(t, "events", r.app.typesOf(sale), "kit.ordered", "kit.shipped")
	wantTold(t, "emails", r.mail.subjectsTo(sale.Customer.Email), orderedSubject, shippedSubject)
	wantMessages(t, "fulfilments", r.Shopify.Fulfilments(), 1)

	r.app.answerWith(nil)
	restartOn(justSent)
	events, mails := wantMessages(t, "events", r.app.tries(), 4), wantMessages(t, "emails", r.mail.to(sale.Customer.Email), 3)
	wantTold(t, "the ids of the repeats", []string{events[3].header.Get("webhook-id"), mails[2].header.Get("Message-ID")},
		events[2].header.Get("webhook-id"), mails[1].header.Get("Message-ID"))
	wantMessages(t, "fulfilments", r.Shopify.Fulfilments(), 1)
}

func TestSendIsNotRepeatedWhileItsRecordFails(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t, withoutCustomerEmail)
	r.write(func(tx *schema.Tx) {
		tx.Exec("CREATE TRIGGER broken BEFORE UPDATE ON notifications BEGIN SELECT raise(FAIL, 'disk full'); END")
	})
	r.Post(r.Checkout(r.NewSubscriber(), shopsim.Performance).Webhooks...)
	for range 4 {
		_, _ = r.Server.Step(t.Context())
	}
	wantMessages(t, "events while nothing can be recorded", r.app.tries(), 1)
	r.write(func(tx *schema.Tx) { tx.Exec("DROP TRIGGER broken") })
	r.Drain()
	wantMessages(t, "events", r.app.tries(), 2)
}

func TestHangingReceiverBlocksNeitherKitsNorAlerts(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	hanging, alerted, release := make(chan struct{}, 1), make(chan struct{}, 1), make(chan struct{})
	r.app.answerWith(func(hookPost) int { schema.Signal(hanging); <-release; return http.StatusOK })
	r.slack.answerWith(func(hookPost) int { schema.Signal(alerted); return http.StatusOK })
	listeners, err := r.Server.Listen()
	r.Must(err)
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = r.Server.Run(ctx, listeners) })
	defer func() { close(release); stop(); running.Wait() }()

	r.Post(r.Checkout(r.NewSubscriber(), shopsim.Performance).Webhooks...)
	<-hanging
	// The alert can come only after the kit's worker has asked Tasso.
	customer := r.NewSubscriber()
	customer.Address.Line1 = "0 Nowhere Lane"
	r.Tasso.SetUnverifiable(customer.Address.Line1)
	r.Post(r.Checkout(customer, shopsim.Performance).Webhooks...)
	<-alerted
	wantMessages(t, "events that have been answered", r.app.tries(), 0)
}

func TestChannelTurnedOnIsNotSentThePast(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	on := r.Config.Notify
	r.app.answerAll(http.StatusServiceUnavailable)
	sale := r.sellKit()
	r.idle(10*time.Minute, time.Minute)
	r.WantProblems(journal.NotificationFailing)

	r.Config.Notify.EventsURL = ""
	r.Restart()
	r.WantProblems()
	r.reach(sale, "inTransitToPatient")

	r.app.answerWith(nil)
	r.Config.Notify = on
	r.Restart()
	r.reach(sale, "atPatient")
	r.Wait(time.Hour)
	wantTold(t, "events", r.app.typesOf(sale), "kit.delivered")
	r.WantAudit()
}

func TestPauseHoldsAllButAlerts(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	shipped, failed := r.sellKit(), r.sellKit()
	r.Did(r.Admin.Pause(t.Context(), rigtest.Tester))
	r.reach(shipped, "inTransitToPatient")
	r.reach(failed, "failed")
	wantMessages(t, "alerts", r.slack.tries(), 1)
	wantMessages(t, "alert emails", r.mail.to(operatorEmail), 1)
	wantMessages(t, "events", r.app.tries(), 4)
	wantMessages(t, "fulfilments", r.Shopify.Fulfilments(), 0)
	wantTold(t, "emails", r.mail.subjectsTo(shipped.Customer.Email), orderedSubject)

	r.Did(r.Admin.Resume(t.Context(), rigtest.Tester))
	r.Drain()
	wantMessages(t, "events", r.app.tries(), 6)
	wantMessages(t, "fulfilments", r.Shopify.Fulfilments(), 1)
	wantTold(t, "emails", r.mail.subjectsTo(shipped.Customer.Email), orderedSubject, shippedSubject)
}

func TestResendRunsNothingElseAgain(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	sale := r.sellKit()
	path := fmt.Sprintf("/api/notifications/%d/resend", r.notifications(journal.CustomerEmail)[0].ID)
	r.Did(rigtest.API[admin.Result](r.Rig, http.MethodPost, path, ""), nil)
	if again := rigtest.API[admin.Result](r.Rig, http.MethodPost, path, ""); again.Changed {
		t.Errorf("a second resend said %q", again.Message)
	}
	r.Drain()
	wantTold(t, "emails", r.mail.subjectsTo(sale.Customer.Email), orderedSubject, orderedSubject)
	wantMessages(t, "events", r.app.tries(), 2)
	r.WantOrders(1)
	wantSaid(t, fmt.Sprint(r.Kit(sale).History), "notification.resent", "kit.ordered to customer_email: sent", "kit.ordered to events: sent")
	if status, _ := r.Request(http.MethodPost, "/api/notifications/999/resend", ""); status != http.StatusNotFound {
		t.Errorf("an unknown notification was answered %d", status)
	}
}

func TestAuditFindsAndQueuesWhatIsMissing(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	sale := r.sellKit()
	r.Tasso.SetStatus(r.tassoOrder(sale), "atPatient")
	r.Must(r.Server.RunJob(t.Context(), server.Poll))
	r.WantAudit()
	// This also leaves kit.delivered waiting behind nothing.
	r.write(func(tx *schema.Tx) {
		tx.ExecOne("DELETE FROM notifications WHERE event = 'kit.shipped' AND channel = 'events'")
	})
	r.Drain()

	audit := rigtest.API[admin.Audit](r.Rig, http.MethodGet, "/api/audit", "")
	wantSaid(t, fmt.Sprintf("%+v", audit), "Passed:false", "kit.shipped of order:"+rigtest.Ref(sale), "kit.delivered of order:", "Breaches:2")
	r.Did(rigtest.API[admin.Result](r.Rig, http.MethodPost, "/api/audit/repair", ""), nil)
	r.Drain()
	wantTold(t, "events", slices.Sorted(slices.Values(r.app.typesOf(sale))), "kit.delivered", "kit.ordered", "kit.shipped")

	r.WantAudit()
	wantTold(t, "tallies", rigtest.API[admin.Audit](r.Rig, http.MethodGet, "/api/audit", "").Notifications,
		journal.Tally{Channel: journal.CustomerEmail, Queued: 2, Sent: 1, Skipped: 1},
		journal.Tally{Channel: journal.Events, Queued: 4, Sent: 4}, journal.Tally{Channel: journal.Tracking, Queued: 1, Sent: 1})
	if again := rigtest.API[admin.Result](r.Rig, http.MethodPost, "/api/audit/repair", ""); again.Changed {
		t.Errorf("a second repair said %q", again.Message)
	}
}

func TestWrongNotifySettingsAreAllNamedAndNoneQuoted(t *testing.T) {
	t.Parallel()
	if err := (notifier.Config{}).Check(); err != nil {
		t.Errorf("no settings at all: %v", err)
	}
	faults := fmt.Sprint(notifier.Config{
		AlertURL: "hooks.example/hidden", HeartbeatURL: "https://me:hidden@monitor.example", ConsoleURL: "console", AlertEmail: "nobody",
		EventsURL: "https://app.example", EventsSecret: "whsec_hidden00", SMTPURL: "smtp://me:hidden%@mail.example", EmailTemplates: t.TempDir() + "/none",
	}.Check())
	wantSaid(t, faults, "ONEKIT_ALERT_URL:", "ONEKIT_HEARTBEAT_URL:", "ONEKIT_CONSOLE_URL:", "ONEKIT_ALERT_EMAIL:", "ONEKIT_EVENTS_SECRET:",
		"ONEKIT_SMTP_URL:", "ONEKIT_EMAIL_FROM: must be set for ONEKIT_ALERT_EMAIL", "ONEKIT_EMAIL_TEMPLATES:")
	wantUnsaid(t, faults, "hidden")
	wantSaid(t, fmt.Sprint(notifier.Config{EventsURL: "https://app.example", EmailCustomers: true}.Check()),
		"ONEKIT_EVENTS_SECRET: must be set", "ONEKIT_SMTP_URL: must be set for ONEKIT_EMAIL_CUSTOMERS")
}
