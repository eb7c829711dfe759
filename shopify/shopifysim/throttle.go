package shopifysim

import "time"

type throttle struct {
	pending int // requests still to be throttled
	wait    time.Duration
	count   int
}

type throttleStatus struct {
	Maximum     float64 `json:"maximumAvailable"`
	Available   float64 `json:"currentlyAvailable"`
	RestoreRate float64 `json:"restoreRate"`
}

// next returns the status of the bucket of points for a request. It is full unless ThrottleNext was called.
func (t *throttle) next(cost int) throttleStatus {
	if t.pending == 0 {
		return throttleStatus{maxCost, maxCost, restoreRate}
	}
	t.pending--
	t.count++
	return throttleStatus{maxCost, 0, float64(cost) / t.wait.Seconds()}
}

// ThrottleNext throttles the next n requests, with a status that asks for that wait.
func (s *Sim) ThrottleNext(n int, wait time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.throttle.pending, s.throttle.wait = n, max(wait, time.Microsecond)
}

// Throttled counts the requests that were throttled.
func (s *Sim) Throttled() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.throttle.count
}
