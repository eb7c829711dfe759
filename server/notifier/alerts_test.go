package notifier_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-smtp"

	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/internal/subscriber"
	"onekit/schema"
	"onekit/server"
)

// openProblems opens a problem for each of so many subscribers, from an id on.
func (r notifyRig) openProblems(kind journal.Kind, from, n int64) {
	r.T.Helper()
	r.Write(func(tx *schema.Tx) {
		for id := from; id < from+n; id++ {
			journal.Open(tx, journal.Problem{Kind: kind, Subject: journal.Subscriber(id), Cause: "a test says so"})
		}
	})
	r.Drain()
}

// closeProblems closes what openProblems opened, as when the cause has gone.
func (r notifyRig) closeProblems(kind journal.Kind, from, n int64) {
	r.T.Helper()
	r.Write(func(tx *schema.Tx) {
		for id := from; id < from+n; id++ {
			journal.Close(tx, journal.Subscriber(id), kind)
		}
	})
	r.Drain()
}

func TestAlertHasCauseNextStepAndLinkAndNothingPersonal(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	customer := r.NewSubscriber()
	r.Tasso.SetUnverifiable(customer.Address.Line1)
	sale := r.Sell(r.Checkout(customer, shopsim.Performance))

	// The clock has not moved since the problem opened.
	email := wantLen(t, "alert emails", r.mail.To(operatorEmail), 1)[0]
	for _, text := range []string{wantLen(t, "alerts", r.slack.tries(), 1)[0].Text, email.Header.Get("Subject") + email.Body} {
		rigtest.WantContains(t, text, "Tasso refused the kit (tasso_refused)", "order "+rigtest.Ref(sale)+": ",
			"Next step: "+r.Problems()[0].NextStep, "https://console.example/kits/"+rigtest.Ref(sale), "https://console.example/problems?kind=tasso_refused")
		rigtest.WantOmits(t, text, customer.Email, customer.FirstName+" ", " "+customer.LastName, customer.Address.Line1, shopsim.Performance, sale.SKU)
	}
}

func TestAlertLeavesOutThePrivatePartAndThePanel(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	sale := r.SellFirstKit()
	r.Did(r.Admin.Pause(t.Context(), rigtest.Tester))
	r.Did(r.Admin.SetNextPanel(t.Context(), rigtest.Tester, subscriber.Holder(sale.Customer.ID), shopsim.Energy))
	r.Clock.Advance(time.Minute)
	r.Sell(r.Renew(sale.SubscriptionID))
	rigtest.WantContains(t, r.Problems()[0].Cause, shopsim.Energy)
	text := wantLen(t, "alerts", r.slack.tries(), 1)[0].Text
	rigtest.WantContains(t, text, "wrong_panel")
	rigtest.WantOmits(t, text, shopsim.Panels()...)
}

func TestVendorTextCannotMentionOrLink(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	r.setStatus(r.SellFirstKit(), "<!channel> @here <https://other.example|fix> [fix](www.other.example) &lt;")
	text := wantLen(t, "alerts", r.slack.tries(), 1)[0].Text
	rigtest.WantContains(t, text, "channel", "&amp;lt;")
	rigtest.WantOmits(t, text, "<", "@", "](", "https://other", "other.example", "www.")
}

func TestFiveHundredProblemsMakeAHandfulOfMessages(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	for batch := range int64(100) { // over 50 minutes
		r.openProblems(journal.VariantDesync, 1+5*batch, 5)
		r.Clock.Advance(30 * time.Second)
		if batch == 50 {
			r.Restart()
		}
	}
	r.openProblems(journal.UnknownVariant, 1, 1)
	rigtest.WantContains(t, wantLen(t, "alerts, with the first of another kind", r.slack.tries(), 5)[4].Text, "unknown_variant", "https://console.example/subscribers/1\n")
	r.Wait(time.Hour)

	var counted int
	for _, alert := range wantLen(t, "alerts", r.slack.tries(), 6) {
		var fresh int
		_, counts, _ := strings.Cut(alert.Text, "\n")
		_, err := fmt.Sscanf(counts, "%d new", &fresh)
		if r.Must(err); len(alert.Text) > 3000 {
			t.Errorf("an alert has %d bytes", len(alert.Text))
		}
		counted += fresh
	}
	if counted != 501 {
		t.Errorf("the alerts told of %d problems, want 501", counted)
	}

	r.closeProblems(journal.VariantDesync, 1, 3)
	r.Wait(2 * time.Hour)
	wantLen(t, "alerts while some are open", r.slack.tries(), 6)
	r.closeProblems(journal.VariantDesync, 4, 497)
	rigtest.WantContains(t, wantLen(t, "alerts", r.slack.tries(), 7)[6].Text, "all closed", "rotation_variant_desync")
	wantLen(t, "alert emails", r.mail.To(operatorEmail), 7)
	wantLen(t, "unsent", r.unsent(), 0)

	r.openProblems(journal.VariantDesync, 1, 1)
	wantLen(t, "alerts, with the first after a quiet spell", r.slack.tries(), 8)
}

func TestFlappingProblemMakesAHandfulOfMessages(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	for range 30 {
		r.openProblems(journal.VariantDesync, 1, 1)
		r.closeProblems(journal.VariantDesync, 1, 1)
		r.Clock.Advance(time.Second)
	}
	r.Wait(5 * time.Minute)
	rigtest.WantContains(t, wantLen(t, "alerts", r.slack.tries(), 7)[6].Text, "all closed", "27 new, 0 open now")
}

func TestCriticalProblemsWaitAMinuteAtMost(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	for id := range int64(6) {
		r.openProblems(journal.DuplicateKit, id+1, 1)
		r.Clock.Advance(time.Minute)
	}
	rigtest.WantContains(t, wantLen(t, "alerts", r.slack.tries(), 6)[5].Text, "CRITICAL")
}

func TestResentAlertDoesNotWaitForTheDigest(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	r.openProblems(journal.VariantDesync, 1, 1)
	r.Did(r.Admin.ResendNotification(t.Context(), rigtest.Tester, r.notifications(journal.AlertHook)[0].ID))
	r.Drain()
	wantLen(t, "alerts", r.slack.tries(), 2)
	wantLen(t, "alert emails", r.mail.To(operatorEmail), 1)
}

func TestFailingAlertChannelIsReportedOnlyOnTheOther(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	r.slack.answerAll(http.StatusNotFound)
	r.openProblems(journal.VariantDesync, 1, 1)
	r.idle(10*time.Minute, time.Minute)
	rigtest.WantContains(t, wantLen(t, "alert emails", r.mail.To(operatorEmail), 2)[1].Body, "the alert_hook channel keeps failing")

	r.mail.Refuse(func(string) error { return &smtp.SMTPError{Code: 451, Message: "later"} })
	r.openProblems(journal.UnknownVariant, 1, 1)
	r.idle(6*time.Hour, 10*time.Minute)
	r.WantProblems(journal.VariantDesync, journal.UnknownVariant, journal.NotificationFailing, journal.NotificationFailing)
	wantLen(t, "the hook's notifications", r.notifications(journal.AlertHook), 3)
	wantLen(t, "the email's notifications", r.notifications(journal.AlertEmail), 3)

	r.slack.answerWith(nil)
	r.mail.Refuse(nil)
	r.idle(time.Hour, 10*time.Minute)
	r.WantProblems(journal.VariantDesync, journal.UnknownVariant)
	wantLen(t, "unsent", r.unsent(), 0)
	var received string
	for _, alert := range r.slack.accepted() {
		received += alert.Text
	}
	rigtest.WantContains(t, received, "rotation_variant_desync", "unknown_variant", "alert_email channel")
	rigtest.WantOmits(t, received, "alert_hook")
	r.WantAudit()
}

func TestHeartbeatStopsWhileAlertsFail(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	r.openProblems(journal.VariantDesync, 1, 1)
	r.Run(server.Heartbeat)
	wantLen(t, "pings with an ordinary problem open", r.monitor.tries(), 1)

	r.slack.answerAll(http.StatusGone)
	r.openProblems(journal.UnknownVariant, 1, 1)
	r.idle(10*time.Minute, time.Minute)
	r.Run(server.Heartbeat)
	wantLen(t, "pings while alerts fail", r.monitor.tries(), 1)

	r.slack.answerWith(nil)
	r.Wait(10 * time.Minute)
	r.Run(server.Heartbeat)
	wantLen(t, "pings", r.monitor.tries(), 2)
}
