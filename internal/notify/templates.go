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

// templateFiles names the template of each event that subscribers are told of.
var templateFiles = map[string]string{
	journal.KitAsked:       "details.txt",
	journal.KitOrdered:     "ordered.txt",
	journal.KitShipped:     "shipped.txt",
	journal.KitNotReturned: "reminder.txt",
}

// templateFields are all that a template can say. No panel, product or result is among them.
type templateFields struct {
	FirstName, OrderName, TrackingNumber, Carrier, TrackingURL, DetailsURL string
	NeedsAddress                                                           bool
}

// emailTemplate keeps the subject apart from the body, so that a newline in a field cannot end the subject.
type emailTemplate struct{ subject, body *template.Template }

// Templates are the emails to subscribers.
type Templates struct{ byEvent map[string]emailTemplate }

// LoadTemplates returns the built-in templates, each replaced by the file of its name in dir, if that is set.
func LoadTemplates(dir string) (Templates, error) {
	templates, overridden := Templates{make(map[string]emailTemplate)}, false
	for event, name := range templateFiles {
		text, err := builtIn.ReadFile("templates/" + name)
		if dir != "" {
			if custom, failure := fs.ReadFile(os.DirFS(dir), name); !errors.Is(failure, fs.ErrNotExist) {
				text, err, overridden = custom, failure, true
			}
		}
		if err == nil {
			templates.byEvent[event], err = parseTemplate(name, string(text))
		}
		if err != nil {
			return Templates{}, err
		}
	}
	if dir != "" && !overridden {
		return Templates{}, fmt.Errorf("%s has none of details.txt, ordered.txt, shipped.txt and reminder.txt", dir)
	}
	return templates, nil
}

func parseTemplate(name, text string) (t emailTemplate, err error) {
	first, body, _ := strings.Cut(text, "\n")
	subject, ok := strings.CutPrefix(first, "Subject:")
	if !ok || strings.TrimSpace(subject) == "" || strings.TrimSpace(body) == "" {
		return t, fmt.Errorf(`%s must have "Subject: ..." on its first line, and then the text`, name)
	}
	if t.subject, err = template.New(name).Parse(subject); err != nil {
		return t, err
	}
	// The newline keeps the line numbers in errors true.
	if t.body, err = template.New(name).Parse("\n" + body); err != nil {
		return t, err
	}
	// A misspelt field shows only when its branch runs, so both sides of each are tried now.
	for _, sample := range []templateFields{{}, {"Ada", "#1001", "9400100000000000000000", "USPS", "https://example.com", "https://example.com", true}} {
		if _, _, err = t.render(sample); err != nil {
			return t, err
		}
	}
	return t, nil
}

func (t emailTemplate) render(fields templateFields) (subject, body string, err error) {
	var head, text strings.Builder
	err = errors.Join(t.subject.Execute(&head, fields), t.body.Execute(&text, fields))
	return strings.Join(strings.Fields(head.String()), " "), strings.TrimSpace(text.String()) + "\n", err
}
