package ingest_test

import (
	"testing"
	"time"

	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
)

func TestDispatchSlowsInABurstUntilItIsAMinuteBehind(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	// The clock stands still, so these all come at one instant.
	burst := func() {
		for range 100 {
			r.Post(r.Buy(r.NewCustomer(), shopsim.NonKit()).Webhooks...)
		}
	}
	leftAfterOnePass := func() int {
		_, err := r.Server.Step(t.Context())
		r.Must(err)
		status, err := r.Admin.Status(t.Context())
		r.Must(err)
		return status.Undispatched.Count
	}
	burst()
	if got := leftAfterOnePass(); got != 100-16 {
		t.Errorf("%d are left after one pass in a burst, want 84", got)
	}
	r.Clock.Advance(time.Minute)
	burst()
	if got := leftAfterOnePass(); got != 0 {
		t.Errorf("%d are left after a minute, want none", got)
	}
}
