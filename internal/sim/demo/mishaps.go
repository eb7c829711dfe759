package demo

import (
	"context"
	"net/http"
	"slices"

	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/shopsim"
	"onekit/server"
	"onekit/tasso/tassosim"
)

// mishaps leave the live shop with a few things for a person to do.
func (t *trader) mishaps() []func(context.Context) error {
	return []func(context.Context) error{t.rejectSample, t.buyNoKit, t.buyAsStranger, t.buyAsGift, t.mistypeAddress, t.loseReply}
}

func (t *trader) rejectSample(ctx context.Context) error {
	kits := t.shop.Tasso.Orders()
	oldest := slices.IndexFunc(kits, func(kit tassosim.Order) bool { return kit.Status != journey[len(journey)-1] })
	t.shop.Tasso.SetStatus(kits[oldest].ID, "rejected")
	return t.run(ctx, server.Poll)
}

func (t *trader) buyNoKit(ctx context.Context) error {
	return t.deliver(ctx, t.shop.Buy(t.shop.NewCustomer(), shopsim.NonKit()).Webhooks...)
}

func (t *trader) buyAsStranger(ctx context.Context) error {
	return t.deliver(ctx, t.shop.Checkout(t.shop.NewCustomer(), shopsim.Performance).Webhooks...)
}

func (t *trader) buyAsGift(ctx context.Context) error {
	return t.checkOut(ctx, func(parcel *shopsim.Customer) { parcel.FirstName, parcel.LastName = "Robin", "Giftee" })
}

func (t *trader) mistypeAddress(ctx context.Context) error {
	return t.checkOut(ctx, func(parcel *shopsim.Customer) { parcel.Address.ZIP = parcel.Address.ZIP[1:] })
}

// loseReply has the kit ship before onekit sees it listed, which is more than onekit will link by itself.
func (t *trader) loseReply(ctx context.Context) error {
	t.shop.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{After: true, Status: http.StatusGatewayTimeout})
	if err := t.checkOut(ctx, func(*shopsim.Customer) {}); err != nil {
		return err
	}
	kits := t.shop.Tasso.Orders()
	t.shop.Tasso.SetStatus(kits[len(kits)-1].ID, "inTransitToPatient")
	return nil
}

// checkOut enrols a new subscriber, who then types something else at the checkout.
func (t *trader) checkOut(ctx context.Context, change func(*shopsim.Customer)) error {
	customer := t.shop.NewCustomer()
	if err := t.enrol(ctx, customer); err != nil {
		return err
	}
	change(&customer)
	return t.deliver(ctx, t.shop.Checkout(customer, shopsim.Performance).Webhooks...)
}
