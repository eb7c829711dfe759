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

// checkpointAfter is how long the writer waits before it moves the log into the main file.
const checkpointAfter = 500 * time.Millisecond

var errClosed = errors.New("the database is closed")

// writer is the one goroutine that writes. It runs whatever is waiting in one
// transaction, so that many callers share one fsync. Jobs that can fail independently get a savepoint each.
type writer struct {
	conn       *sql.Conn
	statements *statements
	now        func() Time
	wake       chan struct{}
	stopped    chan struct{}
	standalone chan func() // work that can't be part of a transaction
	failing    atomic.Bool // a write failed for lack of space or an I/O error

	mu             sync.Mutex
	intake, normal []*job
	watchers       []chan struct{}
	closed         bool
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
		standalone: make(chan func()),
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
	timer, armed := time.NewTimer(checkpointAfter), true
	defer timer.Stop()
	for {
		select {
		case <-timer.C:
			if armed = !w.checkpoint(0); armed {
				timer.Reset(checkpointAfter)
			}
			continue
		case work := <-w.standalone:
			work()
		case <-w.wake:
		}
		w.mu.Lock()
		intake, normal, watchers, closed := w.intake, w.normal, w.watchers, w.closed
		w.intake, w.normal = nil, nil
		w.mu.Unlock()

		// Savepoints are skipped for a single job, and for a batch of only webhooks, which fail only if the disk does.
		batch := slices.Concat(intake, normal)
		if len(batch) > 0 && w.commit(batch, len(normal) > 0 && len(batch) > 1) && len(normal) > 0 {
			for _, watcher := range watchers {
				Signal(watcher)
			}
		}
		if closed {
			w.checkpoint(0)
			return
		}
		// Only webhooks delay the checkpoint. Otherwise a frequent job would keep the main file out of date forever.
		if len(intake) > 0 || !armed {
			timer.Reset(checkpointAfter)
			armed = true
		}
	}
}

// commit runs a batch and reports whether any of it was written. Without
// savepoints, which are costly, one failed job fails the whole batch.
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
		shared, tx.diskFailed = fmt.Errorf("writing to the database: %w", err), true
	}
	if tx.diskFailed {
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
func (w *writer) checkpoint(wait time.Duration) (complete bool) {
	ctx := context.Background()
	_, _ = w.conn.ExecContext(ctx, fmt.Sprint("PRAGMA busy_timeout = ", wait.Milliseconds()))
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

// Signal wakes the reader of a channel of capacity one, now or at its next receive. It never blocks.
func Signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
