package journal_test

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"onekit/internal/journal"
)

func TestEachKindHasOneEntryInTheTable(t *testing.T) {
	t.Parallel()
	source, err := os.ReadFile("kinds.go")
	if err != nil {
		t.Fatal(err)
	}
	var declared []journal.Kind
	for _, match := range regexp.MustCompile(`Kind = "(\w+)"`).FindAllSubmatch(source, -1) {
		declared = append(declared, journal.Kind(match[1]))
	}
	listed := journal.Kinds()
	slices.Sort(declared)
	if slices.Sort(listed); !slices.Equal(listed, declared) {
		t.Errorf("kinds.yaml has\n%v, and kinds.go declares\n%v", listed, declared)
	}
}

func TestWhatAPersonTypedIsNeverReadAsMarkup(t *testing.T) {
	t.Parallel()
	got := journal.Messagef("no kit %[1]s<; try `onekit search %[1]s`|>", "<a|b>")
	if want := (journal.Message{Text: "no kit <a|b>; try `onekit search <a|b>`", Page: "no kit <a|b>"}); got != want {
		t.Errorf("got %#v", got)
	}
}
