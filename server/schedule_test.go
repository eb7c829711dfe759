package server

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestAJobRunsAtStartNeverOverlapsAndIsWaitedFor(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var begun, ended atomic.Int32
		slow := func(context.Context, JobName) error {
			if begun.Add(1) != ended.Load()+1 {
				t.Error("two runs overlap")
			}
			time.Sleep(150 * time.Second) // longer than its interval, and than gocron waits
			ended.Add(1)
			return nil
		}
		// Runs begin after 0, 3, 6 and 9 minutes.
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
		defer cancel()
		if err := schedule(ctx, []job{{name: "slow", every: time.Minute}}, slow); err != nil || begun.Load() != 4 || ended.Load() != 4 {
			t.Errorf("%d runs began and %d ended, want 4; the error is %v", begun.Load(), ended.Load(), err)
		}
	})
}
