package ingest_test

import (
	"fmt"
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
)

func TestUnreadableDeliveryIsKeptWithAProblem(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	body := []byte(`{"id": 12`)
	r.Deliver(r.SignShopify("orders/paid", body), r.SignRecharge("charge/paid", body), r.SignJoy("orders/paid", body))
	for _, delivery := range r.Deliveries() {
		r.Did(r.Admin.Replay(t.Context(), rigtest.Tester, delivery.ID))
	}
	r.Drain()
	r.WantProblems(journal.DeliveryUnreadable, journal.DeliveryUnreadable, journal.DeliveryUnreadable)
}

func TestFailingDeliveryBlocksNoOther(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	bad, good := r.Buy(r.NewSubscriber(), shopsim.OneOffKit()), r.Buy(r.NewSubscriber(), shopsim.OneOffKit())
	allowWrites := r.RefuseWrites(fmt.Sprint("INSERT ON kits WHEN new.order_id = ", bad.OrderID))
	r.Deliver(bad.Webhooks[0], good.Webhooks[0])
	r.WantShipped(good)
	r.WantProblems()
	r.Wait(time.Minute)
	r.Wait(time.Minute)
	r.WantProblems(journal.DeliveryFailing)

	allowWrites()
	r.Wait(time.Minute)
	r.WantAllShippedOnce()
	r.WantProblems()
}
