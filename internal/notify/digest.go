package notify

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"onekit/internal/journal"
)

const (
	maxListed = 5   // problems that one alert spells out
	maxCause  = 300 // characters
)

// digest is what one alert says of one kind.
type digest struct {
	kind   journal.Kind
	opened int               // since the last alert
	listed []journal.Problem // the first of those
	open   int               // now, old and new
}

func (d digest) title() string {
	title := d.kind.Title() + " (" + string(d.kind) + ")"
	switch {
	case d.open == 0:
		return "onekit, all closed: " + title
	case d.kind.Critical():
		return "onekit, CRITICAL: " + title
	default:
		return "onekit: " + title
	}
}

func (d digest) text(console string) string {
	list := console + "/problems?kind=" + url.QueryEscape(string(d.kind))
	if d.opened == 0 {
		return "No problem of this kind is open any more.\n" + list
	}
	lines := []string{fmt.Sprintf("%d new, %d open now.", d.opened, d.open)}
	for _, p := range d.listed {
		subject := journal.Subject(inert(string(p.Subject)))
		lines = append(lines, "", fmt.Sprintf("%s %s: %s", subject.Noun(), subject.Name(), inert(p.Cause)))
		if p.ClosedAt == 0 {
			lines = append(lines, "Next step: "+p.Kind.NextStep(subject))
		} else {
			lines = append(lines, "Closed since.")
		}
		switch subject.Noun() {
		case "order":
			lines = append(lines, console+"/kits/"+url.PathEscape(subject.Name()))
		case "subscriber":
			lines = append(lines, console+"/subscribers/"+url.PathEscape(subject.Name()))
		}
	}
	if rest := d.opened - len(d.listed); rest > 0 {
		return strings.Join(append(lines, "", fmt.Sprintf("And %d more: %s", rest, list)), "\n")
	}
	return strings.Join(append(lines, "", "All of this kind: "+list), "\n")
}

var (
	markup    = strings.NewReplacer("<", "(", ">", ")", "[", "(", "]", ")", "`", "'", "@", "(at)", "://", "(:)//")
	dotInHost = regexp.MustCompile(`\.(\pL)`)
)

// inert makes one short line of text that no chat or mail program takes for a
// mention or a link. A cause may quote a vendor's id or status, which can be anything.
func inert(text string) string {
	line := fmt.Sprintf("%.*s", maxCause, strings.Join(strings.Fields(text), " "))
	return dotInHost.ReplaceAllString(markup.Replace(line), "(.)$1")
}

// Alert posts an alert as Slack's incoming webhooks take it.
func (h *Hook) Alert(ctx context.Context, alert Alert) error {
	body, err := json.Marshal(struct {
		Text        string `json:"text"`
		UnfurlLinks bool   `json:"unfurl_links"`
	}{Text: "*" + alert.Title + "*\n" + strings.ReplaceAll(alert.Text, "&", "&amp;")})
	if err != nil {
		return err
	}
	return h.post(ctx, nil, body)
}
