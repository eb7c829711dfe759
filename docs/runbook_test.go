package docs_test

import (
	"slices"
	"testing"

	"onekit/docs"
	"onekit/internal/journal"
)

func TestRunbookHasEveryKindInOrder(t *testing.T) {
	t.Parallel()
	var kinds []journal.Kind
	for _, entry := range docs.Runbook() {
		kinds = append(kinds, journal.Kind(entry.Kind))
		if entry.Body == "" {
			t.Errorf("%s has no advice", entry.Kind)
		}
	}
	if !slices.Equal(kinds, journal.Kinds()) {
		t.Errorf("the runbook has\n%v, and the kinds are\n%v", kinds, journal.Kinds())
	}
}
