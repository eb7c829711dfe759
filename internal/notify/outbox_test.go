package notify

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/internal/remote"
	"onekit/internal/sim/dbtest"
	"onekit/schema"
)

// backlog returns an outbox in which so many orders each wait to be told of two events.
func backlog(t testing.TB, orders int64, now func() time.Time) Outbox {
	db := dbtest.Open(t, now)
	err := db.Write(t.Context(), func(tx *schema.Tx) error {
		journal.SetChannels(tx, []journal.Channel{journal.Events})
		for _, event := range []string{journal.KitOrdered, journal.KitShipped} {
			for id := range orders {
				journal.Announce(tx, journal.Entry{Subject: journal.Order(id + 1), Event: event}, journal.Notice{})
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return Outbox{DB: db, Log: slog.New(slog.DiscardHandler), Backoff: remote.Backoff(2 * time.Second)}
}

func drain(t testing.TB, w *Worker) {
	for more := true; more; {
		var err error
		if more, err = w.Pass(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
}

func TestDownReceiverIsTriedAboutOnceAMinute(t *testing.T) {
	t.Parallel()
	now, tries := time.Unix(1_800_000_000, 0), 0
	w := backlog(t, 500, func() time.Time { return now }).Worker(journal.Events, func(context.Context, journal.Notification) error {
		tries++
		return &remote.Error{Outcome: remote.TryAgain}
	})
	for range 3600 {
		drain(t, w)
		now = now.Add(time.Second)
	}
	if tries < 55 || tries > 80 {
		t.Errorf("with 1,000 waiting, it was tried %d times in an hour", tries)
	}
}

func TestPanicFailsOneNotificationAndNotTheChannel(t *testing.T) {
	t.Parallel()
	now := time.Unix(1_800_000_000, 0)
	var sent []string
	w := backlog(t, 2, func() time.Time { return now }).Worker(journal.Events, func(_ context.Context, n journal.Notification) error {
		if n.Subject == journal.Order(1) {
			panic("a bug")
		}
		sent = append(sent, fmt.Sprint(n.Subject, " ", n.Event))
		return nil
	})
	drain(t, w)
	now = now.Add(2 * time.Second)
	drain(t, w)
	if want := []string{"order:2 kit.ordered", "order:2 kit.shipped"}; !slices.Equal(sent, want) {
		t.Errorf("sent %v, want %v", sent, want)
	}
}

func TestMessageIDSurvivesARestoreAndTellsEventsApart(t *testing.T) {
	t.Parallel()
	n := journal.Notification{ID: 1, At: 1, Subject: journal.Order(1), Event: journal.KitShipped}
	restored, replaced := n, n
	restored.ID, restored.At, replaced.Notice.Instance = 2, 2, "order-2"
	if messageID(n) != messageID(restored) || messageID(n) == messageID(replaced) {
		t.Errorf("first %s, restored %s, replaced %s", messageID(n), messageID(restored), messageID(replaced))
	}
}

// BenchmarkDrain shows that the cost of a notification does not grow with the backlog.
func BenchmarkDrain(b *testing.B) {
	for _, rows := range []int64{1000, 10_000, 100_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			var sent float64
			for b.Loop() {
				b.StopTimer()
				w := backlog(b, rows/2, nil).Worker(journal.Events, func(context.Context, journal.Notification) error { sent++; return nil })
				b.StartTimer()
				drain(b, w)
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/sent, "µs/notification")
		})
	}
}
