package privacy_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"onekit/internal/inbox"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/schema"
	"onekit/server"
)

func TestScrubRemovesStaleCopiesFromFreedSpace(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	const orders, erased = 3000, 10
	r.Must(r.Admin.DB.Write(t.Context(), func(tx *schema.Tx) error {
		for i := range 3 * orders { // three copies of each, of changing size, in no order
			n := int64(i*1237%orders + 1)
			name := []string{marker, "kept"}[min(n%(2*erased)/erased, 1)] + strings.Repeat(".", i*i%307)
			inbox.SaveOrder(tx, inbox.Order{ID: n, CustomerID: 100 + n%(2*erased), Contact: inbox.Contact{FirstName: name}})
		}
		return nil
	}))
	for id := range int64(erased) {
		r.Post(r.RedactCustomer(shopsim.Customer{ID: 100 + id}))
	}
	r.Drain()
	r.Run(server.Scrub) // too soon after a webhook
	r.Restart()
	if !bytes.Contains(everythingStored(r), []byte(marker)) {
		t.Fatal("the erasure left no stale copy, so this test shows nothing")
	}
	wantErased(r)
}

func TestScrubsAreBatchedAndRunWithinADay(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	step := func(wait time.Duration, webhook bool, want int) {
		t.Helper()
		if r.Clock.Advance(wait); webhook {
			r.Deliver(r.RedactCustomer(r.NewCustomer()))
		}
		if r.Run(server.Scrub); strings.Count(r.Log.String(), "scrubbed") != want {
			t.Fatalf("want %d scrubs by now", want)
		}
	}
	step(0, false, 0)
	step(0, true, 0)
	step(time.Minute, false, 1)
	step(time.Minute, true, 1)
	step(time.Minute, false, 1)
	step(23*time.Hour, true, 1)
	step(time.Hour, true, 2)
	step(2*time.Hour, false, 2)
}
