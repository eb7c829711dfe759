package inbox_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"onekit/internal/inbox"
	"onekit/internal/sim/dbtest"
	"onekit/schema"
)

func TestPruneKeepsPendingAndRecentBodiesAndEveryRow(t *testing.T) {
	t.Parallel()
	f := dbtest.New(t)
	pending, old := add(f, "pending"), addDone(f, "old", "")
	f.Now = f.Now.Add(time.Millisecond)
	recent := addDone(f, "recent", "")
	f.Write(func(tx *schema.Tx) { inbox.Prune(tx, tx.Now, 0) })
	dbtest.WantEqual(t, "bodies", idsWithBody(f), []int64{pending, recent})
	if _, err := dbtest.Must(inbox.GetDelivery(f.Read(), old)).Body(); !errors.Is(err, inbox.ErrNoBody) {
		t.Errorf("a pruned body gives %v", err)
	}
	add(f, "old")
	dbtest.WantEqual(t, "due after a repeat of the pruned one", dueIDs(f, 10), []int64{pending})
}

func TestPruneGetsPastAWholeBatchOfPendingDeliveries(t *testing.T) {
	t.Parallel()
	f := dbtest.New(t)
	f.Write(func(tx *schema.Tx) {
		for id := int64(1); id <= 450; id++ {
			if inbox.Append(tx, inbox.Encode(inbox.Recharge, "", "", fmt.Append(nil, id))); id > 200 {
				inbox.Finish(tx, id, inbox.Done, "", "")
			}
		}
	})
	var next int64
	for _, left := range []int{450, 250, 200, 200} {
		f.Write(func(tx *schema.Tx) { next = inbox.Prune(tx, tx.Now.Add(time.Second), next) })
		dbtest.WantEqual(t, "bodies left", len(idsWithBody(f)), left)
	}
	dbtest.WantEqual(t, "the cursor at the end", next, 0)
}
