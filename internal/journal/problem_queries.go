package journal

import "onekit/schema"

// ProblemsOf returns the subject's open problems, snoozed ones too.
func ProblemsOf(r schema.Reader, subject Subject) ([]Problem, error) {
	return schema.All(r, (*Problem).fields,
		"SELECT "+problemColumns+" FROM problems INDEXED BY problems_subject WHERE subject = ? AND closed_at IS NULL", subject)
}

// ProblemFilter selects open problems. Its zero fields select all that are not snoozed.
type ProblemFilter struct {
	Kind    Kind
	Snoozed bool
	After   int64 // an id
	Limit   int
}

// Problems returns open problems, oldest first.
func Problems(r schema.Reader, filter ProblemFilter) ([]Problem, error) {
	if filter.Limit == 0 {
		filter.Limit = -1
	}
	return schema.All(r, (*Problem).fields, "SELECT "+problemColumns+` FROM problems INDEXED BY problems_open_by_age
		WHERE closed_at IS NULL AND (snoozed_until IS NOT NULL) = ?4 AND id > ?1 AND (?2 = '' OR kind = ?2) ORDER BY id LIMIT ?3`, filter.After, filter.Kind, filter.Limit, filter.Snoozed)
}

// OldestProblems returns the first few open problems of a kind, without reading those of other kinds.
func OldestProblems(r schema.Reader, kind Kind, limit int) ([]Problem, error) {
	return schema.All(r, (*Problem).fields, "SELECT "+problemColumns+` FROM problems WHERE id IN (
		SELECT id FROM problems INDEXED BY problems_open WHERE kind = ? AND closed_at IS NULL AND snoozed_until IS NULL ORDER BY id LIMIT ?) ORDER BY id`, kind, limit)
}

// GetProblem returns a problem, open or not, or nil.
func GetProblem(r schema.Reader, id int64) (*Problem, error) {
	return schema.One(r, (*Problem).fields, "SELECT "+problemColumns+" FROM problems WHERE id = ?", id)
}

// KindCount is how many problems of one kind are open, and how many more are snoozed.
type KindCount struct {
	Kind    Kind `json:"kind"`
	Open    int  `json:"open"`
	Snoozed int  `json:"snoozed"`
}

// CountProblems counts the open problems by kind.
func CountProblems(r schema.Reader) ([]KindCount, error) {
	return schema.All(r, func(c *KindCount) []any { return []any{&c.Kind, &c.Open, &c.Snoozed} },
		"SELECT kind, count(*) - count(snoozed_until), count(snoozed_until) FROM problems WHERE closed_at IS NULL GROUP BY kind")
}

// LastProblemID returns the highest id so far. Every problem that opens later, or comes back from a snooze, has a higher one.
func LastProblemID(r schema.Reader) (int64, error) {
	return schema.Value[int64](r, "SELECT coalesce(max(id), 0) FROM problems")
}
