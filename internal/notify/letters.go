package notify

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"text/template"

	"onekit/internal/journal"
)

//go:embed templates
var builtIn embed.FS

// letterFiles names the template of each event that subscribers are told of.
var letterFiles = map[string]string{
	journal.KitOrdered:     "ordered.txt",
	journal.KitShipped:     "shipped.txt",
	journal.KitNotReturned: "reminder.txt",
}

// letterFields are all that a template can say. No panel, product or result is among them.
type letterFields struct{ FirstName, OrderName, TrackingNumber, Carrier, TrackingURL string }

// letter keeps the subject apart from the body, so that no field can move the line between them.
type letter struct{ subject, body *template.Template }

// Letters are the templates of the emails to subscribers.
type Letters struct{ byEvent map[string]letter }

// LoadLetters returns the built-in templates, each replaced by the file of its name in dir, if that is set.
func LoadLetters(dir string) (Letters, error) {
	letters, overridden := Letters{make(map[string]letter)}, false
	for event, name := range letterFiles {
		text, err := builtIn.ReadFile("templates/" + name)
		if dir != "" {
			if own, failure := fs.ReadFile(os.DirFS(dir), name); !errors.Is(failure, fs.ErrNotExist) {
				text, err, overridden = own, failure, true
			}
		}
		if err == nil {
			letters.byEvent[event], err = parseLetter(name, string(text))
		}
		if err != nil {
			return Letters{}, err
		}
	}
	if dir != "" && !overridden {
		return Letters{}, fmt.Errorf("%s has none of ordered.txt, shipped.txt and reminder.txt", dir)
	}
	return letters, nil
}

func parseLetter(name, text string) (l letter, err error) {
	first, body, _ := strings.Cut(text, "\n")
	subject, ok := strings.CutPrefix(first, "Subject:")
	if !ok || strings.TrimSpace(subject) == "" || strings.TrimSpace(body) == "" {
		return l, fmt.Errorf(`%s must have "Subject: ..." on its first line, and then the text`, name)
	}
	if l.subject, err = template.New(name).Parse(subject); err != nil {
		return l, err
	}
	// The newline keeps the line numbers in errors true.
	if l.body, err = template.New(name).Parse("\n" + body); err != nil {
		return l, err
	}
	// A misspelt field shows only when its branch runs, so both sides of each are tried now.
	for _, sample := range []letterFields{{}, {"Ada", "#1001", "9400100000000000000000", "USPS", "https://example.com"}} {
		if _, _, err = l.write(sample); err != nil {
			return l, err
		}
	}
	return l, nil
}

func (l letter) write(fields letterFields) (subject, body string, err error) {
	var head, text strings.Builder
	err = errors.Join(l.subject.Execute(&head, fields), l.body.Execute(&text, fields))
	return strings.Join(strings.Fields(head.String()), " "), strings.TrimSpace(text.String()) + "\n", err
}
