package inbox

import (
	"bytes"
	"slices"
	"strings"

	"onekit/internal/journal"
	"onekit/schema"
)

const deleteBody = "DELETE FROM delivery_bodies WHERE id = ?"

// EraseBody drops the body of a delivery about someone who was erased.
func EraseBody(tx *schema.Tx, id int64) {
	tx.Exec(deleteBody, id)
	schema.WantScrub(tx)
}

// OrdersOf returns the ids of a customer's orders.
func OrdersOf(r schema.Reader, customerID int64) ([]int64, error) {
	return schema.Column[int64](r, "SELECT id FROM orders WHERE customer_id = ? ORDER BY id", customerID)
}

// EmailsOf returns the emails on a customer's orders.
func EmailsOf(r schema.Reader, customerID int64) ([]string, error) {
	return schema.Column[string](r, "SELECT DISTINCT coalesce(contact ->> 'email', '') FROM orders WHERE customer_id = ?", customerID)
}

// WithoutCustomer returns the orders and charges that name no customer, and whose email is one that matches.
func WithoutCustomer(r schema.Reader, matches func(email string) bool) (subjects []journal.Subject, err error) {
	type row struct {
		subject journal.Subject
		email   string
	}
	err = schema.Each(r, func(found *row) []any { return []any{&found.subject, &found.email} }, func(found row) error {
		if matches(found.email) {
			subjects = append(subjects, found.subject)
		}
		return nil
	}, `SELECT 'order:' || id, contact ->> 'email' AS email FROM orders WHERE customer_id IS NULL AND email <> ''
		UNION ALL SELECT 'charge:' || id, contact ->> 'email' AS email FROM charges WHERE customer_id IS NULL AND email <> ''`)
	return subjects, err
}

// Erase removes the personal data of the orders and charges among the
// subjects, and the body of every delivery about any of them.
func Erase(tx *schema.Tx, subjects []journal.Subject) {
	for _, subject := range subjects {
		switch subject.Noun() {
		case "order":
			tx.Exec("UPDATE orders SET contact = '{}', tags = NULL WHERE id = ?", subject.ID())
		case "charge":
			tx.Exec("UPDATE charges SET contact = '{}' WHERE id = ?", subject.ID())
		case "delivery":
			tx.Exec("DELETE FROM delivery_bodies WHERE id = (SELECT id FROM deliveries WHERE id = ? AND due_at IS NULL)", subject.ID())
			tx.Exec("UPDATE deliveries SET note = '' WHERE id = ? AND state = 'unreadable'", subject.ID())
		}
		tx.Exec("DELETE FROM delivery_bodies WHERE id IN (SELECT id FROM deliveries WHERE subject = ? AND due_at IS NULL)", subject)
		if subject.Noun() != "subscriber" { // a subscriber may buy again, so gets no tombstone here
			tx.Exec("INSERT INTO erased_subjects VALUES (?) ON CONFLICT (subject) DO NOTHING", subject)
		}
	}
	schema.WantScrub(tx)
}

// RestoreOrder puts back the part of an erased order that is not the erased person's.
func RestoreOrder(tx *schema.Tx, id int64, contact Contact, tags []string) {
	tx.Exec("UPDATE orders SET contact = ?, tags = ? WHERE id = ?", schema.JSON(&contact), schema.JSON(&tags), id)
}

// RestoreCharge is RestoreOrder for a charge.
func RestoreCharge(tx *schema.Tx, id int64, contact Contact) {
	tx.Exec("UPDATE charges SET contact = ? WHERE id = ?", schema.JSON(&contact), id)
}

// Mentioning returns the deliveries, and Joy's contracts, that hold one of a
// person's lower-case emails or customer ids, among those not linked to an order, charge or subscriber.
// A pending one is matched only by email, since any number in it could equal the id.
func Mentioning(r schema.Reader, emails, customerIDs []string) (subjects []journal.Subject, err error) {
	err = schema.Each(r, (*Stored).fields, func(d Stored) error {
		body, _ := d.Body() // a pruned body is empty, and matches nothing
		body = bytes.ToLower(body)
		mentions := func(word string) bool { return containsWord(body, word) }
		if slices.ContainsFunc(emails, mentions) || d.State != Pending && slices.ContainsFunc(customerIDs, mentions) {
			subjects = append(subjects, journal.Delivery(d.ID))
			if d.Subject.Noun() == "contract" && d.Subject.Name() != "unknown" {
				subjects = append(subjects, d.Subject)
			}
		}
		return nil
	}, selectStored+`WHERE d.id >= (SELECT min(id) FROM delivery_bodies) AND d.id IN (
		SELECT id FROM deliveries INDEXED BY deliveries_untied WHERE due_at IS NULL AND subject IS NULL
		UNION SELECT id FROM deliveries INDEXED BY deliveries_due WHERE due_at IS NOT NULL
		UNION SELECT id FROM deliveries WHERE subject >= 'contract:' AND subject < 'contract;'
		UNION SELECT id FROM deliveries WHERE subject >= 'delivery:' AND subject < 'delivery;')`)
	return subjects, err
}

// containsWord finds a whole email or number, so that ann@example.com is not found in joann@example.com.
func containsWord(text []byte, word string) bool {
	inWord := func(i int) bool {
		return i >= 0 && i < len(text) && strings.IndexByte("abcdefghijklmnopqrstuvwxyz0123456789._+-", text[i]) >= 0
	}
	for from := 0; word != ""; from++ {
		offset := bytes.Index(text[from:], []byte(word))
		if offset < 0 {
			break
		}
		if from += offset; !inWord(from-1) && !inWord(from+len(word)) {
			return true
		}
	}
	return false
}

// Reappeared returns the erased subjects that hold personal data again, which happens
// when dispatch has no customer id to match. They are: a subject with a new body, an
// erased order's new charge, and a delivery dispatched since, with the order or charge that it stored.
func Reappeared(r schema.Reader) ([]journal.Subject, error) {
	return schema.Column[journal.Subject](r, `WITH read AS (
			SELECT e.subject AS delivery, d.subject AS about, CAST(substr(d.subject, instr(d.subject, ':') + 1) AS INTEGER) AS id
			FROM erased_subjects e CROSS JOIN deliveries d ON d.id = CAST(substr(e.subject, 10) AS INTEGER) CROSS JOIN delivery_bodies b ON b.id = d.id
			WHERE e.subject GLOB 'delivery:*' AND d.due_at IS NULL)
		SELECT delivery FROM read
		UNION SELECT about FROM read JOIN orders USING (id) WHERE about GLOB 'order:*' AND customer_id IS NULL
		UNION SELECT about FROM read JOIN charges USING (id) WHERE about GLOB 'charge:*' AND customer_id IS NULL
		UNION SELECT e.subject FROM erased_subjects e CROSS JOIN deliveries d ON d.subject = e.subject CROSS JOIN delivery_bodies b ON b.id = d.id
			WHERE d.due_at IS NULL
		UNION SELECT 'charge:' || c.id FROM erased_subjects e CROSS JOIN charges c ON c.order_id = CAST(substr(e.subject, 7) AS INTEGER)
			WHERE e.subject GLOB 'order:*' AND c.contact <> '{}' AND NOT EXISTS (SELECT 1 FROM erased_subjects WHERE subject = 'charge:' || c.id)`)
}

// Redact removes all personal data, from a copy.
func Redact(tx *schema.Tx) {
	tx.Exec("DELETE FROM delivery_bodies")
	tx.Exec("UPDATE deliveries SET note = '' WHERE state = 'unreadable' OR state = 'pending'") // an error may quote the body
	tx.Exec("UPDATE orders SET contact = '{}', tags = NULL")
	tx.Exec("UPDATE charges SET contact = '{}'")
}
