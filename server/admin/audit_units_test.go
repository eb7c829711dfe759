package admin_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/schema"
	"onekit/server"
	"onekit/shopify/shopifysim"
)

func TestAuditFailsWhenAUnitIsUnaccountedFor(t *testing.T) {
	t.Parallel()
	kit, addOn, mug, pen := shopsim.OneOffKit(), shopsim.AddOnKit(), shopsim.Product{SKU: "MUG", Variant: 7, Cents: 900}, shopsim.Product{SKU: "PEN", Variant: 8, Cents: 200}
	buy := func(products ...shopsim.Product) func(*rigtest.Rig) shopsim.Sale {
		return func(r *rigtest.Rig) shopsim.Sale { return r.Sell(r.Buy(r.NewSubscriber(), products...)) }
	}
	twoUnits := func(r *rigtest.Rig) shopsim.Sale {
		return r.Sell(r.BuyWith(r.NewSubscriber(), []shopsim.Product{kit}, shopsim.EditOrder(func(o *shopifysim.Order) { o.Lines[0].Quantity = 2 })))
	}
	oneRefunded := func(r *rigtest.Rig) shopsim.Sale {
		sale := twoUnits(r)
		return r.Sell(r.RefundUnits(sale.OrderID, sale.KitLineID, 1))
	}
	exchanged := func(r *rigtest.Rig) shopsim.Sale {
		sale := buy(kit)(r)
		r.Wait(time.Hour)
		r.Exchange(sale.OrderID, sale.KitLineID, addOn)
		r.Run(server.Sweep)
		return sale
	}
	onlyCharged := func(r *rigtest.Rig) shopsim.Sale {
		sale := r.Checkout(r.NewCustomer(), shopsim.Performance, shopsim.WithItem(addOn))
		r.Deliver(sale.Webhooks[1])
		return sale
	}
	partlyPaid := func(r *rigtest.Rig) shopsim.Sale {
		sale := r.AddLine(onlyCharged(r).OrderID, kit)
		r.Run(server.Sweep)
		return sale
	}
	const (
		deleteSecond = "DELETE FROM kits WHERE number = 2"
		refundSecond = "UPDATE kits SET state = 'cancelled', reason = 'line_refunded' WHERE number = 2"
		missing      = "are sent, owed or written off"
		surplus      = "more live kits than paid units"
		unknown      = "neither a kit"
	)
	for name, c := range map[string]struct {
		sell   func(*rigtest.Rig) shopsim.Sale
		damage string
		want   string
	}{
		"a kit is deleted":                      {twoUnits, deleteSecond, missing},
		"a kit of a lone charge is deleted":     {onlyCharged, deleteSecond, missing},
		"a kit of a part-paid order is deleted": {partlyPaid, deleteSecond, missing},
		"an order's only row is deleted":        {buy(shopsim.NonKit()), "DELETE FROM kits", "has no kit"},
		"a kit is wrongly refunded":             {twoUnits, refundSecond, missing},
		"a refund is put on the wrong line":     {exchanged, refundSecond, missing},
		"a refunded kit is live":                {oneRefunded, "UPDATE kits SET state = 'waiting', reason = '', due_at = 1 WHERE number = 2", surplus},
		"a live kit has no line":                {twoUnits, "UPDATE kits SET line_id = 1 WHERE number = 2", surplus},
		"more were sent than paid for": {twoUnits, `UPDATE kits SET state = 'sending', reason = '' WHERE number = 2;
			UPDATE orders SET lines = json_set(lines, '$[0].quantity', 1)`, surplus},
		"an unknown product has no problem":   {buy(kit, mug), "UPDATE problems SET closed_at = 1", unknown},
		"one unknown product of two is lost":  {buy(mug, pen), "DELETE FROM other_lines WHERE name_key = 'pen'", unknown},
		"a held kit has no problem or timer":  {twoUnits, "UPDATE problems SET closed_at = 1; DELETE FROM order_timers", "nothing will bring it up"},
		"a held kit has only another problem": {twoUnits, "UPDATE problems SET kind = 'panel_owed'; DELETE FROM order_timers", "nothing will bring it up"},
		"a kit is written off by nobody":      {twoUnits, "UPDATE kits SET state = 'cancelled', reason = 'by_operator' WHERE number = 2", "cancelled by nobody"},
		"a kit is sent twice on nobody's word": {buy(kit),
			"INSERT INTO sends (kit_id, permit, authorised_by, at, outcome) SELECT id, 1, '', since, 'reply_lost' FROM kits", "was sent 2 times"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rigtest.NewCaughtUp(t)
			sale := c.sell(r)
			r.Wait(time.Hour)
			r.WantAudit()

			for statement := range strings.SplitSeq(c.damage, ";") {
				r.Write(func(tx *schema.Tx) { tx.Exec(statement) })
			}
			audit, err := r.Admin.Audit(t.Context())
			if r.Must(err); audit.Passed {
				t.Fatal("the audit passed")
			}
			rigtest.WantContains(t, fmt.Sprint(audit.Findings), c.want, rigtest.Ref(sale))
		})
	}
}

func TestAuditJudgesAnOldCopyAsItWasWhenItWasMade(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	r.Sell(r.Buy(r.NewSubscriber(), shopsim.OneOffKit()))
	r.Write(func(tx *schema.Tx) { tx.Exec("UPDATE orders SET lines = json_set(lines, '$[0].quantity', 3)") })
	r.Clock.Advance(6 * rigtest.Day) // past the order's next look
	audit, err := r.Admin.Audit(t.Context())
	if r.Must(err); audit.Passed || audit.Uncounted != 0 {
		t.Errorf("two units have no kit, and the audit says %+v", audit)
	}
}
