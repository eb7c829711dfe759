package simulation

import (
	"slices"
	"time"

	"onekit/internal/sim/shopsim"
	"onekit/recharge/rechargesim"
	"onekit/shopify/shopifysim"
)

// unverifiable is the street that Tasso refuses.
const unverifiable = "1 Nowhere Road"

// purchase is a paid order, and what its buyer wants of it.
type purchase struct {
	shopsim.Sale
	checkout bool
	people   []*person       // whose subscriptions it bills, or else the one whom it is for
	givenTo  *person         // who gets this one renewal in the subscriber's place, if anyone
	address  shopsim.Address // the right one, whatever the order says
	former   []formerAddress
	holds    []*shopHold
	units    []*unit
	// declinesKit is set if the buyer, when asked about a kit that is held, no longer wants it.
	declinesKit bool
	// What an operator has done to any of its kits.
	corrected, holdOverruled, stateOverruled bool
}

// giver returns who gives the sample for a SKU: a panel's subscriber, or else the person named on the parcel.
func (p *purchase) giver(sku string) *person {
	switch product := shopsim.ProductOf(0, sku); {
	case p.givenTo != nil:
		return p.givenTo
	case product.Panel == "":
		return p.people[0].addressee
	default:
		return p.subscriberTo(product)
	}
}

func (p *purchase) subscriberTo(product shopsim.Product) *person {
	// A couple who share a charge are not of one sex.
	return p.people[max(slices.IndexFunc(p.people, func(who *person) bool { return who.Sex == product.Sex }), 0)]
}

func (h *harness) somePanels() []string {
	panels := shopsim.Panels()
	h.rng.Shuffle(len(panels), func(i, j int) { panels[i], panels[j] = panels[j], panels[i] })
	return panels[:pick(h.rng, 3, 3, 3, 3, 2, 1)]
}

func (h *harness) subscribe(p *person) {
	bought := h.sell(func(options ...shopsim.Option) shopsim.Sale {
		return h.shop.Checkout(p.payer.Customer, pick(h.rng, p.panels...), append(p.parcel(), options...)...)
	}, p)
	bought.checkout, p.subscription, p.ended = true, bought.SubscriptionID, false
}

func (h *harness) subscribeTogether(p, partner *person) {
	bought := h.sell(func(options ...shopsim.Option) shopsim.Sale {
		return h.shop.CheckoutTogether(p.Customer, partner.Customer, pick(h.rng, p.panels...), append(p.parcel(), options...)...)
	}, p, partner)
	bought.checkout, p.billedWith = true, partner
	p.subscription, partner.subscription = bought.SubscriptionIDs[0], bought.SubscriptionIDs[1]
}

func (h *harness) renew(p *person) {
	if partner := p.billedWith; partner != nil && partner.active() {
		h.record("shared renewals")
		h.sell(func(options ...shopsim.Option) shopsim.Sale {
			return h.shop.RenewTogether(p.subscription, partner.subscription, options...)
		}, p, partner)
		return
	}
	var friend *person
	var parcel []shopsim.Option
	if h.webhooks.unreliable && p.payer == p && h.chance(0.04) {
		h.record("gifts of one renewal")
		friend = h.newPersonOn(p)
		friend.Sex, friend.Address = p.Sex, p.Address
		parcel = friend.parcel()
	}
	bought := h.sell(func(options ...shopsim.Option) shopsim.Sale {
		return h.shop.Renew(p.subscription, append(parcel, options...)...)
	}, p)
	bought.givenTo = friend
}

func (h *harness) buy(p *person, products ...shopsim.Product) {
	h.sell(func(options ...shopsim.Option) shopsim.Sale {
		return h.shop.BuyWith(p.payer.Customer, products, append(p.parcel(), options...)...)
	}, p)
}

// sell makes a sale, sometimes an unusual one, and sends its webhooks.
func (h *harness) sell(sale func(...shopsim.Option) shopsim.Sale, people ...*person) *purchase {
	h.clock.Advance(time.Second) // senders' times are whole seconds
	bought := &purchase{people: people, address: people[0].Address, declinesKit: h.webhooks.unreliable && h.chance(0.3)}
	var options []shopsim.Option
	if h.webhooks.unreliable && h.chance(0.12) {
		options = h.unusualOrder()
	}
	bought.Sale = sale(options...)
	bought.countUnits(bought.Sale, bought.PaidAt, bought.ChargeID != 0)
	for _, u := range filter(bought.units, func(u *unit) bool { return u.product.Panel != "" }) {
		p := bought.subscriberTo(u.product)
		p.charges, p.renewsAt = append(p.charges, billedPanel{bought, u.product}), h.clock.Now().Add(30*day)
	}
	for _, p := range people {
		if bought.ChargeID != 0 && !slices.ContainsFunc(bought.units, func(u *unit) bool { return u.product.Sex == p.Sex }) {
			h.t.Errorf("promise 6: charge %d billed subscriber %s for a panel of the other sex", bought.ChargeID, p.id)
		}
	}
	h.purchases, h.purchaseOf[bought.OrderID] = append(h.purchases, bought), bought
	h.record("orders", bought.OrderID, "of", bought.Customer.ID, "for", people[0].id, "subscriptions", bought.SubscriptionIDs, "charge", bought.ChargeID, bought.SKU, bought.address.Line1)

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

func (h *harness) unusualOrder() []shopsim.Option {
	addressed := func(edit func(street, zip *string)) []shopsim.Option {
		return []shopsim.Option{
			shopsim.EditOrder(func(o *shopifysim.Order) { edit(&o.Address.Line1, &o.Address.ZIP) }),
			shopsim.EditCharge(func(c *rechargesim.Charge) { edit(&c.Customer.Address.Line1, &c.Customer.Address.ZIP) }),
		}
	}
	switch h.rng.IntN(6) {
	case 0:
		return addressed(func(street, _ *string) { *street = unverifiable })
	case 1:
		return addressed(func(_, zip *string) { *zip = "none" })
	case 2:
		return []shopsim.Option{shopsim.WithItem(h.oneOffKit())}
	case 3: // an add-on that is listed before the panel
		return []shopsim.Option{shopsim.WithItem(shopsim.AddOnKit()), shopsim.EditOrder(func(o *shopifysim.Order) { slices.Reverse(o.Lines) })}
	case 4:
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
	p := pick(h.rng, h.purchases[max(len(h.purchases)-1-h.rng.IntN(pick(h.rng, 2, 2, len(h.purchases))), 0)].people...)
	if p.subscription == 0 {
		return
	}
	switch n := h.rng.IntN(14); {
	case p.ended && n < 6:
		h.record("subscriptions reactivated", p.id)
		p.ended = false
		h.send(0, h.shop.ActivateSubscription(p.subscription))
	case p.ended:
		h.subscribe(p)
	case n == 0:
		h.record("subscriptions cancelled", p.id)
		p.ended = true
		h.send(0, h.shop.CancelSubscription(p.subscription))
	case n <= 2:
		h.renew(p)
	case n <= 5:
		h.record("addresses changed", p.id)
		p.Address = p.addresses[1-slices.Index(p.addresses, p.Address)]
		if h.shop.Move(p.subscription, p.Address); n > 3 {
			h.buy(p, shopsim.OneOffKit())
		}
	case n <= 7:
		h.buy(p, pick(h.rng, shopsim.OneOffKit(), shopsim.AddOnKit(), shopsim.NonKit()))
	case n <= 9:
		p.panels = h.somePanels()
		h.record("rotations reordered", p.id, p.panels)
		h.enrol(p)
	case n >= 12:
		h.giveKit(p.payer)
	case n == 10:
		h.setNext(p, pick(h.rng, p.panels...))
	default:
		stray := shopsim.PanelProduct(pick(h.rng, p.panels...), p.Sex)
		h.record("variants changed in Recharge", p.id, stray.SKU)
		h.shop.Recharge.UpdateSubscription(p.subscription, func(s *rechargesim.Subscription) { s.Variant, s.SKU = stray.Variant, stray.SKU })
	}
}
