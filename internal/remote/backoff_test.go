package remote_test

import (
	"math"
	"testing"
	"time"

	"onekit/internal/remote"
)

func TestBackoffDoublesToItsCapWithRepeatableJitter(t *testing.T) {
	t.Parallel()
	backoff := remote.Backoff(time.Second)
	for failures, seconds := range map[int]int{-1: 1, 0: 1, 1: 1, 2: 2, 3: 4, 9: 256, 10: 300, 64: 300, math.MaxInt: 300} {
		most, waits := time.Duration(seconds)*time.Second, make(map[time.Duration]bool)
		for key := range int64(100) {
			wait := backoff.After(failures, key)
			if wait > most || wait < most*3/4 || wait != backoff.After(failures, key) {
				t.Fatalf("After(%d, %d) = %s, want a steady 75%% to 100%% of %s", failures, key, wait, most)
			}
			waits[wait] = true
		}
		if len(waits) < 90 {
			t.Errorf("after %d failures, 100 keys gave only %d waits", failures, len(waits))
		}
	}
}
