package journal

import (
	"slices"
	"strconv"
	"time"

	"onekit/schema"
)

// Problem is something that needs a person.
type Problem struct {
	ID      int64
	Kind    Kind
	Subject Subject
	// Cause goes out in alerts, so it holds ids only and names no panel.
	Cause string
	// Private is the rest of the story, for operators only.
	Private  string
	OpenedAt schema.Time
	ClosedAt schema.Time
}

const problemColumns = "id, kind, subject, cause, private, opened_at, closed_at"

func (p *Problem) fields() []any {
	return []any{&p.ID, &p.Kind, &p.Subject, &p.Cause, &p.Private, &p.OpenedAt, &p.ClosedAt}
}

// NextStep tells a person what to do.
func (p Problem) NextStep() string { return p.Kind.NextStep(p.Subject) }

// Open opens the problem, or brings its cause up to date if it is open already.
func Open(tx *schema.Tx, p Problem) {
	if tx.Exec("UPDATE problems SET cause = ?, private = ? WHERE kind = ? AND subject = ? AND closed_at IS NULL",
		p.Cause, p.Private, p.Kind, p.Subject) > 0 {
		return
	}
	p.ID = tx.Insert("INSERT INTO problems (kind, subject, cause, private, opened_at) VALUES (?, ?, ?, ?, ?)",
		p.Kind, p.Subject, p.Cause, p.Private, tx.Now)
	Announce(tx, Entry{Subject: p.Subject, Event: ProblemOpened, Text: string(p.Kind) + ": " + p.Cause, Private: p.Private}, p.notice())
}

// OpenOnce opens a problem whose cause never goes away, unless it has ever been open.
func OpenOnce(tx *schema.Tx, p Problem) {
	if seen, _ := schema.Value[bool](tx.Reader, "SELECT 1 FROM problems WHERE subject = ? AND kind = ? LIMIT 1", p.Subject, p.Kind); !seen {
		Open(tx, p)
	}
}

// Close closes the subject's problems of these kinds, because their cause is gone.
func Close(tx *schema.Tx, subject Subject, kinds ...Kind) {
	open, _ := ProblemsOf(tx.Reader, subject)
	for _, p := range open {
		if slices.Contains(kinds, p.Kind) {
			Resolve(tx, p, Operator{})
		}
	}
}

// Resolve closes one problem.
func Resolve(tx *schema.Tx, p Problem, by Operator) {
	tx.ExecOne("UPDATE problems SET closed_at = ? WHERE id = ? AND closed_at IS NULL", tx.Now, p.ID)
	Announce(tx, by.Did(p.Subject, ProblemClosed, string(p.Kind)), p.notice())
}

func (p Problem) notice() Notice {
	return Notice{Instance: strconv.FormatInt(p.ID, 10), ProblemID: p.ID, Kind: p.Kind}
}

// ProblemsOf returns the subject's open problems.
func ProblemsOf(r schema.Reader, subject Subject) ([]Problem, error) {
	return schema.All(r, (*Problem).fields,
		"SELECT "+problemColumns+" FROM problems INDEXED BY problems_subject WHERE subject = ? AND closed_at IS NULL", subject)
}

// IsOpen reports whether the subject has an open problem of this kind.
func IsOpen(r schema.Reader, kind Kind, subject Subject) (bool, error) {
	return schema.Value[bool](r, "SELECT 1 FROM problems WHERE kind = ? AND subject = ? AND closed_at IS NULL", kind, subject)
}

// InOutage reports whether a vendor is down or came back within grace. Its
// one problem then stands for everything that waits on it.
func InOutage(tx *schema.Tx, vendor string, grace time.Duration) bool {
	down, _ := schema.Value[bool](tx.Reader,
		"SELECT 1 FROM problems WHERE subject = ? AND kind = ? AND (closed_at IS NULL OR closed_at > ?) LIMIT 1",
		Vendor(vendor), VendorDown, tx.Now.Add(-grace))
	return down
}

// ProblemFilter selects open problems. Its zero fields select all.
type ProblemFilter struct {
	Kind  Kind
	After int64 // an id
	Limit int
}

// Problems returns open problems, oldest first.
func Problems(r schema.Reader, filter ProblemFilter) ([]Problem, error) {
	if filter.Limit == 0 {
		filter.Limit = -1
	}
	return schema.All(r, (*Problem).fields, "SELECT "+problemColumns+` FROM problems INDEXED BY problems_open_by_age
		WHERE closed_at IS NULL AND id > ?1 AND (?2 = '' OR kind = ?2) ORDER BY id LIMIT ?3`, filter.After, filter.Kind, filter.Limit)
}

// OldestProblems returns the first few open problems of a kind, without reading those of other kinds.
func OldestProblems(r schema.Reader, kind Kind, limit int) ([]Problem, error) {
	return schema.All(r, (*Problem).fields, "SELECT "+problemColumns+` FROM problems WHERE id IN (
		SELECT id FROM problems INDEXED BY problems_open WHERE kind = ? AND closed_at IS NULL ORDER BY id LIMIT ?) ORDER BY id`, kind, limit)
}

// GetProblem returns a problem, open or not, or nil.
func GetProblem(r schema.Reader, id int64) (*Problem, error) {
	return schema.One(r, (*Problem).fields, "SELECT "+problemColumns+" FROM problems WHERE id = ?", id)
}

// KindCount is how many problems of one kind are open.
type KindCount struct {
	Kind Kind `json:"kind"`
	Open int  `json:"open"`
}

// CountProblems counts the open problems by kind.
func CountProblems(r schema.Reader) ([]KindCount, error) {
	return schema.All(r, func(c *KindCount) []any { return []any{&c.Kind, &c.Open} },
		"SELECT kind, count(*) FROM problems WHERE closed_at IS NULL GROUP BY kind")
}
