package inbox

import (
	"bytes"

	"onekit/internal/journal"
	"onekit/schema"
)

// pruneBatch is small, because intake waits behind each batch.
const pruneBatch = 200

// Prune drops one batch of the bodies received before a time and with ids
// above after. It returns where to go on from, or 0 at the end. The rows stay,
// since they guard against repeats, and so does a body that still needs dispatch.
func Prune(tx *schema.Tx, before schema.Time, after int64) (next int64) {
	oldest, _ := schema.All(tx.Reader, (*Delivery).fields, "SELECT "+deliveryColumns+` FROM delivery_bodies b CROSS JOIN deliveries d USING (id)
		WHERE b.id > ? ORDER BY b.id LIMIT ?`, after, pruneBatch)
	for _, d := range oldest {
		if d.ReceivedAt >= before {
			return 0
		}
		if next = d.ID; d.State != Pending {
			ForgetBody(tx, d.ID)
		}
	}
	return next
}

// ForgetBody drops one delivery's body.
func ForgetBody(tx *schema.Tx, id int64) { tx.Exec("DELETE FROM delivery_bodies WHERE id = ?", id) }

// OrdersOf returns the ids of a customer's orders.
func OrdersOf(r schema.Reader, customerID int64) ([]int64, error) {
	return schema.Column[int64](r, "SELECT id FROM orders WHERE customer_id = ? ORDER BY id", customerID)
}

// Erase removes the personal data of the orders and charges among the
// subjects, and the body of every delivery about any of them.
func Erase(tx *schema.Tx, subjects []journal.Subject) {
	for _, subject := range subjects {
		switch subject.Noun() {
		case "order":
			tx.Exec("UPDATE orders SET contact = '{}' WHERE id = ?", subject.ID())
		case "charge":
			tx.Exec("UPDATE charges SET contact = '{}' WHERE id = ?", subject.ID())
		}
		tx.Exec("DELETE FROM delivery_bodies WHERE id IN (SELECT id FROM deliveries WHERE subject = ? AND due_at IS NULL)", subject)
	}
}

// ForgetMentions drops the bodies that hold any of the lower-case words, among
// those that could not be tied to a person: unreadable ones, and Joy's contracts.
func ForgetMentions(tx *schema.Tx, words []string) {
	var mentions []int64
	_ = schema.Each(tx.Reader, (*Stored).fields, func(d Stored) error {
		body, _ := d.Body() // one that is gone mentions nobody
		body = bytes.ToLower(body)
		for _, word := range words {
			if word != "" && bytes.Contains(body, []byte(word)) {
				mentions = append(mentions, d.ID)
			}
		}
		return nil
	}, selectStored+`WHERE d.due_at IS NULL AND d.id >= (SELECT min(id) FROM delivery_bodies) AND d.id IN (
		SELECT id FROM deliveries INDEXED BY deliveries_unused WHERE due_at IS NULL AND state <> 'done' AND subject IS NULL
		UNION SELECT id FROM deliveries WHERE subject >= 'contract:' AND subject < 'contract;')`)
	for _, id := range mentions {
		ForgetBody(tx, id)
	}
}

// Redact removes all personal data, from a copy.
func Redact(tx *schema.Tx) {
	tx.Exec("DELETE FROM delivery_bodies")
	tx.Exec("UPDATE orders SET contact = '{}'")
	tx.Exec("UPDATE charges SET contact = '{}'")
}
