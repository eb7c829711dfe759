package fulfillment_test

import (
	"testing"

	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server/admin"
)

func TestARowEndsAProductsMarkAsNoKitForGood(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	kit := shopsim.OneOffKit()
	r.SetCatalog([]string{kit.SKU})
	r.Did(r.Admin.IgnoreProducts(t.Context(), admin.Operator{Name: "test"}, admin.IgnoreRequest{SKUs: []string{kit.SKU}}))
	r.SetCatalog(nil)
	r.SetCatalog([]string{kit.SKU})
	sale := sellProducts(r, kit)
	r.WantProblems(journal.UnknownProduct)

	// It may be a kit, so writing it off takes a reason.
	if _, err := r.Admin.ActOnKit(t.Context(), admin.Operator{Name: "test"}, rigtest.Ref(sale), &admin.CancelRequest{}); err == nil {
		t.Error("it was cancelled with no note")
	}
}
