package inbox_test

import (
	"slices"
	"testing"

	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/sim/dbtest"
	"onekit/schema"
)

var ann = inbox.Contact{Email: "ann@example.com", FirstName: "Ann"}

func TestEraseRemovesOnlyTheSubjectsContactsAndBodies(t *testing.T) {
	t.Parallel()
	f := dbtest.New(t)
	lines := []inbox.Line{{SKU: "KIT", Quantity: 1}}
	addDone(f, "order", journal.Order(1))
	addDone(f, "charge", journal.Charge(5))
	other, pending := addDone(f, "another order", journal.Order(2)), add(f, "pending")
	f.Write(func(tx *schema.Tx) {
		inbox.SaveOrder(tx, inbox.Order{ID: 1, Contact: ann, Lines: lines})
		inbox.SaveOrder(tx, inbox.Order{ID: 2, Contact: ann})
		inbox.SaveCharge(tx, inbox.Charge{ID: 5, ProcessedAt: 1, Contact: ann})
		inbox.Erase(tx, []journal.Subject{journal.Order(1), journal.Charge(5), journal.Delivery(pending)})
	})
	dbtest.WantEqual(t, "the erased order", dbtest.Must(inbox.GetOrder(f.Read(), 1)), &inbox.Order{ID: 1, Lines: lines})
	dbtest.WantEqual(t, "the erased charge", dbtest.Must(inbox.GetCharge(f.Read(), 5)).Contact, inbox.Contact{})
	dbtest.WantEqual(t, "the other order", dbtest.Must(inbox.GetOrder(f.Read(), 2)).Contact, ann)
	dbtest.WantEqual(t, "bodies", idsWithBody(f), []int64{other, pending})
	dbtest.WantEqual(t, "the request for a scrub", dbtest.Must(schema.ScrubWanted(f.Read())), f.Now)
}

func TestErasedDataThatIsStoredAgainIsFound(t *testing.T) {
	t.Parallel()
	f := dbtest.New(t)
	pending := add(f, "a guest's order")
	f.Write(func(tx *schema.Tx) {
		inbox.Erase(tx, []journal.Subject{journal.Order(1), journal.Subscriber(7), journal.Delivery(pending)})
	})
	dbtest.WantEqual(t, "straight after the erasure", dbtest.Must(inbox.Reappeared(f.Read())), nil)

	addDone(f, "a late copy", journal.Order(1))
	addDone(f, "the subscriber buys again", journal.Subscriber(7))
	f.Write(func(tx *schema.Tx) {
		inbox.SaveCharge(tx, inbox.Charge{ID: 5, OrderID: 1, ProcessedAt: 1, Contact: ann})
		inbox.SaveOrder(tx, inbox.Order{ID: 2, Contact: ann})
		inbox.Finish(tx, pending, inbox.Done, journal.Order(2), "")
	})
	found := slices.Sorted(slices.Values(dbtest.Must(inbox.Reappeared(f.Read()))))
	dbtest.WantEqual(t, "stored again", found, []journal.Subject{journal.Charge(5), journal.Delivery(pending), journal.Order(1), journal.Order(2)})
	f.Write(func(tx *schema.Tx) { inbox.Erase(tx, found) })
	dbtest.WantEqual(t, "after a second erasure", dbtest.Must(inbox.Reappeared(f.Read())), nil)
}

func TestMentioningMatchesWholeEmailsAndIDs(t *testing.T) {
	t.Parallel()
	f := dbtest.New(t)
	want := []journal.Subject{
		journal.Delivery(addDone(f, `"ANN@example.com"`, "")),
		journal.Delivery(addDone(f, `["joann@example.com","ann@example.com"]`, "")),
		journal.Delivery(addDone(f, `{"id":77}`, "")),
		journal.Delivery(add(f, `"ann@example.com"`)),
	}
	addDone(f, `["joann@example.com","ann@example.com.au",177,771]`, "")
	addDone(f, `{"email":"ann@example.com"}`, journal.Order(1)) // erased through its order
	add(f, `{"quantity":77}`)
	dbtest.WantEqual(t, "mentions", dbtest.Must(inbox.Mentioning(f.Read(), []string{ann.Email, ""}, []string{"77"})), want)
}

func TestRedactLeavesNoContactBodyOrQuotedError(t *testing.T) {
	t.Parallel()
	f := dbtest.New(t)
	id := add(f, "Ann")
	f.Write(func(tx *schema.Tx) {
		inbox.Finish(tx, id, inbox.Unreadable, "", "unexpected Ann")
		inbox.SaveOrder(tx, inbox.Order{ID: 1, Contact: ann})
		inbox.SaveCharge(tx, inbox.Charge{ID: 5, ProcessedAt: 1, Contact: ann})
		inbox.Redact(tx)
	})
	dbtest.WantEqual(t, "bodies", idsWithBody(f), nil)
	dbtest.WantEqual(t, "the note", dbtest.Must(inbox.GetDelivery(f.Read(), id)).Note, "")
	dbtest.WantEqual(t, "the order", dbtest.Must(inbox.GetOrder(f.Read(), 1)).Contact, inbox.Contact{})
	dbtest.WantEqual(t, "the charge", dbtest.Must(inbox.GetCharge(f.Read(), 5)).Contact, inbox.Contact{})
}
