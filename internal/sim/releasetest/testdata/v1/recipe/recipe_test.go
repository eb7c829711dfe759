// Package recipe writes the pinned files. It builds only in a checkout of the release; see run.
//
// The release's server package plays 100 days on an injected clock that ends at the present.
// The released binary then serves the file twice, and is killed in the middle of a send each time.
// No row is written by hand. Two faults come from SQL triggers that abort a write, and are dropped again.
package recipe

import (
	"bytes"
	"database/sql"
	"flag"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"onekit/internal/cli"
	"onekit/internal/journal"
	"onekit/internal/rig"
	"onekit/internal/rig/rigtest"
	"onekit/internal/shopsim"
	"onekit/server"
	"onekit/tasso/tassosim"
)

var (
	binary = flag.String("binary", "", "the released binary")
	out    = flag.String("out", "", "the folder to write to")
)

const (
	day          = 24 * time.Hour
	operator     = "support-desk"
	unverifiable = "1 Nowhere Road"
)

// story is the shop, its service, and the cases so far.
type story struct {
	*rigtest.Rig
	dir          string
	env          map[string]string
	cases        map[string]*shopCase
	realTime     atomic.Bool // the simulators follow the real clock
	receiverDown atomic.Bool
}

// shopCase is one entry of the manifest. No two cases share a customer.
type shopCase struct {
	About    string `json:"about"`
	Order    int64  `json:"order,string"`
	Name     string `json:"order_name"`
	Customer int64  `json:"customer,string"`
	// Candidate is a Tasso order that is this kit, and is not linked to it.
	Candidate string `json:"candidate,omitempty"`
	// Due is the Tasso configuration of a kit that must still be ordered, once.
	Due string `json:"due,omitempty"`
	// MayBeDue is that of a kit which Tasso lacks, and which a release may order once or leave to a person.
	MayBeDue string `json:"may_be_due,omitempty"`
}

func TestWriteThePinnedFiles(t *testing.T) {
	s := newStory(t)
	end := time.Now().Add(-time.Minute)

	s.cutOver()
	s.longRotations()
	s.liveUntil(end.Add(-12 * day))
	s.slowKits()
	s.liveUntil(end.Add(-2 * day))
	s.serviceFaults()
	s.lostReplies()
	s.furtherUnits()
	s.replacements()
	s.stoppedKits()
	s.heldKits()
	s.rotationOutcomes()
	s.liveUntil(end.Add(-8 * time.Hour))
	s.lastHours(end)
	s.Stop()

	s.realTime.Store(true)
	s.killMidSend()
	s.takeInWithoutWorking()
	s.save()
}

func newStory(t *testing.T) *story {
	s := &story{dir: t.TempDir(), cases: make(map[string]*shopCase), Rig: rigtest.NewStopped(t)}
	s.Clock.Advance(time.Now().Add(-100 * day).Truncate(time.Hour).Sub(s.Clock.Now()))
	s.Shop.Close()
	s.Shop = shopsim.Start(s.now)
	s.Tasso.SetUnverifiable(unverifiable)
	s.Config = rig.Config(s.Shop, filepath.Join(s.dir, "onekit.db"), s.now)
	s.Config.StartAt = s.now()

	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if s.receiverDown.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(receiver.Close)
	s.Config.Notify = server.NotifyConfig{AlertURL: receiver.URL, EventsURL: receiver.URL, EventsSecret: "whsec_" + strings.Repeat("A", 44)}

	s.env = s.Env()
	s.env["USER"], s.env["ONEKIT_DB"], s.env["ONEKIT_CATALOG"] = operator, s.Config.DB, s.file("catalog.csv", shopsim.CatalogCSV())
	s.Start()
	return s
}

func (s *story) now() time.Time {
	if s.realTime.Load() {
		return time.Now().UTC()
	}
	return s.Clock.Now()
}

func (s *story) file(name, text string) string {
	path := filepath.Join(s.dir, name)
	s.Must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// name enters a sale in the manifest.
func (s *story) name(name, about string, sale shopsim.Sale) shopsim.Sale {
	s.cases[name] = &shopCase{About: about, Order: sale.OrderID, Name: sale.OrderName, Customer: sale.Customer.ID}
	return sale
}

// checkout makes a new subscriber's first sale, and delivers nothing.
func (s *story) checkout(options ...shopsim.Option) shopsim.Sale {
	return s.Checkout(s.NewSubscriber(), shopsim.Performance, options...)
}

func (s *story) sell(name, about string, options ...shopsim.Option) shopsim.Sale {
	return s.Sell(s.name(name, about, s.checkout(options...)))
}

// command runs one of the release's commands on the injected clock, and the work that follows.
func (s *story) command(args ...any) {
	s.T.Helper()
	var output bytes.Buffer
	process := cli.Process{Args: words(args), Getenv: func(name string) string { return s.env[name] }, Stdout: &output, Stderr: &output, Now: s.now}
	if cli.Run(s.T.Context(), process) != 0 {
		s.T.Fatalf("%v failed: %s", args, &output)
	}
	s.Drain()
}

func words(args []any) (all []string) {
	for _, arg := range args {
		all = append(all, fmt.Sprint(arg))
	}
	return all
}

func (s *story) resolve(sale shopsim.Sale, kind journal.Kind, note string) {
	s.T.Helper()
	for _, problem := range s.Kit(sale).Problems {
		if problem.Kind == kind {
			s.command("problems", "resolve", problem.ID, "--note", note)
			return
		}
	}
	s.T.Fatalf("order %d has no %s problem", sale.OrderID, kind)
}

// tassoReports moves a sale's newest Tasso order through statuses.
func (s *story) tassoReports(sale shopsim.Sale, statuses ...string) {
	orders := s.Shipped(sale.Customer)
	for _, status := range statuses {
		s.Clock.Advance(time.Minute)
		s.Tasso.SetStatus(orders[len(orders)-1].ID, status)
		s.Run(server.Poll)
	}
}

// shippedElsewhere places a sale's kit at Tasso as the previous system would.
func (s *story) shippedElsewhere(sale shopsim.Sale) string {
	c := sale.Customer
	return s.Tasso.AddOrder(s.Tasso.AddPatient(tassosim.Patient{
		SubjectID: fmt.Sprint("shopify-", c.ID), FirstName: c.FirstName, LastName: c.LastName, DateOfBirth: c.DateOfBirth, Sex: c.Sex,
		Address: tassosim.Address{Line1: c.Address.Line1, City: c.Address.City, State: c.Address.State, ZIP: c.Address.ZIP},
	}), sale.Configuration)
}

func (s *story) liveUntil(end time.Time) {
	for s.now().Before(end) {
		s.Live(1, min(day, end.Sub(s.now()))+time.Millisecond)
	}
}

func (s *story) openFile() *sql.DB {
	db, err := sql.Open("sqlite", "file:"+s.Config.DB+"?_pragma=busy_timeout(10000)")
	s.Must(err)
	return db
}

// failWrites aborts the writes that a trigger's event describes, until the result is called.
func (s *story) failWrites(event string) (stop func()) {
	exec := func(statement string) {
		db := s.openFile()
		defer db.Close()
		_, err := db.Exec(statement)
		s.Must(err)
	}
	exec("CREATE TRIGGER fault BEFORE " + event + " BEGIN SELECT raise(ABORT, 'an injected fault'); END")
	return func() { exec("DROP TRIGGER fault") }
}

// brokenMailServer returns the URL of a server that hangs up on every client.
func (s *story) brokenMailServer() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.Must(err)
	s.T.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	return "smtp://" + listener.Addr().String()
}
