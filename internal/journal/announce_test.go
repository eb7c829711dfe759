package journal_test

import (
	"fmt"
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/internal/sim/dbtest"
	"onekit/schema"
)

func setChannels(f *dbtest.File, on ...journal.Channel) {
	f.T.Helper()
	f.Write(func(tx *schema.Tx) { journal.SetChannels(tx, on) })
}

// announce announces an order's events, a second apart.
func announce(f *dbtest.File, order int64, events ...string) {
	f.T.Helper()
	for _, event := range events {
		f.Now = f.Now.Add(time.Second)
		f.Write(func(tx *schema.Tx) {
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
			f := dbtest.New(t)
			setChannels(f, journal.Channels()...)
			f.Write(func(tx *schema.Tx) {
				journal.Announce(tx, journal.Entry{Subject: c.subject, Event: c.event}, journal.Notice{})
			})
			var got []journal.Channel
			for _, n := range dbtest.Must(journal.NotificationsOf(f.Read(), c.subject)) {
				got = append(got, n.Channel)
			}
			dbtest.WantEqual(t, "channels", got, c.want)
			dbtest.WantEqual(t, "history", events(f, c.subject), []string{c.event})
		})
	}
}

func TestEventIsQueuedOncePerInstance(t *testing.T) {
	t.Parallel()
	f := dbtest.New(t)
	setChannels(f, journal.Events)
	for _, c := range []struct {
		instance string
		sent     int
	}{{"1", 1}, {"1", 0}, {"2", 1}} {
		f.Write(func(tx *schema.Tx) {
			journal.Announce(tx, journal.Entry{Subject: journal.Subscriber(1), Event: journal.RotationAdvanced}, journal.Notice{Instance: c.instance})
		})
		dbtest.WantEqual(t, "sent for instance "+c.instance, len(sendAll(f, journal.Events)), c.sent)
	}
}

func TestChannelGetsOnlyWhatHappensWhileItIsOn(t *testing.T) {
	t.Parallel()
	f := dbtest.New(t)
	setChannels(f, journal.Events, journal.CustomerEmail)
	announce(f, 1, journal.KitOrdered)
	setChannels(f, journal.CustomerEmail)
	announce(f, 1, journal.KitShipped)
	setChannels(f, journal.Events, journal.CustomerEmail)
	announce(f, 1, journal.KitDelivered)
	dbtest.WantEqual(t, "the result of what was waiting", dbtest.Must(journal.GetNotification(f.Read(), 1)).Result, journal.TurnedOff)
	dbtest.WantEqual(t, "debts", len(dbtest.Must(journal.Debts(f.Read()))), 0)
	dbtest.WantEqual(t, "events", sendAll(f, journal.Events), []string{"order:1 kit.delivered"})
	dbtest.WantEqual(t, "emails", sendAll(f, journal.CustomerEmail), []string{"order:1 kit.ordered", "order:1 kit.shipped"})
}
