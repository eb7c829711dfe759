package fulfillment_test

import (
	"flag"
	"fmt"
	"net/http"
	"testing"
	"time"

	"pgregory.net/rapid"

	"onekit/fulfillment"
	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server/admin"
	"onekit/tasso/tassosim"
)

var searchKitStates = flag.Bool("kit-states", false, "let rapid search for events that break a kit's states, as many times as -rapid.checks says")

// rapidTB ties a rig's cleanup and failures to one of rapid's checks.
type rapidTB struct {
	testing.TB
	check *rapid.T
}

func (c rapidTB) Cleanup(f func())                  { c.check.Cleanup(f) }
func (c rapidTB) Fatal(args ...any)                 { c.check.Fatal(args...) }
func (c rapidTB) Fatalf(format string, args ...any) { c.check.Fatalf(format, args...) }

// kitEvent is something that can happen around one kit.
type kitEvent struct {
	name   string
	happen func(*rigtest.Rig, shopsim.Sale)
}

func (e kitEvent) GoString() string { return e.name }

func kitEvents() *rapid.Generator[[]kitEvent] {
	type sale = shopsim.Sale
	failSend := func(status int) func(*rigtest.Rig, sale) {
		return func(r *rigtest.Rig, _ sale) {
			r.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{Status: status})
		}
	}
	return rapid.SliceOfN(rapid.SampledFrom([]kitEvent{
		{"reply lost", func(r *rigtest.Rig, _ sale) { loseReply(r) }},
		{"request lost", func(r *rigtest.Rig, _ sale) { loseRequest(r) }},
		{"charged", func(r *rigtest.Rig, x sale) { r.Deliver(x.Webhooks[1]) }},
		{"another kit", func(r *rigtest.Rig, _ sale) { sellOtherKits(r, 1, time.Minute) }},
		{"time passes", func(r *rigtest.Rig, _ sale) { r.Live(1, 31*time.Minute) }},
		{"throttled", failSend(http.StatusTooManyRequests)},
		{"refused", failSend(http.StatusUnprocessableEntity)},
		{"restart", func(r *rigtest.Rig, _ sale) { r.Restart() }},
		{"paid again", func(r *rigtest.Rig, x sale) { r.Deliver(r.JoyPaid(x.OrderID, "", 0)) }},
		{"cancelled", func(r *rigtest.Rig, x sale) { r.Sell(r.CancelOrder(x.OrderID)) }},
		// An action that doesn't fit the kit's state is refused, which is part of what is tested.
		{"operator cancels", func(r *rigtest.Rig, x sale) {
			_, _ = r.Admin.ActOnKit(r.T.Context(), rigtest.Tester, rigtest.Ref(x), &admin.CancelRequest{})
		}},
		{"operator retries", func(r *rigtest.Rig, x sale) {
			_, _ = r.Admin.ActOnKit(r.T.Context(), rigtest.Tester, rigtest.Ref(x), &admin.RetryRequest{Despite: fulfillment.OrderCancelled})
		}},
	}), 6, 14)
}

// checkKitStates plays the events, and after each compares the kit's state with Tasso's ledger.
func checkKitStates(t testing.TB, events []kitEvent) {
	r := rigtest.New(t)
	sale := r.Checkout(r.NewSubscriber(), shopsim.Performance)
	r.Deliver(sale.Webhooks[0])
	was, cancelled := fulfillment.Waiting, false
	for _, event := range events {
		event.happen(r, sale)
		cancelled = cancelled || event.name == "cancelled" || event.name == "operator cancels"
		state, atTasso := r.Kit(sale).State, len(r.Shipped(sale.Customer))
		switch {
		case atTasso > 1, atTasso == 1 && !state.Sent(), atTasso == 0 && state == fulfillment.Ordered:
			t.Fatalf("after %q the kit is %s, and Tasso has %d", event.name, state, atTasso)
		case state != was && (was == fulfillment.Ordered || was.Stopped() && event.name != "operator retries"):
			t.Fatalf("%q took the kit from %s to %s", event.name, was, state)
		case state.Stopped() && !cancelled:
			t.Fatalf("%q stopped a kit that nobody cancelled", event.name)
		}
		was = state
	}
	for range 20 {
		r.Live(1, time.Hour)
		if kit := r.Kit(sale); kit.State == fulfillment.Ordered || kit.State.Stopped() || len(kit.Problems) > 0 {
			r.WantAudit()
			return
		}
	}
	t.Fatalf("the kit is %s, and no problem says so", r.Kit(sale).State)
}

// Each check starts a service, so the usual run plays only a few fixed draws.
func TestKitStateMatchesTassoAfterAnyEvents(t *testing.T) {
	t.Parallel()
	if *searchKitStates {
		rapid.Check(t, func(check *rapid.T) { checkKitStates(rapidTB{t, check}, kitEvents().Draw(check, "events")) })
		return
	}
	for seed := range 10 {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			checkKitStates(t, kitEvents().Example(seed))
		})
	}
}
