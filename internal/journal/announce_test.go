package journal_test

import (
	"fmt"
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/schema"
)

func (f *file) setChannels(on ...journal.Channel) {
	f.t.Helper()
	f.write(func(tx *schema.Tx) { journal.SetChannels(tx, on) })
}

// announce announces an order's events, a second apart.
func (f *file) announce(order int64, events ...string) {
	f.t.Helper()
	for _, event := range events {
		f.now = f.now.Add(time.Second)
		f.write(func(tx *schema.Tx) {
			journal.Announce(tx, journal.Entry{Subject: journal.Order(order), Event: event}, journal.Notice{})
		})
	}
}

func TestEachEventIsQueuedForItsChannels(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		subject journal.Subject
		event   string
		want    []journal.Channel
	}{
		{journal.Order(1), journal.KitOrdered, []journal.Channel{journal.Events, journal.CustomerEmail}},
		{journal.Order(1), journal.KitShipped, []journal.Channel{journal.Events, journal.CustomerEmail, journal.Tracking}},
		{journal.Order(1), journal.KitResultsReady, []journal.Channel{journal.Events}},
		{journal.Order(1), journal.KitNotReturned, []journal.Channel{journal.CustomerEmail}},
		{journal.Order(1), journal.ProblemOpened, []journal.Channel{journal.AlertHook, journal.AlertEmail, journal.Events}},
		{journal.Order(1), journal.ProblemClosed, []journal.Channel{journal.AlertHook, journal.AlertEmail}},
		{journal.Subscriber(1), journal.ProblemOpened, []journal.Channel{journal.AlertHook, journal.AlertEmail}},
		{journal.AlertHook.Subject(), journal.ProblemOpened, []journal.Channel{journal.AlertEmail}},
		{journal.Order(1), "something.else", nil},
	} {
		t.Run(fmt.Sprint(c.subject, " ", c.event), func(t *testing.T) {
			t.Parallel()
			f := newFile(t)
			f.setChannels(journal.Channels()...)
			f.write(func(tx *schema.Tx) {
				journal.Announce(tx, journal.Entry{Subject: c.subject, Event: c.event}, journal.Notice{})
			})
			var got []journal.Channel
			for _, n := range must(journal.NotificationsOf(f.read(), c.subject)) {
				got = append(got, n.Channel)
			}
			wantEqual(t, "channels", got, c.want)
			wantEqual(t, "history", f.events(c.subject), []string{c.event})
		})
	}
}

func TestEventIsQueuedOncePerInstance(t *testing.T) {
	t.Parallel()
	f := newFile(t)
	f.setChannels(journal.Events)
	for _, c := range []struct {
		instance string
		sent     int
	}{{"1", 1}, {"1", 0}, {"2", 1}} {
		f.write(func(tx *schema.Tx) {
			journal.Announce(tx, journal.Entry{Subject: journal.Subscriber(1), Event: journal.RotationAdvanced}, journal.Notice{Instance: c.instance})
		})
		wantEqual(t, "sent for instance "+c.instance, len(f.sendAll(journal.Events)), c.sent)
	}
}

func TestChannelGetsOnlyWhatHappensWhileItIsOn(t *testing.T) {
	t.Parallel()
	f := newFile(t)
	f.setChannels(journal.Events, journal.CustomerEmail)
	f.announce(1, journal.KitOrdered)
	f.setChannels(journal.CustomerEmail)
	f.announce(1, journal.KitShipped)
	f.setChannels(journal.Events, journal.CustomerEmail)
	f.announce(1, journal.KitDelivered)
	wantEqual(t, "the result of what was waiting", must(journal.GetNotification(f.read(), 1)).Result, journal.TurnedOff)
	wantEqual(t, "debts", len(must(journal.Debts(f.read()))), 0)
	wantEqual(t, "events", f.sendAll(journal.Events), []string{"order:1 kit.delivered"})
	wantEqual(t, "emails", f.sendAll(journal.CustomerEmail), []string{"order:1 kit.ordered", "order:1 kit.shipped"})
}
