package journal_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/schema"
)

func (f *file) nextDue(channel journal.Channel) *journal.Notification {
	return must(journal.NextDue(f.read(), channel, f.now))
}

// sendAll finishes a channel's due notifications, and returns them in the order in which they came up.
func (f *file) sendAll(channel journal.Channel) (sent []string) {
	f.t.Helper()
	for n := f.nextDue(channel); n != nil; n = f.nextDue(channel) {
		sent = append(sent, fmt.Sprint(n.Subject, " ", n.Event))
		f.write(func(tx *schema.Tx) { journal.Finish(tx, journal.Sent, "sent", *n) })
	}
	return sent
}

// failNext records a failed try of the next event, to be repeated in a minute.
func (f *file) failNext() {
	f.t.Helper()
	n := *f.nextDue(journal.Events)
	f.write(func(tx *schema.Tx) { journal.Retry(tx, tx.Now.Add(time.Minute), "HTTP 500", n) })
}

func TestBacklogGoesOutOldestFirst(t *testing.T) {
	t.Parallel()
	f := newFile(t)
	f.setChannels(journal.Events)
	f.announce(1, journal.KitOrdered, journal.KitShipped)
	f.announce(2, journal.KitOrdered)
	f.announce(1, journal.KitDelivered)
	wantEqual(t, "sent", f.sendAll(journal.Events), []string{"order:1 kit.ordered", "order:1 kit.shipped", "order:2 kit.ordered", "order:1 kit.delivered"})
}

func TestFailedNotificationBlocksOnlyItsOwnSubjectAndChannel(t *testing.T) {
	t.Parallel()
	f := newFile(t)
	f.setChannels(journal.Events, journal.Tracking)
	f.announce(1, journal.KitOrdered, journal.KitShipped)
	f.failNext()
	f.announce(2, journal.KitOrdered)
	wantEqual(t, "events before the retry", f.sendAll(journal.Events), []string{"order:2 kit.ordered"})
	wantEqual(t, "tracking", f.sendAll(journal.Tracking), []string{"order:1 kit.shipped"})

	f.now = f.now.Add(time.Hour)
	f.announce(3, journal.KitOrdered) // a first try goes before an overdue retry
	wantEqual(t, "events", f.sendAll(journal.Events), []string{"order:3 kit.ordered", "order:1 kit.ordered", "order:1 kit.shipped"})
}

func TestAlertsOfOneSubjectAreDueTogether(t *testing.T) {
	t.Parallel()
	f := newFile(t)
	f.setChannels(journal.AlertHook)
	f.write(func(tx *schema.Tx) {
		journal.Open(tx, journal.Problem{Kind: journal.LikelyGift, Subject: journal.Order(1)})
		journal.Open(tx, journal.Problem{Kind: journal.BadAddress, Subject: journal.Order(1)})
		journal.Close(tx, journal.Order(1), journal.BadAddress)
	})
	wantEqual(t, "alerts of one kind", len(must(journal.AlertsDue(f.read(), journal.AlertHook, journal.BadAddress, f.now))), 2)
}

func TestChannelsProblemClosesWhenNothingOnItIsFailing(t *testing.T) {
	t.Parallel()
	f := newFile(t)
	f.setChannels(journal.Events)
	f.announce(1, journal.KitOrdered)
	f.announce(2, journal.KitOrdered)
	f.failNext()
	f.write(func(tx *schema.Tx) {
		journal.SetFailing(tx, true, journal.Problem{Kind: journal.NotificationFailing, Subject: journal.Events.Subject()})
	})
	for _, open := range []int{1, 0} {
		wantEqual(t, "sent", len(f.sendAll(journal.Events)), 1)
		wantEqual(t, "open problems", len(must(journal.ProblemsOf(f.read(), journal.Events.Subject()))), open)
		f.now = f.now.Add(time.Minute)
	}
}

func TestDebtsFindMissingAndStuckNotifications(t *testing.T) {
	t.Parallel()
	f := newFile(t)
	f.setChannels(journal.Events, journal.Tracking)
	f.announce(1, journal.KitOrdered, journal.KitDelivered)
	wantEqual(t, "debts of a sound file", len(must(journal.Debts(f.read()))), 0)

	// The second is then queued behind a row that no longer exists.
	f.write(func(tx *schema.Tx) { tx.ExecOne("DELETE FROM notifications WHERE event = ?", journal.KitOrdered) })
	debts := must(journal.Debts(f.read()))
	wantEqual(t, "debts", len(debts), 2)
	for _, debt := range slices.Repeat(debts, 2) {
		f.write(debt.Settle)
	}
	wantEqual(t, "debts after the repair", len(must(journal.Debts(f.read()))), 0)
	wantEqual(t, "sent", slices.Sorted(slices.Values(f.sendAll(journal.Events))), []string{"order:1 kit.delivered", "order:1 kit.ordered"})
}
