package privacy_test

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"onekit/internal/inbox"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/schema"
	"onekit/server"
)

func TestOldBodiesArePrunedInBatchesAndStillGuardAgainstRepeats(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	bodies := func() int {
		n, err := schema.Value[int](r.Admin.DB.Read(t.Context()), "SELECT count(*) FROM delivery_bodies")
		r.Must(err)
		return n
	}
	sale := r.Sell(r.Checkout(r.NewSubscriber(), shopsim.Performance))
	r.Must(r.Admin.DB.Write(t.Context(), func(tx *schema.Tx) error {
		for i := range 700 {
			inbox.Append(tx, inbox.Encode(inbox.Recharge, "", "", fmt.Appendf(nil, `{"n":%d}`, i)))
		}
		return nil
	}))
	r.Drain()
	r.Post(r.SignRecharge("", []byte(`{"still":"pending"}`)))
	r.Clock.Advance(90 * rigtest.Day)
	r.Must(r.Server.RunJob(t.Context(), server.Upkeep))
	if r.Post(r.SignRecharge("", []byte(`{"new":true}`))); bodies() != 705 {
		t.Fatalf("on the 90th day %d bodies are left, want 705", bodies())
	}
	r.Clock.Advance(time.Second)
	r.Must(r.Admin.DB.Write(t.Context(), func(tx *schema.Tx) error { inbox.Prune(tx, tx.Now, 0); return nil }))
	if bodies() != 505 {
		t.Errorf("one batch left %d bodies, want 505", bodies())
	}
	r.Must(r.Server.RunJob(t.Context(), server.Upkeep))
	if r.Post(sale.Webhooks[0]); bodies() != 2 {
		t.Errorf("%d bodies are left, want the pending and the new one", bodies())
	}
	r.Deliver(r.SignShopify("orders/paid", append(bytes.Clone(sale.Webhooks[0].Body), ' ')))
	r.WantOrders(1)
}
