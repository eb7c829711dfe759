package schema

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"
)

// scrubWanted has the time of the first erasure that is not yet scrubbed, and a note that changes with each later one.
const scrubWanted Mark = "scrub_wanted"

// WantScrub notes that personal data was deleted. secure_delete zeroes a row
// where it stands, but not the copies that page splits left in unused space.
func WantScrub(tx *Tx) {
	delete(tx.marks, scrubWanted)
	tx.Exec("INSERT INTO marks VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET note = excluded.note", scrubWanted, tx.Now, rand.Text())
}

// ScrubWanted returns since when the file has needed a Scrub, or zero.
func ScrubWanted(r Reader) (Time, error) { return scrubWanted.At(r) }

// Scrub rewrites the file from its live rows and empties the log. Every other
// write waits meanwhile, and it needs room for two more copies of the file.
func (db *DB) Scrub(ctx context.Context) error {
	if db.writer == nil {
		return ErrReadOnly
	}
	note, err := scrubWanted.Note(db.Read(ctx))
	if err != nil {
		return err
	}
	done := make(chan error, 1)
	select {
	case db.writer.standalone <- func() { done <- db.writer.vacuum() }:
	case <-db.writer.stopped:
		return errClosed
	}
	if err := <-done; err != nil {
		return fmt.Errorf("scrubbing the file: %w", err)
	}
	return db.Write(ctx, func(tx *Tx) error {
		delete(tx.marks, scrubWanted)
		tx.Exec("DELETE FROM marks WHERE name = ? AND note = ?", scrubWanted, note)
		return nil
	})
}

func (w *writer) vacuum() error {
	ctx := context.Background()
	// The working copy is as large as the file, so it must not be kept in memory.
	_, err := w.conn.ExecContext(ctx, "PRAGMA temp_store = FILE; VACUUM")
	_, resetErr := w.conn.ExecContext(ctx, "PRAGMA temp_store = MEMORY")
	// Until the log is emptied the old pages are still on disk. Readers get a moment to finish.
	if !w.checkpoint(time.Second) && err == nil {
		err = errors.New("a long read or a full disk keeps the log from being emptied")
	}
	return errors.Join(err, resetErr)
}
