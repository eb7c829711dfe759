package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/recharge/rechargesim"
	"onekit/server"
	"onekit/server/admin"
)

// importSubscribers brings in customers who subscribed before onekit's time, all on the first panel, and returns their subscriptions.
func (s scenario) importSubscribers(n int) (subscriptions []int64) {
	s.T.Helper()
	var file strings.Builder
	file.WriteString("shopify_customer_id,email,first_name,last_name,date_of_birth,sex,rotation_order,recharge_subscription_id\n")
	for range n {
		c := s.NewCustomer()
		id := s.Subscribe(c, shopsim.Performance)
		subscriptions = append(subscriptions, id)
		fmt.Fprintf(&file, "%d,%s,%s,%s,%s,%s,performance|longevity|energy,%d\n", c.ID, c.Email, c.FirstName, c.LastName, c.DateOfBirth, c.Sex, id)
	}
	_, err := s.Admin.ImportSubscribers(s.T.Context(), rigtest.Tester, strings.NewReader(file.String()), admin.ImportOptions{})
	s.Must(err)
	return subscriptions
}

func TestDesyncIsPutRightSoonestRenewalFirst(t *testing.T) {
	s := newScenario(t)
	later, sooner := s.checkout(), s.checkout()
	for i, sale := range []shopsim.Sale{sooner, later} {
		s.hold(sale.SubscriptionID, sale.Product)
		s.Recharge.UpdateSubscription(sale.SubscriptionID, func(sub *rechargesim.Subscription) { sub.NextChargeAt = s.Clock.Now().AddDate(0, 0, 1+i) })
	}
	s.Run(server.Sweep)
	s.wantNext(sooner, shopsim.Longevity, 1)
	s.wantNext(later, shopsim.Longevity, 1)
	if swaps := s.Recharge.Swaps(); len(swaps) != 4 || swaps[2].SubscriptionID != sooner.SubscriptionID {
		t.Errorf("the swaps were %+v, want subscription %d third of four", swaps, sooner.SubscriptionID)
	}
	if _, history := s.Request(http.MethodGet, fmt.Sprint("/api/explain?q=", sooner.Customer.Email), ""); !strings.Contains(string(history), "rotation.desync") {
		t.Errorf("the history has no note of it: %s", history)
	}
}

func TestDesyncLeavesAloneWhatIsNotOurs(t *testing.T) {
	s := newScenario(t)
	ended, foreign := s.checkout(), s.checkout()
	s.hold(ended.SubscriptionID, ended.Product)
	s.CancelSubscription(ended.SubscriptionID) // its webhook is lost
	s.hold(foreign.SubscriptionID, shopsim.NonKit())
	s.Live(2, time.Hour)
	s.wantCount("swaps tried", s.Recharge.Calls(rechargesim.OpSwap), 2)
	s.WantProblems(journal.UnknownVariant)

	s.hold(foreign.SubscriptionID, shopsim.PanelProduct(shopsim.Longevity, foreign.Customer.Sex))
	s.Run(server.Sweep)
	s.WantProblems()
}

func TestStaleImportTakesItsPositionFromRecharge(t *testing.T) {
	s := newScenario(t)
	customer := s.NewSubscriber()
	sale := shopsim.Sale{Customer: customer, SubscriptionID: s.Subscribe(customer, shopsim.Energy)}
	s.update(customer, fmt.Sprintf(`{"recharge_subscription_id":"%d"}`, sale.SubscriptionID))
	s.Run(server.Sweep)
	s.wantNext(sale, shopsim.Energy, 1)
	s.wantCount("swaps", len(s.Recharge.Swaps()), 0)
	s.renew(sale)
	s.wantNext(sale, shopsim.Performance, 2)
	s.WantAudit()
}

func TestDesyncSweepWaitsForTheCharges(t *testing.T) {
	s := newScenario(t)
	s.checkout()
	s.Recharge.FailNext(rechargesim.OpListCharges, 1, remotesim.Fault{Status: http.StatusInternalServerError})
	if s.Server.RunJob(t.Context(), server.Sweep) == nil {
		t.Error("the sweep did not report its failure")
	}
	s.wantCount("listings of subscriptions", s.Recharge.Calls(rechargesim.OpListSubscriptions), 0)
}

func TestDesyncSweepCostsOneCallFor250(t *testing.T) {
	s := newScenario(t)
	s.importSubscribers(500)
	s.Run(server.Sweep)
	s.wantCount("listings of subscriptions", s.Recharge.Calls(rechargesim.OpListSubscriptions), 2)
	s.wantCount("swaps", s.Recharge.Calls(rechargesim.OpSwap), 0)
}
