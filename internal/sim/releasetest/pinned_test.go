package releasetest

import (
	"bytes"
	"compress/gzip"
	"context"
	"database/sql"
	"embed"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"onekit/internal/cli"
	"onekit/internal/sim/rigtest"
)

//go:embed testdata/v1/*.*
var testdata embed.FS

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// pinned returns one of the release's files, decompressed.
func pinned(t testing.TB, name string) []byte {
	t.Helper()
	data, err := testdata.ReadFile("testdata/v1/" + name)
	if must(t, err); filepath.Ext(name) != ".gz" {
		return data
	}
	reader, err := gzip.NewReader(bytes.NewReader(data))
	must(t, err)
	data, err = io.ReadAll(reader)
	must(t, err)
	return data
}

func decode[T any](t testing.TB, data []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatalf("%v in %.300s", err, data)
	}
	return value
}

type manifest struct {
	SavedAt      time.Time           `json:"saved_at"`
	StartAt      time.Time           `json:"start_at"`
	OldTassoURL  string              `json:"tasso_url"`
	Unverifiable string              `json:"unverifiable_address"`
	Cases        map[string]shopCase `json:"cases"`
}

// shopCase is one order in the pinned file. No two cases share a customer.
type shopCase struct {
	Order     string `json:"order"`
	OrderName string `json:"order_name"`
	Customer  string `json:"customer"`
	Candidate string `json:"candidate"` // a Tasso order that is this kit, and is not linked to it
	Due       string `json:"due"`       // the configuration of a kit that must still be ordered, once
}

// shop is today's service, not yet started, among vendors that are as the release left them.
type shop struct {
	*rigtest.Rig
	manifest
	env map[string]string

	mu     sync.Mutex
	events map[string]int // how often the shop's app was sent each event id
}

// newShop returns a shop whose database is the release's.
func newShop(t *testing.T) *shop {
	t.Helper()
	s := &shop{Rig: rigtest.NewStopped(t), manifest: decode[manifest](t, pinned(t, "manifest.json")), events: make(map[string]int)}
	s.restoreVendors()
	s.setClock(s.SavedAt.Add(time.Minute))
	s.unpack("shop.sqlite.gz", s.Config.DB)

	// Every channel stays on, since turning one off is a decision about its queue.
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/events" {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.events[r.Header.Get("Webhook-Id")]++
		}
	}))
	t.Cleanup(receiver.Close)
	notify := &s.Config.Notify
	notify.AlertURL, notify.EventsURL, notify.EventsSecret = receiver.URL, receiver.URL+"/events", "whsec_"+strings.Repeat("A", 44)
	notify.SMTPURL, notify.EmailFrom, notify.AlertEmail, notify.EmailCustomers = brokenMailServer(t), "kits@example.com", "ops@example.com", true
	s.Config.StartAt = s.StartAt

	s.env = s.Env()
	s.env["ONEKIT_DB"], s.env["ONEKIT_CATALOG"] = s.Config.DB, filepath.Join(t.TempDir(), "catalog.csv")
	must(t, os.WriteFile(s.env["ONEKIT_CATALOG"], pinned(t, "catalog.csv"), 0o600))
	return s
}

func (s *shop) setClock(at time.Time) {
	s.Clock.Advance(time.Duration(at.UnixMilli()-s.Clock.Now().UnixMilli()) * time.Millisecond)
}

// unpack writes a pinned database to path. A file is tied to its Tasso's address, and the simulator
// has a new port each time, so that one value is changed. The file is still at version 1 here.
func (s *shop) unpack(name, path string) string {
	s.T.Helper()
	s.Must(os.WriteFile(path, pinned(s.T, name), 0o600))
	db, err := sql.Open("sqlite", path)
	s.Must(err)
	defer db.Close()
	_, err = db.Exec("UPDATE marks SET note = replace(note, ?, ?) WHERE name = 'tasso_account'", s.OldTassoURL, s.TassoURL)
	s.Must(err)
	return path
}

// brokenMailServer returns the URL of a server that hangs up on every client.
func brokenMailServer(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	return "smtp://" + listener.Addr().String()
}

func (s *shop) execute(ctx context.Context, stdout, stderr io.Writer, args ...string) (exitCode int) {
	getenv := func(name string) string { return s.env[name] }
	return cli.Run(ctx, cli.Process{Args: args, Getenv: getenv, Stdin: strings.NewReader("y\n"), Stdout: stdout, Stderr: stderr, Now: s.Clock.Now})
}

// run runs a command that must succeed, and returns its output.
func (s *shop) run(args ...string) []byte {
	s.T.Helper()
	var stdout, stderr bytes.Buffer
	if code := s.execute(s.T.Context(), &stdout, &stderr, args...); code != 0 {
		s.T.Fatalf("onekit %q exited with %d:\n%s%s", args, code, &stdout, &stderr)
	}
	return stdout.Bytes()
}

// get makes an API call that must succeed.
func (s *shop) get(path string) []byte {
	s.T.Helper()
	return rigtest.API[json.RawMessage](s.Rig, http.MethodGet, path, "")
}
