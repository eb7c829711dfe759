package server_test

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
	"onekit/schema"
	"onekit/server"
	"onekit/server/admin"
)

// raise opens a problem for each of so many subscribers, from an id on.
func (r notifyRig) raise(kind journal.Kind, from, n int64) {
	r.T.Helper()
	r.write(func(tx *schema.Tx) {
		for id := from; id < from+n; id++ {
			journal.Open(tx, journal.Problem{Kind: kind, Subject: journal.Subscriber(id), Cause: "a test says so"})
		}
	})
	r.Drain()
}

func (r notifyRig) resolveAll(kind journal.Kind) {
	r.T.Helper()
	r.Did(r.Admin.Resolve(r.T.Context(), rigtest.Tester, admin.ProblemSelection{Kind: kind}))
	r.Drain()
}

func TestAlertHasCauseNextStepAndLinkAndNothingPersonal(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	customer := r.NewSubscriber()
	r.Tasso.SetUnverifiable(customer.Address.Line1)
	sale := r.Sell(r.Checkout(customer, shopsim.Performance))

	// The clock has not moved since the problem opened.
	email := wantMessages(t, "alert emails", r.mail.to(operatorEmail), 1)[0]
	for _, text := range []string{wantMessages(t, "alerts", r.slack.tries(), 1)[0].Text, email.header.Get("Subject") + email.body} {
		wantSaid(t, text, "Tasso refused the kit (tasso_refused)", "order "+rigtest.Ref(sale)+": ",
			"Next step: "+r.Problems()[0].NextStep, "https://console.example/kits/"+rigtest.Ref(sale), "https://console.example/problems?kind=tasso_refused")
		wantUnsaid(t, text, customer.Email, customer.FirstName+" ", " "+customer.LastName, customer.Address.Line1, shopsim.Performance, sale.SKU)
	}
}

func TestAlertLeavesOutThePrivatePartAndThePanel(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	sale := r.sellKit()
	r.Did(r.Admin.Pause(t.Context(), rigtest.Tester))
	r.Did(r.Admin.SetNextPanel(t.Context(), rigtest.Tester, sale.Customer.ID, shopsim.Energy))
	r.Clock.Advance(time.Minute)
	r.Sell(r.Renew(sale.SubscriptionID))
	wantSaid(t, r.Problems()[0].Cause, shopsim.Energy)
	text := wantMessages(t, "alerts", r.slack.tries(), 1)[0].Text
	wantSaid(t, text, "wrong_panel")
	wantUnsaid(t, text, shopsim.Panels()...)
}

func TestVendorTextCannotMentionOrLink(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	r.reach(r.sellKit(), "<!channel> @here <https://other.example|fix> [fix](www.other.example) &lt;")
	text := wantMessages(t, "alerts", r.slack.tries(), 1)[0].Text
	wantSaid(t, text, "channel", "&amp;lt;")
	wantUnsaid(t, text, "<", "@", "](", "https://other", "other.example", "www.")
}

func TestFiveHundredProblemsMakeAHandfulOfMessages(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	for batch := range int64(100) { // over 50 minutes
		r.raise(journal.VariantDesync, 1+5*batch, 5)
		r.Clock.Advance(30 * time.Second)
		if batch == 50 {
			r.Restart()
		}
	}
	r.raise(journal.UnknownVariant, 1, 1)
	wantSaid(t, wantMessages(t, "alerts, with the first of another kind", r.slack.tries(), 5)[4].Text, "unknown_variant", "https://console.example/subscribers/1\n")
	r.Wait(time.Hour)

	var told int
	for _, alert := range wantMessages(t, "alerts", r.slack.tries(), 6) {
		var fresh int
		_, counts, _ := strings.Cut(alert.Text, "\n")
		_, err := fmt.Sscanf(counts, "%d new", &fresh)
		if r.Must(err); len(alert.Text) > 3000 {
			t.Errorf("an alert has %d bytes", len(alert.Text))
		}
		told += fresh
	}
	if told != 501 {
		t.Errorf("the alerts told of %d problems, want 501", told)
	}

	r.Did(r.Admin.Resolve(t.Context(), rigtest.Tester, admin.ProblemSelection{IDs: []int64{1, 2, 3}}))
	r.Wait(2 * time.Hour)
	wantMessages(t, "alerts while some are open", r.slack.tries(), 6)
	r.resolveAll(journal.VariantDesync)
	wantSaid(t, wantMessages(t, "alerts", r.slack.tries(), 7)[6].Text, "all closed", "rotation_variant_desync")
	wantMessages(t, "alert emails", r.mail.to(operatorEmail), 7)
	wantMessages(t, "unsent", r.unsent(), 0)

	r.raise(journal.VariantDesync, 1, 1)
	wantMessages(t, "alerts, with the first after a quiet spell", r.slack.tries(), 8)
}

func TestFlappingProblemMakesAHandfulOfMessages(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	for range 30 {
		r.raise(journal.VariantDesync, 1, 1)
		r.resolveAll(journal.VariantDesync)
		r.Clock.Advance(time.Second)
	}
	r.Wait(5 * time.Minute)
	wantSaid(t, wantMessages(t, "alerts", r.slack.tries(), 7)[6].Text, "all closed", "27 new, 0 open now")
}

func TestCriticalProblemsWaitAMinuteAtMost(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	for id := range int64(6) {
		r.raise(journal.DuplicateKit, id+1, 1)
		r.Clock.Advance(time.Minute)
	}
	wantSaid(t, wantMessages(t, "alerts", r.slack.tries(), 6)[5].Text, "CRITICAL")
}

func TestResentAlertDoesNotWaitForTheDigest(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	r.raise(journal.VariantDesync, 1, 1)
	r.Did(r.Admin.ResendNotification(t.Context(), rigtest.Tester, r.notifications(journal.AlertHook)[0].ID))
	r.Drain()
	wantMessages(t, "alerts", r.slack.tries(), 2)
	wantMessages(t, "alert emails", r.mail.to(operatorEmail), 1)
}

func TestFailingAlertChannelsTellEachOtherAndNeverThemselves(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	r.slack.answerAll(http.StatusNotFound)
	r.raise(journal.VariantDesync, 1, 1)
	r.idle(10*time.Minute, time.Minute)
	wantSaid(t, wantMessages(t, "alert emails", r.mail.to(operatorEmail), 2)[1].body, "the alert_hook channel keeps failing")

	r.mail.refuse(func(string) error { return &smtp.SMTPError{Code: 451, Message: "later"} })
	r.raise(journal.UnknownVariant, 1, 1)
	r.idle(6*time.Hour, 10*time.Minute)
	r.WantProblems(journal.VariantDesync, journal.UnknownVariant, journal.NotificationFailing, journal.NotificationFailing)
	wantMessages(t, "the hook's notifications", r.notifications(journal.AlertHook), 3)
	wantMessages(t, "the email's notifications", r.notifications(journal.AlertEmail), 3)

	r.slack.answerWith(nil)
	r.mail.refuse(nil)
	r.idle(time.Hour, 10*time.Minute)
	r.WantProblems(journal.VariantDesync, journal.UnknownVariant)
	wantMessages(t, "unsent", r.unsent(), 0)
	var heard string
	for _, alert := range r.slack.accepted() {
		heard += alert.Text
	}
	wantSaid(t, heard, "rotation_variant_desync", "unknown_variant", "alert_email channel")
	wantUnsaid(t, heard, "alert_hook")
	r.WantAudit()
}

func TestHeartbeatStopsWhileNobodyCouldBeTold(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	r.raise(journal.VariantDesync, 1, 1)
	r.Run(server.Heartbeat)
	wantMessages(t, "pings with an ordinary problem open", r.monitor.tries(), 1)

	r.slack.answerAll(http.StatusGone)
	r.raise(journal.UnknownVariant, 1, 1)
	r.idle(10*time.Minute, time.Minute)
	r.Run(server.Heartbeat)
	wantMessages(t, "pings while alerts fail", r.monitor.tries(), 1)

	r.slack.answerWith(nil)
	r.Wait(10 * time.Minute)
	r.Run(server.Heartbeat)
	wantMessages(t, "pings", r.monitor.tries(), 2)
}
