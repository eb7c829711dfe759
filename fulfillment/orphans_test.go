package fulfillment_test

import (
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/internal/subscriber"
	"onekit/server/admin"
)

func TestARestoreThatForgetsAnAssignmentSendsNoSecondKit(t *testing.T) {
	t.Parallel()
	for name, enrolled := range map[string]bool{"waiting": true, "held": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
			buyer, recipient := r.NewCustomer(), r.NewSubscriber()
			if enrolled {
				r.Enrol(buyer)
			}
			resume := pause(r)
			sale := r.Sell(r.Buy(buyer, shopsim.OneOffKit()))
			restore := copyFile(r)
			act(r, rigtest.Ref(sale), &admin.AssignRequest{Customer: admin.PersonID(subscriber.Holder(recipient.ID))})
			resume()
			r.Live(2, time.Hour)
			sent := r.WantOrders(1)[0]

			restore()
			resume()
			r.Enrol(buyer)
			r.Live(4, time.Hour)
			r.WantKit(sale, fulfillment.Held, fulfillment.PossibleDuplicate)
			r.WantProblems(journal.PossibleDuplicate)

			link(r, sale, sent.ID)
			if kit := r.WantKit(sale, fulfillment.Ordered, ""); kit.CustomerID != subscriber.Holder(recipient.ID) {
				t.Errorf("the kit is %s's, want the recipient's", kit.CustomerID)
			}
			r.WantOrders(1)
		})
	}
}
