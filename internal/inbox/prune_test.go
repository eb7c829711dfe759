package inbox_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"onekit/internal/inbox"
	"onekit/schema"
)

func TestPruneKeepsPendingAndRecentBodiesAndEveryRow(t *testing.T) {
	t.Parallel()
	f := newFile(t)
	pending, old := f.add("pending"), f.addDone("old", "")
	f.now = f.now.Add(time.Millisecond)
	recent := f.addDone("recent", "")
	f.write(func(tx *schema.Tx) { inbox.Prune(tx, tx.Now, 0) })
	wantEqual(t, "bodies", f.idsWithBody(), []int64{pending, recent})
	if _, err := must(inbox.GetDelivery(f.read(), old)).Body(); !errors.Is(err, inbox.ErrNoBody) {
		t.Errorf("a pruned body gives %v", err)
	}
	f.add("old")
	wantEqual(t, "due after a repeat of the pruned one", f.dueIDs(10), []int64{pending})
}

func TestPruneGetsPastAWholeBatchOfPendingDeliveries(t *testing.T) {
	t.Parallel()
	f := newFile(t)
	f.write(func(tx *schema.Tx) {
		for id := int64(1); id <= 450; id++ {
			if inbox.Append(tx, inbox.Encode(inbox.Recharge, "", "", fmt.Append(nil, id))); id > 200 {
				inbox.Finish(tx, id, inbox.Done, "", "")
			}
		}
	})
	var next int64
	for _, left := range []int{450, 250, 200, 200} {
		f.write(func(tx *schema.Tx) { next = inbox.Prune(tx, tx.Now.Add(time.Second), next) })
		wantEqual(t, "bodies left", len(f.idsWithBody()), left)
	}
	wantEqual(t, "the cursor at the end", next, 0)
}
