package demo

import (
	"context"
	"errors"

	"onekit/fulfillment"
	"onekit/internal/sim/rig"
	"onekit/internal/sim/shopsim"
	"onekit/internal/subscriber"
	"onekit/server/admin"
)

func (s *setup) newCouple() (holder, partner shopsim.Customer) {
	holder, partner = s.shop.NewCustomer(), s.shop.NewCustomer()
	partner.LastName, partner.Address = holder.LastName, holder.Address
	return holder, partner
}

// addAndAssign does what an operator does on learning whose a held kit is.
func (s *setup) addAndAssign(ctx context.Context, kit fulfillment.Ref, buyer, person shopsim.Customer) (subscriber.ID, error) {
	by := admin.Operator{Name: "operator"}
	id, err := subscriber.NextID(s.admin.DB.Read(ctx), buyer.ID)
	if err != nil {
		return "", err
	}
	if _, err = s.admin.SetSubscriber(ctx, by, id, rig.Enrolment(person)); err == nil {
		_, err = s.admin.ActOnKit(ctx, by, kit.String(), &admin.AssignRequest{Customer: admin.PersonID(id)})
	}
	return id, err
}

// askWhose waits for a kit to be held, says whose it is, and waits for it to be ordered.
func (s *story) askWhose(ctx context.Context, ref fulfillment.Ref, buyer, person shopsim.Customer) error {
	held, err := s.awaitKit(ctx, ref, fulfillment.Held)
	if err != nil {
		return err
	}
	s.printf("A kit is held: %s.", held.Reason.Text())
	id, err := s.addAndAssign(ctx, ref, buyer, person)
	if err == nil {
		s.printf("An operator adds %s to the account, as %s.", person.FirstName, id)
	}
	return err
}

// awaitPatient waits for a kit to be ordered, and prints whom Tasso has it for.
func (s *story) awaitPatient(ctx context.Context, ref fulfillment.Ref, sale shopsim.Sale) error {
	kit, err := s.awaitKit(ctx, ref, fulfillment.Ordered)
	if err == nil {
		patient := s.shop.Tasso.Order(kit.TassoOrderID).OrderedFor
		s.printf("%s  →  Tasso has %s, for %s %s", sale.OrderName, kit.TassoOrderID, patient.FirstName, patient.LastName)
	}
	return err
}

func (s *story) gift(ctx context.Context) error {
	friend := s.shop.NewCustomer()
	sale := s.shop.Checkout(s.customer, shopsim.Panels()[0], shopsim.ShipTo(friend))
	ref := fulfillment.Ref{OrderID: sale.OrderID, Number: 1}
	if err := s.post(ctx, sale.Webhooks...); err != nil {
		return err
	}
	if err := s.askWhose(ctx, ref, s.customer, friend); err != nil {
		return err
	}
	return s.awaitUnits(ctx, sale)
}

func (s *story) couple(ctx context.Context) error {
	holder, partner := s.newCouple()
	first := s.shop.CheckoutTogether(holder, partner, shopsim.Panels()[0])
	if err := errors.Join(s.enrol(ctx, holder), s.post(ctx, first.Webhooks...)); err != nil {
		return err
	}
	if err := s.askWhose(ctx, fulfillment.Ref{OrderID: first.OrderID, Number: 2}, holder, partner); err != nil {
		return err
	}
	if err := s.awaitUnits(ctx, first); err != nil {
		return err
	}
	renewal := s.shop.RenewTogether(first.Units()[0].SubscriptionID, first.Units()[1].SubscriptionID)
	if err := s.post(ctx, renewal.Webhooks...); err != nil {
		return err
	}
	s.printf("Each subscription is now tied to its person, so their renewal needs nobody.")
	return s.awaitUnits(ctx, renewal)
}

func (s *story) awaitUnits(ctx context.Context, sale shopsim.Sale) error {
	for i, unit := range sale.Units() {
		if err := s.awaitPatient(ctx, fulfillment.Ref{OrderID: sale.OrderID, Number: i + 1}, sale); err != nil {
			return err
		}
		if _, err := s.awaitSwap(ctx, unit.SubscriptionID, unit.Product.Panel); err != nil {
			return err
		}
	}
	return nil
}
