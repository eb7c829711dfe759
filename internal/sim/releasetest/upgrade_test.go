package releasetest

import (
	"database/sql"
	"slices"
	"strings"
	"testing"
	"time"
)

// outcomes is what each case's kits are two hours after the upgrade: a state, its reason, and
// any open problems in brackets. A case that is left out has one ordered kit and no problem.
var outcomes = map[string]string{
	// Units that the release left unsent.
	"add_on_after_panel":    "ordered, held found_late (found_late)",
	"add_on_before_panel":   "ordered, held found_late (found_late)",
	"extra_open":            "ordered, held extra_kits (extra_kits), held extra_kits (extra_kits)",
	"extra_partly_answered": "ordered, ordered, held extra_kits (extra_kits)",
	"extra_answered":        "ordered, ordered",
	"extra_resolved":        "ordered, cancelled by_operator",
	"held_resolved":         "cancelled by_operator",

	// The previous system's.
	"before_start":           "skipped before_start",
	"before_start_two_units": "skipped before_start, skipped before_start",
	"imported_further_units": "ordered, skipped before_start",
	"paid_at_cutover":        "skipped before_start (paid_at_cutover)",

	// As the release had them.
	"bad_address":              "held bad_address (bad_address)",
	"by_operator":              "cancelled by_operator (panel_owed)",
	"cancelled_after_send":     "ordered (cancelled_after_send)",
	"catalog_conflict":         "held catalog_conflict (catalog_conflict)",
	"duplicate_kit":            "ordered (duplicate_kit)",
	"kit_trouble":              "ordered (kit_trouble)",
	"likely_gift":              "held likely_gift (likely_gift)",
	"line_refunded":            "cancelled line_refunded (panel_owed)",
	"line_removed":             "skipped line_removed",
	"mistyped_link":            "ordered (duplicate_kit) (tasso_order_missing)",
	"no_charge":                "held no_charge (no_charge)",
	"no_kit_line":              "skipped no_kit_line",
	"no_subscriber":            "held no_subscriber (no_subscriber)",
	"not_shipped":              "ordered (not_shipped)",
	"order_cancelled":          "cancelled order_cancelled (panel_owed)",
	"order_refunded":           "cancelled order_refunded (panel_owed)",
	"possible_duplicate":       "held possible_duplicate (possible_duplicate)",
	"replaced":                 "ordered, ordered",
	"replacement_cancelled":    "ordered, cancelled by_operator",
	"stuck_in_transit":         "ordered (stuck_in_transit)",
	"taken_back":               "cancelled order_cancelled",
	"tasso_refused":            "held tasso_refused (tasso_refused)",
	"test_order":               "skipped test_order",
	"unconfirmed_at_tasso":     "unconfirmed reply_lost (unconfirmed)",
	"unconfirmed_not_at_tasso": "unconfirmed reply_lost (unconfirmed)",
	"unpaid":                   "",
}

// upgrade starts today's service on the released file, and lets the settling time pass.
func (s *shop) upgrade() {
	s.T.Helper()
	s.Start()
	s.Live(12, 10*time.Minute)
}

// wantOutcomes takes cases in the form of outcomes.
func (s *shop) wantOutcomes(want map[string]string) {
	s.T.Helper()
	kits, problems := list[struct {
		kit
		Reason string `json:"reason"`
	}](s, "/api/orders", "kits"), list[problem](s, "/api/problems", "problems")
	slices.SortFunc(problems, func(a, b problem) int { return strings.Compare(a.Kind, b.Kind) })
	for name, outcome := range want {
		var got []string
		for _, k := range slices.Backward(kits) {
			if k.Order != s.Cases[name].Order {
				continue
			}
			text := strings.TrimSpace(k.State + " " + k.Reason)
			for _, p := range problems {
				if p.Subject == "order:"+k.Ref {
					text += " (" + p.Kind + ")"
				}
			}
			got = append(got, text)
		}
		if got := strings.Join(got, ", "); got != outcome {
			s.T.Errorf("%s is %q, want %q", name, got, outcome)
		}
	}
}

// timeline returns the history of a case's order.
func (s *shop) timeline(name string) []entry {
	s.T.Helper()
	return decode[explanation](s.T, s.get("/api/explain?q=order:"+s.Cases[name].Order)).Timeline
}

func TestEachReleasedCaseHasItsOutcome(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.run("audit")
	s.upgrade()
	want := make(map[string]string)
	for name := range s.Cases {
		want[name] = "ordered"
	}
	for name, outcome := range outcomes {
		if want[name] == "" {
			t.Errorf("the manifest has no case %s", name)
		}
		want[name] = outcome
	}
	s.wantOutcomes(want)
	s.run("audit")

	for _, name := range []string{"extra_resolved", "held_resolved"} {
		timeline := s.timeline(name)
		resolved := slices.IndexFunc(timeline, func(e entry) bool { return e.Event == "problem.closed" && e.Actor != "" })
		if resolved < 0 || !slices.ContainsFunc(timeline, func(e entry) bool { return e.Event == "kit.cancelled" && e.Actor == timeline[resolved].Actor }) {
			t.Errorf("%s is not written off in the name of whoever resolved its problem: %+v", name, timeline)
		}
	}
}

func TestTheUpgradeAnnouncesOnlyWhatIsNew(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.upgrade()
	released, isNew := s.reported(), make(map[string]bool)
	for name, c := range s.Cases {
		if c.Due != "" || name == "sending" || name == "interrupted" {
			isNew["kit.ordered order:"+c.Order] = true
		}
	}
	for _, name := range []string{"pending_deliveries", "awaiting_charge"} {
		isNew["rotation.advanced subscriber:"+s.Cases[name].Customer] = true
	}
	for kit := range strings.FieldsSeq(s.expand("{add_on_after_panel}-2 {add_on_before_panel}-2 {extra_open}-2 {extra_open}-3 {extra_partly_answered}-3 {delivery_failing}")) {
		isNew["problem.opened order:"+kit], isNew["kit.held order:"+kit] = true, true // the last runs out of waiting just before it is sent
	}
	isNew["problem.opened order:"+s.Cases["unconfirmed_not_at_tasso"].Order] = true

	told := make(map[notification]bool)
	for _, n := range list[notification](s, "/api/notifications", "notifications") {
		// The test's mail server fails, which is a problem of its own.
		if n.Event == "problem.closed" || strings.HasPrefix(n.Subject, "channel:") ||
			slices.ContainsFunc(released.Notifications, func(old notification) bool { return old.ID == n.ID }) {
			continue
		}
		key := notification{Subject: n.Subject, Event: n.Event, Channel: n.Channel}
		if !isNew[n.Event+" "+n.Subject] || told[key] {
			t.Errorf("announced again, or without cause: %+v", n)
		}
		told[key] = true
	}
	if len(told) < len(isNew) {
		t.Errorf("%d notifications tell of %d new things", len(told), len(isNew))
	}

	s.Live(3, 24*time.Hour)
	reminders := slices.DeleteFunc(s.timeline("not_returned"), func(e entry) bool { return e.Event != "kit.not_returned" })
	if len(reminders) != 1 {
		t.Errorf("the customer was reminded %d times", len(reminders))
	}
}

// edit changes the released file into one that the release could also have written. See expand for the braces.
func (s *shop) edit(statements string) {
	s.T.Helper()
	db, err := sql.Open("sqlite", s.Config.DB)
	s.Must(err)
	defer db.Close()
	_, err = db.Exec(s.expand(statements))
	s.Must(err)
}

// resolveEverything writes what the release's `problems resolve` did, for each problem of an order.
const resolveEverything = `
	INSERT INTO history (at, subject, event, text, private, actor)
	SELECT (SELECT max(at) + 1 FROM history), subject, 'problem.closed', kind, '', 'desk' FROM problems WHERE closed_at IS NULL AND subject GLOB 'order:*';
	UPDATE problems SET closed_at = (SELECT max(at) FROM history) WHERE closed_at IS NULL AND subject GLOB 'order:*'`

func TestTheUpgradeReopensNothingThatAPersonResolved(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.edit(resolveEverything)
	s.upgrade()
	s.wantOutcomes(map[string]string{
		"add_on_after_panel": "ordered, cancelled by_operator", "extra_open": "ordered, cancelled by_operator, cancelled by_operator",
		"bad_address": "cancelled by_operator", "no_subscriber": "cancelled by_operator", "tasso_refused": "cancelled by_operator",
		"possible_duplicate": "cancelled by_operator", "unconfirmed_at_tasso": "cancelled by_operator",
		"paid_at_cutover": "skipped before_start", "by_operator": "cancelled by_operator", "order_refunded": "cancelled order_refunded",
		"cancelled_after_send": "ordered", "duplicate_kit": "ordered", "kit_trouble": "ordered", "mistyped_link": "ordered",
		"not_shipped": "ordered", "stuck_in_transit": "ordered",
	})
	s.run("audit")
}

func TestAKitThatTheReleaseMeantToResendIsLeftToAPerson(t *testing.T) {
	t.Parallel()
	const requeue = `UPDATE kits SET state = 'waiting', reason = '', private = '', due_at = sent_at WHERE order_id = {unconfirmed_not_at_tasso};`
	const resend = `INSERT INTO history (at, subject, event, text, private, actor)
		SELECT max(at), 'order:{unconfirmed_not_at_tasso}', 'kit.resent', '', '', 'desk' FROM history`
	for name, test := range map[string]struct{ edit, outcome, due string }{
		"by itself":          {requeue, "unconfirmed reply_lost (unconfirmed)", ""},
		"on a person's word": {requeue + resend, "ordered", "cfg-performance-female"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShop(t)
			c, before := s.Cases["unconfirmed_not_at_tasso"], len(s.Tasso.Orders())
			c.Due = test.due
			s.Cases["unconfirmed_not_at_tasso"] = c
			s.edit(test.edit)
			s.upgrade()
			s.wantOutcomes(map[string]string{"unconfirmed_not_at_tasso": test.outcome})
			s.wantOnlyDueKits(before)
			s.run("audit")
		})
	}
}

func TestAFurtherUnitCannotBeOrderedBeforeTheFirstStart(t *testing.T) {
	s := newShop(t)
	var output strings.Builder
	if s.execute(t.Context(), &output, &output, "kits", "extra", s.expand("{extra_open}")) == 0 || !strings.Contains(output.String(), "start it first") {
		t.Errorf("kits extra said: %s", &output)
	}
}

func TestAFurtherUnitThatAPersonOrderedStillGoes(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.edit(`INSERT INTO kits (order_id, number, state, reason, private, customer_id, paid_at, claimed_at, due_at, attempts, overrides, sku, configuration, doubts, status, milestone)
		SELECT order_id, 2, 'waiting', '', '', customer_id, paid_at, claimed_at + 1, claimed_at + 1, 0, json_object('waived', json_array('before_start')), sku, configuration, 0, '', 0
		FROM kits WHERE order_id = {extra_open}`)
	s.upgrade()
	s.wantOutcomes(map[string]string{"extra_open": "ordered, ordered, held extra_kits (extra_kits)"})
}

func TestTheUpgradeOrdersNothingWithoutTheCutOverOrWithTestOrdersAllowed(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.Config.StartAt, s.Config.AllowTestOrders = time.Time{}, true
	before := len(s.Tasso.Orders())
	s.upgrade()
	s.wantOutcomes(map[string]string{"before_start_two_units": outcomes["before_start_two_units"], "test_order": "held found_late (found_late)"})
	s.wantOnlyDueKits(before)
}
