package inbox_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/schema"
)

// add stores a new delivery and returns its id.
func (f *file) add(body string) int64 {
	f.t.Helper()
	f.write(func(tx *schema.Tx) { inbox.Append(tx, inbox.Encode(inbox.Shopify, "orders/paid", "", []byte(body))) })
	return must(schema.Value[int64](f.read(), "SELECT max(id) FROM deliveries"))
}

// addDone stores a delivery that has been dispatched.
func (f *file) addDone(body string, subject journal.Subject) int64 {
	f.t.Helper()
	id := f.add(body)
	f.write(func(tx *schema.Tx) { inbox.Finish(tx, id, inbox.Done, subject, "") })
	return id
}

func (f *file) dueIDs(limit int) (ids []int64) {
	for _, d := range must(inbox.Due(f.read(), f.now, limit)) {
		ids = append(ids, d.ID)
	}
	return ids
}

func (f *file) idsWithBody() []int64 {
	return must(schema.Column[int64](f.read(), "SELECT id FROM delivery_bodies ORDER BY id"))
}

func TestRepeatHasTheSameSenderTopicAndKeyOrBody(t *testing.T) {
	t.Parallel()
	f := newFile(t)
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
		f.write(func(tx *schema.Tx) { repeat = inbox.Append(tx, inbox.Encode(c.sender, c.topic, c.key, []byte(c.body))) })
		wantEqual(t, fmt.Sprint("a repeat: ", c), repeat, c.repeat)
	}
	wantEqual(t, "deliveries due", len(f.dueIDs(100)), 6)
	wantEqual(t, "repeats of the first", must(inbox.GetDelivery(f.read(), 1)).Repeats, 1)
}

func TestRepeatOfADispatchedDeliveryIsNotDueAgain(t *testing.T) {
	t.Parallel()
	f := newFile(t)
	f.addDone("{}", journal.Order(1))
	f.add("{}")
	wantEqual(t, "due", f.dueIDs(10), nil)
}

func TestBodyComesBackByteForByte(t *testing.T) {
	t.Parallel()
	f := newFile(t)
	for _, body := range []string{"", "\x00\xff not JSON", strings.Repeat("é", inbox.MaxBody/2)} {
		if got := must(must(inbox.GetDelivery(f.read(), f.add(body))).Body()); string(got) != body {
			t.Errorf("a body of %d bytes came back changed, with %d", len(body), len(got))
		}
	}
}

func TestPostponedDeliveryWaitsAndReplayResetsItsAttempts(t *testing.T) {
	t.Parallel()
	f := newFile(t)
	first, second := f.add("1"), f.add("2")
	wantEqual(t, "a batch of one", f.dueIDs(1), []int64{first})
	f.write(func(tx *schema.Tx) { inbox.Postpone(tx, first, tx.Now.Add(time.Minute), "failed") })
	wantEqual(t, "due while one is postponed", f.dueIDs(10), []int64{second})
	f.now = f.now.Add(time.Minute)
	wantEqual(t, "due a minute later", f.dueIDs(10), []int64{second, first})

	f.write(func(tx *schema.Tx) { inbox.Finish(tx, first, inbox.Unreadable, "", "not JSON") })
	wantEqual(t, "attempts", must(inbox.GetDelivery(f.read(), first)).Attempts, 1)
	wantEqual(t, "undispatched", must(inbox.Undispatched(f.read())).Count, 1)
	f.write(func(tx *schema.Tx) { inbox.Replay(tx, first) })
	wantEqual(t, "attempts after a replay", must(inbox.GetDelivery(f.read(), first)).Attempts, 0)
	wantEqual(t, "due after a replay", f.dueIDs(10), []int64{second, first})
}

func TestDeliveryIsFinishedOnlyOnce(t *testing.T) {
	t.Parallel()
	f := newFile(t)
	id := f.addDone("{}", journal.Order(1))
	if f.db.Write(t.Context(), func(tx *schema.Tx) error { inbox.Finish(tx, id, inbox.Ignored, "", ""); return nil }) == nil {
		t.Error("a second dispatch was committed")
	}
}
