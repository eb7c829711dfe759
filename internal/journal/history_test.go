package journal_test

import (
	"strconv"
	"strings"
	"testing"

	"onekit/internal/journal"
	"onekit/internal/sim/dbtest"
	"onekit/schema"
)

func TestRepeatedFailuresAreRecordedLessAndLessOften(t *testing.T) {
	t.Parallel()
	f := dbtest.New(t)
	f.Write(func(tx *schema.Tx) {
		for attempt := 1; attempt <= 100; attempt++ {
			journal.RecordAttempt(tx, attempt, journal.Entry{Subject: journal.Order(1), Event: strconv.Itoa(attempt)})
		}
	})
	dbtest.WantEqual(t, "attempts recorded", events(f, journal.Order(1)), strings.Fields("1 2 3 4 5 8 16 32 64"))
}

func TestEraseAndRedactRemoveOnlyPrivateText(t *testing.T) {
	t.Parallel()
	f := dbtest.New(t)
	stored := func(order int64) []string {
		entry, problem := dbtest.Must(journal.History(f.Read(), journal.Order(order)))[0], dbtest.Must(journal.GetProblem(f.Read(), order))
		return []string{entry.Text, entry.Private, problem.Cause, problem.Private}
	}
	f.Write(func(tx *schema.Tx) {
		for _, subject := range []journal.Subject{journal.Order(1), journal.Order(2)} {
			journal.Open(tx, journal.Problem{Kind: journal.BadAddress, Subject: subject, Cause: "no city", Private: "1 Elm Road"})
		}
		journal.Erase(tx, []journal.Subject{journal.Order(1)})
	})
	erased := []string{"bad_address: no city", "", "no city", ""}
	dbtest.WantEqual(t, "the erased order", stored(1), erased)
	dbtest.WantEqual(t, "the other order", stored(2), []string{"bad_address: no city", "1 Elm Road", "no city", "1 Elm Road"})
	f.Write(journal.Redact)
	dbtest.WantEqual(t, "the other order, redacted", stored(2), erased)
}
