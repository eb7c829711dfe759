package inbox

import "onekit/schema"

// pruneBatch is small, because intake waits behind each batch.
const pruneBatch = 200

// Prune drops one batch of the bodies received before a time and with ids
// above after. It returns the next value of after, or 0 at the end. The rows stay,
// since they guard against repeats, and so does a body that still needs dispatch.
func Prune(tx *schema.Tx, before schema.Time, after int64) (next int64) {
	oldest, _ := schema.All(tx.Reader, (*Delivery).fields, "SELECT "+deliveryColumns+` FROM delivery_bodies b CROSS JOIN deliveries d USING (id)
		WHERE b.id > ? ORDER BY b.id LIMIT ?`, after, pruneBatch)
	for _, d := range oldest {
		if d.ReceivedAt >= before {
			return 0
		}
		if next = d.ID; d.State != Pending {
			tx.Exec(deleteBody, d.ID)
		}
	}
	return next
}
