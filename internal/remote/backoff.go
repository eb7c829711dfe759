package remote

import (
	"cmp"
	"math/rand/v2"
	"time"
)

// Backoff is the first wait of a series that doubles up to 300 times that.
type Backoff time.Duration

// After returns the wait after so many failures in a row, less up to a quarter
// of jitter. The jitter is drawn from key, the id of whatever failed, so that
// rows which failed together spread out and a simulation still replays.
func (b Backoff) After(failures int, key int64) time.Duration {
	wait := time.Duration(b) * min(time.Duration(1)<<min(max(failures-1, 0), 9), 300)
	jitter := rand.New(rand.NewPCG(uint64(key), uint64(failures))).Float64() / 4
	return wait - time.Duration(float64(wait)*jitter)
}

// Breaker keeps a worker from calling while its calls keep failing. It belongs to one goroutine.
type Breaker struct {
	Backoff      Backoff
	Tolerated    int // failures in a row that cause no wait
	MaxDoublings int // of the wait; 0 leaves the limit to Backoff

	failures int
	until    time.Time
}

// Failed counts a failure, and opens the breaker for longer than the last one did.
func (b *Breaker) Failed(now time.Time) {
	if b.failures++; b.failures > b.Tolerated {
		b.until = now.Add(b.Backoff.After(min(b.failures-b.Tolerated, cmp.Or(b.MaxDoublings, b.failures)), 0))
	}
}

// Succeeded ends the run of failures.
func (b *Breaker) Succeeded() { b.failures = 0 }

// Failures is how many calls have failed in a row.
func (b *Breaker) Failures() int { return b.failures }

// Open reports whether calls must wait.
func (b *Breaker) Open(now time.Time) bool { return now.Before(b.until) }
