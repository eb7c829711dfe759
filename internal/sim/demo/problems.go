package demo

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"onekit/fulfillment"
	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/shopsim"
	"onekit/server"
	"onekit/tasso/tassosim"
)

// problemCases returns the steps that leave the live shop with a couple, and with open problems.
func (d *shopDriver) problemCases() []func(context.Context) error {
	return []func(context.Context) error{d.rejectSample, d.subscribeAsCouple, d.buyNoKit, d.buyAddOnTwice, d.buyWithoutEnrolling, d.buyAsGift, d.mistypeAddress, d.loseReply}
}

func (d *shopDriver) rejectSample(ctx context.Context) error {
	kits := d.shop.Tasso.Orders()
	oldest := slices.IndexFunc(kits, func(kit tassosim.Order) bool { return kit.Status != statusByDay[len(statusByDay)-1] })
	d.shop.Tasso.SetStatus(kits[oldest].ID, "rejected")
	return d.run(ctx, server.Poll)
}

func (d *shopDriver) buyNoKit(ctx context.Context) error {
	return d.deliver(ctx, d.shop.Buy(d.shop.NewCustomer(), shopsim.NonKit()).Webhooks...)
}

// buyAddOnTwice ships the panel and one add-on, and holds the other.
func (d *shopDriver) buyAddOnTwice(ctx context.Context) error {
	customer, addOn := d.shop.NewCustomer(), shopsim.WithItem(shopsim.OneOffKit())
	if err := d.enrol(ctx, customer); err != nil {
		return err
	}
	if err := d.deliver(ctx, d.shop.Checkout(customer, shopsim.Performance, addOn, addOn).Webhooks...); err != nil {
		return err
	}
	return d.run(ctx, server.Poll)
}

func (d *shopDriver) buyWithoutEnrolling(ctx context.Context) error {
	d.unenrolled = d.shop.Checkout(d.shop.NewCustomer(), shopsim.Performance)
	return d.deliver(ctx, d.unenrolled.Webhooks...)
}

// subscribeAsCouple leaves an account with two people, each with a kit and a rotation.
func (d *shopDriver) subscribeAsCouple(ctx context.Context) error {
	holder, partner := d.newCouple()
	sale := d.shop.CheckoutTogether(holder, partner, shopsim.Performance)
	if err := errors.Join(d.enrol(ctx, holder), d.deliver(ctx, sale.Webhooks...)); err != nil {
		return err
	}
	if _, err := d.addAndAssign(ctx, fulfillment.Ref{OrderID: sale.OrderID, Number: 2}, holder, partner); err != nil {
		return err
	}
	return d.run(ctx, server.Poll)
}

func (d *shopDriver) buyAsGift(ctx context.Context) error {
	return d.checkOut(ctx, func(parcel *shopsim.Customer) { parcel.FirstName, parcel.LastName = "Robin", "Giftee" })
}

func (d *shopDriver) mistypeAddress(ctx context.Context) error {
	return d.checkOut(ctx, func(parcel *shopsim.Customer) { parcel.Address.ZIP = parcel.Address.ZIP[1:] })
}

// loseReply ships the kit before onekit sees it listed, so that onekit can't link it automatically.
func (d *shopDriver) loseReply(ctx context.Context) error {
	d.shop.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{After: true, Status: http.StatusGatewayTimeout})
	if err := d.checkOut(ctx, func(*shopsim.Customer) {}); err != nil {
		return err
	}
	kits := d.shop.Tasso.Orders()
	d.shop.Tasso.SetStatus(kits[len(kits)-1].ID, "inTransitToPatient")
	return nil
}

// checkOut enrols a new subscriber, who then types something else at the checkout.
func (d *shopDriver) checkOut(ctx context.Context, change func(*shopsim.Customer)) error {
	customer := d.shop.NewCustomer()
	if err := d.enrol(ctx, customer); err != nil {
		return err
	}
	change(&customer)
	return d.deliver(ctx, d.shop.Checkout(customer, shopsim.Performance).Webhooks...)
}
