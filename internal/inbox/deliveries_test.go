package inbox_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/sim/dbtest"
	"onekit/schema"
)

// add stores a new delivery and returns its id.
func add(f *dbtest.File, body string) int64 {
	f.T.Helper()
	f.Write(func(tx *schema.Tx) { inbox.Append(tx, inbox.Encode(inbox.Shopify, "orders/paid", "", []byte(body))) })
	return dbtest.Must(schema.Value[int64](f.Read(), "SELECT max(id) FROM deliveries"))
}

// addDone stores a delivery that has been dispatched.
func addDone(f *dbtest.File, body string, subject journal.Subject) int64 {
	f.T.Helper()
	id := add(f, body)
	f.Write(func(tx *schema.Tx) { inbox.Finish(tx, id, inbox.Done, subject, "") })
	return id
}

func dueIDs(f *dbtest.File, limit int) (ids []int64) {
	for _, d := range dbtest.Must(inbox.Due(f.Read(), f.Now, limit)) {
		ids = append(ids, d.ID)
	}
	return ids
}

func idsWithBody(f *dbtest.File) []int64 {
	return dbtest.Must(schema.Column[int64](f.Read(), "SELECT id FROM delivery_bodies ORDER BY id"))
}

func TestRepeatHasTheSameSenderTopicAndKeyOrBody(t *testing.T) {
	t.Parallel()
	f := dbtest.New(t)
	for _, c := range []struct {
		sender           inbox.Sender
		topic, key, body string
		repeat           bool
	}{
		{inbox.Shopify, "orders/paid", "", `{"id":1,"n":1}`, false},
		{inbox.Shopify, "orders/paid", "", `{"id":1,"n":1}`, true},
		{inbox.Shopify, "orders/paid", "", `{"id":1,"n":2}`, false},
		{inbox.Shopify, "orders/cancelled", "", `{"id":1,"n":1}`, false},
		{inbox.Joy, "orders/paid", "", `{"id":1,"n":1}`, false},
		{inbox.Joy, "orders/paid", "a", `{"id":2,"n":1}`, false},
		{inbox.Joy, "orders/paid", "a", `{"id":3,"n":2}`, true},
		{inbox.Joy, "orders/paid", "b", `{"id":2,"n":1}`, false},
	} {
		var repeat bool
		f.Write(func(tx *schema.Tx) { repeat = inbox.Append(tx, inbox.Encode(c.sender, c.topic, c.key, []byte(c.body))) })
		dbtest.WantEqual(t, fmt.Sprint("a repeat: ", c), repeat, c.repeat)
	}
	dbtest.WantEqual(t, "deliveries due", len(dueIDs(f, 100)), 6)
	dbtest.WantEqual(t, "repeats of the first", dbtest.Must(inbox.GetDelivery(f.Read(), 1)).Repeats, 1)
}

func TestRepeatOfADispatchedDeliveryIsNotDueAgain(t *testing.T) {
	t.Parallel()
	f := dbtest.New(t)
	addDone(f, "{}", journal.Order(1))
	add(f, "{}")
	dbtest.WantEqual(t, "due", dueIDs(f, 10), nil)
}

func TestBodyComesBackByteForByte(t *testing.T) {
	t.Parallel()
	f := dbtest.New(t)
	for _, body := range []string{"", "\x00\xff not JSON", strings.Repeat("é", inbox.MaxBody/2)} {
		if got := dbtest.Must(dbtest.Must(inbox.GetDelivery(f.Read(), add(f, body))).Body()); string(got) != body {
			t.Errorf("a body of %d bytes came back changed, with %d", len(body), len(got))
		}
	}
}

func TestPostponedDeliveryWaitsAndReplayResetsItsAttempts(t *testing.T) {
	t.Parallel()
	f := dbtest.New(t)
	first, second := add(f, "1"), add(f, "2")
	dbtest.WantEqual(t, "a batch of one", dueIDs(f, 1), []int64{first})
	f.Write(func(tx *schema.Tx) { inbox.Postpone(tx, first, tx.Now.Add(time.Minute), "failed") })
	dbtest.WantEqual(t, "due while one is postponed", dueIDs(f, 10), []int64{second})
	f.Now = f.Now.Add(time.Minute)
	dbtest.WantEqual(t, "due a minute later", dueIDs(f, 10), []int64{second, first})

	f.Write(func(tx *schema.Tx) { inbox.Finish(tx, first, inbox.Unreadable, "", "not JSON") })
	dbtest.WantEqual(t, "attempts", dbtest.Must(inbox.GetDelivery(f.Read(), first)).Attempts, 1)
	dbtest.WantEqual(t, "undispatched", dbtest.Must(inbox.Undispatched(f.Read())).Count, 1)
	f.Write(func(tx *schema.Tx) { inbox.Replay(tx, first) })
	dbtest.WantEqual(t, "attempts after a replay", dbtest.Must(inbox.GetDelivery(f.Read(), first)).Attempts, 0)
	dbtest.WantEqual(t, "due after a replay", dueIDs(f, 10), []int64{second, first})
}

func TestDeliveryIsFinishedOnlyOnce(t *testing.T) {
	t.Parallel()
	f := dbtest.New(t)
	id := addDone(f, "{}", journal.Order(1))
	if f.DB.Write(t.Context(), func(tx *schema.Tx) error { inbox.Finish(tx, id, inbox.Ignored, "", ""); return nil }) == nil {
		t.Error("a second dispatch was committed")
	}
}
