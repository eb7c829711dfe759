package fulfillment

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"onekit/fulfillment/tassosync"
	"onekit/internal/catalog"
	"onekit/internal/inbox"
	"onekit/internal/subscriber"
	"onekit/schema"
	"onekit/tasso"
)

const (
	testOrderID = 1042
	testBuyer   = 7
	testPrice   = 5000
	testStart   = schema.Time(1_800_000_000_000)
	testPaidAt  = testStart + schema.Time(3_600_000)
)

// The products of these tests. Only the mug is not in the catalog.
var (
	panelItem = catalog.Item{SKU: "PANEL", Configuration: "cfg-panel", Panel: "panel", Variant: 1}
	ironItem  = catalog.Item{SKU: "IRON", Configuration: "cfg-iron", Variant: 2}
	zincItem  = catalog.Item{SKU: "ZINC", Configuration: "cfg-zinc", Variant: 3}
	mugItem   = catalog.Item{SKU: "MUG", Variant: 4}
)

// book stands in for the file: one order's facts, and the conditions.
type book struct {
	facts
	conditions
}

// newBook has a subscriber and no order, in a shop with no Recharge, on a service that has settled.
func newBook() *book {
	products, _ := catalog.New([]catalog.Item{panelItem, ironItem, zincItem})
	b, buyer := &book{}, subscriber.Subscriber{ID: subscriber.Holder(testBuyer), FirstName: "Ada", LastName: "Example", DateOfBirth: "1980-01-01", Sex: "female"}
	b.order.ID, b.tassoOrders = testOrderID, make(map[string]tassosync.Order)
	b.people = map[subscriber.ID]personFacts{buyer.ID: {record: &buyer}}
	b.account = []subscriber.Subscriber{buyer}
	b.run = run{id: 1, startedAt: testStart, Settings: Settings{MatchWait: 30 * time.Minute, Settle: 30 * time.Minute}}
	b.now, b.lastPoll, b.catalog, b.listing = testPaidAt, testPaidAt, products, tassosync.Listing{From: 1, To: testPaidAt}
	return b
}

func testContact() inbox.Contact {
	return inbox.Contact{Address: inbox.Address{Line1: "1 Example Street", City: "Reno", Province: "NV", ZIP: "89501"}}
}

// add gives the order a line that is paid for now.
func (b *book) add(item catalog.Item, quantity int) {
	b.order.CustomerID, b.order.PaidAt, b.order.Contact = testBuyer, testPaidAt, testContact()
	b.order.Lines = append(b.order.Lines, inbox.Line{ID: int64(len(b.order.Lines) + 1), SKU: item.SKU, Variant: item.Variant,
		Cents: testPrice, Quantity: quantity, FirstPaidAt: b.now, PaidAt: b.now})
}

// bill gives the order a charge for the panel's subscription.
func (b *book) bill() {
	b.HasRecharge = true
	b.charge = &inbox.Charge{OrderID: testOrderID, CustomerID: testBuyer, ProcessedAt: testPaidAt, Contact: testContact(),
		Lines: []inbox.Line{{Subscription: 1, SKU: panelItem.SKU, Variant: panelItem.Variant, Quantity: 1}}}
}

func (b *book) reverse(kind inbox.ReversalKind, line inbox.Line) {
	b.reversals = append(b.reversals, inbox.Reversal{Kind: kind, Line: line})
}

// reconcile decides, and keeps what the file would.
func (b *book) reconcile() *plan {
	f, c := b.facts, b.conditions
	p := decide(&f, &c)
	b.timers = p.nextTimers()
	if p.claimable() {
		b.kits = nil
		for _, s := range p.steps {
			k := s.Kit
			if k.ID == 0 {
				k.ID = int64(k.Number)
			}
			b.kits = append(b.kits, k)
			for _, l := range s.linked {
				b.setKit(l.order, k.ID)
			}
		}
	}
	return p
}

// setKit makes a Tasso order a kit's.
func (b *book) setKit(order tassosync.Order, kitID int64) {
	same := func(other tassosync.Order) bool { return other.ID == order.ID }
	buyer := b.people[subscriber.Holder(testBuyer)]
	order.KitID, buyer.unlinked, b.referenced = kitID, slices.DeleteFunc(buyer.unlinked, same), slices.DeleteFunc(b.referenced, same)
	b.people[subscriber.Holder(testBuyer)], b.tassoOrders[order.ID] = buyer, order
}

// send records a send of a kit, and lets a minute pass.
func (b *book) send(number int, result outcome) {
	b.reconcile()
	k := b.kits[number-1]
	sent := send{kitID: k.ID, permit: k.Decisions.Resend.Permit, at: b.now, outcome: result}
	if result == accepted {
		sent.tassoOrderID = fmt.Sprint("T", k.ID)
		b.tassoOrders[sent.tassoOrderID] = tassosync.Order{ID: sent.tassoOrderID, KitID: k.ID, Status: tasso.Accepted}
	}
	b.sends = append(b.sends, sent)
	b.reconcile()
	b.wait(time.Minute)
}

func (b *book) wait(d time.Duration) { b.now = b.now.Add(d) }

// list shows an order of the buyer's at Tasso that belongs to no kit.
func (b *book) list(item catalog.Item) {
	buyer := b.people[subscriber.Holder(testBuyer)]
	buyer.unlinked = append(buyer.unlinked, tassosync.Order{ID: fmt.Sprint("U", len(buyer.unlinked)), Person: subscriber.Holder(testBuyer),
		Configuration: item.Configuration, Status: tasso.Accepted, EarliestAt: b.now, FirstSeenAt: b.now})
	b.people[subscriber.Holder(testBuyer)] = buyer
}

// describe writes each kit as its SKU, state, reason and [problems].
func describe(p *plan) (kits []string) {
	for _, s := range p.steps {
		text := fmt.Sprintln(s.SKU, s.State, s.Reason)
		for _, problem := range s.problems {
			text += fmt.Sprintf(" [%s]", problem.Kind)
		}
		kits = append(kits, strings.Join(strings.Fields(text), " "))
	}
	return kits
}

// decision is a row of a table: what has happened to an order, and the kits that it should then have.
type decision struct {
	history func(*book)
	want    string
}

func checkDecisions(t *testing.T, table map[string]decision) {
	for name, c := range table {
		t.Run(name, func(t *testing.T) {
			b := newBook()
			c.history(b)
			for _, pass := range []string{"first", "second"} {
				if got := describe(b.reconcile()); !slices.Equal(got, strings.Split(c.want, ", ")) {
					t.Fatalf("the %s pass gives %q, want %s", pass, got, c.want)
				}
			}
		})
	}
}

func TestEachPaidUnitHasAKit(t *testing.T) {
	t.Parallel()
	checkDecisions(t, map[string]decision{
		"no kit line":            {func(b *book) { b.add(mugItem, 1) }, "skipped no_kit_line"},
		"two tests":              {func(b *book) { b.add(ironItem, 1); b.add(mugItem, 1); b.add(zincItem, 1) }, "IRON waiting, ZINC waiting"},
		"two units":              {func(b *book) { b.add(ironItem, 2) }, "IRON waiting, IRON held extra_kits [extra_kits]"},
		"the subscription first": {func(b *book) { b.add(ironItem, 1); b.add(panelItem, 1); b.bill() }, "PANEL waiting, IRON waiting"},
		"a charge alone":         {(*book).bill, "PANEL waiting"},
		"the order's count":      {func(b *book) { b.bill(); b.reconcile(); b.add(panelItem, 2) }, "PANEL waiting, PANEL held extra_kits [extra_kits]"},
		"no charge yet":          {func(b *book) { b.HasRecharge = true; b.add(panelItem, 1) }, "PANEL waiting awaiting_charge"},
		"an unpaid line":         {func(b *book) { b.add(ironItem, 1); b.add(zincItem, 1); b.order.Lines[1].Unpaid = 1 }, "IRON waiting"},
		"a kit added to a mug":   {func(b *book) { b.add(mugItem, 1); b.reconcile(); b.wait(2 * foundLateAfter); b.add(ironItem, 1) }, "IRON waiting"},
		"a test order":           {func(b *book) { b.add(ironItem, 1); b.order.Test = true }, "IRON skipped test_order"},
		"before the cut-over":    {func(b *book) { b.add(ironItem, 1); b.CutOver = testPaidAt + 1 }, "IRON skipped before_start"},
		"a row that was dropped": {func(b *book) { b.add(ironItem, 1); b.reconcile(); b.catalog, _ = catalog.New(nil) }, "IRON waiting"},
		"a row that comes late": {func(b *book) {
			b.add(mugItem, 1)
			b.reconcile()
			b.wait(foundLateAfter + time.Second)
			b.catalog, _ = catalog.New([]catalog.Item{{SKU: "MUG", Configuration: "cfg-mug"}})
		}, "MUG held found_late [found_late]"},
	})
}

func TestReversalStopsOnlyItsUnits(t *testing.T) {
	t.Parallel()
	first := inbox.Line{ID: 1, Quantity: 1}
	checkDecisions(t, map[string]decision{
		"cancelled": {func(b *book) { b.add(ironItem, 1); b.add(zincItem, 1); b.reverse(inbox.OrderCancelled, inbox.Line{}) },
			"IRON cancelled order_cancelled, ZINC cancelled order_cancelled"},
		"one line": {func(b *book) { b.add(ironItem, 1); b.add(zincItem, 1); b.reverse(inbox.LineRefunded, first) }, "ZINC waiting, IRON cancelled line_refunded"},
		"one refund, shown twice": {func(b *book) { b.add(ironItem, 2); b.reverse(inbox.LineRefunded, first); b.order.Lines[0].Removed = 1 },
			"IRON waiting, IRON cancelled line_refunded"},
		"in full, then a new line": {func(b *book) { b.add(ironItem, 1); b.reverse(inbox.OrderRefunded, first); b.add(zincItem, 1) }, "ZINC waiting, IRON cancelled order_refunded"},
		"the charge, then a new line": {func(b *book) {
			b.bill()
			b.add(panelItem, 1)
			b.reverse(inbox.ChargeRefunded, inbox.Line{})
			b.add(zincItem, 1)
		}, "PANEL cancelled order_refunded, ZINC waiting"},
		"money for a kit":   {func(b *book) { b.add(ironItem, 1); b.reverse(inbox.MoneyRefunded, inbox.Line{Cents: testPrice}) }, "IRON held refund_unclear [refund_unclear]"},
		"less money":        {func(b *book) { b.add(ironItem, 1); b.reverse(inbox.MoneyRefunded, inbox.Line{Cents: testPrice - 1}) }, "IRON waiting"},
		"the unsent of two": {func(b *book) { b.add(ironItem, 2); b.send(2, accepted); b.reverse(inbox.LineRefunded, first) }, "IRON cancelled line_refunded, IRON ordered"},
		"a sent kit, then a new line": {func(b *book) {
			b.add(ironItem, 1)
			b.send(1, accepted)
			b.reverse(inbox.LineRefunded, first)
			b.add(zincItem, 1)
		},
			"IRON ordered [cancelled_after_send], ZINC held exchange [exchange]"},
		"a sent kit, beside an old line": {func(b *book) {
			b.add(ironItem, 1)
			b.add(zincItem, 1)
			b.send(1, accepted)
			b.reverse(inbox.LineRefunded, first)
		},
			"IRON ordered [cancelled_after_send], ZINC waiting"},
		"a sent kit that an old file finds": {func(b *book) {
			b.add(ironItem, 2)
			b.reverse(inbox.LineRefunded, first)
			b.referenced = []tassosync.Order{{ID: "U", Reference: "1042-2", Configuration: ironItem.Configuration, Status: tasso.Accepted, EarliestAt: b.now}}
		}, "IRON cancelled line_refunded, IRON ordered"},
	})
}

func TestOnlyAPersonSendsAKitAgain(t *testing.T) {
	t.Parallel()
	lost := func(then func(*book)) func(*book) {
		return func(b *book) { b.add(ironItem, 1); b.send(1, replyLost); then(b) }
	}
	restarted := func(then func(*book)) func(*book) {
		return func(b *book) { b.add(ironItem, 1); b.wait(time.Minute); b.startedAt = b.now; then(b) }
	}
	checkDecisions(t, map[string]decision{
		"in flight":            {func(b *book) { b.add(ironItem, 1); b.add(zincItem, 1); b.send(2, inFlight) }, "IRON waiting behind_earlier_kit, ZINC sending"},
		"lost":                 {lost(func(*book) {}), "IRON unconfirmed reply_lost"},
		"lost, and unlisted":   {lost(func(b *book) { b.wait(1000 * time.Hour); b.listing.To = b.now }), "IRON unconfirmed reply_lost [unconfirmed]"},
		"lost, and listed":     {lost(func(b *book) { b.list(ironItem) }), "IRON ordered"},
		"lost, and two listed": {lost(func(b *book) { b.list(ironItem); b.list(ironItem) }), "IRON unconfirmed reply_lost"},
		"lost, another test":   {lost(func(b *book) { b.list(zincItem) }), "IRON unconfirmed reply_lost"},
		"lost, and resent":     {lost(func(b *book) { b.kits[0].Decisions.Resend.Permit = 1 }), "IRON waiting"},
		"resent, and listed":   {lost(func(b *book) { b.kits[0].Decisions.Resend.Permit = 1; b.list(ironItem) }), "IRON held possible_duplicate [possible_duplicate]"},
		"lost twice":           {lost(func(b *book) { b.kits[0].Decisions.Resend.Permit = 1; b.send(1, interrupted) }), "IRON unconfirmed interrupted"},
		"written off":          {lost(func(b *book) { b.kits[0].Decisions.WriteOff.By = "tester" }), "IRON cancelled by_operator"},
		"any unlinked order":   {func(b *book) { b.add(ironItem, 1); b.list(zincItem) }, "IRON held possible_duplicate [possible_duplicate]"},
		"after a start":        {restarted(func(b *book) { b.listing.To = b.settledAt() - 1 }), "IRON waiting awaiting_listing"},
		"a settled listing":    {restarted(func(b *book) { b.listing.To = b.settledAt() }), "IRON waiting"},
		"a refused listing":    {restarted(func(b *book) { b.listing.Refused = true }), "IRON held cannot_check [cannot_check]"},
	})
}
