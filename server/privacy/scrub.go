package privacy

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"onekit/internal/inbox"
	"onekit/schema"
)

// Scrubbing the file makes webhooks wait, so it is rare and looks for a lull.
const (
	scrubEvery    = time.Hour
	scrubLull     = 30 * time.Second
	scrubDeadline = 24 * time.Hour
)

// lastScrub is when a scrub was last tried, with its error if it failed.
const lastScrub schema.Mark = "last_scrub"

// Scrub finishes erasures. It erases what senders have sent again, and then rewrites the file without stale copies.
func Scrub(ctx context.Context, db *schema.DB, log *slog.Logger, lastWebhook schema.Time) error {
	if err := eraseReturned(ctx, db); err != nil {
		return err
	}
	r, now := db.Read(ctx), db.Now()
	wantedAt, err := schema.ScrubWanted(r)
	if wantedAt == 0 {
		return err
	}
	if triedAt, err := lastScrub.At(r); err != nil {
		return err
	} else if now.Sub(triedAt) < scrubEvery {
		failure, err := lastScrub.Note(r)
		if failure != "" {
			return fmt.Errorf("the last try, at %s: %s", triedAt, failure)
		}
		return err
	}
	if now.Sub(lastWebhook) < scrubLull && now.Sub(wantedAt) < scrubDeadline {
		return nil
	}
	failure, note := db.Scrub(ctx), ""
	if failure != nil {
		note = failure.Error()
	} else {
		log.Info("scrubbed the file after an erasure", "took", db.Now().Sub(now))
	}
	return errors.Join(failure, db.Write(ctx, func(tx *schema.Tx) error { lastScrub.Set(tx, now, note); return nil }))
}

// keepBodies is how long a delivery's body is kept.
const keepBodies = 90 * 24 * time.Hour

// Prune drops old bodies, a batch at a time. It calls yield between batches.
func Prune(ctx context.Context, db *schema.DB, yield func(context.Context)) error {
	for after := int64(0); ; yield(ctx) {
		err := db.Write(ctx, func(tx *schema.Tx) error { after = inbox.Prune(tx, tx.Now.Add(-keepBodies), after); return nil })
		if err != nil || after == 0 {
			return err
		}
	}
}
