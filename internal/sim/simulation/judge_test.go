package simulation

import (
	"crypto/sha256"
	"slices"

	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/server/admin"
	"onekit/tasso/tassosim"
)

// judge checks every promise, once the faults have stopped: first as the
// service leaves things by itself, then when the operator has cleared every problem.
func (w *world) judge() {
	w.drain()
	w.judgeKits(false)
	if w.t.Failed() {
		return
	}
	w.finish()
	if arrived := w.judgeKits(true); !w.silent {
		w.judgeEvents(arrived)
	}
	w.judgeDeliveries()
	for _, p := range w.people {
		w.judgeRotation(p)
	}
	if audit, _ := ask(w, func() (admin.Audit, error) { return w.admin().Audit(w.ctx) }); !audit.Passed {
		w.t.Errorf("the audit fails: %+v", audit.Findings)
	}
}

// judgeDeliveries looks for each webhook that was answered 200. The sweeps
// would make up for most that were lost, so the ledgers alone can't show this.
func (w *world) judgeDeliveries() {
	kept := map[content]bool{}
	for page := (admin.DeliveryPage{}); ; {
		page, _ = ask(w, func() (admin.DeliveryPage, error) {
			return w.admin().Deliveries(w.ctx, admin.DeliveryFilter{}, page.Next)
		})
		for _, listed := range page.Deliveries {
			d, _ := ask(w, func() (admin.Delivery, error) { return w.admin().Delivery(w.ctx, listed.ID) })
			if d.State == inbox.Pending || d.State == inbox.Unreadable && !w.shown[sighting{journal.DeliveryUnreadable, "delivery", d.ID}] {
				w.t.Errorf("promise 1: delivery %d is %s, and was never shown: %s", d.ID, d.State, d.Note)
			}
			kept[content{d.Sender, d.Topic, sha256.Sum256([]byte(*d.Body))}] = true
		}
		if page.Next == 0 {
			break
		}
	}
	for _, a := range w.acks {
		if !kept[a.content] {
			w.t.Errorf("promise 1: %s %s about order %d was answered 200, and is not in the file", a.sender, a.topic, a.orderID)
		}
	}
}

// judgeEvents checks that the app heard of each stage of each kit, and Shopify of each parcel once. The app itself notices repeats.
func (w *world) judgeEvents(arrived []tassosim.Order) {
	heard := map[[2]string]bool{}
	for e := range w.app.events() {
		heard[[2]string{e.Type, e.Data.TassoOrderID}] = true
		w.tally["events"]++
	}
	for _, stage := range []string{journal.KitOrdered, journal.KitShipped, journal.KitDelivered, journal.KitAtLab, journal.KitResultsReady} {
		// The ledger can't say which of a lot's orders is which kit, so they are counted.
		unspoken := map[lot]int{}
		for _, order := range w.shop.Tasso.Orders() {
			if heard[[2]string{stage, order.ID}] {
				unspoken[lot{order.SubjectID, order.Configuration, 0}]++
			}
		}
		for _, order := range arrived {
			key := lot{order.SubjectID, order.Configuration, 0}
			if unspoken[key]--; unspoken[key] < 0 {
				w.t.Errorf("promise 5: the app never heard %s of %s", stage, describe(order))
			}
		}
	}
	numbers := map[int64][]string{}
	for _, f := range w.shop.Shopify.Fulfilments() {
		if slices.Contains(numbers[f.OrderID], f.Number) {
			w.t.Errorf("promise 5: order %d was fulfilled twice with %s", f.OrderID, f.Number)
		}
		numbers[f.OrderID] = append(numbers[f.OrderID], f.Number)
	}
}
