package privacy_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/internal/subscriber"
	"onekit/server/admin"
)

// assignedUnsentKit is a sale whose kit has been assigned to someone else, and not yet sent.
func assignedUnsentKit(r *rigtest.Rig) (shopsim.Sale, shopsim.Customer) {
	r.T.Helper()
	r.Did(r.Admin.Pause(r.T.Context(), rigtest.Tester))
	sale, recipient := r.SellFirstKit(), r.NewCustomer()
	recipient.Sex = sale.Customer.Sex
	r.Enrol(recipient)
	r.Did(r.Admin.ActOnKit(r.T.Context(), rigtest.Tester, rigtest.Ref(sale), &admin.AssignRequest{Customer: admin.PersonID(subscriber.Holder(recipient.ID))}))
	return sale, recipient
}

func TestARecipientsDataHoldsNothingOfTheBuyers(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	sale, recipient := assignedUnsentKit(r)
	for id, want := range map[int64]bool{sale.Customer.ID: true, recipient.ID: false} {
		_, detail := r.Request(http.MethodGet, fmt.Sprintf("/api/subscribers/%d/detail", id), "")
		if got := strings.Contains(string(detail), sale.Customer.Address.Line1); got != want {
			t.Errorf("the data of %d has the buyer's address: %t, want %t", id, got, want)
		}
	}
}

func TestErasingTheBuyerDoesNotDropAGift(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	sale, _ := assignedUnsentKit(r)
	r.Did(r.Admin.EraseSubscriber(t.Context(), rigtest.Tester, subscriber.Holder(sale.Customer.ID)))
	r.Did(r.Admin.Resume(t.Context(), rigtest.Tester))
	r.Drain()
	r.WantKit(sale, fulfillment.Held, fulfillment.BadAddress)
	r.WantProblems(journal.BadAddress)
}
