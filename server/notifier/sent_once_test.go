package notifier_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/schema"
	"onekit/server"
	"onekit/server/admin"
)

func TestEachNotificationGoesOnceWhicheverSourceComesFirst(t *testing.T) {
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
			sources := []func(){post(sale.Webhooks[0]), post(r.JoyPaid(sale.OrderID, "7001", 1)), post(sale.Webhooks[1]), func() {
				if err := r.Server.RunJob(t.Context(), server.Sweep); err != nil {
					t.Error(err)
				}
			}}
			for _, i := range order {
				sources[i]()
				r.Drain()
			}
			if order == nil {
				var all sync.WaitGroup
				for _, source := range append(slices.Repeat(sources[:sweep], 3), sources[sweep]) {
					all.Go(source)
				}
				r.Drain()
				all.Wait()
				r.Drain() // what came last must not wait out the next hour
			}
			r.Live(2, time.Hour)
			r.setStatus(sale, "inTransitToPatient")
			r.Live(2, time.Hour)

			r.WantOrders(1)
			wantEqual(t, "the kit's events", r.app.typesOf(sale), "kit.ordered", "kit.shipped")
			wantLen(t, "events, with the rotation's", r.app.tries(), 3)
			wantEqual(t, "emails", r.mail.SubjectsTo(sale.Customer.Email), orderedSubject, shippedSubject)
			wantLen(t, "fulfilments", r.Shopify.Fulfilments(), 1)
			wantLen(t, "alerts", r.slack.tries(), 0)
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
	sale := r.SellFirstKit()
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
	wantEqual(t, "events", r.app.typesOf(sale), "kit.ordered", "kit.shipped")
	wantEqual(t, "emails", r.mail.SubjectsTo(sale.Customer.Email), orderedSubject, shippedSubject)
	wantLen(t, "fulfilments", r.Shopify.Fulfilments(), 1)

	r.app.answerWith(nil)
	restartOn(justSent)
	events, mails := wantLen(t, "events", r.app.tries(), 4), wantLen(t, "emails", r.mail.To(sale.Customer.Email), 3)
	wantEqual(t, "the ids of the repeats", []string{events[3].header.Get("webhook-id"), mails[2].Header.Get("Message-ID")},
		events[2].header.Get("webhook-id"), mails[1].Header.Get("Message-ID"))
	wantLen(t, "fulfilments", r.Shopify.Fulfilments(), 1)
}

func TestSendIsNotRepeatedWhileItsRecordFails(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t, withoutCustomerEmail)
	r.Write(func(tx *schema.Tx) {
		tx.Exec("CREATE TRIGGER broken BEFORE UPDATE ON notifications BEGIN SELECT raise(FAIL, 'disk full'); END")
	})
	r.Post(r.Checkout(r.NewSubscriber(), shopsim.Performance).Webhooks...)
	for range 4 {
		_, _ = r.Server.Step(t.Context())
	}
	wantLen(t, "events while nothing can be recorded", r.app.tries(), 1)
	r.Write(func(tx *schema.Tx) { tx.Exec("DROP TRIGGER broken") })
	r.Drain()
	wantLen(t, "events", r.app.tries(), 2)
}

func TestResendRunsNothingElseAgain(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	sale := r.SellFirstKit()
	path := fmt.Sprintf("/api/notifications/%d/resend", r.notifications(journal.CustomerEmail)[0].ID)
	r.Did(rigtest.API[admin.Result](r.Rig, http.MethodPost, path, ""), nil)
	if again := rigtest.API[admin.Result](r.Rig, http.MethodPost, path, ""); again.Changed {
		t.Errorf("a second resend said %q", again.Message)
	}
	r.Drain()
	wantEqual(t, "emails", r.mail.SubjectsTo(sale.Customer.Email), orderedSubject, orderedSubject)
	wantLen(t, "events", r.app.tries(), 2)
	r.WantOrders(1)
	rigtest.WantContains(t, fmt.Sprint(r.Kit(sale).History), "notification.resent", "kit.ordered to customer_email: sent", "kit.ordered to events: sent")
	if status, _ := r.Request(http.MethodPost, "/api/notifications/999/resend", ""); status != http.StatusNotFound {
		t.Errorf("an unknown notification was answered %d", status)
	}
}

func TestAuditFindsAndQueuesWhatIsMissing(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	sale := r.SellFirstKit()
	r.Tasso.SetStatus(r.tassoOrder(sale), "atPatient")
	r.Did(r.Admin.Pause(t.Context(), rigtest.Tester)) // so that the rows are queued and not sent
	r.Run(server.Poll)
	r.WantAudit()
	// This also leaves kit.delivered queued behind a row that no longer exists.
	r.Write(func(tx *schema.Tx) {
		tx.ExecOne("DELETE FROM notifications WHERE event = 'kit.shipped' AND channel = 'events'")
	})
	r.Did(r.Admin.Resume(t.Context(), rigtest.Tester))
	r.Drain()

	audit := rigtest.API[admin.Audit](r.Rig, http.MethodGet, "/api/audit", "")
	rigtest.WantContains(t, fmt.Sprintf("%+v", audit), "Passed:false", "kit.shipped of order:"+rigtest.Ref(sale), "kit.delivered of order:", "Breaches:2")
	r.Did(rigtest.API[admin.Result](r.Rig, http.MethodPost, "/api/audit/repair", ""), nil)
	r.Drain()
	wantEqual(t, "events", slices.Sorted(slices.Values(r.app.typesOf(sale))), "kit.delivered", "kit.ordered", "kit.shipped")

	r.WantAudit()
	wantEqual(t, "tallies", rigtest.API[admin.Audit](r.Rig, http.MethodGet, "/api/audit", "").Notifications,
		journal.Tally{Channel: journal.CustomerEmail, Queued: 2, Sent: 1, Skipped: 1},
		journal.Tally{Channel: journal.Events, Queued: 4, Sent: 4}, journal.Tally{Channel: journal.Tracking, Queued: 1, Sent: 1})
	if again := rigtest.API[admin.Result](r.Rig, http.MethodPost, "/api/audit/repair", ""); again.Changed {
		t.Errorf("a second repair said %q", again.Message)
	}
}
