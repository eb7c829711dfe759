package journal_test

import (
	"strconv"
	"strings"
	"testing"

	"onekit/internal/journal"
	"onekit/schema"
)

func TestRepeatedFailuresAreRecordedLessAndLessOften(t *testing.T) {
	t.Parallel()
	f := newFile(t)
	f.write(func(tx *schema.Tx) {
		for attempt := 1; attempt <= 100; attempt++ {
			journal.RecordAttempt(tx, attempt, journal.Entry{Subject: journal.Order(1), Event: strconv.Itoa(attempt)})
		}
	})
	wantEqual(t, "attempts recorded", f.events(journal.Order(1)), strings.Fields("1 2 3 4 5 8 16 32 64"))
}

func TestEraseAndRedactRemoveOnlyPrivateText(t *testing.T) {
	t.Parallel()
	f := newFile(t)
	stored := func(order int64) []string {
		entry, problem := must(journal.History(f.read(), journal.Order(order)))[0], must(journal.GetProblem(f.read(), order))
		return []string{entry.Text, entry.Private, problem.Cause, problem.Private}
	}
	f.write(func(tx *schema.Tx) {
		for _, subject := range []journal.Subject{journal.Order(1), journal.Order(2)} {
			journal.Open(tx, journal.Problem{Kind: journal.BadAddress, Subject: subject, Cause: "no city", Private: "1 Elm Road"})
		}
		journal.Erase(tx, []journal.Subject{journal.Order(1)})
	})
	erased := []string{"bad_address: no city", "", "no city", ""}
	wantEqual(t, "the erased order", stored(1), erased)
	wantEqual(t, "the other order", stored(2), []string{"bad_address: no city", "1 Elm Road", "no city", "1 Elm Road"})
	f.write(journal.Redact)
	wantEqual(t, "the other order, redacted", stored(2), erased)
}
