package console

import (
	"fmt"
	"strings"

	"onekit/fulfillment"
	"onekit/internal/journal"
)

// maxEntries bounds a timeline: a subscriber of some years has thousands.
const maxEntries = 200

type timeline struct {
	Days    []timelineDay
	Earlier int // entries that are left out
}

type timelineDay struct {
	Date    string
	Entries []timelineEntry
}

type timelineEntry struct {
	journal.Entry
	Title string
	Tone  tone
}

// newTimeline groups the latest entries by day, oldest first.
func newTimeline(entries []journal.Entry) timeline {
	line := timeline{Earlier: max(len(entries)-maxEntries, 0)}
	several := make(map[int64]bool)
	for _, e := range entries {
		if kitNumber(e) > 1 {
			several[e.Subject.ID()] = true
		}
	}
	for _, e := range entries[line.Earlier:] {
		date := e.At.Time().Format("Monday, Jan 2, 2006")
		if len(line.Days) == 0 || line.Days[len(line.Days)-1].Date != date {
			line.Days = append(line.Days, timelineDay{Date: date})
		}
		last := &line.Days[len(line.Days)-1]
		entry := timelineEntry{Entry: e, Title: titleOf(e), Tone: toneOf(e)}
		if n := kitNumber(e); n > 0 && several[e.Subject.ID()] {
			entry.Title = fmt.Sprint("Kit ", n, " ", strings.TrimPrefix(strings.ToLower(entry.Title), "kit "))
		}
		last.Entries = append(last.Entries, entry)
	}
	return line
}

// kitNumber says which of an order's kits an entry is about, or is 0.
func kitNumber(e journal.Entry) int {
	ref, ok := fulfillment.ParseRef(e.Subject.Name())
	if !ok || e.Subject.Noun() != "order" || !strings.HasPrefix(e.Event, "kit.") && !strings.HasPrefix(e.Event, "problem.") {
		return 0
	}
	return ref.Number
}

func titleOf(e journal.Entry) string {
	if e.Event == "delivery" {
		return "Received" // beside a parcel's progress, "delivery" would mislead
	}
	return plainWords(e.Event)
}

func toneOf(e journal.Entry) tone {
	switch e.Event {
	case journal.ProblemOpened, "kit.held", "kit.unconfirmed":
		return warn
	case journal.KitOrdered, journal.KitShipped, journal.KitDelivered, journal.KitAtLab, journal.KitResultsReady, journal.RotationAdvanced:
		return good
	}
	switch {
	case strings.HasSuffix(e.Event, "_failed"):
		return bad
	case e.Actor != "":
		return moving
	default:
		return quiet
	}
}
