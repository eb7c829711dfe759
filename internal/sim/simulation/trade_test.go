package simulation

import (
	"fmt"
	"slices"
	"time"

	"onekit/internal/sim/shopsim"
	"onekit/recharge/rechargesim"
	"onekit/shopify/shopifysim"
)

// unverifiable is the street that Tasso refuses.
const unverifiable = "1 Nowhere Road"

// person is a customer, as the shop's own app knows them.
type person struct {
	shopsim.Customer
	homes        []shopsim.Address
	panels       []string // none if they only ever got a gift
	subscription int64
	ended        bool
	renewsAt     time.Time
	charges      []*purchase
}

// purchase is a paid order, and what its buyer wants of it.
type purchase struct {
	shopsim.Sale
	checkout bool
	patient  *person
	address  shopsim.Address // the right one, whatever the order says
	kits     []shopsim.Product
	// givesUp is a buyer who, asked for a better address, wants no kit.
	givesUp     bool
	takenBackAt time.Time
	// The operator's decisions.
	cancelled, extraOrdered bool
}

func (w *world) newPerson() *person {
	p := &person{Customer: w.shop.NewCustomer()}
	other := p.Address
	other.Line1 = fmt.Sprintf("%d Second Home Way", 1+len(w.people))
	p.homes, w.people = []shopsim.Address{p.Address, other}, append(w.people, p)
	return p
}

// signUp has a new customer subscribe. The shop's app may be late in telling onekit of them, or never do so.
func (w *world) signUp() {
	p := w.newPerson()
	p.panels = w.somePanels()
	when := pick(w.luck, "before", "before", "before", "before", "after", "never")
	if when == "before" {
		w.enrol(p)
	}
	if w.subscribe(p); when == "after" {
		w.deliver()
		w.work(2)
		w.enrol(p)
	}
}

func (w *world) somePanels() []string {
	panels := shopsim.Panels()
	w.luck.Shuffle(len(panels), func(i, j int) { panels[i], panels[j] = panels[j], panels[i] })
	return panels[:pick(w.luck, 3, 3, 3, 3, 2, 1)]
}

func (w *world) subscribe(p *person) {
	bought := w.sell(p, func(options ...shopsim.Option) shopsim.Sale {
		return w.shop.Checkout(p.Customer, pick(w.luck, p.panels...), options...)
	})
	bought.checkout, p.subscription, p.ended = true, bought.SubscriptionID, false
}

func (w *world) renew(p *person) {
	w.sell(p, func(options ...shopsim.Option) shopsim.Sale { return w.shop.Renew(p.subscription, options...) })
}

func (w *world) buy(p *person, products ...shopsim.Product) {
	w.sell(p, func(options ...shopsim.Option) shopsim.Sale { return w.shop.BuyWith(p.Customer, products, options...) })
}

// sell makes a sale, now and then an odd one, and sends its webhooks.
func (w *world) sell(p *person, sale func(...shopsim.Option) shopsim.Sale) *purchase {
	w.clock.Advance(time.Second) // senders' times are whole seconds
	bought := &purchase{patient: p, address: p.Address}
	var options []shopsim.Option
	if w.post.unreliable && w.chance(0.08) {
		options = w.oddity(bought)
	}
	bought.Sale = sale(options...)
	for _, line := range bought.Lines {
		if product := shopsim.ProductOf(line.Variant, line.SKU); product.IsKit() {
			bought.kits = append(bought.kits, product)
		}
	}
	if bought.ChargeID != 0 {
		p.charges, p.renewsAt = append(p.charges, bought), w.clock.Now().Add(30*day)
	}
	w.purchases, w.purchaseOf[bought.OrderID] = append(w.purchases, bought), bought
	w.note("orders", bought.OrderID, "of", p.ID, "for", bought.patient.ID, "charge", bought.ChargeID, bought.SKU, bought.address.Line1)

	w.send(bought.OrderID, bought.Webhooks...)
	if w.post.unreliable && w.chance(0.05) {
		w.send(bought.OrderID, w.shop.JoyPaid(bought.OrderID, "", 0))
	}
	bought.Webhooks = nil
	return bought
}

func (w *world) oddity(bought *purchase) []shopsim.Option {
	addressed := func(edit func(first, last, street, zip *string)) []shopsim.Option {
		return []shopsim.Option{
			shopsim.EditOrder(func(o *shopifysim.Order) { a := &o.Address; edit(&a.FirstName, &a.LastName, &a.Line1, &a.ZIP) }),
			shopsim.EditCharge(func(c *rechargesim.Charge) {
				a := &c.Customer.Address
				edit(&a.FirstName, &a.LastName, &a.Line1, &a.ZIP)
			}),
		}
	}
	bought.givesUp = w.chance(0.3)
	switch w.luck.IntN(5) {
	case 0:
		return addressed(func(_, _, street, _ *string) { *street = unverifiable })
	case 1:
		return addressed(func(_, _, _, zip *string) { *zip = "none" })
	case 2:
		friend := w.newPerson()
		friend.FirstName, friend.LastName, bought.patient = "Gift", "Recipient", friend
		return addressed(func(first, last, _, _ *string) { *first, *last = friend.FirstName, friend.LastName })
	case 3:
		return []shopsim.Option{shopsim.WithItem(shopsim.OneOffKit())}
	default:
		return []shopsim.Option{shopsim.WithItem(shopsim.NonKit())}
	}
}

// takeBack cancels or refunds a recent order.
func (w *world) takeBack() {
	bought := w.purchases[max(len(w.purchases)-1-w.luck.IntN(pick(w.luck, 1, 1, 8)), 0)]
	if sale, _ := w.shop.Sale(bought.OrderID); sale.Cancelled || sale.KitRefunded || sale.Refunded {
		return
	}
	bought.takenBackAt = w.clock.Now()
	var sale shopsim.Sale
	switch {
	case w.chance(0.4):
		sale = w.shop.CancelOrder(bought.OrderID)
	case w.chance(0.5) && len(bought.kits) == 1:
		sale = w.shop.Refund(bought.OrderID, bought.KitLineID)
	default:
		sale = w.shop.Refund(bought.OrderID)
	}
	w.note("orders cancelled or refunded", sale.OrderID, sale.Cancelled, sale.Refunded)
	w.send(sale.OrderID, sale.Webhooks...)
}

// whim is something that a subscriber does between renewals. One who has just
// paid is the likeliest, since that is when it can race with the service.
func (w *world) whim() {
	p := w.purchases[max(len(w.purchases)-1-w.luck.IntN(pick(w.luck, 2, 2, len(w.purchases))), 0)].patient
	if p.subscription == 0 {
		return
	}
	switch n := w.luck.IntN(12); {
	case p.ended && n < 6:
		w.note("subscriptions taken up again", p.ID)
		p.ended = false
		w.send(0, w.shop.ActivateSubscription(p.subscription))
	case p.ended:
		w.subscribe(p)
	case n == 0:
		w.note("subscriptions cancelled", p.ID)
		p.ended = true
		w.send(0, w.shop.CancelSubscription(p.subscription))
	case n <= 2:
		w.renew(p)
	case n <= 5:
		w.note("addresses changed", p.ID)
		p.Address = p.homes[1-slices.Index(p.homes, p.Address)]
		if w.shop.Move(p.subscription, p.Address); n > 3 {
			w.buy(p, shopsim.OneOffKit())
		}
	case n <= 7:
		w.buy(p, pick(w.luck, shopsim.OneOffKit(), shopsim.OneOffKit(), shopsim.NonKit()))
	case n <= 9:
		p.panels = w.somePanels()
		w.note("rotations reordered", p.ID, p.panels)
		w.enrol(p)
	case n == 10:
		w.setNext(p, pick(w.luck, p.panels...))
	default:
		stray := shopsim.PanelProduct(pick(w.luck, p.panels...), p.Sex)
		w.note("variants changed in Recharge", p.ID, stray.SKU)
		w.shop.Recharge.UpdateSubscription(p.subscription, func(s *rechargesim.Subscription) { s.Variant, s.SKU = stray.Variant, stray.SKU })
	}
}
