package journal_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/internal/sim/dbtest"
	"onekit/schema"
)

func nextDue(f *dbtest.File, channel journal.Channel) *journal.Notification {
	return dbtest.Must(journal.NextDue(f.Read(), channel, f.Now))
}

// sendAll finishes a channel's due notifications, and returns them in the order in which they came up.
func sendAll(f *dbtest.File, channel journal.Channel) (sent []string) {
	f.T.Helper()
	for n := nextDue(f, channel); n != nil; n = nextDue(f, channel) {
		sent = append(sent, fmt.Sprint(n.Subject, " ", n.Event))
		f.Write(func(tx *schema.Tx) { journal.Finish(tx, journal.Sent, "sent", *n) })
	}
	return sent
}

// failNext records a failed try of the next event, to be repeated in a minute.
func failNext(f *dbtest.File) {
	f.T.Helper()
	n := *nextDue(f, journal.Events)
	f.Write(func(tx *schema.Tx) { journal.Retry(tx, tx.Now.Add(time.Minute), "HTTP 500", n) })
}

func TestBacklogGoesOutOldestFirst(t *testing.T) {
	t.Parallel()
	f := dbtest.New(t)
	setChannels(f, journal.Events)
	announce(f, 1, journal.KitOrdered, journal.KitShipped)
	announce(f, 2, journal.KitOrdered)
	announce(f, 1, journal.KitDelivered)
	dbtest.WantEqual(t, "sent", sendAll(f, journal.Events), []string{"order:1 kit.ordered", "order:1 kit.shipped", "order:2 kit.ordered", "order:1 kit.delivered"})
}

func TestFailedNotificationBlocksOnlyItsOwnSubjectAndChannel(t *testing.T) {
	t.Parallel()
	f := dbtest.New(t)
	setChannels(f, journal.Events, journal.Tracking)
	announce(f, 1, journal.KitOrdered, journal.KitShipped)
	failNext(f)
	announce(f, 2, journal.KitOrdered)
	dbtest.WantEqual(t, "events before the retry", sendAll(f, journal.Events), []string{"order:2 kit.ordered"})
	dbtest.WantEqual(t, "tracking", sendAll(f, journal.Tracking), []string{"order:1 kit.shipped"})

	f.Now = f.Now.Add(time.Hour)
	announce(f, 3, journal.KitOrdered) // a first try goes before an overdue retry
	dbtest.WantEqual(t, "events", sendAll(f, journal.Events), []string{"order:3 kit.ordered", "order:1 kit.ordered", "order:1 kit.shipped"})
}

func TestAlertsOfOneSubjectAreDueTogether(t *testing.T) {
	t.Parallel()
	f := dbtest.New(t)
	setChannels(f, journal.AlertHook)
	f.Write(func(tx *schema.Tx) {
		journal.Open(tx, journal.Problem{Kind: journal.LikelyGift, Subject: journal.Order(1)})
		journal.Open(tx, journal.Problem{Kind: journal.BadAddress, Subject: journal.Order(1)})
		journal.Close(tx, journal.Order(1), journal.BadAddress)
	})
	dbtest.WantEqual(t, "alerts of one kind", len(dbtest.Must(journal.AlertsDue(f.Read(), journal.AlertHook, journal.BadAddress, f.Now))), 2)
}

func TestChannelsProblemClosesWhenNothingOnItIsFailing(t *testing.T) {
	t.Parallel()
	f := dbtest.New(t)
	setChannels(f, journal.Events)
	announce(f, 1, journal.KitOrdered)
	announce(f, 2, journal.KitOrdered)
	failNext(f)
	f.Write(func(tx *schema.Tx) {
		journal.SetFailing(tx, true, journal.Problem{Kind: journal.NotificationFailing, Subject: journal.Events.Subject()})
	})
	for _, open := range []int{1, 0} {
		dbtest.WantEqual(t, "sent", len(sendAll(f, journal.Events)), 1)
		dbtest.WantEqual(t, "open problems", len(dbtest.Must(journal.ProblemsOf(f.Read(), journal.Events.Subject()))), open)
		f.Now = f.Now.Add(time.Minute)
	}
}

func TestDebtsFindMissingAndStuckNotifications(t *testing.T) {
	t.Parallel()
	f := dbtest.New(t)
	setChannels(f, journal.Events, journal.Tracking)
	announce(f, 1, journal.KitOrdered, journal.KitDelivered)
	dbtest.WantEqual(t, "debts of a sound file", len(dbtest.Must(journal.Debts(f.Read()))), 0)

	// The second is then queued behind a row that no longer exists.
	f.Write(func(tx *schema.Tx) { tx.ExecOne("DELETE FROM notifications WHERE event = ?", journal.KitOrdered) })
	debts := dbtest.Must(journal.Debts(f.Read()))
	dbtest.WantEqual(t, "debts", len(debts), 2)
	for _, debt := range slices.Repeat(debts, 2) {
		f.Write(debt.Settle)
	}
	dbtest.WantEqual(t, "debts after the repair", len(dbtest.Must(journal.Debts(f.Read()))), 0)
	dbtest.WantEqual(t, "sent", slices.Sorted(slices.Values(sendAll(f, journal.Events))), []string{"order:1 kit.delivered", "order:1 kit.ordered"})
}
