package privacy_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/internal/subscriber"
	"onekit/recharge/rechargesim"
	"onekit/schema"
	"onekit/server/privacy"
	"onekit/tasso/tassosim"
)

func TestErasureAndRedactionReachTheErrorsOfASendAndASwap(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	customer := r.Enrol(markedCustomer(r))
	quote := fmt.Sprintf(`{"message":%[1]q,"errors":%[1]q}`, customer.LastName)
	r.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{Status: 500, Body: quote})
	r.Recharge.FailNext(rechargesim.OpSwap, 1, remotesim.Fault{Status: 422, Body: quote})
	r.Sell(r.Checkout(customer, shopsim.Performance))
	for _, column := range []string{"private FROM sends", "swap_error FROM rotations"} {
		words, err := schema.Value[string](r.Admin.DB.Read(t.Context()), "SELECT "+column)
		r.Must(err)
		rigtest.WantContains(t, words, customer.LastName)
	}

	redacted := filepath.Join(t.TempDir(), "redacted.db")
	r.Must(schema.Backup(t.Context(), r.Config.DB, redacted, schema.BackupOptions{Now: r.Admin.DB.Now(), Redact: privacy.Redact}))
	raw, err := os.ReadFile(redacted)
	r.Must(err)
	wantUnmarked(r, "the redacted copy", raw)

	r.Did(r.Admin.EraseSubscriber(t.Context(), rigtest.Tester, subscriber.Holder(customer.ID)))
	r.Drain()
	wantErased(r)
}
