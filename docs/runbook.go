// Package docs builds the runbook into the binary, so that the console can show it with no network.
package docs

import (
	_ "embed"
	"strings"
)

//go:embed runbook.md
var runbook string

// Entry is the advice for one kind of problem.
type Entry struct {
	Kind string
	// Body is paragraphs between blank lines, with `code` in backticks and no other markup.
	Body string
}

// Runbook returns every entry, in the page's order.
func Runbook() []Entry {
	var entries []Entry
	for _, section := range strings.Split(runbook, "\n## ")[1:] {
		kind, body, _ := strings.Cut(section, "\n")
		entries = append(entries, Entry{kind, strings.TrimSpace(body)})
	}
	return entries
}
