package console

import (
	"fmt"
	"html/template"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"onekit/fulfillment"
	"onekit/internal/catalog"
	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/subscriber"
	"onekit/schema"
	"onekit/server/admin"
	"onekit/tasso"
)

// functions are what templates may call. None returns HTML, so whatever passes through stays text.
func (c *console) functions() template.FuncMap {
	return template.FuncMap{
		"writable":         func() bool { return !c.admin.DB.ReadOnly() },
		"ago":              func(t schema.Time) string { return ago(c.admin.DB.Now().Sub(t)) },
		"day":              day,
		"number":           number,
		"count":            admin.Count,
		"sentence":         sentence,
		"spans":            spans,
		"subjectPath":      subjectPath,
		"subjectName":      subjectName,
		"stagePill":        stagePill,
		"agreementPill":    agreementPill,
		"deliveryPill":     deliveryPill,
		"notificationPill": notificationPill,
		"plainWords":       plainWords,
		"timeline":         newTimeline,
	}
}

func ago(d time.Duration) string {
	switch {
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return fmt.Sprintf("%d min ago", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%d h ago", d/time.Hour)
	default:
		return fmt.Sprintf("%d days ago", d/(24*time.Hour))
	}
}

// day spells out a YYYY-MM-DD date.
func day(date string) string {
	if t, err := time.Parse(time.DateOnly, date); err == nil {
		return t.Format("Jan 2, 2006")
	}
	return date
}

// number groups a count's digits by thousands.
func number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", number(n/1000), n%1000)
}

// sentence starts a clause with a capital, unless it starts with our own name.
func sentence(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 || strings.HasPrefix(text, "onekit") {
		return text
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// plainWords turns an identifier such as AT_LAB or kit.at_lab into words.
func plainWords(identifier string) string {
	return sentence(strings.NewReplacer("_", " ", ".", " ").Replace(strings.ToLower(identifier)))
}

type span struct {
	Text string
	Code bool
}

// spans splits text at its `code` marks.
func spans(text string) (all []span) {
	for i, part := range strings.Split(text, "`") {
		all = append(all, span{part, i%2 == 1})
	}
	return all
}

func kitPath(ref string) string              { return "/kits/" + url.PathEscape(ref) }
func subscriberPath(id subscriber.ID) string { return "/subscribers/" + string(id) }

func subjectPath(subject journal.Subject) string {
	if subject == catalog.Subject {
		return "/catalog"
	}
	switch subject.Noun() {
	case "order":
		return kitPath(subject.Name())
	case "subscriber":
		return subscriberPath(subscriber.ID(subject.Name()))
	case "delivery":
		return fmt.Sprintf("/deliveries/%d", subject.ID())
	case "charge":
		return withQuery("/explain", "q", string(subject))
	default:
		return "/service"
	}
}

func subjectName(subject journal.Subject) string {
	switch subject.Noun() {
	case "vendor", "sender", "service":
		return sentence(subject.Name())
	default:
		return sentence(subject.Noun()) + " " + subject.Name()
	}
}

// tone is a colour with a meaning. Each is a class in console.css.
type tone string

const (
	quiet  tone = "quiet"
	moving tone = "moving"
	good   tone = "good"
	warn   tone = "warn"
	bad    tone = "bad"
)

type pill struct {
	Text string
	Tone tone
}

func stagePill(state fulfillment.State, status tasso.Status) pill {
	switch {
	case state == fulfillment.Held || state == fulfillment.Unconfirmed:
		return pill{plainWords(string(state)), warn}
	case state.Stopped():
		return pill{plainWords(string(state)), quiet}
	case status == "":
		return pill{plainWords(string(state)), moving}
	case status == tasso.ResultsReady:
		return pill{plainWords(string(status)), good}
	case status.Troubled():
		return pill{plainWords(string(status)) + " at Tasso", bad}
	default:
		return pill{plainWords(string(status)), moving}
	}
}

func agreementPill(agreement admin.Agreement) pill {
	switch agreement {
	case admin.Agrees:
		return pill{"Recharge agrees", good}
	case admin.SwapDue:
		return pill{"Swap on its way", moving}
	case admin.SwapFailing:
		return pill{"Swap is failing", bad}
	case admin.Disagrees:
		return pill{"Recharge disagrees", bad}
	case admin.Ended:
		return pill{"Cancelled in Recharge", quiet}
	default:
		return pill{"Not compared yet", quiet}
	}
}

func deliveryPill(d inbox.Delivery) pill {
	if d.State == inbox.Pending && d.Attempts > 0 {
		return pill{"Failing", bad}
	}
	tones := map[inbox.State]tone{inbox.Pending: moving, inbox.Done: good, inbox.Ignored: quiet, inbox.Unreadable: bad}
	return pill{plainWords(string(d.State)), tones[d.State]}
}
