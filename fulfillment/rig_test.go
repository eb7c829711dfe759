package fulfillment_test

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"onekit/fulfillment"
	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server"
	"onekit/server/admin"
	"onekit/shopify/shopifysim"
	"onekit/tasso/tassosim"
)

// loseReply lets Tasso take the next order, and breaks the connection before it answers.
func loseReply(r *rigtest.Rig) {
	r.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{After: true, Reset: true})
}

// loseRequest breaks the connection of the next order before Tasso has taken it.
func loseRequest(r *rigtest.Rig) {
	r.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{Reset: true})
}

// finishKits gives every order at Tasso its final status, and polls.
func finishKits(r *rigtest.Rig) {
	r.T.Helper()
	for _, order := range r.Tasso.Orders() {
		if order.Status != "resultsReady" {
			r.Tasso.SetStatus(order.ID, "resultsReady")
		}
	}
	r.Run(server.Poll)
}

// sellOtherKits sells to other subscribers, so that a listing has later orders to show.
func sellOtherKits(r *rigtest.Rig, sales int, gap time.Duration) {
	r.T.Helper()
	for range sales {
		r.Live(1, gap)
		r.SellFirstKit()
	}
}

// addPatient enters the customer at Tasso, as another system would have.
func addPatient(r *rigtest.Rig, customer shopsim.Customer) string {
	return r.Tasso.AddPatient(tassosim.Patient{SubjectID: rigtest.SubjectID(customer)})
}

// copyFile takes a plain copy of the database, and returns a function that restores it.
func copyFile(r *rigtest.Rig) (restore func()) {
	r.T.Helper()
	r.Stop()
	old, err := os.ReadFile(r.Config.DB)
	r.Must(err)
	r.Start()
	return func() {
		r.Stop()
		r.Must(os.WriteFile(r.Config.DB, old, 0o600))
		r.Start()
	}
}

// units is the option for so many of an order's first product.
func units(n int) shopsim.Option {
	return shopsim.EditOrder(func(o *shopifysim.Order) { o.Lines[0].Quantity = n })
}

// sellProducts sells a new subscriber one of each product, with no subscription.
func sellProducts(r *rigtest.Rig, products ...shopsim.Product) shopsim.Sale {
	r.T.Helper()
	return r.Sell(r.Buy(r.NewSubscriber(), products...))
}

// pause keeps kits waiting until resume is called.
func pause(r *rigtest.Rig) (resume func()) {
	r.T.Helper()
	r.Did(r.Admin.Pause(r.T.Context(), rigtest.Tester))
	return func() {
		r.Did(r.Admin.Resume(r.T.Context(), rigtest.Tester))
		r.Drain()
	}
}

// nth names one of a sale's kits.
func nth(sale shopsim.Sale, number int) string {
	return fulfillment.Ref{OrderID: sale.OrderID, Number: number}.String()
}

func getKit(r *rigtest.Rig, ref string) admin.KitDetail {
	r.T.Helper()
	return rigtest.API[admin.KitDetail](r, http.MethodGet, "/api/orders/"+ref, "")
}

// act takes an action that must change the kit, and does the work that follows.
func act(r *rigtest.Rig, ref string, request admin.KitRequest) {
	r.T.Helper()
	r.Did(r.Admin.ActOnKit(r.T.Context(), rigtest.Tester, ref, request))
	r.Drain()
}

func resend(r *rigtest.Rig, ref string) {
	r.T.Helper()
	act(r, ref, &admin.ResendRequest{Token: getKit(r, ref).ResendToken})
}

// wantRefused ends the test unless an action is refused, naming the cause.
func wantRefused(r *rigtest.Rig, ref string, request admin.KitRequest, cause string) {
	r.T.Helper()
	if result, err := r.Admin.ActOnKit(r.T.Context(), rigtest.Tester, ref, request); err == nil || !strings.Contains(err.Error(), cause) {
		r.T.Fatalf("the answer is %+v, %v; want a refusal that says %q", result, err, cause)
	}
	r.Drain()
}

// wantKits ends the test unless a sale's kits have these states and reasons, by number, and the file passes its audit.
func wantKits(r *rigtest.Rig, sale shopsim.Sale, want ...string) {
	r.T.Helper()
	kits, err := fulfillment.KitsOfOrder(r.Admin.DB.Read(r.T.Context()), sale.OrderID)
	r.Must(err)
	var got []string
	for _, k := range kits {
		got = append(got, strings.TrimSpace(fmt.Sprint(k.State, " ", k.Reason)))
	}
	if !slices.Equal(got, want) {
		r.T.Fatalf("the kits are %q, want %q", got, want)
	}
	r.WantAudit()
}

// wantShipped ends the test unless Tasso's ledger has exactly these products for a customer, in any order.
func wantShipped(r *rigtest.Rig, customer shopsim.Customer, products ...shopsim.Product) {
	r.T.Helper()
	var got, want []string
	for _, order := range r.Shipped(customer) {
		got = append(got, order.Configuration)
	}
	for _, product := range products {
		want = append(want, product.Configuration)
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		r.T.Fatalf("Tasso has %q for customer %d, want %q", got, customer.ID, want)
	}
}

// wantShippedAsOwed ends the test unless Tasso's ledger has each unit that the shop's owes and no other, and the file passes its audit.
func wantShippedAsOwed(r *rigtest.Rig) {
	r.T.Helper()
	owed, total := make(map[shopsim.Customer][]shopsim.Product), 0
	for _, sale := range r.Sales() {
		owed[sale.Customer] = append(owed[sale.Customer], sale.KitsOwed()...)
		total += len(sale.KitsOwed())
	}
	for customer, products := range owed {
		wantShipped(r, customer, products...)
	}
	r.WantOrders(total)
	r.WantAudit()
}
