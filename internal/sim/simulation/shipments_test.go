package simulation

import (
	"slices"
	"time"

	"onekit/tasso/tassosim"
)

// shipment is a Tasso order that has not reached its last status.
type shipment struct {
	id       string
	statuses []string // the statuses to come
	next     time.Time
}

func failed(o tassosim.Order) bool {
	return slices.Contains([]string{"cancelled", "rejected", "returned", "failed"}, o.Status)
}

// collectTassoOrders plans a shipment for each new order in Tasso's ledger.
func (h *harness) collectTassoOrders() {
	for _, order := range h.shop.Tasso.OrdersAfter(h.tassoOrdersSeen) {
		h.tassoOrdersSeen++
		h.portal[order.SubjectID] = append(h.portal[order.SubjectID], order.ID)
		h.record("Tasso orders", order.ID, order.SubjectID, order.Configuration, order.Reference, order.Replaces, order.CreatedAt, order.ListedAt)
		statuses := []string{"readyToShip", "inTransitToPatient", "atPatient", "atLab", "resultsReady"}
		if h.webhooks.unreliable && h.chance(0.04) {
			statuses = pick(h.rng, []string{"rejected"}, []string{"readyToShip", "failed"}, []string{"inTransitToPatient", "returned"},
				append([]string{"delayed"}, statuses...))
		}
		h.shipments = append(h.shipments, &shipment{order.ID, statuses, order.CreatedAt.Add(h.upTo(pick(h.rng, time.Hour, day)))})
	}
}

// advanceShipments applies the changes of status that are due.
func (h *harness) advanceShipments() {
	h.collectTassoOrders()
	now := h.clock.Now()
	h.shipments = slices.DeleteFunc(h.shipments, func(p *shipment) bool {
		for ; len(p.statuses) > 0 && p.next.Before(now); p.statuses, p.next = p.statuses[1:], p.next.Add(h.upTo(day)) {
			if failed(h.shop.Tasso.Order(p.id)) {
				return true
			}
			h.shop.Tasso.SetStatus(p.id, p.statuses[0])
		}
		return len(p.statuses) == 0
	})
}

// inPortal returns what a person sees in Tasso's portal under a subjectId, oldest first.
func (h *harness) inPortal(subjectID string) (orders []tassosim.Order) {
	h.collectTassoOrders()
	for _, id := range h.portal[subjectID] {
		orders = append(orders, h.shop.Tasso.Order(id))
	}
	return orders
}

// cancelInPortal cancels an order, unless it has shipped.
func (h *harness) cancelInPortal(id string) {
	if status := h.shop.Tasso.Order(id).Status; status == "accepted" || status == "readyToShip" {
		h.record("orders cancelled in Tasso's portal", id)
		h.shop.Tasso.SetStatus(id, "cancelled")
	}
}
