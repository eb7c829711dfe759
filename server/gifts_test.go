package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
)

// pausedGift is a sale whose kit has been assigned to someone else, and not yet sent.
func (s scenario) pausedGift() (shopsim.Sale, shopsim.Customer) {
	s.T.Helper()
	s.Did(s.Admin.Pause(s.T.Context(), rigtest.Tester))
	sale, recipient := s.checkout(), s.NewSubscriber()
	s.Did(s.Admin.Assign(s.T.Context(), rigtest.Tester, rigtest.Ref(sale), recipient.ID))
	return sale, recipient
}

func TestARecipientsDataHoldsNothingOfTheBuyers(t *testing.T) {
	s := newScenario(t)
	sale, recipient := s.pausedGift()
	for id, want := range map[int64]bool{sale.Customer.ID: true, recipient.ID: false} {
		_, detail := s.Request(http.MethodGet, fmt.Sprintf("/api/subscribers/%d/detail", id), "")
		if got := strings.Contains(string(detail), sale.Customer.Address.Line1); got != want {
			t.Errorf("the data of %d has the buyer's address: %t, want %t", id, got, want)
		}
	}
}

func TestErasingTheBuyerDoesNotDropAGift(t *testing.T) {
	s := newScenario(t)
	sale, _ := s.pausedGift()
	s.Did(s.Admin.EraseSubscriber(t.Context(), rigtest.Tester, sale.Customer.ID))
	s.Did(s.Admin.Resume(t.Context(), rigtest.Tester))
	s.Drain()
	s.wantKit(sale, fulfillment.Held, fulfillment.BadAddress)
	s.WantProblems(journal.BadAddress)
}
