package simulation

import (
	"crypto/sha256"
	"slices"

	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/server/admin"
	"onekit/tasso/tassosim"
)

// check verifies every promise, once the faults have stopped: first as the
// service leaves things by itself, then when the operator has cleared every problem.
func (h *harness) check() {
	h.drain()
	h.checkKits()
	if h.t.Failed() {
		return
	}
	h.resolveAll()
	if arrived := h.checkKits(); !h.noNotifications {
		h.checkEvents(arrived)
	}
	h.checkLinks()
	h.checkDeliveries()
	for _, p := range h.people {
		h.checkRotation(p)
	}
	if audit, _ := retryOnDiskError(h, func() (admin.Audit, error) { return h.admin().Audit(h.ctx) }); !audit.Passed {
		h.t.Errorf("the audit fails: %+v", audit.Findings)
	}
}

// checkDeliveries looks for each webhook that was answered 200. The sweeps
// would make up for most that were lost, so the ledgers alone can't show this.
func (h *harness) checkDeliveries() {
	kept, bodiless := map[content]bool{}, 0
	for page := (admin.DeliveryPage{}); ; {
		page, _ = retryOnDiskError(h, func() (admin.DeliveryPage, error) {
			return h.admin().Deliveries(h.ctx, admin.DeliveryFilter{}, page.Next)
		})
		for _, listed := range page.Deliveries {
			d, _ := retryOnDiskError(h, func() (admin.Delivery, error) { return h.admin().Delivery(h.ctx, listed.ID) })
			if d.State == inbox.Pending || d.State == inbox.Unreadable && !h.shown[problemKey{journal.DeliveryUnreadable, "delivery", d.ID}] {
				h.t.Errorf("promise 1: delivery %d is %s, and was never shown: %s", d.ID, d.State, d.Note)
			}
			if d.Body != nil {
				kept[content{d.Sender, d.Topic, sha256.Sum256([]byte(*d.Body))}] = true
			} else if d.Topic == "orders/updated" {
				bodiless++
			}
		}
		if page.Next == 0 {
			break
		}
	}
	for _, a := range h.acks {
		// An update that changed nothing keeps its row but not its body, so those can only be counted.
		if !kept[a.content] && a.topic == "orders/updated" && bodiless > 0 {
			kept[a.content], bodiless = true, bodiless-1
		}
		if !kept[a.content] {
			h.t.Errorf("promise 1: %s %s about order %d was answered 200, and is not in the file", a.sender, a.topic, a.orderID)
		}
	}
}

// checkEvents checks that the app got an event for each stage of each kit, and
// Shopify each tracking number once. The app checks for repeats as they come.
func (h *harness) checkEvents(arrived []tassosim.Order) {
	received := map[[2]string]bool{}
	for e := range h.app.events() {
		received[[2]string{e.Type, e.Data.TassoOrderID}] = true
		h.counts["events"]++
	}
	for _, stage := range []string{journal.KitOrdered, journal.KitShipped, journal.KitDelivered, journal.KitAtLab, journal.KitResultsReady} {
		// The ledger can't say which of a group's orders is which kit, so they are counted.
		unmatched := map[kitGroup]int{}
		for _, order := range h.shop.Tasso.Orders() {
			if received[[2]string{stage, order.ID}] {
				unmatched[kitGroup{order.SubjectID, testOf(order.Configuration), 0}]++
			}
		}
		for _, order := range arrived {
			key := kitGroup{order.SubjectID, testOf(order.Configuration), 0}
			if unmatched[key]--; unmatched[key] < 0 {
				h.t.Errorf("promise 5: the app never got %s for %s", stage, describe(order))
			}
		}
	}
	numbers := map[int64][]string{}
	for _, f := range h.shop.Shopify.Fulfilments() {
		if slices.Contains(numbers[f.OrderID], f.Number) {
			h.t.Errorf("promise 5: order %d was fulfilled twice with %s", f.OrderID, f.Number)
		}
		numbers[f.OrderID] = append(numbers[f.OrderID], f.Number)
	}
}
