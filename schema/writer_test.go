package schema

import (
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// holdWriter keeps the writer busy until release is called, so that what is submitted meanwhile makes one batch.
func holdWriter(t *testing.T, db *DB) (release func()) {
	released := make(chan struct{})
	go func() { _ = db.WriteFirst(t.Context(), func(*Tx) error { <-released; return nil }) }()
	synctest.Wait()
	return func() { close(released) }
}

func TestOneBatchIsolatesItsJobsAndPutsIntakeFirst(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		db := mustOpen(t, tempPath(t), Serve)
		release := holdWriter(t, db)
		var order []string
		var jobs sync.WaitGroup
		submit := func(write func(context.Context, func(*Tx) error) error, name, failure string, then func(*Tx) error) {
			jobs.Go(func() {
				err := write(t.Context(), func(tx *Tx) error {
					order = append(order, name)
					return errors.Join(put(name)(tx), then(tx))
				})
				if failure == "" && err != nil {
					t.Errorf("%s failed: %v", name, err)
				} else if failure != "" && (err == nil || !strings.Contains(err.Error(), failure)) {
					t.Errorf("%s gives %v, want %q", name, err, failure)
				}
			})
			synctest.Wait()
		}
		submit(db.Write, "good", "", put("also good"))
		submit(db.Write, "returns", "no", func(*Tx) error { return errors.New("no") })
		submit(db.Write, "breaks a rule", "UNIQUE", put("good"))
		submit(db.Write, "finds no row", ErrConflict.Error(), func(tx *Tx) error { tx.ExecOne("DELETE FROM marks WHERE false"); return nil })
		submit(db.Write, "panics mid-read", "panic: oops", func(tx *Tx) error {
			return Each(tx.Reader, func(name *string) []any { return []any{name} }, func(string) error { panic("oops") }, "SELECT subject FROM erased_subjects")
		})
		submit(db.Write, "nests", "", func(tx *Tx) error {
			_ = tx.Try(func(tx *Tx) error { _ = put("inner")(tx); panic("oops") })
			return nil
		})
		submit(db.WriteFirst, "webhook", "", func(*Tx) error { return nil })
		release()
		jobs.Wait()

		wantRows(t, db, "also good", "good", "nests", "webhook")
		if order[0] != "webhook" || db.Failing() {
			t.Errorf("the order was %q, and Failing is %t", order, db.Failing())
		}
	})
}

func TestALostTransactionFailsItsWholeBatch(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		db := mustOpen(t, tempPath(t), Serve)
		release := holdWriter(t, db)
		var jobs sync.WaitGroup
		// SQLite may roll back by itself like this on a full disk.
		for _, work := range []func(*Tx) error{put("before"), func(tx *Tx) error { tx.Exec("ROLLBACK"); return errors.New("lost") }, put("after")} {
			jobs.Go(func() {
				if db.Write(t.Context(), work) == nil {
					t.Error("a write that was rolled back reports success")
				}
			})
			synctest.Wait()
		}
		release()
		jobs.Wait()
		if !db.Failing() {
			t.Error("the file is not Failing")
		}
		must(t, db.WriteFirst(t.Context(), put("later")))
		if wantRows(t, db, "later"); db.Failing() {
			t.Error("the file is still Failing")
		}
	})
}

func TestAWriteThatIsCancelledMidwayReportsWhatHappened(t *testing.T) {
	t.Parallel()
	db := mustOpen(t, tempPath(t), Serve)
	ctx, cancel := context.WithCancel(t.Context())
	must(t, db.Write(ctx, func(tx *Tx) error { cancel(); return put("kept")(tx) }))
	if err := db.Write(ctx, put("never begun")); !errors.Is(err, context.Canceled) {
		t.Errorf("a write after the cancellation gives %v", err)
	}
	wantRows(t, db, "kept")
}

func TestCloseFinishesTheWaitingWrites(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		db := mustOpen(t, tempPath(t), Serve)
		release := holdWriter(t, db)
		results := make(chan error)
		go func() { results <- db.Write(t.Context(), put("waiting")) }()
		synctest.Wait()
		go func() { results <- db.Close() }()
		synctest.Wait()
		release()
		must(t, errors.Join(<-results, <-results))
		if db.Write(t.Context(), put("late")) == nil || exists(db.Path()+"-wal") {
			t.Error("a closed file takes a write, or keeps its log")
		}
		wantRows(t, mustOpen(t, db.Path(), ReadOnly), "waiting")
	})
}

// A lost wake-up would leave the watcher waiting for good, which synctest reports.
func TestAWatcherIsSignalledAfterTheLastCommit(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		db := mustOpen(t, tempPath(t), Serve)
		wake := db.Watch()
		const writers, each = 4, 10
		var all sync.WaitGroup
		for w := range writers {
			all.Go(func() {
				for i := range each {
					if err := db.Write(t.Context(), put(strconv.Itoa(w*each+i))); err != nil {
						t.Error(err)
					}
				}
			})
		}
		for len(rows(t, db)) < writers*each {
			<-wake
		}
		all.Wait()
	})
}

func TestAPlainCopyIsCompleteOnceWebhooksStop(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		db, plain := mustOpen(t, tempPath(t), Serve), tempPath(t)
		must(t, db.WriteFirst(t.Context(), put("webhook")))
		for i := range 10 { // a job that writes continuously
			must(t, db.Write(t.Context(), put(strconv.Itoa(i))))
			time.Sleep(100 * time.Millisecond)
		}
		synctest.Wait()
		must(t, os.WriteFile(plain, contents(t, db.Path()), 0o600))
		if got := rows(t, mustOpen(t, plain, ReadOnly)); !slices.Contains(got, "webhook") {
			t.Errorf("a second later, the copy holds only %q", got)
		}
	})
}

func TestACheckpointThatAReaderBlocksIsTriedAgain(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		db, plain := mustOpen(t, tempPath(t), Serve), tempPath(t)
		must(t, db.Write(t.Context(), put("a")))
		must(t, Each(db.Read(t.Context()), func(name *string) []any { return []any{name} }, func(string) error {
			defer time.Sleep(time.Minute)
			return db.Write(t.Context(), put("b"))
		}, "SELECT subject FROM erased_subjects"))
		time.Sleep(time.Second)
		synctest.Wait()
		must(t, os.WriteFile(plain, contents(t, db.Path()), 0o600))
		wantRows(t, mustOpen(t, plain, ReadOnly), "a", "b")
	})
}
