package shopifysim

import "time"

type throttle struct {
	on    bool
	spent float64
	at    time.Time
	count int

	forced     int
	forcedWait time.Duration
}

type throttleStatus struct {
	Maximum     float64 `json:"maximumAvailable"`
	Available   float64 `json:"currentlyAvailable"`
	RestoreRate float64 `json:"restoreRate"`
}

func (t *throttle) status(now time.Time, cost int) throttleStatus {
	t.spent, t.at = max(0, t.spent-max(0, now.Sub(t.at).Seconds())*restoreRate), now
	if !t.on {
		t.spent = 0
	}
	if t.forced > 0 {
		t.forced--
		return throttleStatus{maxCost, 0, float64(cost) / t.forcedWait.Seconds()}
	}
	return throttleStatus{maxCost, maxCost - t.spent, restoreRate}
}

// LimitCost turns the bucket of points on or off. It holds 1,000 and regains
// 100 a second by the injected clock, so a frozen clock never refills it.
func (s *Sim) LimitCost(on bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.throttle.on = on
}

// ThrottleNext throttles the next n requests, with a status that asks for that wait.
func (s *Sim) ThrottleNext(n int, wait time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.throttle.forced, s.throttle.forcedWait = n, max(wait, time.Microsecond)
}

// Throttled counts the requests that were throttled.
func (s *Sim) Throttled() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.throttle.count
}
