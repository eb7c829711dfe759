package server_test

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server"
	"onekit/tasso/tassosim"
)

func TestShutdownFinishesTheKitInFlightAndStartsNoOther(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	first, second := r.Checkout(r.NewSubscriber(), shopsim.Performance), r.Checkout(r.NewSubscriber(), shopsim.Energy)
	r.Post(append(first.Webhooks, second.Webhooks...)...)
	ctx, shutDown := context.WithCancel(t.Context())
	defer shutDown()
	r.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{After: true, Reached: shutDown})
	stop := r.RunInBackground(ctx, r.Listen())
	<-ctx.Done()
	r.Must(stop())

	r.Restart()
	if kit := r.Kit(first); kit.State != fulfillment.Ordered || kit.TassoOrderID != r.WantOrders(1)[0].ID {
		t.Errorf("the kit is %s, as %q", kit.State, kit.TassoOrderID)
	}
	r.Drain()
	r.WantOrders(2)
	r.WantProblems()
}

func TestAPanicInAJobIsAProblem(t *testing.T) {
	t.Parallel()
	var armed atomic.Bool
	r := rigtest.New(t, func(c *server.Config) {
		now := c.Now
		c.Now = func() time.Time {
			if armed.Swap(false) {
				panic("the clock broke")
			}
			return now()
		}
	})
	for _, run := range []func() error{
		func() error { return r.Server.RunJob(t.Context(), server.Upkeep) },
		func() error { return r.Server.Drain(t.Context()) },
	} {
		if armed.Store(true); run() == nil {
			t.Error("the panic was not reported")
		}
		r.WantProblems(journal.JobFailing)
		r.Must(run())
		r.WantProblems()
	}
}

func TestAPanicInADeliveryIsAProblemAndBlocksNoOther(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	r.Admin.Reconciler.OnPayment = nil
	r.Deliver(r.Checkout(r.NewCustomer(), shopsim.Performance).Webhooks[1], r.RedactShop())
	r.WantProblems(journal.DeliveryFailing, journal.ShopRedact)
	wantHealth(r, http.StatusOK)

	r.Restart()
	r.Enrol(r.Sales()[0].Customer)
	r.Wait(time.Minute)
	r.Wait(time.Hour)
	r.WantOrders(1)
	r.WantProblems(journal.ShopRedact)
}
