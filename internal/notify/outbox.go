// Package notify sends the notifications that the journal has queued: alerts,
// events for the shop's own app, and email to subscribers.
//
// A notification is sent and then marked as sent, so a crash between the two
// repeats it, under the same id, and no crash loses it.
package notify

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"onekit/internal/journal"
	"onekit/internal/remote"
	"onekit/schema"
)

const (
	// failingAfter is how many failures, of one notification or in a row, make a problem.
	failingAfter = 5
	// maxDoublings keeps a channel's backoff near a minute: a run of failures
	// may be a run of bad notifications, with good ones behind it.
	maxDoublings = 6
	// shutdownGrace lets a send that is under way end, so that a restart does not repeat it.
	shutdownGrace = 5 * time.Second
)

// NotNeeded is a sender's verdict that a notification should never go, and why.
type NotNeeded string

func (why NotNeeded) Error() string { return "not sent: " + string(why) }

// AlreadyThere is NotNeeded for a receiver that has the news by other means.
type AlreadyThere string

func (why AlreadyThere) Error() string { return NotNeeded(why).Error() }

// NotYet is a sender's verdict that a notification must wait, and for what.
type NotYet string

func (what NotYet) Error() string { return "waiting for " + string(what) }

// Send delivers one notification. Its error is stored and logged, so it holds no personal data and no secret.
type Send func(context.Context, journal.Notification) error

// Outbox is what every channel works with.
type Outbox struct {
	DB      *schema.DB
	Log     *slog.Logger
	Backoff remote.Backoff
}

// Worker sends one channel's notifications. One goroutine calls its Pass.
type Worker struct {
	Outbox
	Channel journal.Channel

	// attempt deals with a notification that is due, and returns what to write down.
	attempt func(context.Context, journal.Notification) (record func(*schema.Tx), err error)
	// unrecorded outlives a failed write, so that a full disk does not repeat a send.
	unrecorded func(*schema.Tx)
	breaker    remote.Breaker
	// refusedUntil spaces out refusals, which show that the receiver is up and so leave the breaker alone.
	refusedUntil schema.Time
}

// Worker returns a worker that hands the channel's notifications to send, one at a time.
func (o Outbox) Worker(channel journal.Channel, send Send) *Worker {
	w := o.worker(channel)
	w.attempt = func(ctx context.Context, n journal.Notification) (func(*schema.Tx), error) {
		// A panic is this notification's failure, and must not hold up the rest.
		return w.judge(schema.Safely(func() error { return send(ctx, n) }), n), nil
	}
	return w
}

func (o Outbox) worker(channel journal.Channel) *Worker {
	return &Worker{Outbox: o, Channel: channel, breaker: remote.Breaker{Backoff: o.Backoff, MaxDoublings: maxDoublings}}
}

// Pass deals with the next notification that is due, and reports whether there was one.
func (w *Worker) Pass(ctx context.Context) (more bool, err error) {
	if w.unrecorded == nil {
		n, err := w.next(ctx)
		if n == nil || err != nil {
			return false, err
		}
		sending, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		defer context.AfterFunc(ctx, func() { time.AfterFunc(shutdownGrace, cancel) })()
		if w.unrecorded, err = w.attempt(sending, *n); err != nil {
			return false, err
		}
	}
	if err := w.DB.Write(context.WithoutCancel(ctx), func(tx *schema.Tx) error { w.unrecorded(tx); return nil }); err != nil {
		return false, err
	}
	w.unrecorded = nil
	return true, nil
}

func (w *Worker) next(ctx context.Context) (*journal.Notification, error) {
	r, now := w.DB.Read(ctx), w.DB.Now()
	if now < w.refusedUntil || w.breaker.Open(now.Time()) {
		return nil, nil
	}
	n, err := journal.NextDue(r, w.Channel, now)
	if n == nil || err != nil || w.Channel.IsAlert() {
		return n, err
	}
	if paused, err := schema.Paused.At(r); paused != 0 || err != nil {
		return nil, err
	}
	return n, nil
}

// judge takes the result of sending one message, which stood for the notifications, and returns what to write down.
func (w *Worker) judge(err error, notifications ...journal.Notification) func(*schema.Tx) {
	if err == nil {
		w.breaker.Succeeded()
		return func(tx *schema.Tx) { journal.Finish(tx, journal.Sent, "sent", notifications...) }
	}
	if why, ok := errors.AsType[NotNeeded](err); ok {
		return func(tx *schema.Tx) { journal.Finish(tx, journal.NotNeeded, why.Error(), notifications...) }
	}
	if why, ok := errors.AsType[AlreadyThere](err); ok {
		return func(tx *schema.Tx) { journal.Finish(tx, journal.AlreadyThere, why.Error(), notifications...) }
	}
	first := notifications[0]
	if what, ok := errors.AsType[NotYet](err); ok {
		return func(tx *schema.Tx) {
			// The longer it has waited, the less often it is looked at.
			wait := min(max(tx.Now.Sub(first.At), time.Duration(w.Backoff)), 300*time.Duration(w.Backoff))
			journal.Postpone(tx, tx.Now.Add(wait), what.Error(), notifications...)
		}
	}

	// The notification backs off in case the fault is its own, and the channel in case it is the receiver's.
	if remote.OutcomeOf(err) == remote.Refused {
		w.refusedUntil = w.DB.Now().Add(w.Backoff.After(1, first.ID))
	} else {
		w.breaker.Failed(w.DB.Now().Time())
	}
	attempts := first.Attempts + 1
	w.Log.Warn("a notification failed", "channel", w.Channel, "notification", first.ID, "subject", first.Subject, "attempts", attempts, "error", err)
	return func(tx *schema.Tx) {
		journal.Retry(tx, tx.Now.Add(w.Backoff.After(attempts, first.ID)), err.Error(), notifications...)
		vendor, _ := journal.OutageOf(tx.Reader, journal.Vendor(remote.VendorOf(err)))
		if max(attempts, w.breaker.Failures()) >= failingAfter && !vendor.Ongoing {
			journal.SetFailing(tx, true, journal.Problem{Kind: journal.NotificationFailing, Subject: w.Channel.Subject(), Private: err.Error(),
				Cause: fmt.Sprintf("the %s channel keeps failing, last on notification %d", w.Channel, first.ID)})
		}
	}
}

// messageID names a notification to its receiver. It leaves out the row's id,
// so that an event which a restored file goes through again has the same name.
func messageID(n journal.Notification) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\n%s\n%s\n%s", n.Subject, n.Event, n.Notice.Instance, n.Notice.Kind))
	return fmt.Sprintf("msg_%x", sum[:16])
}
