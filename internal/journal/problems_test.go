package journal_test

import (
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/internal/sim/dbtest"
	"onekit/schema"
)

func events(f *dbtest.File, subject journal.Subject) (events []string) {
	for _, entry := range dbtest.Must(journal.History(f.Read(), subject)) {
		events = append(events, entry.Event)
	}
	return events
}

func TestProblemOpensOnceUntilItIsClosed(t *testing.T) {
	t.Parallel()
	f := dbtest.New(t)
	problem, openedAt := journal.Problem{Kind: journal.BadAddress, Subject: journal.Order(1)}, f.Now
	for _, problem.Cause = range []string{"no city", "no ZIP"} {
		f.Write(func(tx *schema.Tx) { journal.Open(tx, problem) })
		f.Now = f.Now.Add(time.Hour)
	}
	dbtest.WantEqual(t, "open", dbtest.Must(journal.ProblemsOf(f.Read(), problem.Subject)),
		[]journal.Problem{{ID: 1, Kind: problem.Kind, Subject: problem.Subject, Cause: "no ZIP", OpenedAt: openedAt}})
	f.Write(func(tx *schema.Tx) {
		journal.Close(tx, problem.Subject, problem.Kind)
		journal.Close(tx, problem.Subject, problem.Kind)
		journal.Open(tx, problem)
	})
	dbtest.WantEqual(t, "history", events(f, problem.Subject), []string{journal.ProblemOpened, journal.ProblemClosed, journal.ProblemOpened})
}

func TestAnEventThatWasResolvedStaysClosedUntilItHappensAgain(t *testing.T) {
	t.Parallel()
	f := dbtest.New(t)
	problem := journal.Problem{Kind: journal.DuplicateKit, Subject: journal.Order(1), Instance: "first"}
	f.Write(func(tx *schema.Tx) {
		journal.Set(tx, true, problem)
		journal.Resolve(tx, dbtest.Must(journal.ProblemsOf(tx.Reader, problem.Subject))[0], journal.Operator{Name: "tester"})
		journal.Set(tx, true, problem)
	})
	dbtest.WantEqual(t, "history", events(f, problem.Subject), []string{journal.ProblemOpened, journal.ProblemClosed})
	problem.Instance = "second"
	f.Write(func(tx *schema.Tx) { journal.Set(tx, true, problem) })
	dbtest.WantEqual(t, "open", len(dbtest.Must(journal.ProblemsOf(f.Read(), problem.Subject))), 1)
}

func TestCloseLeavesOtherKindsAndSubjectsOpen(t *testing.T) {
	t.Parallel()
	f := dbtest.New(t)
	f.Write(func(tx *schema.Tx) {
		journal.Open(tx, journal.Problem{Kind: journal.BadAddress, Subject: journal.Order(1)})
		journal.Open(tx, journal.Problem{Kind: journal.LikelyGift, Subject: journal.Order(1)})
		journal.Open(tx, journal.Problem{Kind: journal.BadAddress, Subject: journal.Order(2)})
		journal.Close(tx, journal.Order(1), journal.BadAddress)
	})
	var open []int64
	for _, problem := range dbtest.Must(journal.Problems(f.Read(), journal.ProblemFilter{})) {
		open = append(open, problem.ID)
	}
	dbtest.WantEqual(t, "open", open, []int64{2, 3})
}
