package shopifysim

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"onekit/internal/remote/remotesim"
)

const shippingCents = 595

// Body returns the order as the orders/* topics carry it. Its
// size, and the tokens that don't compress, are like those of a real one.
func (o Order) Body() []byte { return encode(o.wire()) }

func (o Order) wire() wireOrder {
	var listed, subtotal, current, currentDiscount int
	lines := []wireLine{}
	for _, line := range o.Lines {
		listed += line.Cents * line.Quantity
		subtotal += line.unitCents() * line.Quantity
		current += line.unitCents() * line.Current()
		currentDiscount += line.Discount * line.Current()
		lines = append(lines, line.wire())
	}
	refunds := []wireRefund{}
	for _, refund := range o.Refunds {
		refunds = append(refunds, refund.wire())
	}
	if o.Anonymous {
		o.Customer = Customer{ID: o.Customer.ID}
	}
	total, currentTotal := subtotal+taxOn(subtotal)+shippingCents, o.total()
	shipping, token := moneyOf(shippingCents), o.token("order")
	wire := wireOrder{
		ID:                 o.ID,
		GID:                gid("Order", o.ID),
		AcceptsMarketing:   o.ID%3 == 0,
		CancelledAt:        shopTime(o.CancelledAt),
		Confirmation:       strings.ToUpper(o.token("confirmation")[:9]),
		ContactEmail:       o.Customer.Email,
		CreatedAt:          shopTime(o.CreatedAt),
		Currency:           "USD",
		CurrentShippingSet: shipping,
		CurrentSubtotal:    remotesim.Dollars(current),
		CurrentSubtotalSet: moneyOf(current),
		CurrentDiscountSet: moneyOf(currentDiscount),
		CurrentTotal:       remotesim.Dollars(currentTotal),
		CurrentTotalSet:    moneyOf(currentTotal),
		CurrentTaxSet:      moneyOf(taxOn(current)),
		Locale:             "en-US",
		Email:              o.Customer.Email,
		FinancialStatus:    o.FinancialStatus,
		Name:               o.Name,
		StatusURL:          fmt.Sprintf("https://%s/%d/orders/%s/authenticate?key=%s", ShopDomain, int64(ShopID), token, o.token("key")),
		Gateways:           [1]string{"shopify_payments"},
		ProcessedAt:        shopTime(o.ProcessedAt),
		Source:             "subscription_contract",
		Subtotal:           remotesim.Dollars(subtotal),
		SubtotalSet:        moneyOf(subtotal),
		Tags:               strings.Join(o.Tags, ", "),
		TaxLines:           taxLines(subtotal),
		Test:               o.Test,
		Token:              token,
		DiscountSet:        moneyOf(listed - subtotal),
		LinesTotalSet:      moneyOf(listed),
		Total:              remotesim.Dollars(total),
		TotalSet:           moneyOf(total),
		ShippingSet:        shipping,
		TaxSet:             moneyOf(taxOn(subtotal)),
		UpdatedAt:          shopTime(o.UpdatedAt),
		BillingAddress:     o.Address.wire(o.Anonymous),
		Customer:           o.Customer.wire(o.Anonymous),
		Lines:              lines,
		Refunds:            refunds,
		ShippingAddress:    o.Address.wire(o.Anonymous),
		ShippingLines:      [1]wireCarrier{{o.ID / 1024, "Standard", remotesim.Dollars(shippingCents), shipping, shipping}},
	}
	if !o.CancelledAt.IsZero() {
		wire.CancelReason = new("customer")
	}
	if !o.Renewal {
		o.addCheckout(&wire)
	}
	return wire
}

// addCheckout adds what only an order made in a browser has.
func (o Order) addCheckout(wire *wireOrder) {
	n := uint64(o.ID)
	ip := fmt.Sprintf("203.0.113.%d", 1+n%254)
	agent := fmt.Sprintf("Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%d.0.%d.%d Safari/537.36", 130+n%17, 6000+n%997, n%211)
	wire.Source = "web"
	wire.BrowserIP, wire.Client = &ip, &wireClient{"en-US", ip, agent}
	wire.CartToken, wire.CheckoutToken = new(o.token("cart")), new(o.token("checkout"))
	wire.LandingSite = new("/collections/at-home-tests?utm_source=newsletter&utm_id=" + o.token("campaign")[:12])
}

func (o Order) token(purpose string) string {
	sum := sha256.Sum256(fmt.Append(nil, purpose, o.ID))
	return hex.EncodeToString(sum[:16])
}

func taxOn(cents int) int { return cents * 625 / 10_000 }

func taxLines(cents int) [1]wireTax {
	return [1]wireTax{{"State Sales Tax", 0.0625, remotesim.Dollars(taxOn(cents)), moneyOf(taxOn(cents))}}
}

func (c Customer) wire(anonymous bool) *wireCustomer {
	if c == (Customer{}) {
		return nil
	}
	// The default address is not where an order ships, so here it never is.
	former := Address{
		FirstName: c.FirstName, LastName: c.LastName, Line1: fmt.Sprintf("%d Former Home Road", 1+c.ID%900), City: "Fargo",
		Province: "North Dakota", ProvinceCode: "ND", ZIP: "58102", Country: "United States", CountryCode: "US",
	}
	return &wireCustomer{c.ID, gid("Customer", c.ID), c.Email, c.FirstName, c.LastName, "enabled", true, former.wire(anonymous)}
}

func (a Address) wire(anonymous bool) *wireAddress {
	if a == (Address{}) {
		return nil
	}
	wire := wireAddress{
		Province: orNull(a.Province), ProvinceCode: orNull(a.ProvinceCode),
		Country: orNull(a.Country), CountryCode: orNull(a.CountryCode),
	}
	if !anonymous {
		wire.FirstName, wire.LastName, wire.Phone, wire.Company = a.FirstName, a.LastName, a.Phone, a.Company
		wire.Line1, wire.Line2, wire.City, wire.ZIP = a.Line1, a.Line2, a.City, a.ZIP
	}
	return &wire
}

func (l Line) wire() wireLine {
	discounts := []wireDiscount{}
	if cents := l.Discount * l.Quantity; cents > 0 {
		discounts = append(discounts, wireDiscount{Amount: remotesim.Dollars(cents), AmountSet: moneyOf(cents)})
	}
	return wireLine{
		ID:               l.ID,
		GID:              gid("LineItem", l.ID),
		Current:          l.Current(),
		Fulfillable:      l.remaining(),
		Service:          "manual",
		Price:            remotesim.Dollars(l.Cents),
		PriceSet:         moneyOf(l.Cents),
		Quantity:         l.Quantity,
		RequiresShipping: true,
		SKU:              orNull(l.SKU),
		Title:            l.Title,
		DiscountSet:      moneyOf(0),
		Variant:          orNull(l.Variant),
		Vendor:           "Simulated Labs",
		TaxLines:         taxLines(l.unitCents() * l.Quantity),
		Discounts:        discounts,
	}
}
