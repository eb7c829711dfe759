package console

import (
	"strings"

	"onekit/internal/journal"
	"onekit/server/admin"
)

// maxMoments bounds a timeline: a subscriber of some years has thousands.
const maxMoments = 200

type timeline struct {
	Days    []timelineDay
	Earlier int // moments that are left out
}

type timelineDay struct {
	Date    string
	Moments []moment
}

type moment struct {
	admin.Moment
	Title string
	Tone  tone
}

// newTimeline groups the latest moments by day, oldest first.
func newTimeline(moments []admin.Moment) timeline {
	line := timeline{Earlier: max(len(moments)-maxMoments, 0)}
	for _, m := range moments[line.Earlier:] {
		date := m.At.Time().Format("Monday, Jan 2, 2006")
		if len(line.Days) == 0 || line.Days[len(line.Days)-1].Date != date {
			line.Days = append(line.Days, timelineDay{Date: date})
		}
		last := &line.Days[len(line.Days)-1]
		last.Moments = append(last.Moments, moment{m, titleOf(m), toneOf(m)})
	}
	return line
}

func titleOf(m admin.Moment) string {
	if m.Event == "delivery" {
		return "Received" // beside a parcel's progress, "delivery" would mislead
	}
	return plainWords(m.Event)
}

func toneOf(m admin.Moment) tone {
	switch m.Event {
	case journal.ProblemOpened, "kit.held", "kit.unconfirmed":
		return warn
	case journal.KitOrdered, journal.KitShipped, journal.KitDelivered, journal.KitAtLab, journal.KitResultsReady, journal.RotationAdvanced:
		return good
	}
	switch {
	case strings.HasSuffix(m.Event, "_failed"):
		return bad
	case m.Actor != "":
		return moving
	default:
		return quiet
	}
}
