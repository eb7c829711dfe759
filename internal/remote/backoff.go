package remote

import (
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
