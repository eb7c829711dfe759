package admin_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/schema"
)

func TestAKitsHistoryHasTheRotationStepOfItsOwnCharge(t *testing.T) {
	t.Parallel()
	// Format version 1 left the notice out if no channel was on.
	for withoutNotice := range 4 {
		t.Run(fmt.Sprint(withoutNotice, " steps have no notice"), func(t *testing.T) {
			t.Parallel()
			r := rigtest.New(t)
			sales := []shopsim.Sale{r.Sell(r.Checkout(r.NewSubscriber(), shopsim.Performance))}
			for range 2 {
				r.Clock.Advance(time.Minute)
				sales = append(sales, r.Sell(r.Renew(sales[0].SubscriptionID)))
			}
			r.Must(r.Admin.DB.Write(t.Context(), func(tx *schema.Tx) error {
				tx.Exec("UPDATE history SET notice = NULL WHERE id IN (SELECT id FROM history WHERE event = ? ORDER BY id LIMIT ?)", journal.RotationAdvanced, withoutNotice)
				return nil
			}))
			for _, sale := range sales {
				var steps []string
				for _, entry := range r.Kit(sale).History {
					if entry.Subject == journal.Subscriber(sale.Customer.ID) {
						steps = append(steps, entry.Text)
					}
				}
				if len(steps) != 2 || !strings.Contains(steps[0], fmt.Sprint("charge ", sale.ChargeID, " ")) {
					t.Errorf("the kit of charge %d has %q, want its step and the swap", sale.ChargeID, steps)
				}
			}
		})
	}
}
