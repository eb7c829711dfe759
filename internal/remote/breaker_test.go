package remote_test

import (
	"testing"
	"time"

	"onekit/internal/remote"
)

func TestBreakerOpensForLongerAfterEachFailureUntilASuccess(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		breaker remote.Breaker
		seconds []int // the longest wait after each failure
	}{
		"by default":         {remote.Breaker{}, []int{1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300}},
		"tolerating two":     {remote.Breaker{Tolerated: 2}, []int{0, 0, 1, 2, 4}},
		"with its own limit": {remote.Breaker{MaxDoublings: 3}, []int{1, 2, 4, 4, 4}},
		"with both":          {remote.Breaker{Tolerated: 1, MaxDoublings: 2}, []int{0, 1, 2, 2}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			breaker, now := c.breaker, time.Date(2027, time.March, 1, 9, 0, 0, 0, time.UTC)
			breaker.Backoff = remote.Backoff(time.Second)
			for range 2 { // a success starts the series again
				if breaker.Open(now) || breaker.Failures() != 0 {
					t.Fatalf("with no failure it is open, or counts %d", breaker.Failures())
				}
				for i, seconds := range c.seconds {
					breaker.Failed(now)
					wait := time.Duration(seconds) * time.Second
					if wait > 0 && !breaker.Open(now.Add(wait*3/4-1)) || breaker.Open(now.Add(wait)) || breaker.Failures() != i+1 {
						t.Fatalf("after failure %d it counts %d, or is not open for 75%% to 100%% of %s", i+1, breaker.Failures(), wait)
					}
					now = now.Add(wait)
				}
				breaker.Succeeded()
			}
		})
	}
}
