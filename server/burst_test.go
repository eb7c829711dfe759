package server

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"onekit/internal/inbox"
)

func TestDispatchTricklesInABurstUntilItIsAMinuteBehind(t *testing.T) {
	t.Parallel()
	var behind atomic.Int64
	start := time.Now()
	s, err := Open(t.Context(), Config{
		DB: filepath.Join(t.TempDir(), "onekit.db"), AdminListen: "127.0.0.1:0", RetryBase: time.Second, Log: slog.New(slog.DiscardHandler),
		Now: func() time.Time { return start.Add(time.Duration(behind.Load())) },
	})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for i := range 100 {
		if _, err := s.intake.store(inbox.Wrap(inbox.Recharge, "", "", fmt.Appendf(nil, `{"other":%d}`, i))); err != nil {
			t.Fatal(err)
		}
	}
	left := func(ctx context.Context) int {
		// A last webhook that lies just ahead keeps the burst on, however slow the machine.
		s.intake.length, s.intake.last = burstLength, time.Now().Add(time.Hour)
		if _, err := s.dispatchPaced(ctx); err != nil {
			t.Fatal(err)
		}
		backlog, err := inbox.Undispatched(s.db.Read(ctx))
		if err != nil {
			t.Fatal(err)
		}
		return backlog.Count
	}
	if got := left(t.Context()); got != 100-burstBatch {
		t.Errorf("%d are left after one pass in a burst, want %d", got, 100-burstBatch)
	}
	behind.Store(int64(maxDispatchLag))
	if got := left(t.Context()); got != 0 {
		t.Errorf("%d are left after a minute, want none", got)
	}
}
