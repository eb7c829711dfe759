package notifier_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/server/notifier"
)

func TestChannelTurnedOnIsNotSentThePast(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	on := r.Config.Notify
	r.app.answerAll(http.StatusServiceUnavailable)
	sale := r.SellFirstKit()
	r.idle(10*time.Minute, time.Minute)
	r.WantProblems(journal.NotificationFailing)

	r.Config.Notify.EventsURL = ""
	r.Restart()
	r.WantProblems()
	r.setStatus(sale, "inTransitToPatient")

	r.app.answerWith(nil)
	r.Config.Notify = on
	r.Restart()
	r.setStatus(sale, "atPatient")
	r.Wait(time.Hour)
	wantEqual(t, "events", r.app.typesOf(sale), "kit.delivered")
	r.WantAudit()
}

func TestPauseHoldsAllButAlerts(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	shipped, failed := r.SellFirstKit(), r.SellFirstKit()
	r.Did(r.Admin.Pause(t.Context(), rigtest.Tester))
	r.setStatus(shipped, "inTransitToPatient")
	r.setStatus(failed, "failed")
	wantLen(t, "alerts", r.slack.tries(), 1)
	wantLen(t, "alert emails", r.mail.To(operatorEmail), 1)
	wantLen(t, "events", r.app.tries(), 4)
	wantLen(t, "fulfilments", r.Shopify.Fulfilments(), 0)
	wantEqual(t, "emails", r.mail.SubjectsTo(shipped.Customer.Email), orderedSubject)

	r.Did(r.Admin.Resume(t.Context(), rigtest.Tester))
	r.Drain()
	wantLen(t, "events", r.app.tries(), 6)
	wantLen(t, "fulfilments", r.Shopify.Fulfilments(), 1)
	wantEqual(t, "emails", r.mail.SubjectsTo(shipped.Customer.Email), orderedSubject, shippedSubject)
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
	rigtest.WantContains(t, faults, "ONEKIT_ALERT_URL:", "ONEKIT_HEARTBEAT_URL:", "ONEKIT_CONSOLE_URL:", "ONEKIT_ALERT_EMAIL:", "ONEKIT_EVENTS_SECRET:",
		"ONEKIT_SMTP_URL:", "ONEKIT_EMAIL_FROM: must be set for ONEKIT_ALERT_EMAIL", "ONEKIT_EMAIL_TEMPLATES:")
	rigtest.WantOmits(t, faults, "hidden")
	rigtest.WantContains(t, fmt.Sprint(notifier.Config{EventsURL: "https://app.example", EmailCustomers: true}.Check()),
		"ONEKIT_EVENTS_SECRET: must be set", "ONEKIT_SMTP_URL: must be set for ONEKIT_EMAIL_CUSTOMERS")
}
