package shopsim

import (
	"fmt"
	"slices"

	"onekit/recharge/rechargesim"
	"onekit/shopify/shopifysim"
)

// ShipTo makes a gift: the parcel bears the person's name and address, and the
// sample is theirs unless For says otherwise. The vendors never learn their id
// or email. A new subscription is for their sex, and its renewals go to them too.
func ShipTo(person Customer) Option {
	return Option{
		parties: func(who *parties) { who.recipient = person },
		charge:  func(charge *rechargesim.Charge) { charge.Customer.Address = person.inRecharge().Address },
	}
}

// For says who really gives the samples, whatever name is on the parcel: one
// person for each unit of a kit in turn, and the first for any further unit. A
// new subscription is for the first one's sex, and its renewals are for them too.
func For(people ...Customer) Option {
	return Option{parties: func(who *parties) { who.people = slices.Clone(people) }}
}

// CheckoutTogether subscribes a couple on the customer's account: one charge and
// one order, addressed to the customer, with a line and a subscription for each
// of them in turn. Its webhooks are those of Checkout.
func (s *Shop) CheckoutTogether(customer, partner Customer, panel string, options ...Option) Sale {
	var ids []int64
	for _, person := range []Customer{customer, partner} {
		ids = append(ids, s.Subscribe(customer, panel, append(slices.Clone(options), For(person))...))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bill(ids, true, options)
}

// RenewTogether bills two subscriptions of one customer in one charge and one
// order, to the address of the first. Its webhooks are those of Renew.
func (s *Shop) RenewTogether(first, second int64, options ...Option) Sale {
	s.mu.Lock()
	defer s.mu.Unlock()
	a, b := s.mustBeActive(first), s.mustBeActive(second)
	if first == second || a.Customer.ShopifyID != b.Customer.ShopifyID || a.Prepaid || b.Prepaid {
		panic(fmt.Sprintf("shopsim: subscriptions %d and %d can't share a charge", first, second))
	}
	return s.bill([]int64{first, second}, false, options)
}

// Unit is one unit of a kit that was paid for.
type Unit struct {
	LineID         int64
	Index          int // in its line, from 0
	Product        Product
	SubscriptionID int64    // 0 for a one-time item
	Person         Customer // who really gives the sample
	Owed           bool     // it is one of KitsOwed
}

// Units returns the sale's units of kits, line by line. A line loses its last units first.
func (s Sale) Units() (units []Unit) {
	owes := s.OwesKit()
	for i, line := range s.Lines {
		product := ProductOf(line.Variant, line.SKU)
		if !product.IsKit() {
			continue
		}
		for n := range line.Quantity {
			unit := Unit{LineID: line.ID, Index: n, Product: product, Person: s.Person, Owed: owes && n < line.Current()}
			if i < len(s.SubscriptionIDs) {
				unit.SubscriptionID = s.SubscriptionIDs[i]
			}
			if people := s.People[line.ID]; n < len(people) {
				unit.Person = people[n]
			}
			units = append(units, unit)
		}
	}
	return units
}

// parties are the people of a sale or a subscription.
type parties struct {
	buyer, recipient Customer
	people           []Customer // as For takes them
}

func partiesOf(customer Customer) parties { return parties{buyer: customer, recipient: customer} }

// partiesTo returns those of a drafted charge's first subscription, with the people of every line.
func (s *Shop) partiesTo(charge rechargesim.Charge) parties {
	who := s.subscribers[charge.Lines[0].SubscriptionID]
	if len(charge.Lines) == 1 {
		return who
	}
	who.people = nil
	for _, line := range charge.Lines {
		for unit := range line.Quantity {
			who.people = append(who.people, s.subscribers[line.SubscriptionID].personOf(unit))
		}
	}
	return who
}

func (p parties) with(options []Option) parties {
	for _, option := range options {
		if option.parties != nil {
			option.parties(&p)
		}
	}
	return p
}

func (p parties) person() Customer { return p.personOf(0) }

func (p parties) personOf(unit int) Customer {
	switch {
	case unit < len(p.people):
		return p.people[unit]
	case len(p.people) > 0:
		return p.people[0]
	default:
		return p.recipient
	}
}

// byLine deals the people out to the units of kits.
func (p parties) byLine(lines []shopifysim.Line) map[int64][]Customer {
	if len(p.people) < 2 {
		return nil
	}
	dealt, rest := make(map[int64][]Customer), p.people
	for _, line := range lines {
		if n := min(line.Quantity, len(rest)); ProductOf(line.Variant, line.SKU).IsKit() {
			dealt[line.ID], rest = rest[:n], rest[n:]
		}
	}
	return dealt
}

func (p parties) order() shopifysim.Order {
	order := p.recipient.order()
	order.Customer = p.buyer.inShopify()
	return order
}

func (p parties) inRecharge() rechargesim.Customer {
	customer := p.buyer.inRecharge()
	customer.Address = p.recipient.inRecharge().Address
	return customer
}
