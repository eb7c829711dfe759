package fulfillment

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"onekit/internal/catalog"
	"onekit/internal/inbox"
	"onekit/schema"
)

// news is something that a sender says about the order. It may be said more than once.
type news struct {
	name  string
	apply func(*book)
}

func (n news) GoString() string { return n.name }

// shopOrder is an order as the shop has it, with all that has been said of it.
type shopOrder struct {
	lines     []inbox.Line // Unpaid counts what edits have added since the last payment
	cancelled bool
	at        schema.Time
	news      []news
}

func (o *shopOrder) settled() bool {
	return !slices.ContainsFunc(o.lines, func(l inbox.Line) bool { return l.Unpaid > 0 })
}

// sayCopy adds a copy of the order. As in Shopify, one with a balance due does not say which lines are paid.
func (o *shopOrder) sayCopy() {
	o.at = o.at.Add(time.Second)
	lines, at, paid := slices.Clone(o.lines), o.at, o.settled()
	for i := range lines {
		if lines[i].FirstPaidAt, lines[i].PaidAt = at, at; !paid {
			lines[i].FirstPaidAt, lines[i].PaidAt, lines[i].Unpaid = 0, 0, lines[i].Quantity
		}
	}
	o.news = append(o.news, news{fmt.Sprintf("copy %+v", lines), func(b *book) {
		newer, older := lines, b.order.Lines
		if at < b.order.UpdatedAt {
			newer, older = older, newer
		}
		b.order.Lines, b.order.UpdatedAt = inbox.MergeLines(newer, older), max(at, b.order.UpdatedAt)
		if b.order.CustomerID, b.order.Contact = testBuyer, testContact(); paid {
			b.order.PaidAt = testPaidAt
		}
	}})
}

func (o *shopOrder) sayReversal(kind inbox.ReversalKind, line inbox.Line) {
	reversal := inbox.Reversal{Kind: kind, RefundID: int64(len(o.news)), Line: line}
	o.news = append(o.news, news{fmt.Sprintf("%+v", reversal), func(b *book) {
		if !slices.Contains(b.reversals, reversal) {
			b.reversals = append(b.reversals, reversal)
		}
	}})
}

// sayCharge adds a charge for the lines so far, the first being a subscription.
func (o *shopOrder) sayCharge() {
	charge := inbox.Charge{OrderID: testOrderID, CustomerID: testBuyer, ProcessedAt: testPaidAt, Contact: testContact()}
	for _, l := range o.lines {
		charge.Lines = append(charge.Lines, inbox.Line{SKU: l.SKU, Variant: l.Variant, Quantity: l.Quantity})
	}
	charge.Lines[0].Subscription = 1
	o.news = append(o.news, news{"charge", func(b *book) { b.charge = &charge }})
}

func (o *shopOrder) addLine(t *rapid.T) {
	item, n := rapid.SampledFrom([]catalog.Item{panelItem, ironItem, zincItem, mugItem}).Draw(t, "product"), rapid.IntRange(1, 3).Draw(t, "units")
	o.lines = append(o.lines, inbox.Line{ID: int64(len(o.lines) + 1), SKU: item.SKU, Variant: item.Variant, Cents: testPrice, Quantity: n, Unpaid: n})
}

func (o *shopOrder) pay() {
	for i := range o.lines {
		o.lines[i].Unpaid = 0
	}
}

// drawOrder makes an order, and edits, refunds or cancels it.
func drawOrder(t *rapid.T, charged bool) *shopOrder {
	o := &shopOrder{at: testPaidAt}
	for range rapid.IntRange(1, 3).Draw(t, "lines") {
		o.addLine(t)
	}
	o.pay()
	if o.sayCopy(); charged {
		o.sayCharge()
	}
	changes := []string{"add a line", "add a unit", "pay", "refund a unit", "refund a unit", "refund money", "refund all", "cancel"}
	for _, change := range rapid.SliceOfN(rapid.SampledFrom(changes), 0, 6).Draw(t, "changes") {
		switch l := &o.lines[rapid.IntRange(0, len(o.lines)-1).Draw(t, "line")]; {
		case change == "add a line":
			o.addLine(t)
		case change == "add a unit":
			l.Quantity, l.Unpaid = l.Quantity+1, l.Unpaid+1
		case change == "pay":
			o.pay()
		case change == "refund a unit" && l.Removed < l.Quantity:
			l.Removed++
			o.sayReversal(inbox.LineRefunded, inbox.Line{ID: l.ID, SKU: l.SKU, Variant: l.Variant, Quantity: 1})
		case change == "refund money":
			o.sayReversal(inbox.MoneyRefunded, inbox.Line{Cents: testPrice * 2 / 3})
		case change == "refund all" && o.settled():
			for i, l := range o.lines {
				o.lines[i].Removed = l.Quantity
				o.sayReversal(inbox.OrderRefunded, inbox.Line{ID: l.ID, Quantity: l.Quantity})
			}
		case change == "cancel":
			o.cancelled = true
			o.sayReversal(inbox.OrderCancelled, inbox.Line{})
		}
		o.sayCopy()
	}
	return o
}

// drawArrivals returns all the news in any order, some of it repeated.
func (o *shopOrder) drawArrivals(t *rapid.T) []news {
	return rapid.Permutation(slices.Concat(o.news, rapid.SliceOfN(rapid.SampledFrom(o.news), 0, 3).Draw(t, "repeats"))).Draw(t, "arrivals")
}

// units returns how many units of a product have been paid for, and how many of those are still wanted.
func (o *shopOrder) units(sku string) (paid, kept int) {
	for _, l := range o.lines {
		if l.SKU == sku {
			paid += l.Paid()
			if !o.cancelled {
				kept += min(l.Paid(), l.Quantity-l.Removed)
			}
		}
	}
	return paid, kept
}

func countKits(b *book, sku string, counts func(Kit) bool) int {
	return len(slices.DeleteFunc(slices.Clone(b.kits), func(k Kit) bool { return k.SKU != sku || !counts(k) }))
}

// reconcileChecked reconciles, and checks what must hold after every change.
func (o *shopOrder) reconcileChecked(t *rapid.T, b *book) {
	before := b.kits
	first := describe(b.reconcile())
	once := b.kits
	if second := describe(b.reconcile()); !reflect.DeepEqual(once, b.kits) || !slices.Equal(first, second) {
		t.Fatalf("reconciling again changed %q to %q:\n%+v\n%+v", first, second, once, b.kits)
	}
	claimed := make(map[Unit]bool)
	for _, k := range b.kits {
		key := Unit{Product: k.Unit.Product, Ordinal: k.Unit.Ordinal}
		if claimed[key] {
			t.Fatalf("two kits claim %+v", key)
		}
		claimed[key] = true
	}
	for _, k := range before {
		if k.Unit.Product != "" && !claimed[Unit{Product: k.Unit.Product, Ordinal: k.Unit.Ordinal}] {
			t.Fatalf("the claim on %+v is gone", k.Unit)
		}
	}
	for _, item := range b.catalog.Items() {
		if paid, _ := o.units(item.SKU); countKits(b, item.SKU, func(k Kit) bool { return !k.State.Stopped() }) > paid {
			t.Fatalf("%d units of %s were paid for, and the kits are %q", paid, item.SKU, first)
		}
	}
}

func TestAnyOrderOfArrivalGivesTheSameKits(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		charged := rapid.Bool().Draw(t, "charged")
		o := drawOrder(t, charged)
		// Kits are numbered as they are claimed, so only their products and states are compared.
		play := func(arrivals []news) []string {
			b := newBook()
			b.HasRecharge = charged
			for _, n := range arrivals {
				n.apply(b)
				b.wait(time.Second)
				o.reconcileChecked(t, b)
			}
			for _, item := range b.catalog.Items() {
				paid, kept := o.units(item.SKU)
				if countKits(b, item.SKU, func(Kit) bool { return true }) != paid || countKits(b, item.SKU, func(k Kit) bool { return !k.State.Stopped() }) != kept {
					t.Fatalf("%d units of %s were paid for and %d kept, and the kits are %q", paid, item.SKU, kept, describe(b.reconcile()))
				}
			}
			return slices.Sorted(slices.Values(describe(b.reconcile())))
		}
		if want, got := play(o.news), play(o.drawArrivals(t)); !slices.Equal(got, want) {
			t.Fatalf("the kits are %q, and in the shop's own order %q", got, want)
		}
	})
}

func TestNoKitIsReadyBeyondTheUnitsThatAreKept(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		b := newBook()
		b.HasRecharge = rapid.Bool().Draw(t, "charged")
		o := drawOrder(t, b.HasRecharge)
		for _, n := range o.drawArrivals(t) {
			n.apply(b)
			if o.reconcileChecked(t, b); len(b.kits) == 0 {
				continue
			}
			k := &b.kits[rapid.IntRange(0, len(b.kits)-1).Draw(t, "kit")]
			switch action := rapid.SampledFrom([]string{"send", "lose", "release", "write off"}).Draw(t, "action"); {
			case action == "send" && k.DueAt != 0:
				b.send(k.Number, accepted)
			case action == "lose" && k.DueAt != 0:
				b.send(k.Number, replyLost)
			case action == "release" && k.State == Held:
				k.Decisions.Waived = append(k.Decisions.Waived, k.Reason)
			case action == "write off" && (k.State == Held || k.State == Waiting) && k.SKU != "":
				k.Decisions.WriteOff.By = "tester"
			}
			o.reconcileChecked(t, b)
		}
		for _, line := range o.lines {
			var sent, unsent, exchanged, writtenOff int
			for _, k := range b.kits {
				switch {
				case k.Unit.LineID != line.ID:
				case k.State.Sent():
					sent++
				case !k.State.Stopped() && k.Decisions.RefundedBefore > 0: // it was paid for after a sent one's refund, and needs a person's word
					if exchanged++; k.DueAt != 0 && !k.waives(Exchange) {
						t.Fatalf("kit %d is ready, and was not held as an exchange: %q", k.Number, describe(b.reconcile()))
					}
				case !k.State.Stopped():
					unsent++
				case k.writtenOff():
					writtenOff++
				}
			}
			_, kept := (&shopOrder{lines: []inbox.Line{line}, cancelled: o.cancelled}).units(line.SKU)
			if unsent > 0 && sent+unsent > kept || unsent+exchanged > kept || line.SKU != mugItem.SKU && sent+unsent+exchanged+writtenOff < kept {
				t.Fatalf("line %d keeps %d units, and the kits are %q", line.ID, kept, describe(b.reconcile()))
			}
		}
	})
}
