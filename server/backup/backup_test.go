package backup_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/schema"
	"onekit/server"
	"onekit/server/backup"
)

// storedBodies returns the set of bodies in a file.
func storedBodies(r *rigtest.Rig, db *schema.DB) map[string]bool {
	r.T.Helper()
	reader := db.Read(r.T.Context())
	ids, err := schema.Column[int64](reader, "SELECT id FROM delivery_bodies")
	r.Must(err)
	bodies := make(map[string]bool)
	for _, id := range ids {
		stored, err := inbox.GetDelivery(reader, id)
		r.Must(err)
		body, err := stored.Body()
		r.Must(err)
		bodies[string(body)] = true
	}
	return bodies
}

func scheduledBackups(r *rigtest.Rig) []string {
	names, _ := filepath.Glob(filepath.Join(filepath.Dir(r.Config.DB), "backups", "onekit-2*.db"))
	return names
}

func backingUpHourly(command string) func(*server.Config) {
	return func(c *server.Config) { c.Backups = backup.Config{Every: time.Hour, Keep: 3, Command: command} }
}

func TestBackupsUnderLoadHoldAllThatWasAcknowledged(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	stop := r.RunInBackground(t.Context(), r.Listen())
	var mu sync.Mutex
	var acknowledged []string
	var senders sync.WaitGroup
	progress := make(chan struct{}, 1)
	for range 8 {
		customers := []shopsim.Customer{r.NewSubscriber(), r.NewSubscriber(), r.NewSubscriber(), r.NewSubscriber(), r.NewSubscriber()}
		senders.Go(func() {
			for _, customer := range customers {
				for _, webhook := range r.Checkout(customer, shopsim.Performance).Webhooks {
					if status, err := webhook.Post(t.Context(), r.URL); status != http.StatusOK {
						t.Errorf("a webhook was answered %d, %v", status, err)
					}
					mu.Lock()
					acknowledged = append(acknowledged, string(webhook.Body))
					mu.Unlock()
					schema.Signal(progress)
				}
			}
		})
	}
	go func() { senders.Wait(); close(progress) }()
	for range progress {
		mu.Lock()
		before := slices.Clone(acknowledged)
		mu.Unlock()
		path := filepath.Join(t.TempDir(), "backup.db")
		r.Must(schema.Backup(t.Context(), r.Config.DB, path, schema.BackupOptions{Now: r.Admin.DB.Now()}))
		stored := storedBodies(r, r.OpenAuditedCopy(path).DB)
		if slices.ContainsFunc(before, func(body string) bool { return !stored[body] }) {
			t.Errorf("a backup lacks one of the %d webhooks answered before it began", len(before))
		}
	}
	r.Must(stop())
}

func TestScheduledBackupsAreBoundedAndCarriedOff(t *testing.T) {
	t.Parallel()
	offsite := t.TempDir()
	r := rigtest.New(t, backingUpHourly(`cp "$1" '`+offsite+`'`), func(c *server.Config) {
		c.DB = filepath.Join(filepath.Dir(c.DB), "a $(false) 'folder'", "onekit.db")
		if err := os.MkdirAll(filepath.Join(filepath.Dir(c.DB), "backups"), 0o700); err != nil {
			t.Fatal(err)
		}
	})
	dir := filepath.Join(filepath.Dir(r.Config.DB), "backups")
	for _, name := range []string{"onekit-by-hand.db", ".onekit-draft-new", ".onekit-draft-old"} {
		r.Must(os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	r.Must(os.Chtimes(filepath.Join(dir, ".onekit-draft-old"), time.Unix(1, 0), time.Unix(1, 0)))
	for range 10 {
		r.Clock.Advance(30 * time.Minute)
		r.Restart() // which must not put the next one off
		r.Run(server.Backup, server.Upkeep)
	}
	var names []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	want := []string{".onekit-draft-new", "onekit-20270301T120000Z.db", "onekit-20270301T130000Z.db", "onekit-20270301T140000Z.db", "onekit-by-hand.db"}
	if carried, _ := os.ReadDir(offsite); !slices.Equal(names, want) || len(carried) != 5 {
		t.Errorf("the folder holds %q, want %q, and %d were carried off, want 5", names, want, len(carried))
	}
	r.WantProblems()
}

func TestAFailedOrStaleBackupIsAProblemUntilOneSucceeds(t *testing.T) {
	t.Parallel()
	fixed := filepath.Join(t.TempDir(), "mended")
	r := rigtest.New(t, backingUpHourly(`echo command-secret; test -e '`+fixed+`'`))
	r.Clock.Advance(time.Hour)
	for range 5 {
		r.Run(server.Backup)
		r.Clock.Advance(5 * time.Minute)
	}
	r.WantProblems(journal.BackupFailed)
	if kept := scheduledBackups(r); len(kept) != 1 || strings.Contains(r.Log.String(), "command-secret") {
		t.Errorf("five tries made %q, or the log has the command's output", kept)
	}
	r.Clock.Advance(2 * time.Hour)
	r.Run(server.Upkeep)
	r.WantProblems(journal.BackupFailed, journal.BackupStale)
	r.Must(os.WriteFile(fixed, nil, 0o600))
	r.Run(server.Backup, server.Upkeep)
	r.WantProblems()

	r.Config.Backups.Dir = filepath.Join(fixed, "under a file")
	r.Clock.Advance(30 * rigtest.Day)
	r.Restart()
	r.Run(server.Upkeep, server.Backup)
	r.WantProblems(journal.BackupFailed)
}

func TestARestoredServiceIsPausedAndSparesNewerBackups(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t, backingUpHourly(""))
	before, after := r.NewSubscriber(), r.NewSubscriber()
	r.Clock.Advance(time.Hour)
	r.Run(server.Backup)
	lost := r.Sell(r.Checkout(before, shopsim.Performance))
	r.Clock.Advance(time.Hour)
	r.Run(server.Backup)
	r.Stop()
	backups := scheduledBackups(r)
	r.Clock.Advance(time.Minute)
	_, err := schema.Restore(t.Context(), backups[0], r.Config.DB, schema.At(r.Clock.Now()))
	r.Must(err)

	r.Start()
	r.Run(server.Backup)
	if !storedBodies(r, r.OpenAuditedCopy(backups[1]).DB)[string(lost.Webhooks[0].Body)] {
		t.Error("the restored service wrote over a backup that held more")
	}
	swaps := len(r.Recharge.Swaps())
	r.Sell(r.Checkout(after, shopsim.Performance))
	r.Live(2, time.Minute)
	if r.WantOrders(1); len(r.Recharge.Swaps()) != swaps {
		t.Error("a paused service swapped a panel")
	}
	r.Did(r.Admin.Resume(t.Context(), rigtest.Tester))
	r.Live(3, time.Hour)
	if len(r.Shipped(before)) != 1 || len(r.Shipped(after)) != 1 {
		t.Errorf("Tasso has %+v, want a kit for each", r.Tasso.Orders())
	}
}
