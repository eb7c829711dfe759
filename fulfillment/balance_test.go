package fulfillment_test

import (
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server"
)

func TestABalanceThatKeepsAKitWaitingIsAProblem(t *testing.T) {
	t.Parallel()
	for name, sent := range map[string]int{"the paid copy came": 1, "the paid copy was lost": 0} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
			sale := r.Buy(r.NewSubscriber(), shopsim.OneOffKit())
			r.Deliver(sale.Webhooks[:sent]...)
			r.AddLine(sale.OrderID, shopsim.AddOnKit())
			r.Run(server.Sweep)
			r.Wait(71 * time.Hour)
			r.WantProblems()
			r.Wait(2 * time.Hour)
			r.WantProblems(journal.PartlyPaid)
			r.WantOrders(sent)

			r.Deliver(r.PayBalance(sale.OrderID).Webhooks[0])
			r.WantOrders(2)
			r.WantProblems()
		})
	}
}
