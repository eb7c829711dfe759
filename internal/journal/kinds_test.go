package journal_test

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"testing"

	"onekit/internal/journal"
)

func TestEachKindHasOneEntryInTheTable(t *testing.T) {
	t.Parallel()
	source, errKinds := os.ReadFile("kinds.go")
	reasons, errReasons := os.ReadFile("../../fulfillment/reasons.go")
	if err := errors.Join(errKinds, errReasons); err != nil {
		t.Fatal(err)
	}
	// A reason to hold a kit is a kind too, and needs no constant here.
	source = append(source, regexp.MustCompile(`(?s)// Why a kit is held.*?\n\)`).Find(reasons)...)
	var declared []journal.Kind
	for _, match := range regexp.MustCompile(`(?:Kind|Reason) = "(\w+)"`).FindAllSubmatch(source, -1) {
		declared = append(declared, journal.Kind(match[1]))
	}
	listed := journal.Kinds()
	declared = slices.Compact(slices.Sorted(slices.Values(declared)))
	if slices.Sort(listed); !slices.Equal(listed, declared) {
		t.Errorf("kinds.yaml has\n%v, and kinds.go and the reasons for a hold declare\n%v", listed, declared)
	}
}

func TestWhatAPersonTypedIsNeverReadAsMarkup(t *testing.T) {
	t.Parallel()
	got := journal.Messagef("no kit %[1]s<; try `onekit search %[1]s`|>", "<a|b>")
	if want := (journal.Message{Text: "no kit <a|b>; try `onekit search <a|b>`", Page: "no kit <a|b>"}); got != want {
		t.Errorf("got %#v", got)
	}
}
