package simulation

import (
	"fmt"
	"slices"
	"time"

	"onekit/internal/sim/shopsim"
	"onekit/internal/subscriber"
)

// person is someone who gives samples, as they really are.
type person struct {
	shopsim.Customer
	id        subscriber.ID // the one that the shop's app and the operator give them
	addresses []shopsim.Address

	payer     *person   // whose account their orders are on, often their own
	paysFor   []*person // the others whose kits this account has bought
	addressee *person   // whose name is on their parcels: their own, or the payer's
	nickname  string    // if set, it stands for the given name on parcels
	// billedWith is the partner whose subscription renews in the same charge, while both are active.
	billedWith *person

	panels       []string // none if they never subscribed
	subscription int64
	ended        bool
	renewsAt     time.Time
	charges      []billedPanel
}

func (p *person) subjectID() string { return fmt.Sprint("shopify-", p.id) }

func (p *person) active() bool { return p.subscription != 0 && !p.ended }

// parcel returns the options that address an order as this person's are.
func (p *person) parcel() []shopsim.Option {
	label := p.addressee.Customer
	if label.Address = p.Address; p.addressee.nickname != "" {
		label.FirstName = p.addressee.nickname
	}
	return []shopsim.Option{shopsim.ShipTo(label), shopsim.For(p.Customer)}
}

// newPerson returns someone who buys for themselves.
func (h *harness) newPerson() *person {
	p := &person{Customer: h.shop.NewCustomer()}
	p.id, p.payer, p.addressee = subscriber.Holder(p.ID), p, p
	other := p.Address
	other.Line1 = fmt.Sprintf("%d Second Home Way", 1+len(h.people))
	p.addresses, h.people = []shopsim.Address{p.Address, other}, append(h.people, p)
	return p
}

// newPersonOn returns someone whom payer buys for. They often share a family name or a
// given name, but never both: nothing in an order could then tell the two apart.
func (h *harness) newPersonOn(payer *person) *person {
	p := h.newPerson()
	switch h.rng.IntN(5) {
	case 0, 1, 2:
		h.record("people who share the buyer's family name")
		p.LastName = payer.LastName
	case 3:
		h.record("people who share the buyer's given name")
		p.FirstName = payer.FirstName
	}
	namesake := func(other *person) bool { return other.FirstName == p.FirstName && other.LastName == p.LastName }
	for namesake(payer) || slices.ContainsFunc(payer.paysFor, namesake) {
		p.FirstName = "Lee-" + p.FirstName
	}
	if h.chance(0.7) { // the others are added under a customer id of their own
		onAccount := filter(payer.paysFor, func(other *person) bool { return other.id.Account() == payer.ID })
		p.id = subscriber.ID(fmt.Sprint(payer.ID, "-", 2+len(onAccount)))
	}
	p.payer, payer.paysFor = payer, append(payer.paysFor, p)
	return p
}

// newPartner returns someone who lives with payer. If they are of the other sex, their parcels may bear the payer's name.
func (h *harness) newPartner(payer *person) *person {
	p := h.newPersonOn(payer)
	p.Address, p.addresses = payer.Address, payer.addresses
	if p.Sex = pick(h.rng, shopsim.Male, shopsim.Female); p.Sex != payer.Sex && h.chance(0.7) {
		p.addressee = payer
	}
	return p
}

// signUp has a new customer subscribe: for themselves, as a couple, or for someone else.
func (h *harness) signUp() {
	p := h.newPerson()
	if h.chance(0.1) {
		h.record("customers who use a nickname", p.id)
		p.nickname = pick(h.rng, "Bunny", "Chip", "Sunny")
	}
	switch h.rng.IntN(10) {
	case 0:
		partner := h.newPartner(p)
		h.record("couples with separate charges", p.id, partner.id)
		h.join(func() { h.subscribe(p); h.subscribe(partner) }, p, partner)
	case 1:
		partner := h.newPartner(p)
		h.record("couples with shared charges", p.id, partner.id)
		if partner.addressee = p; partner.Sex == p.Sex {
			partner.Sex = map[string]string{shopsim.Male: shopsim.Female, shopsim.Female: shopsim.Male}[p.Sex]
		}
		h.join(func() { h.subscribeTogether(p, partner) }, p, partner)
	case 2:
		recipient := h.newPersonOn(pick(h.rng, h.people...).payer)
		h.record("gift subscriptions", recipient.payer.id, recipient.id)
		h.join(func() { h.subscribe(recipient) }, recipient)
	default:
		h.join(func() { h.subscribe(p) }, p)
	}
}

// join has people check out. The shop's app may be late in telling onekit of each, or never do so, or get a birth date wrong.
func (h *harness) join(checkOut func(), people ...*person) {
	var late []*person
	panels := h.somePanels()
	for _, p := range people {
		p.panels = panels
		switch n := h.rng.IntN(14); {
		case n < 2, p.payer != p && n < 8:
		case n < 4:
			late = append(late, p)
		case n == 13:
			h.enrolBorn(p, pick(h.rng, "", h.clock.Now().AddDate(-7, 0, 0).Format(time.DateOnly)))
		default:
			h.enrol(p)
		}
	}
	checkOut()
	for _, p := range late {
		h.deliver()
		h.work(2)
		h.enrol(p)
	}
}

// giveKit has a customer buy a single kit for someone new, or for someone whom they have bought for before.
func (h *harness) giveKit(payer *person) {
	earlier := filter(payer.paysFor, func(p *person) bool { return p.addressee == p })
	if len(earlier) == 0 || h.chance(0.5) {
		earlier = []*person{h.newPersonOn(payer)}
	}
	h.record("gifts of one kit")
	h.buy(pick(h.rng, earlier...), h.oneOffKit())
}
