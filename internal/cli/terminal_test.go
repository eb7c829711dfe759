package cli_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"onekit/internal/cli"
	"onekit/internal/sim/rig"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server"
	"onekit/tasso/tassosim"
)

// terminal runs commands in this process, as a person named pat.
type terminal struct {
	t     *testing.T
	env   map[string]string
	now   func() time.Time
	stdin string
}

type outcome struct {
	code           int
	stdout, stderr string
}

func newTerminal(t *testing.T) *terminal {
	return &terminal{t: t, env: map[string]string{"USER": "pat"}}
}

func (s *terminal) try(args ...any) outcome {
	var stdout, stderr bytes.Buffer
	process := cli.Process{Getenv: func(name string) string { return s.env[name] }, Stdin: strings.NewReader(s.stdin), Stdout: &stdout, Stderr: &stderr, Now: s.now}
	for _, arg := range args {
		process.Args = append(process.Args, fmt.Sprint(arg))
	}
	return outcome{cli.Run(context.WithoutCancel(s.t.Context()), process), stdout.String(), stderr.String()}
}

// ok runs a command that must succeed, and returns its output.
func (s *terminal) ok(args ...any) string {
	s.t.Helper()
	got := s.try(args...)
	if got.code != 0 {
		s.t.Fatalf("%v exited with %d:\n%s%s", args, got.code, got.stdout, got.stderr)
	}
	return got.stdout
}

// fails runs a command that must fail, and returns all that it said.
func (s *terminal) fails(args ...any) string {
	s.t.Helper()
	got := s.try(args...)
	if got.code != 1 {
		s.t.Fatalf("%v exited with %d, want 1:\n%s%s", args, got.code, got.stdout, got.stderr)
	}
	return got.stdout + got.stderr
}

func asJSON[T any](s *terminal, args ...any) (result T) {
	s.t.Helper()
	got := s.try(append(args, "--json")...)
	if err := json.Unmarshal([]byte(got.stdout), &result); err != nil {
		s.t.Fatalf("%v printed no JSON: %v\n%s%s", args, err, got.stdout, got.stderr)
	}
	return result
}

// file writes a file in a folder of its own.
func (s *terminal) file(name, text string) string {
	s.t.Helper()
	path := filepath.Join(s.t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		s.t.Fatal(err)
	}
	return path
}

func (s *terminal) says(text string, wants ...any) {
	s.t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, fmt.Sprint(want)) {
			s.t.Errorf("%q is missing from:\n%s", fmt.Sprint(want), text)
		}
	}
}

// fixture is a terminal beside a running service, with the same settings and clock.
type fixture struct {
	*rigtest.Rig
	*terminal
}

func newFixture(t *testing.T, options ...func(*server.Config)) fixture {
	t.Helper()
	d := fixture{rigtest.New(t, options...), newTerminal(t)}
	d.env, d.now = d.Env(), d.Clock.Now
	d.env["USER"], d.env["ONEKIT_DB"], d.env["ONEKIT_ADMIN_TOKEN"] = "pat", d.Config.DB, rig.AdminToken
	d.env["ONEKIT_CATALOG"] = d.file("catalog.csv", shopsim.CatalogCSV())
	d.env["TASSO_RATE"], d.env["RECHARGE_RATE"] = "100000", "100000"
	return d
}

// subscribed sells a new subscriber their first panel.
func (d fixture) subscribed(options ...shopsim.Option) shopsim.Sale {
	d.T.Helper()
	return d.Sell(d.Checkout(d.NewSubscriber(), shopsim.Performance, options...))
}

// lastKit returns the newest order in Tasso's ledger.
func (d fixture) lastKit() tassosim.Order {
	orders := d.Tasso.Orders()
	return orders[len(orders)-1]
}

// shipByHand places a sale's kit at Tasso as another system would.
func (d fixture) shipByHand(sale shopsim.Sale) string {
	patient := d.Tasso.AddPatient(tassosim.Patient{SubjectID: fmt.Sprint("shopify-", sale.Customer.ID)})
	return d.Tasso.AddOrder(patient, sale.Configuration)
}
