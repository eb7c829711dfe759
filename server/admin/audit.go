package admin

import (
	"context"

	"onekit/internal/journal"
	"onekit/schema"
)

const maxExamples = 20

// Finding is the result of one check of a file.
type Finding struct {
	Check    string            `json:"check"`
	Breaches int               `json:"breaches"`
	Examples []journal.Message `json:"examples"`
}

// Audit is the result of all the checks.
type Audit struct {
	Passed   bool      `json:"passed"`
	Findings []Finding `json:"findings"`
	// Uncounted orders are about to be looked at by the service, so their units were left out.
	Uncounted int `json:"uncounted_orders"`
	// Notifications says what became of each channel's.
	Notifications []journal.Tally `json:"notifications"`
}

// promises are checked in SQL of their own, apart from the code that keeps
// them. Each is one statement, so it sees one moment even of a live file, and returns a row for each breach.
var promises = []struct{ check, query string }{
	{"every row's parent exists", `SELECT "table" || ' row ' || coalesce(rowid, '?') FROM pragma_foreign_key_check`},
	{"every delivery is acted on or shown", `
		SELECT 'delivery ' || id || ' is unreadable, with no problem' FROM deliveries
		WHERE due_at IS NULL AND state <> 'done' AND state = 'unreadable' AND NOT EXISTS (SELECT 1 FROM problems WHERE subject = 'delivery:' || deliveries.id)
		UNION ALL SELECT 'delivery ' || id || ' waits, and has no body' FROM deliveries
		WHERE due_at IS NOT NULL AND id NOT IN (SELECT id FROM delivery_bodies) AND NOT EXISTS (SELECT 1 FROM marks WHERE name = 'redacted')`},
	{"every paid unit is accounted for", recountUnits},
	{"every kit that is owed is on its way or under a problem", `
		SELECT 'kit ' || name || ' is ' || state || ', and nothing will bring it up' FROM (
			SELECT *, order_id || iif(number > 1, '-' || number, '') AS name FROM kits WHERE state IN ('waiting', 'held', 'unconfirmed') AND due_at IS NULL) k
		WHERE NOT EXISTS (SELECT 1 FROM problems WHERE subject = 'order:' || name AND closed_at IS NULL
			AND kind = CASE state WHEN 'held' THEN reason WHEN 'waiting' THEN 'not_ordered' ELSE 'unconfirmed' END)
		AND NOT EXISTS (SELECT 1 FROM order_timers t WHERE t.order_id = k.order_id AND reconcile_at IS NOT NULL)
		UNION ALL SELECT 'a kit of order ' || order_id || ' was cancelled by nobody' FROM kits
		WHERE state = 'cancelled' AND reason = 'by_operator' AND coalesce(decisions ->> '$.write_off.by', '') = ''`},
	{"every further send was allowed by a person", `
		SELECT 'a kit of order ' || order_id || ' was sent ' || count(*) || ' times' FROM sends JOIN kits k ON k.id = kit_id
		WHERE outcome <> 'not_taken' GROUP BY kit_id HAVING count(*) > 1 + coalesce(decisions ->> '$.resend.permit', 0)`},
	{"every paid charge is recorded", `
		SELECT 'charge ' || id FROM charges WHERE NOT EXISTS (SELECT 1 FROM processed_charges WHERE charge_id = id AND outcome <> '')`},
	{"rotation steps match charges", `
		SELECT 'subscriber ' || subscriber_id || ' took ' || steps || ' steps for ' || charges || ' charges' FROM (
			SELECT *, (SELECT count(*) FROM processed_charges WHERE person = subscriber_id AND outcome = 'advanced') AS charges FROM rotations)
		WHERE steps <> charges
		UNION ALL SELECT 'subscriber ' || subscriber_id || ' is not on the panel after that of charge ' || charge_id
		FROM rotations r CROSS JOIN processed_charges p ON person = subscriber_id
		WHERE p.epoch = r.epoch AND outcome = 'advanced' AND from_steps = steps - 1
		AND panel <> panels ->> ((position + json_array_length(panels) - 1) % json_array_length(panels))`},
	{"no Tasso order belongs to two kits", `
		SELECT 'Tasso order ' || tasso_order_id || ' is on ' || count(*) || ' kits' FROM kits
		WHERE tasso_order_id IS NOT NULL GROUP BY tasso_order_id HAVING count(*) > 1
		UNION ALL SELECT 'Tasso order ' || tasso_order_id || ' is on the kit of order ' || order_id || ', which it does not name'
		FROM kits LEFT JOIN tasso_orders t ON t.id = tasso_order_id WHERE tasso_order_id IS NOT NULL AND t.kit_id IS NOT kits.id`},
}

// Audit checks the file's integrity and the promises. It only reads.
func (a *Admin) Audit(ctx context.Context) (Audit, error) {
	r := a.DB.Read(ctx)
	audit := Audit{Passed: true}
	// In a damaged file a check may fail to run at all, which is a finding too.
	add := func(check string, breaches []string, err error, remedy string) {
		if err != nil {
			breaches, remedy = append(breaches, "could not be checked: "+err.Error()), ""
		}
		examples := []journal.Message{}
		for _, breach := range breaches[:min(len(breaches), maxExamples)] {
			examples = append(examples, journal.Messagef("%s"+remedy, breach))
		}
		audit.Findings = append(audit.Findings, Finding{check, len(breaches), examples})
		audit.Passed = audit.Passed && len(breaches) == 0
	}
	faults, err := schema.CheckIntegrity(r)
	add("the file is intact", faults, err, "")
	for _, promise := range promises {
		breaches, err := schema.Column[string](r, promise.query)
		add(promise.check, breaches, err, "")
	}
	audit.Uncounted, _ = schema.Value[int](r, countQueued) // a failure has shown in the recount
	missing, err := missingNotifications(r)
	if err == nil {
		audit.Notifications, err = journal.Tallies(r)
	}
	add("every notification that is owed is sent or queued", missing, err, "<; `onekit audit --repair` queues it|>")
	return audit, ctx.Err()
}
