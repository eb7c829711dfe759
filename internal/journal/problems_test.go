package journal_test

import (
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/schema"
)

func (f *file) events(subject journal.Subject) (events []string) {
	for _, entry := range must(journal.History(f.read(), subject)) {
		events = append(events, entry.Event)
	}
	return events
}

func TestProblemOpensOnceUntilItIsClosed(t *testing.T) {
	t.Parallel()
	f := newFile(t)
	problem, openedAt := journal.Problem{Kind: journal.BadAddress, Subject: journal.Order(1)}, f.now
	for _, problem.Cause = range []string{"no city", "no ZIP"} {
		f.write(func(tx *schema.Tx) { journal.Open(tx, problem) })
		f.now = f.now.Add(time.Hour)
	}
	wantEqual(t, "open", must(journal.ProblemsOf(f.read(), problem.Subject)),
		[]journal.Problem{{ID: 1, Kind: problem.Kind, Subject: problem.Subject, Cause: "no ZIP", OpenedAt: openedAt}})
	f.write(func(tx *schema.Tx) {
		journal.Close(tx, problem.Subject, problem.Kind)
		journal.Close(tx, problem.Subject, problem.Kind)
		journal.Open(tx, problem)
	})
	wantEqual(t, "history", f.events(problem.Subject), []string{journal.ProblemOpened, journal.ProblemClosed, journal.ProblemOpened})
}

func TestAnEventThatWasResolvedStaysClosedUntilItHappensAgain(t *testing.T) {
	t.Parallel()
	f := newFile(t)
	problem := journal.Problem{Kind: journal.DuplicateKit, Subject: journal.Order(1), Instance: "first"}
	f.write(func(tx *schema.Tx) {
		journal.Set(tx, true, problem)
		journal.Resolve(tx, must(journal.ProblemsOf(tx.Reader, problem.Subject))[0], journal.Operator{Name: "tester"})
		journal.Set(tx, true, problem)
	})
	wantEqual(t, "history", f.events(problem.Subject), []string{journal.ProblemOpened, journal.ProblemClosed})
	problem.Instance = "second"
	f.write(func(tx *schema.Tx) { journal.Set(tx, true, problem) })
	wantEqual(t, "open", len(must(journal.ProblemsOf(f.read(), problem.Subject))), 1)
}

func TestCloseLeavesOtherKindsAndSubjectsOpen(t *testing.T) {
	t.Parallel()
	f := newFile(t)
	f.write(func(tx *schema.Tx) {
		journal.Open(tx, journal.Problem{Kind: journal.BadAddress, Subject: journal.Order(1)})
		journal.Open(tx, journal.Problem{Kind: journal.LikelyGift, Subject: journal.Order(1)})
		journal.Open(tx, journal.Problem{Kind: journal.BadAddress, Subject: journal.Order(2)})
		journal.Close(tx, journal.Order(1), journal.BadAddress)
	})
	var open []int64
	for _, problem := range must(journal.Problems(f.read(), journal.ProblemFilter{})) {
		open = append(open, problem.ID)
	}
	wantEqual(t, "open", open, []int64{2, 3})
}
