package simulation

import (
	"slices"
	"time"

	"onekit/tasso/tassosim"
)

// parcel is a Tasso order that has further to go.
type parcel struct {
	id    string
	route []string // the statuses to come
	next  time.Time
}

func dead(o tassosim.Order) bool {
	return slices.Contains([]string{"cancelled", "rejected", "returned", "failed"}, o.Status)
}

// readLedger takes note of Tasso's new orders.
func (w *world) readLedger() {
	for _, order := range w.shop.Tasso.OrdersAfter(w.knownAtTasso) {
		w.knownAtTasso++
		w.portal[order.SubjectID] = append(w.portal[order.SubjectID], order.ID)
		w.note("Tasso orders", order.ID, order.SubjectID, order.Configuration, order.Reference, order.Replaces, order.CreatedAt, order.ListedAt)
		route := []string{"readyToShip", "inTransitToPatient", "atPatient", "atLab", "resultsReady"}
		if w.post.unreliable && w.chance(0.04) {
			route = pick(w.luck, []string{"rejected"}, []string{"readyToShip", "failed"}, []string{"inTransitToPatient", "returned"},
				append([]string{"delayed"}, route...))
		}
		w.parcels = append(w.parcels, &parcel{order.ID, route, order.CreatedAt.Add(w.upTo(pick(w.luck, time.Hour, day)))})
	}
}

// moveParcels is Tasso's work, and the carrier's.
func (w *world) moveParcels() {
	w.readLedger()
	now := w.clock.Now()
	w.parcels = slices.DeleteFunc(w.parcels, func(p *parcel) bool {
		for ; len(p.route) > 0 && p.next.Before(now); p.route, p.next = p.route[1:], p.next.Add(w.upTo(day)) {
			if dead(w.shop.Tasso.Order(p.id)) {
				return true
			}
			w.shop.Tasso.SetStatus(p.id, p.route[0])
		}
		return len(p.route) == 0
	})
}

// inPortal returns what a person sees in Tasso's portal under a subjectId, oldest first.
func (w *world) inPortal(subjectID string) (orders []tassosim.Order) {
	w.readLedger()
	for _, id := range w.portal[subjectID] {
		orders = append(orders, w.shop.Tasso.Order(id))
	}
	return orders
}

// cancelInPortal cancels an order, unless it has shipped.
func (w *world) cancelInPortal(id string) {
	if status := w.shop.Tasso.Order(id).Status; status == "accepted" || status == "readyToShip" {
		w.note("orders cancelled in Tasso's portal", id)
		w.shop.Tasso.SetStatus(id, "cancelled")
	}
}
