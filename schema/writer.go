package schema

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// quietAfter is how long the writer rests before it folds the log into the main file.
const quietAfter = 500 * time.Millisecond

var errClosed = errors.New("the database is closed")

// writer is the one goroutine that writes. It runs whatever is waiting in one
// transaction, so that many callers share one fsync. Jobs that could fail apart get a savepoint each.
type writer struct {
	conn       *sql.Conn
	statements *statements
	now        func() Time
	wake       chan struct{}
	stopped    chan struct{}
	chores     chan func() // work that can't be part of a transaction
	failing    atomic.Bool // the disk has refused a write

	mu               sync.Mutex
	intake, ordinary []*job
	watchers         []chan struct{}
	closed           bool
}

type job struct {
	work func(*Tx) error
	err  error
	done chan struct{}
}

func startWriter(conn *sql.Conn, now func() Time) *writer {
	w := &writer{
		conn:       conn,
		statements: &statements{prepare: conn.PrepareContext},
		now:        now,
		wake:       make(chan struct{}, 1),
		stopped:    make(chan struct{}),
		chores:     make(chan func()),
	}
	go w.run()
	return w
}

// submit waits for the commit even if ctx ends meanwhile, so the caller always learns what happened.
func (w *writer) submit(ctx context.Context, queue *[]*job, work func(*Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	waiting := &job{work: work, done: make(chan struct{})}
	w.mu.Lock()
	if w.closed {
		w.mu.Unlock()
		return errClosed
	}
	*queue = append(*queue, waiting)
	w.mu.Unlock()
	Signal(w.wake)
	<-waiting.done
	return waiting.err
}

func (w *writer) run() {
	defer close(w.stopped)
	quiet, armed := time.NewTimer(quietAfter), true
	defer quiet.Stop()
	for {
		select {
		case <-quiet.C:
			if armed = !w.checkpoint(0); armed {
				quiet.Reset(quietAfter)
			}
			continue
		case chore := <-w.chores:
			chore()
		case <-w.wake:
		}
		w.mu.Lock()
		intake, ordinary, watchers, closed := w.intake, w.ordinary, w.watchers, w.closed
		w.intake, w.ordinary = nil, nil
		w.mu.Unlock()

		// Only the disk can fail a webhook, so webhooks alone need no savepoints. Nor does a lone job.
		batch := slices.Concat(intake, ordinary)
		if len(batch) > 0 && w.commit(batch, len(ordinary) > 0 && len(batch) > 1) && len(ordinary) > 0 {
			for _, watcher := range watchers {
				Signal(watcher)
			}
		}
		if closed {
			w.checkpoint(0)
			return
		}
		// Only webhooks put the checkpoint off. A frequent job must not keep a plain copy stale for good.
		if len(intake) > 0 || !armed {
			quiet.Reset(quietAfter)
			armed = true
		}
	}
}

// commit runs a batch and reports whether any of it was written. Without
// savepoints, which are costly, the failure of one job is the failure of all.
func (w *writer) commit(batch []*job, savepoints bool) (wrote bool) {
	tx := newTx(w.statements, 0)
	var shared error
	err := tx.transact(func() {
		tx.Now = w.now() // after the wait for the lock, so that times follow commit order
		for _, waiting := range batch {
			if savepoints {
				waiting.err = tx.Try(waiting.work)
			} else {
				shared = tx.run(waiting.work)
			}
		}
	})
	if shared == nil && err != nil {
		shared, tx.diskRefused = fmt.Errorf("writing to the database: %w", err), true
	}
	if tx.diskRefused {
		w.failing.Store(true)
	}
	for _, waiting := range batch {
		waiting.err = cmp.Or(shared, waiting.err)
		wrote = wrote || waiting.err == nil
		close(waiting.done)
	}
	return wrote
}

// checkpoint empties the log into the main file, so that a plain copy of that
// file is complete. While it waits for readers, intake waits too.
func (w *writer) checkpoint(patience time.Duration) (complete bool) {
	ctx := context.Background()
	_, _ = w.conn.ExecContext(ctx, fmt.Sprint("PRAGMA busy_timeout = ", patience.Milliseconds()))
	var busy, logged, moved int
	err := w.conn.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, &logged, &moved)
	_, _ = w.conn.ExecContext(ctx, "PRAGMA busy_timeout = "+busyTimeout)
	return err == nil && busy == 0
}

func (w *writer) close() error {
	w.mu.Lock()
	w.closed = true
	w.mu.Unlock()
	Signal(w.wake)
	<-w.stopped
	w.statements.close()
	return w.conn.Close()
}

// Signal leaves a wake-up in a channel of capacity one. It is never lost, and never blocks.
func Signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
