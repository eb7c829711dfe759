package schema

import (
	"errors"
	"testing"
)

func TestATransactionReadsItsOwnMarksAndNotThoseThatItUndid(t *testing.T) {
	t.Parallel()
	must(t, mustOpen(t, tempPath(t), Serve).Write(t.Context(), func(tx *Tx) error {
		want := func(at Time) {
			t.Helper()
			if got, _ := Paused.At(tx.Reader); got != at {
				t.Errorf("the mark is at %d, want %d", got, at)
			}
		}
		want(0)
		Paused.Set(tx, 1, "")
		want(1)
		_ = tx.Try(func(tx *Tx) error { Paused.Set(tx, 2, ""); want(2); return errors.New("undo") })
		want(1)
		Paused.Clear(tx)
		want(0)
		return nil
	}))
}
