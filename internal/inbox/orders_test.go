package inbox_test

import (
	"fmt"
	"testing"

	"onekit/internal/inbox"
	"onekit/internal/sim/dbtest"
	"onekit/schema"
)

func TestNewerCopyWinsAndTheOlderFillsItsGaps(t *testing.T) {
	t.Parallel()
	full := inbox.Contact{Email: "old@example.com", FirstName: "Ann", LastName: "Old", Address: inbox.Address{Line1: "1 Old Road", Line2: "Flat 2"}}
	moved := inbox.Contact{FirstName: "Bo", Address: inbox.Address{Line1: "2 New Road"}}
	oldLines, newLines := []inbox.Line{{SKU: "OLD", Quantity: 2}}, []inbox.Line{{SKU: "NEW", Quantity: 1}}
	for name, c := range map[string]struct {
		contact, wantContact inbox.Contact
		lines, wantLines     []inbox.Line
	}{
		"the newer copy is bare": {wantContact: full, wantLines: oldLines},
		// Names and addresses are taken whole, so that no mixture of two is stored.
		"the newer copy differs": {moved, inbox.Contact{Email: full.Email, FirstName: "Bo", Address: moved.Address}, newLines, newLines},
	} {
		orders := []inbox.Order{
			{ID: 1, UpdatedAt: 10, Name: "#1", CustomerID: 7, PaidAt: 5, Test: true, Contact: full, Lines: oldLines},
			{ID: 1, UpdatedAt: 20, Contact: c.contact, Lines: c.lines},
		}
		charges := []inbox.Charge{
			{ID: 2, UpdatedAt: 10, ProcessedAt: 5, OrderID: 1, CustomerID: 7, Contact: full, Lines: oldLines},
			{ID: 2, UpdatedAt: 20, ProcessedAt: 5, Contact: c.contact, Lines: c.lines},
		}
		for _, arrivals := range [][]int{{0, 1}, {1, 0}, {0, 1, 0}} {
			t.Run(fmt.Sprint(name, arrivals), func(t *testing.T) {
				t.Parallel()
				f := dbtest.New(t)
				for _, i := range arrivals {
					f.Write(func(tx *schema.Tx) {
						inbox.SaveOrder(tx, orders[i])
						inbox.SaveCharge(tx, charges[i])
					})
				}
				dbtest.WantEqual(t, "the order", dbtest.Must(inbox.GetOrder(f.Read(), 1)),
					&inbox.Order{ID: 1, UpdatedAt: 20, Name: "#1", CustomerID: 7, PaidAt: 5, Test: true, Contact: c.wantContact, Lines: c.wantLines})
				dbtest.WantEqual(t, "the charge", dbtest.Must(inbox.ChargeOfOrder(f.Read(), 1)),
					&inbox.Charge{ID: 2, UpdatedAt: 20, ProcessedAt: 5, OrderID: 1, CustomerID: 7, Contact: c.wantContact, Lines: c.wantLines})
			})
		}
	}
}

func TestLaterCopyOfAChargeDoesNotExtendItsWait(t *testing.T) {
	t.Parallel()
	f := dbtest.New(t)
	f.Write(func(tx *schema.Tx) {
		inbox.SaveCharge(tx, inbox.Charge{ID: 1, ProcessedAt: 5, UpdatedAt: 10, ClaimAt: 100})
		inbox.SaveCharge(tx, inbox.Charge{ID: 1, ProcessedAt: 5, UpdatedAt: 20, ClaimAt: 200})
	})
	dbtest.WantEqual(t, "the end of its wait", dbtest.Must(inbox.GetCharge(f.Read(), 1)).ClaimAt, 100)
}

func TestReversalIsStoredOnceAndNeedsNoOrder(t *testing.T) {
	t.Parallel()
	f := dbtest.New(t)
	first := inbox.Reversal{OrderID: 1, Kind: inbox.LineRefunded, RefundID: 10, Line: inbox.Line{ID: 5, SKU: "KIT", Quantity: 1}}
	second := first
	second.RefundID = 11
	for _, reversal := range []inbox.Reversal{first, second, first} {
		f.Write(func(tx *schema.Tx) { inbox.SaveReversal(tx, reversal) })
	}
	dbtest.WantEqual(t, "reversals", dbtest.Must(inbox.Reversals(f.Read(), 1)), []inbox.Reversal{first, second})
}
