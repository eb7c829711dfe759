package notify

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"time"

	"onekit/internal/journal"
	"onekit/schema"
)

// A kind that has been alerted this often, and opens again each time it has cleared, is flapping.
const (
	flappingAfter = 3
	flappingGap   = 5 * time.Minute
)

// Alert is one message about the problems of one kind.
type Alert struct{ ID, Title, Text string }

// Alerter returns a worker that gathers an alert channel's notifications by
// kind. The first of a kind goes at once, later ones go together at growing
// gaps, and a note follows when none is open. console is the console's address.
func (o Outbox) Alerter(channel journal.Channel, console string, deliver func(context.Context, Alert) error) *Worker {
	w := o.worker(channel)
	w.attempt = alerter{w, console, deliver}.attempt
	return w
}

type alerter struct {
	*Worker
	console string
	deliver func(context.Context, Alert) error
}

// run is what a channel has lately been told of one kind. It is kept in the file, so that a restart changes nothing.
type run struct {
	At     schema.Time `json:"at"`     // of the last alert that told of new problems
	Alerts int         `json:"alerts"` // of those, since the kind was last quiet
	Open   bool        `json:"open"`   // the last word was that some are open
}

func (r run) gap(kind journal.Kind) time.Duration {
	gaps := []time.Duration{0, time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour}
	switch {
	case !r.Open && r.Alerts < flappingAfter:
		return 0
	case kind.Critical():
		return time.Minute
	case !r.Open:
		return flappingGap
	default:
		return gaps[min(r.Alerts, len(gaps)-1)]
	}
}

// after returns the run as an alert leaves it.
func (r run) after(d digest, now schema.Time) run {
	if d.opened > 0 {
		if quiet := now.Sub(r.At); quiet > 2*max(r.gap(d.kind), flappingGap) {
			r.Alerts = 0
		}
		r.At, r.Alerts = now, r.Alerts+1
	}
	r.Open = d.open > 0
	return r
}

func (a alerter) mark(kind journal.Kind) schema.Mark {
	return schema.Mark("alerted:" + string(a.Channel) + ":" + string(kind))
}

func (a alerter) run(r schema.Reader, kind journal.Kind) (last run, err error) {
	note, err := a.mark(kind).Note(r)
	if note == "" {
		return last, err
	}
	err = json.Unmarshal([]byte(note), &last)
	return last, err
}

func (a alerter) attempt(ctx context.Context, next journal.Notification) (func(*schema.Tx), error) {
	r, now, kind := a.DB.Read(ctx), a.DB.Now(), next.Notice.Kind
	last, err := a.run(r, kind)
	if err != nil {
		return nil, err
	}
	anyOpen, err := journal.CountAlerted(r, a.Channel, kind, 1)
	if err != nil {
		return nil, err
	}
	cleared, resent := last.Open && anyOpen == 0, next.Result == journal.Requeued
	if until := last.At.Add(last.gap(kind)); now < until && !cleared && !resent && next.Attempts == 0 {
		due, err := journal.AlertsDue(r, a.Channel, kind, now)
		due = slices.DeleteFunc(due, func(n journal.Notification) bool { return n.Attempts > 0 || n.Result == journal.Requeued })
		return func(tx *schema.Tx) { journal.Postpone(tx, until, NotYet("the next digest").Error(), due...) }, err
	}

	// All of the kind go together, due or not, so that none overtakes another.
	all, err := journal.AlertsDue(r, a.Channel, kind, math.MaxInt64)
	if len(all) == 0 || err != nil {
		return func(*schema.Tx) {}, err
	}
	d, err := a.digest(r, all)
	switch {
	case err != nil:
		return nil, err
	case d.opened == 0 && d.open > 0:
		return a.judge(NotNeeded("others of its kind are still open"), all...), nil
	case d.opened == 0 && !last.Open && !resent:
		return a.judge(NotNeeded("the channel knows of none that was open"), all...), nil
	}
	failure := a.deliver(ctx, Alert{messageID(all[0]), d.title(), d.text(a.console)})
	record := a.judge(failure, all...)
	if failure != nil {
		return record, nil
	}
	return func(tx *schema.Tx) {
		record(tx)
		note, err := json.Marshal(last.after(d, tx.Now))
		tx.Fail(err)
		a.mark(kind).Set(tx, tx.Now, string(note))
	}, nil
}

func (a alerter) digest(r schema.Reader, all []journal.Notification) (d digest, err error) {
	d.kind = all[0].Notice.Kind
	for _, n := range all {
		if n.Event != journal.ProblemOpened {
			continue
		}
		if d.opened++; d.opened <= maxListed {
			p, err := problemOf(r, n)
			if err != nil {
				return d, err
			}
			d.listed = append(d.listed, *p)
		}
	}
	// Counted last, so that a problem which has just opened is never called closed.
	d.open, err = journal.CountAlerted(r, a.Channel, d.kind, -1)
	return d, err
}
