package releasetest

import (
	"bytes"
	"errors"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

// wantNothingLost compares a service that has done no work yet with what the release reported.
func (s *shop) wantNothingLost() {
	s.T.Helper()
	released := s.reported()
	wantKept(s, released.Subscribers, list[subscriber](s, "/api/subscribers", "subscribers"), func(a, b subscriber) bool { return reflect.DeepEqual(a, b) })
	wantKept(s, released.Kits, list[kit](s, "/api/orders", "kits"), sameKit)
	wantKept(s, released.Problems, list[problem](s, "/api/problems", "problems"), sameProblem)
	wantKept(s, released.Deliveries, list[delivery](s, "/api/deliveries", "deliveries"), equal)
	wantKept(s, released.Notifications, list[notification](s, "/api/notifications", "notifications"), equal)
	for subject, rows := range released.History {
		wantKept(s, rows, decode[explanation](s.T, s.get("/api/explain?q="+url.QueryEscape(subject))).Timeline, equal)
	}
	s.WantAudit()
}

// liveForDays is close-grained at first, while the settling time and the backoffs run out.
func (s *shop) liveForDays() {
	s.T.Helper()
	s.Live(12, 10*time.Minute)
	s.Live(4, 2*time.Hour)
	s.Live(9, 24*time.Hour)
}

// wantOnlyDueKits checks the orders that Tasso has gained since it had so many.
func (s *shop) wantOnlyDueKits(before int) {
	s.T.Helper()
	gained := make(map[string][]string)
	for _, order := range s.Tasso.OrdersAfter(before) {
		gained[order.SubjectID] = append(gained[order.SubjectID], order.Configuration)
	}
	for name, c := range s.Cases {
		got, want := gained["shopify-"+c.Customer], strings.Fields(c.Due)
		if !slices.Equal(got, want) {
			s.T.Errorf("%s (order %s): Tasso gained %q, want %q", name, c.Order, got, want)
		}
		delete(gained, "shopify-"+c.Customer)
	}
	if len(gained) > 0 {
		s.T.Errorf("Tasso gained kits that belong to no case: %v", gained)
	}
}

func (s *shop) restoreBackup() {
	s.T.Helper()
	s.run("restore", s.unpack("backup.sqlite.gz", filepath.Join(s.T.TempDir(), "backup.db")))
}

func TestTheReleasedFileOpensWithNothingLost(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.Start()
	s.wantNothingLost()
}

func TestTheReleasedFileOrdersOnlyWhatWasDue(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	before := len(s.Tasso.Orders())
	s.Start()
	s.liveForDays()
	s.wantOnlyDueKits(before)
	s.WantAudit()

	t.Log("Putting the released backup back, now that Tasso has those kits, orders none of them again.")
	s.Stop()
	s.restoreBackup()
	s.run("resume")
	s.Start()
	s.liveForDays()
	s.wantOnlyDueKits(before)
}

func TestTheReleasedFilesUnfinishedWorkIsDoneOnce(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.Start()
	s.liveForDays()

	for _, d := range list[delivery](s, "/api/deliveries", "deliveries") {
		if d.State == "pending" {
			t.Errorf("still pending: %+v", d)
		}
	}

	released, today := s.reported(), list[notification](s, "/api/notifications", "notifications")
	sentNow := 0
	for _, n := range today {
		if n.Channel != "events" {
			continue
		}
		if n.DoneAt == "" {
			t.Errorf("still unsent: %+v", n)
		} else if !slices.Contains(released.Notifications, n) {
			sentNow++
		}
	}
	s.mu.Lock()
	events := maps.Clone(s.events)
	s.mu.Unlock()
	for id, times := range events {
		if times != 1 {
			t.Errorf("event %s was sent %d times", id, times)
		}
	}
	if len(events) != sentNow || sentNow == 0 {
		t.Errorf("the shop's app got %d events, want the %d that the release had not sent or that are new", len(events), sentNow)
	}

	// Only these two have a payment that the release had not yet counted.
	for _, want := range released.Subscribers {
		if want.ID == s.Cases["pending_deliveries"].Customer || want.ID == s.Cases["awaiting_charge"].Customer {
			want.NextPanel = want.Panels[want.Position+1]
		}
		if got := decode[subscriber](t, s.get("/api/subscribers/"+want.ID)); got.NextPanel != want.NextPanel || got.Cycle != want.Cycle {
			t.Errorf("subscriber %s is at %s in cycle %d, want %s in cycle %d", want.ID, got.NextPanel, got.Cycle, want.NextPanel, want.Cycle)
		}
	}
}

func TestTheReleasedBackupRestoresPausedAndThenServes(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	must(t, os.Remove(s.Config.DB))
	before := len(s.Tasso.Orders())
	s.restoreBackup()
	s.Start()
	s.wantNothingLost()
	s.Live(3, 20*time.Minute)
	s.WantOrders(before)

	s.run("resume")
	s.liveForDays()
	s.wantOnlyDueKits(before)
}

func TestReadingAReleasedFileChangesNothing(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"shop.sqlite.gz", "backup.sqlite.gz"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, dir := newShop(t), t.TempDir()
			path := filepath.Join(dir, "old.db")
			must(t, errors.Join(os.WriteFile(path, pinned(t, name), 0o400), os.Chmod(dir, 0o500)))
			t.Cleanup(func() { must(t, os.Chmod(dir, 0o700)) })
			s.env = map[string]string{"ONEKIT_DB": path}

			s.wantStory("replaced", equal)
			s.run("audit")
			if status := s.run("status", "--json"); !bytes.Contains(status, []byte("duplicate_kit")) {
				t.Errorf("the status lacks the open problems: %s", status)
			}
			s.wantConsole("console")
			copies := t.TempDir()
			plain, redacted := filepath.Join(copies, "plain.db"), filepath.Join(copies, "redacted.db")
			s.run("backup", plain)
			s.run("backup", "--redact", redacted)

			after, err := os.ReadFile(path)
			must(t, err)
			if entries, _ := os.ReadDir(dir); len(entries) != 1 || !bytes.Equal(after, pinned(t, name)) {
				t.Errorf("reading changed the file or its folder: %v", entries)
			}

			s.env["ONEKIT_DB"] = plain
			s.wantStory("replaced", equal)
			s.env["ONEKIT_DB"] = redacted
			s.wantStory("replaced", func(a, b entry) bool { return a.At == b.At && a.Event == b.Event })
			s.run("audit")
			s.wantNoPersonalData(redacted)
		})
	}
}

// wantStory checks that the explain command shows the history that the release had for a case's order.
func (s *shop) wantStory(name string, matches func(released, today entry) bool) {
	s.T.Helper()
	order := s.Cases[name].Order
	wantKept(s, s.reported().History["order:"+order], decode[explanation](s.T, s.run("explain", order, "--json")).Timeline, matches)
}

func (s *shop) wantNoPersonalData(path string) {
	s.T.Helper()
	file, err := os.ReadFile(path)
	s.Must(err)
	for _, patient := range s.Tasso.Patients() {
		for _, private := range []string{patient.Email, patient.DateOfBirth, patient.Address.Line1} {
			if private != "" && bytes.Contains(file, []byte(private)) {
				s.T.Errorf("the redacted copy has %q", private)
			}
		}
	}
}
