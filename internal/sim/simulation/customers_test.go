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
	addresses    []shopsim.Address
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
	units    []*unit
	// declinesKit is set if the buyer, when asked about a kit that is held, no longer wants it.
	declinesKit bool
}

func (h *harness) newPerson() *person {
	p := &person{Customer: h.shop.NewCustomer()}
	other := p.Address
	other.Line1 = fmt.Sprintf("%d Second Home Way", 1+len(h.people))
	p.addresses, h.people = []shopsim.Address{p.Address, other}, append(h.people, p)
	return p
}

// signUp has a new customer subscribe. The shop's app may be late in telling onekit of them, or never do so.
func (h *harness) signUp() {
	p := h.newPerson()
	p.panels = h.somePanels()
	when := pick(h.rng, "before", "before", "before", "before", "after", "never")
	if when == "before" {
		h.enrol(p)
	}
	if h.subscribe(p); when == "after" {
		h.deliver()
		h.work(2)
		h.enrol(p)
	}
}

func (h *harness) somePanels() []string {
	panels := shopsim.Panels()
	h.rng.Shuffle(len(panels), func(i, j int) { panels[i], panels[j] = panels[j], panels[i] })
	return panels[:pick(h.rng, 3, 3, 3, 3, 2, 1)]
}

func (h *harness) subscribe(p *person) {
	bought := h.sell(p, func(options ...shopsim.Option) shopsim.Sale {
		return h.shop.Checkout(p.Customer, pick(h.rng, p.panels...), options...)
	})
	bought.checkout, p.subscription, p.ended = true, bought.SubscriptionID, false
}

func (h *harness) renew(p *person) {
	h.sell(p, func(options ...shopsim.Option) shopsim.Sale { return h.shop.Renew(p.subscription, options...) })
}

func (h *harness) buy(p *person, products ...shopsim.Product) {
	h.sell(p, func(options ...shopsim.Option) shopsim.Sale { return h.shop.BuyWith(p.Customer, products, options...) })
}

// sell makes a sale, sometimes an unusual one, and sends its webhooks.
func (h *harness) sell(p *person, sale func(...shopsim.Option) shopsim.Sale) *purchase {
	h.clock.Advance(time.Second) // senders' times are whole seconds
	bought := &purchase{patient: p, address: p.Address, declinesKit: h.webhooks.unreliable && h.chance(0.3)}
	var options []shopsim.Option
	if h.webhooks.unreliable && h.chance(0.12) {
		options = h.unusualOrder(bought)
	}
	bought.Sale = sale(options...)
	bought.countUnits(bought.Sale, bought.PaidAt, bought.ChargeID != 0)
	if bought.ChargeID != 0 {
		// The rotation's checks go by the panel, wherever it is listed.
		bought.Product = bought.units[slices.IndexFunc(bought.units, func(u *unit) bool { return u.product.Panel != "" })].product
		p.charges, p.renewsAt = append(p.charges, bought), h.clock.Now().Add(30*day)
	}
	h.purchases, h.purchaseOf[bought.OrderID] = append(h.purchases, bought), bought
	h.record("orders", bought.OrderID, "of", p.ID, "for", bought.patient.ID, "charge", bought.ChargeID, bought.SKU, bought.address.Line1)

	h.send(bought.OrderID, bought.Webhooks...)
	if h.webhooks.unreliable && h.chance(0.05) {
		joy := h.shop.JoyPaid(bought.OrderID, "", 0)
		for _, u := range bought.units {
			u.paidIn = append(u.paidIn, contentOf(joy))
		}
		h.send(bought.OrderID, joy)
	}
	bought.Webhooks = nil
	return bought
}

func (h *harness) unusualOrder(bought *purchase) []shopsim.Option {
	addressed := func(edit func(first, last, street, zip *string)) []shopsim.Option {
		return []shopsim.Option{
			shopsim.EditOrder(func(o *shopifysim.Order) { a := &o.Address; edit(&a.FirstName, &a.LastName, &a.Line1, &a.ZIP) }),
			shopsim.EditCharge(func(c *rechargesim.Charge) {
				a := &c.Customer.Address
				edit(&a.FirstName, &a.LastName, &a.Line1, &a.ZIP)
			}),
		}
	}
	switch h.rng.IntN(7) {
	case 0:
		return addressed(func(_, _, street, _ *string) { *street = unverifiable })
	case 1:
		return addressed(func(_, _, _, zip *string) { *zip = "none" })
	case 2:
		friend := h.newPerson()
		friend.FirstName, friend.LastName, bought.patient = "Gift", "Recipient", friend
		return addressed(func(first, last, _, _ *string) { *first, *last = friend.FirstName, friend.LastName })
	case 3:
		return []shopsim.Option{shopsim.WithItem(h.oneOffKit())}
	case 4: // an add-on that is listed before the panel
		return []shopsim.Option{shopsim.WithItem(shopsim.AddOnKit()), shopsim.EditOrder(func(o *shopifysim.Order) { slices.Reverse(o.Lines) })}
	case 5:
		units := 2 + h.rng.IntN(2)
		return []shopsim.Option{
			shopsim.WithItem(h.oneOffKit()),
			shopsim.EditOrder(func(o *shopifysim.Order) { o.Lines[len(o.Lines)-1].Quantity = units }),
			shopsim.EditCharge(func(c *rechargesim.Charge) { c.Lines[len(c.Lines)-1].Quantity = units }),
		}
	default:
		return []shopsim.Option{shopsim.WithItem(shopsim.NonKit())}
	}
}

// subscriberAction has a subscriber do something between renewals. It favours
// one who has just paid, since that is when it can race with the service.
func (h *harness) subscriberAction() {
	p := h.purchases[max(len(h.purchases)-1-h.rng.IntN(pick(h.rng, 2, 2, len(h.purchases))), 0)].patient
	if p.subscription == 0 {
		return
	}
	switch n := h.rng.IntN(12); {
	case p.ended && n < 6:
		h.record("subscriptions reactivated", p.ID)
		p.ended = false
		h.send(0, h.shop.ActivateSubscription(p.subscription))
	case p.ended:
		h.subscribe(p)
	case n == 0:
		h.record("subscriptions cancelled", p.ID)
		p.ended = true
		h.send(0, h.shop.CancelSubscription(p.subscription))
	case n <= 2:
		h.renew(p)
	case n <= 5:
		h.record("addresses changed", p.ID)
		p.Address = p.addresses[1-slices.Index(p.addresses, p.Address)]
		if h.shop.Move(p.subscription, p.Address); n > 3 {
			h.buy(p, shopsim.OneOffKit())
		}
	case n <= 7:
		h.buy(p, pick(h.rng, shopsim.OneOffKit(), shopsim.AddOnKit(), shopsim.NonKit()))
	case n <= 9:
		p.panels = h.somePanels()
		h.record("rotations reordered", p.ID, p.panels)
		h.enrol(p)
	case n == 10:
		h.setNext(p, pick(h.rng, p.panels...))
	default:
		stray := shopsim.PanelProduct(pick(h.rng, p.panels...), p.Sex)
		h.record("variants changed in Recharge", p.ID, stray.SKU)
		h.shop.Recharge.UpdateSubscription(p.subscription, func(s *rechargesim.Subscription) { s.Variant, s.SKU = stray.Variant, stray.SKU })
	}
}
