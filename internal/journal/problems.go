package journal

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"onekit/schema"
)

// SnoozeFor is how long resolving puts off a problem whose cause still stands.
const SnoozeFor = 7 * 24 * time.Hour

// Problem is something that needs a person.
type Problem struct {
	ID      int64
	Kind    Kind
	Subject Subject
	// Instance tells one occurrence from another, so that resolving the first does not hide the second.
	Instance string
	// Cause goes out in alerts, so it holds ids only and names no panel.
	Cause string
	// Private is the rest, for operators only.
	Private  string
	OpenedAt schema.Time
	// AlertAt, if set, is when others are told of it. Until then it only shows.
	AlertAt      schema.Time
	SnoozedUntil schema.Time
	ClosedAt     schema.Time

	// Excused says that something else accounts for the condition just now, such as an
	// outage. The problem is then not opened, but stays as it is if it is open already.
	Excused bool
}

const problemColumns = "id, kind, subject, instance, cause, private, opened_at, alert_at, snoozed_until, closed_at"

func (p *Problem) fields() []any {
	return []any{&p.ID, &p.Kind, &p.Subject, &p.Instance, &p.Cause, &p.Private, &p.OpenedAt, &p.AlertAt, &p.SnoozedUntil, &p.ClosedAt}
}

// NextStep tells a person what to do.
func (p Problem) NextStep() string { return p.Kind.NextStep(p.Subject) }

// Sync makes want the subject's open problems, among the kinds that are in scope.
// An event that a person has resolved is not opened again.
func Sync(tx *schema.Tx, subject Subject, want []Problem, inScope func(Kind) bool) {
	open, _ := ProblemsOf(tx.Reader, subject)
	for _, p := range open {
		if inScope(p.Kind) && !slices.ContainsFunc(want, func(w Problem) bool { return w.Kind == p.Kind }) {
			closeProblem(tx, p, Operator{})
		}
	}
	for _, p := range want {
		i := slices.IndexFunc(open, func(o Problem) bool { return o.Kind == p.Kind })
		switch {
		case p.Excused:
		case i >= 0:
			update(tx, open[i], p)
		case !p.Kind.Info().Event || !resolvedBefore(tx, p):
			insert(tx, p)
		}
	}
}

// Set is Sync for one problem, which should be open just while its cause stands.
func Set(tx *schema.Tx, stands bool, p Problem) {
	var want []Problem
	if stands {
		want = append(want, p)
	}
	Sync(tx, p.Subject, want, func(kind Kind) bool { return kind == p.Kind })
}

// Open opens the problem of an event, or brings its cause up to date if it is open already.
func Open(tx *schema.Tx, p Problem) {
	open, _ := ProblemsOf(tx.Reader, p.Subject)
	if i := slices.IndexFunc(open, func(o Problem) bool { return o.Kind == p.Kind }); i >= 0 {
		update(tx, open[i], p)
	} else {
		insert(tx, p)
	}
}

// Close closes the subject's problems of these kinds, because their cause is gone.
func Close(tx *schema.Tx, subject Subject, kinds ...Kind) {
	Sync(tx, subject, nil, func(kind Kind) bool { return slices.Contains(kinds, kind) })
}

func insert(tx *schema.Tx, p Problem) {
	if p.AlertAt <= tx.Now {
		p.AlertAt = 0
	}
	p.ID = tx.Insert("INSERT INTO problems (kind, subject, instance, cause, private, opened_at, alert_at) VALUES (?, ?, ?, ?, ?, ?, ?)",
		p.Kind, p.Subject, p.Instance, p.Cause, p.Private, tx.Now, p.AlertAt)
	p.announce(tx, p.opened())
}

func (p Problem) opened() Entry {
	return Entry{Subject: p.Subject, Event: ProblemOpened, Text: string(p.Kind) + ": " + p.Cause, Private: p.Private}
}

// announce tells others of the problem, unless that is still put off.
func (p Problem) announce(tx *schema.Tx, entry Entry) {
	if p.AlertAt != 0 {
		Record(tx, entry)
	} else {
		Announce(tx, entry, p.notice())
	}
}

func update(tx *schema.Tx, open, p Problem) {
	switch {
	case open.SnoozedUntil != 0 && open.Instance != p.Instance:
		reopen(tx, open.ID, p)
	case open.Instance != p.Instance || open.Cause != p.Cause || open.Private != p.Private:
		tx.ExecOne("UPDATE problems SET instance = ?, cause = ?, private = ? WHERE id = ?", p.Instance, p.Cause, p.Private, open.ID)
	}
}

// reopen ends a snooze with a new row, which is alerted anew and is no part of any list that an operator has seen.
func reopen(tx *schema.Tx, snoozedID int64, p Problem) {
	tx.ExecOne("UPDATE problems SET closed_at = ?, snoozed_until = NULL, alert_at = NULL WHERE id = ?", tx.Now, snoozedID)
	insert(tx, p)
}

func resolvedBefore(tx *schema.Tx, p Problem) bool {
	resolved, _ := schema.Value[bool](tx.Reader, `SELECT 1 FROM problems
		WHERE subject = ? AND kind = ? AND closed_by <> '' AND (instance = ? OR instance = '') LIMIT 1`, p.Subject, p.Kind, p.Instance)
	return resolved
}

func closeProblem(tx *schema.Tx, p Problem, by Operator) {
	tx.ExecOne("UPDATE problems SET closed_at = ?, closed_by = ?, snoozed_until = NULL, alert_at = NULL WHERE id = ? AND closed_at IS NULL", tx.Now, by.Name, p.ID)
	p.announce(tx, by.Did(p.Subject, ProblemClosed, string(p.Kind)))
}

// Resolve closes the problem of an event, on a person's word. Any other is open because its cause stands, so it is only snoozed.
func Resolve(tx *schema.Tx, p Problem, by Operator) (snoozed bool) {
	if p.Kind.Info().Event {
		closeProblem(tx, p, by)
		return false
	}
	until := tx.Now.Add(SnoozeFor)
	tx.ExecOne("UPDATE problems SET snoozed_until = ?, alert_at = NULL WHERE id = ? AND closed_at IS NULL", until, p.ID)
	Record(tx, by.Did(p.Subject, "problem.snoozed", fmt.Sprintf("%s, until %s", p.Kind, until)))
	return true
}

// RaiseDue raises a batch of the problems whose snooze is over or whose alert is due, and reports whether there may be more.
func RaiseDue(ctx context.Context, db *schema.DB) (more bool, err error) {
	const over = "SELECT " + problemColumns + " FROM problems WHERE snoozed_until <= ?1 OR alert_at <= ?1 LIMIT 100"
	if due, err := schema.All(db.Read(ctx), (*Problem).fields, over, db.Now()); len(due) == 0 {
		return false, err
	}
	return true, db.Write(ctx, func(tx *schema.Tx) error {
		due, err := schema.All(tx.Reader, (*Problem).fields, over, tx.Now)
		for _, p := range due {
			if p.SnoozedUntil != 0 {
				reopen(tx, p.ID, p)
				continue
			}
			tx.ExecOne("UPDATE problems SET alert_at = NULL WHERE id = ?", p.ID)
			Announce(tx, p.opened(), p.notice())
		}
		return err
	})
}

func (p Problem) notice() Notice {
	return Notice{Instance: strconv.FormatInt(p.ID, 10), ProblemID: p.ID, Kind: p.Kind}
}
