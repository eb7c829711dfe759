package server_test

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
	"onekit/tasso/tassosim"
)

var searchKitStates = flag.Bool("kit-states", false, "let rapid search for events that break a kit's states, as many times as -rapid.checks says")

// oneCheck lets a rig live and fail with one of rapid's checks.
type oneCheck struct {
	testing.TB
	check *rapid.T
}

func (c oneCheck) Cleanup(f func())                  { c.check.Cleanup(f) }
func (c oneCheck) Fatal(args ...any)                 { c.check.Fatal(args...) }
func (c oneCheck) Fatalf(format string, args ...any) { c.check.Fatalf(format, args...) }

// kitEvent is something that can happen around one kit.
type kitEvent struct {
	name   string
	happen func(scenario, shopsim.Sale)
}

func (e kitEvent) GoString() string { return e.name }

func kitEvents() *rapid.Generator[[]kitEvent] {
	type sale = shopsim.Sale
	failSend := func(status int) func(scenario, sale) {
		return func(s scenario, _ sale) { s.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{Status: status}) }
	}
	return rapid.SliceOfN(rapid.SampledFrom([]kitEvent{
		{"reply lost", func(s scenario, _ sale) { s.loseReply() }},
		{"request lost", func(s scenario, _ sale) { s.loseRequest() }},
		{"charged", func(s scenario, x sale) { s.Deliver(x.Webhooks[1]) }},
		{"another kit", func(s scenario, _ sale) { s.trade(1, time.Minute) }},
		{"time passes", func(s scenario, _ sale) { s.Live(1, 31*time.Minute) }},
		{"throttled", failSend(http.StatusTooManyRequests)},
		{"refused", failSend(http.StatusUnprocessableEntity)},
		{"restart", func(s scenario, _ sale) { s.Restart() }},
		{"paid again", func(s scenario, x sale) { s.Deliver(s.JoyPaid(x.OrderID, "", 0)) }},
		{"cancelled", func(s scenario, x sale) { s.Sell(s.CancelOrder(x.OrderID)) }},
		// An action that doesn't fit the kit's state is refused, which is part of what is tested.
		{"operator cancels", func(s scenario, x sale) { _, _ = s.Admin.Cancel(s.T.Context(), rigtest.Tester, rigtest.Ref(x)) }},
		{"operator retries", func(s scenario, x sale) {
			_, _ = s.Admin.Retry(s.T.Context(), rigtest.Tester, rigtest.Ref(x), fulfillment.OrderCancelled)
		}},
	}), 6, 14)
}

// checkKitStates plays the events, and after each compares the kit's state with Tasso's ledger.
func checkKitStates(t testing.TB, events []kitEvent) {
	s := scenario{rigtest.New(t)}
	sale := s.Checkout(s.NewSubscriber(), shopsim.Performance)
	s.Deliver(sale.Webhooks[0])
	was, cancelled := fulfillment.Waiting, false
	for _, event := range events {
		event.happen(s, sale)
		cancelled = cancelled || event.name == "cancelled" || event.name == "operator cancels"
		state, atTasso := s.Kit(sale).State, len(s.Shipped(sale.Customer))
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
		s.Live(1, time.Hour)
		if kit := s.Kit(sale); kit.State == fulfillment.Ordered || kit.State.Stopped() || len(kit.Problems) > 0 {
			s.WantAudit()
			return
		}
	}
	t.Fatalf("the kit is %s, and no problem says so", s.Kit(sale).State)
}

// Each check starts a service, so the usual run plays only a few fixed draws.
func TestKitStateTellsTheTruthWhateverHappens(t *testing.T) {
	t.Parallel()
	if *searchKitStates {
		rapid.Check(t, func(check *rapid.T) { checkKitStates(oneCheck{t, check}, kitEvents().Draw(check, "events")) })
		return
	}
	for seed := range 10 {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			checkKitStates(t, kitEvents().Example(seed))
		})
	}
}
