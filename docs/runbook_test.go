package docs_test

import (
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"

	"onekit/internal/journal"
)

var update = flag.Bool("update", false, "rewrite runbook.md from the table of problem kinds")

const runbookIntro = "# Runbook\n\n" +
	"<!-- Written from internal/journal/kinds.yaml by `go test ./docs -update`. -->\n\n" +
	"One entry for each kind of problem, the most urgent first. `onekit problems` lists the open ones, and the\n" +
	"console shows these entries at `/runbook`.\n\n" +
	"A problem closes by itself when its cause is gone. Where onekit can't see that, the entry says to resolve it, with\n" +
	"`onekit problems resolve ID --note \"what you did\"`. Resolving any other only snoozes it for 7 days: a held kit stays\n" +
	"held, and `onekit problems list --snoozed` shows the problem until it comes back.\n" +
	"`onekit explain` shows the history of any order, charge or person.\n"

// wrap breaks a paragraph into lines, but not inside a command.
func wrap(paragraph string) (wrapped string) {
	var line []string
	for _, word := range regexp.MustCompile("(?:`[^`]*`|\\S)+").FindAllString(paragraph, -1) {
		if len(strings.Join(line, " "))+len(word) >= 120 {
			wrapped, line = wrapped+strings.Join(line, " ")+"\n", nil
		}
		line = append(line, word)
	}
	return wrapped + strings.Join(line, " ") + "\n"
}

func TestRunbookMatchesTheTableOfKinds(t *testing.T) {
	t.Parallel()
	var want strings.Builder
	want.WriteString(runbookIntro)
	for _, info := range journal.KindTable() {
		want.WriteString("\n## " + string(info.Kind) + "\n")
		for _, paragraph := range info.Runbook() {
			want.WriteString("\n" + wrap(paragraph.Text))
		}
	}
	if *update {
		if err := os.WriteFile("runbook.md", []byte(want.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile("runbook.md"); string(got) != want.String() {
		t.Errorf("runbook.md is out of date (%v); run `go test ./docs -update`", err)
	}
}
