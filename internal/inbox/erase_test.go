package inbox_test

import (
	"slices"
	"testing"

	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/schema"
)

var ann = inbox.Contact{Email: "ann@example.com", FirstName: "Ann"}

func TestEraseRemovesOnlyTheSubjectsContactsAndBodies(t *testing.T) {
	t.Parallel()
	f := newFile(t)
	lines := []inbox.Line{{SKU: "KIT", Quantity: 1}}
	f.addDone("order", journal.Order(1))
	f.addDone("charge", journal.Charge(5))
	other, pending := f.addDone("another order", journal.Order(2)), f.add("pending")
	f.write(func(tx *schema.Tx) {
		inbox.SaveOrder(tx, inbox.Order{ID: 1, Contact: ann, Lines: lines})
		inbox.SaveOrder(tx, inbox.Order{ID: 2, Contact: ann})
		inbox.SaveCharge(tx, inbox.Charge{ID: 5, ProcessedAt: 1, Contact: ann})
		inbox.Erase(tx, []journal.Subject{journal.Order(1), journal.Charge(5), journal.Delivery(pending)})
	})
	wantEqual(t, "the erased order", must(inbox.GetOrder(f.read(), 1)), &inbox.Order{ID: 1, Lines: lines})
	wantEqual(t, "the erased charge", must(inbox.GetCharge(f.read(), 5)).Contact, inbox.Contact{})
	wantEqual(t, "the other order", must(inbox.GetOrder(f.read(), 2)).Contact, ann)
	wantEqual(t, "bodies", f.idsWithBody(), []int64{other, pending})
	wantEqual(t, "the request for a scrub", must(schema.ScrubWanted(f.read())), f.now)
}

func TestErasedDataThatIsStoredAgainIsFound(t *testing.T) {
	t.Parallel()
	f := newFile(t)
	pending := f.add("a guest's order")
	f.write(func(tx *schema.Tx) {
		inbox.Erase(tx, []journal.Subject{journal.Order(1), journal.Subscriber(7), journal.Delivery(pending)})
	})
	wantEqual(t, "straight after the erasure", must(inbox.Reappeared(f.read())), nil)

	f.addDone("a late copy", journal.Order(1))
	f.addDone("the subscriber buys again", journal.Subscriber(7))
	f.write(func(tx *schema.Tx) {
		inbox.SaveCharge(tx, inbox.Charge{ID: 5, OrderID: 1, ProcessedAt: 1, Contact: ann})
		inbox.SaveOrder(tx, inbox.Order{ID: 2, Contact: ann})
		inbox.Finish(tx, pending, inbox.Done, journal.Order(2), "")
	})
	found := slices.Sorted(slices.Values(must(inbox.Reappeared(f.read()))))
	wantEqual(t, "stored again", found, []journal.Subject{journal.Charge(5), journal.Delivery(pending), journal.Order(1), journal.Order(2)})
	f.write(func(tx *schema.Tx) { inbox.Erase(tx, found) })
	wantEqual(t, "after a second erasure", must(inbox.Reappeared(f.read())), nil)
}

func TestMentioningMatchesWholeEmailsAndIDs(t *testing.T) {
	t.Parallel()
	f := newFile(t)
	want := []journal.Subject{
		journal.Delivery(f.addDone(`"ANN@example.com"`, "")),
		journal.Delivery(f.addDone(`["joann@example.com","ann@example.com"]`, "")),
		journal.Delivery(f.addDone(`{"id":77}`, "")),
		journal.Delivery(f.add(`"ann@example.com"`)),
	}
	f.addDone(`["joann@example.com","ann@example.com.au",177,771]`, "")
	f.addDone(`{"email":"ann@example.com"}`, journal.Order(1)) // erased through its order
	f.add(`{"quantity":77}`)
	wantEqual(t, "mentions", must(inbox.Mentioning(f.read(), []string{ann.Email, ""}, []string{"77"})), want)
}

func TestRedactLeavesNoContactBodyOrQuotedError(t *testing.T) {
	t.Parallel()
	f := newFile(t)
	id := f.add("Ann")
	f.write(func(tx *schema.Tx) {
		inbox.Finish(tx, id, inbox.Unreadable, "", "unexpected Ann")
		inbox.SaveOrder(tx, inbox.Order{ID: 1, Contact: ann})
		inbox.SaveCharge(tx, inbox.Charge{ID: 5, ProcessedAt: 1, Contact: ann})
		inbox.Redact(tx)
	})
	wantEqual(t, "bodies", f.idsWithBody(), nil)
	wantEqual(t, "the note", must(inbox.GetDelivery(f.read(), id)).Note, "")
	wantEqual(t, "the order", must(inbox.GetOrder(f.read(), 1)).Contact, inbox.Contact{})
	wantEqual(t, "the charge", must(inbox.GetCharge(f.read(), 5)).Contact, inbox.Contact{})
}
