package fulfillment

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"onekit/internal/journal"
	"onekit/schema"
	"onekit/tasso"
)

// confirm settles the unconfirmed kits that a complete listing can speak for.
func (s *Service) confirm(tx *schema.Tx, pass listing) {
	kits, _ := schema.All(tx.Reader, (*Kit).fields, selectKits+"WHERE state = 'unconfirmed'")
	for _, k := range kits {
		if s.adoptByReference(tx, &k) {
			continue
		}
		switch candidates, _ := Candidates(tx.Reader, &k); {
		case len(candidates) == 1 && k.couldHavePlaced(candidates[0]):
			k.own(tx, &candidates[0], byOnekit, fmt.Sprintf("found at Tasso as order %s, its only candidate", candidates[0].ID))
		case len(candidates) == 0 && s.provenAbsent(tx, &k, pass):
			k.requeue(tx)
			k.record(tx, "kit.waiting", "proven absent: Tasso lists later orders of ours, but not this one")
			wakeBehind(tx, k.CustomerID)
		}
	}
}

// couldHavePlaced reports whether the order looks like the result of the
// kit's send. One that has shipped already could be somebody's earlier order.
func (k *Kit) couldHavePlaced(order TassoOrder) bool {
	return order.FirstSeenAt >= k.SentAt && order.Configuration == k.Configuration &&
		(order.Status == tasso.Accepted || order.Status == tasso.PendingFulfillment)
}

// provenAbsent reports whether a listing with no candidate shows that Tasso
// never took the kit. An empty list proves nothing, because the listing may
// lag. It must show that it has caught up past the send, by having our later orders.
func (s *Service) provenAbsent(tx *schema.Tx, k *Kit, pass listing) bool {
	if pass.began < k.SentAt.Add(s.Settle) || pass.since > k.SentAt.Add(-clockSlack) || s.mayBeUnlisted(tx, k, pass.began) {
		return false
	}
	// A witness that first appeared on a later page says nothing of the pages before it.
	proven, _ := schema.Value[bool](tx.Reader, `SELECT
		EXISTS (SELECT 1 FROM tasso_orders WHERE placed_at > ?1 AND listed_at = ?3 AND first_listed_at <= ?4)
		AND NOT EXISTS (SELECT 1 FROM tasso_orders WHERE placed_at >= ?1 AND placed_at <= ?2 AND listed_at IS NOT ?3)`,
		k.SentAt, k.SentAt.Add(s.Settle/2), pass.began, pass.firstPageAt)
	return proven
}

// adoptByReference links the kit to a Tasso order that carries its name, if there is one.
func (s *Service) adoptByReference(tx *schema.Tx, k *Kit) bool {
	order, _ := schema.One(tx.Reader, (*TassoOrder).fields,
		selectTassoOrders+"WHERE kit_id IS NULL AND reference = ? AND seq > ? ORDER BY seq LIMIT 1", k.Ref().String(), k.Overrides.Dismissed)
	if order != nil {
		k.own(tx, order, byOnekit, fmt.Sprintf("found at Tasso as order %s, which carries its reference", order.ID))
		tx.Fail(s.Review(tx, k.OrderID)) // it may never have been through the checks at sending
	}
	return order != nil
}

// metStranger deals with the first sight of an order that belongs to no kit.
func (s *Service) metStranger(tx *schema.Tx, order *TassoOrder) {
	if order.Replaces != "" {
		if k, _ := KitOfTassoOrder(tx.Reader, order.Replaces); k != nil && k.followReplacement(tx, order.Replaces, order.ID) {
			return
		}
	}
	// Whoever placed it may have changed the patient's address, unless it is the one send that we await.
	strangers, _ := schema.Value[int](tx.Reader, `SELECT count(*) FROM tasso_orders INDEXED BY tasso_orders_patient
		WHERE patient_id = ? AND kit_id IS NULL AND NOT vetted`, order.PatientID)
	if strangers > 1 || !inDoubt(tx, customerOfPatient(tx, order.PatientID)) {
		setAddressHash(tx, order.PatientID, "")
		s.suspectOldFile(tx, order)
	}
	if ref, ok := ParseRef(order.Reference); ok {
		if k, _ := GetKit(tx.Reader, ref); k != nil && k.State == Held {
			s.adoptByReference(tx, k)
		}
	}
}

func customerOfPatient(tx *schema.Tx, patientID string) int64 {
	id, _ := schema.Value[int64](tx.Reader, "SELECT coalesce(customer_id, 0) FROM patients WHERE id = ?", patientID)
	return id
}

// lateTwinWithin is how long after a resend a new order may still be the first send's.
const lateTwinWithin = 14 * 24 * time.Hour

// vetStrangers checks each order that belongs to no kit, once, for being
// the twin of a kit that we ordered, or a kit that we took for unsent.
func vetStrangers(tx *schema.Tx) {
	strangers, _ := schema.All(tx.Reader, (*TassoOrder).fields,
		selectTassoOrders+"INDEXED BY tasso_orders_unvetted WHERE kit_id IS NULL AND NOT vetted")
	for _, order := range strangers {
		customerID := customerOfPatient(tx, order.PatientID)
		kits, _ := KitsOfSubscriber(tx.Reader, customerID)
		if inDoubt(tx, customerID) || slices.ContainsFunc(kits, func(k Kit) bool { return k.Reason == PossibleDuplicate && k.hasCandidate(tx, order) }) {
			continue // it may be that kit's
		}
		order.Vetted = true
		order.save(tx)
		if i := slices.IndexFunc(kits, func(k Kit) bool { return k.mayBeTwinOf(tx, order) }); i >= 0 {
			journal.Open(tx, kits[i].problem(journal.DuplicateKit, fmt.Sprintf(
				"Tasso order %s turned up after the kit was ordered as %s, and may be the same kit", order.ID, kits[i].TassoOrderID)))
		}
		for _, k := range kits {
			if k.Reason.leavesPanelOwed() {
				k.reportUnwanted(tx)
			}
		}
	}
}

// mayBeTwinOf reports whether the order is a candidate that we should have seen before sending the kit.
func (k *Kit) mayBeTwinOf(tx *schema.Tx, order TassoOrder) bool {
	// Only an order that we saw while it was accepted shows when it was placed.
	undated := order.Status != tasso.Accepted && order.EarliestAt >= order.ChangedAt
	sentAt := cmp.Or(k.SentAt, k.OrderedAt) // a kit that was linked may have no send on record
	suspect := order.Reference != "" || order.EarliestAt <= sentAt || (k.Doubts > 0 || undated) && order.EarliestAt <= sentAt.Add(lateTwinWithin)
	return k.State == Ordered && !k.Overrides.Imported && suspect && k.hasCandidate(tx, order)
}

func (k *Kit) hasCandidate(tx *schema.Tx, order TassoOrder) bool {
	candidates, _ := Candidates(tx.Reader, k)
	return slices.ContainsFunc(candidates, func(candidate TassoOrder) bool { return candidate.ID == order.ID })
}
