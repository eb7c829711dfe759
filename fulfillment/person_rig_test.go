package fulfillment_test

import (
	"slices"
	"strings"

	"onekit/fulfillment"
	"onekit/internal/sim/rig"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/internal/subscriber"
	"onekit/server/admin"
	"onekit/shopify/shopifysim"
	"onekit/tasso/tassosim"
)

func holder(customer shopsim.Customer) subscriber.ID { return subscriber.Holder(customer.ID) }

// addPerson makes someone the second person on a customer's account, with no rotation.
func addPerson(r *rigtest.Rig, customer, person shopsim.Customer) subscriber.ID {
	r.T.Helper()
	id, change := holder(customer)+"-2", rig.Enrolment(person)
	change.RotationOrder = nil
	r.Did(r.Admin.SetSubscriber(r.T.Context(), rigtest.Tester, id, change))
	r.Drain()
	return id
}

// edit changes a subscriber, and does the work that follows.
func edit(r *rigtest.Rig, customer shopsim.Customer, body string) {
	r.T.Helper()
	r.UpdateSubscriber(customer, body)
	r.Drain()
}

func assign(r *rigtest.Rig, ref string, person subscriber.ID) {
	r.T.Helper()
	act(r, ref, &admin.AssignRequest{Customer: admin.PersonID(person)})
}

func retry(r *rigtest.Rig, sale shopsim.Sale) {
	r.T.Helper()
	act(r, rigtest.Ref(sale), &admin.RetryRequest{})
}

// wantUnwaivable ends the test unless a sale's kit is held for the reason after a retry.
func wantUnwaivable(r *rigtest.Rig, sale shopsim.Sale, reason fulfillment.Reason) {
	r.T.Helper()
	_, err := r.Admin.ActOnKit(r.T.Context(), rigtest.Tester, rigtest.Ref(sale), &admin.RetryRequest{})
	r.Must(err)
	r.Drain()
	r.WantKit(sale, fulfillment.Held, reason)
}

// sellKit sells a customer one kit that suits anyone.
func sellKit(r *rigtest.Rig, customer shopsim.Customer, options ...shopsim.Option) shopsim.Sale {
	r.T.Helper()
	return r.Sell(r.BuyWith(customer, []shopsim.Product{shopsim.OneOffKit()}, options...))
}

// addressedTo is the option for a name on the parcel.
func addressedTo(first, last string) shopsim.Option {
	return shopsim.EditOrder(func(o *shopifysim.Order) { o.Address.FirstName, o.Address.LastName = first, last })
}

// readdress puts a person's name on a sale's parcel in Shopify, and delivers the update.
func readdress(r *rigtest.Rig, sale shopsim.Sale, person shopsim.Customer) {
	r.T.Helper()
	order, _ := r.Shopify.Order(sale.OrderID)
	order.Address.FirstName, order.Address.LastName = person.FirstName, person.LastName
	r.Deliver(r.SignShopify("orders/updated", r.Shopify.ChangeAddress(order.ID, order.Address).Body()))
}

func withZIP(zip string) shopsim.Option {
	return shopsim.EditOrder(func(o *shopifysim.Order) { o.Address.ZIP = zip })
}

func reno() shopsim.Address {
	return shopsim.Address{Line1: "9 New Street", City: "Reno", State: "NV", StateName: "Nevada", ZIP: "89501"}
}

func correctTo(a shopsim.Address) *admin.AddressRequest {
	return &admin.AddressRequest{Address: admin.Address{Line1: a.Line1, City: a.City, Province: a.State, ZIP: a.ZIP}}
}

// wantKitsOf ends the test unless Tasso's ledger has exactly these products under a subscriber, in
// order, each placed with the person's own name, birth date and sex. It returns the orders.
func wantKitsOf(r *rigtest.Rig, id subscriber.ID, person shopsim.Customer, products ...shopsim.Product) []tassosim.Order {
	r.T.Helper()
	orders := slices.DeleteFunc(r.Tasso.Orders(), func(order tassosim.Order) bool { return order.SubjectID != "shopify-"+string(id) })
	if !slices.EqualFunc(orders, products, func(order tassosim.Order, product shopsim.Product) bool {
		got := order.OrderedFor
		return order.Configuration == product.Configuration && got.FirstName == person.FirstName && got.LastName == person.LastName &&
			got.DateOfBirth == person.DateOfBirth && strings.EqualFold(got.Sex, person.Sex)
	}) {
		r.T.Fatalf("Tasso has %+v under %s, want %+v for %+v", orders, id, products, person)
	}
	return orders
}

// panelsOf returns the first panels of the usual rotation, for a person's sex.
func panelsOf(person shopsim.Customer, n int) (products []shopsim.Product) {
	for i := range n {
		products = append(products, shopsim.PanelProduct(shopsim.Panels()[i%len(shopsim.Panels())], person.Sex))
	}
	return products
}
