// Package binarytest tests the built program: its start and stop, its crashes and its memory.
package binarytest

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	_ "onekit/internal/cli" // so that a change to the program voids cached results
	"onekit/internal/sim/rig"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
)

// binary is built once, by TestMain, unless ONEKIT_BINARY names one.
var binary = os.Getenv("ONEKIT_BINARY")

func TestMain(m *testing.M) {
	if binary == "" {
		dir, err := os.MkdirTemp("", "onekit-binary")
		if err != nil {
			panic(err)
		}
		defer os.RemoveAll(dir)
		binary = filepath.Join(dir, "onekit")
		if output, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, "onekit").CombinedOutput(); err != nil {
			panic(fmt.Sprintf("building: %v\n%s", err, output))
		}
	}
	m.Run()
}

// site is a folder outside the checkout, with settings that lead to a simulated shop on the real clock.
type site struct {
	*shopsim.Shop
	t   *testing.T
	dir string
	env []string
	log rigtest.Log
}

func newSite(t *testing.T, settings ...string) *site {
	s := &site{Shop: shopsim.Start(time.Now), t: t, dir: t.TempDir()}
	s.env = append([]string{
		"ONEKIT_LISTEN=127.0.0.1:0", "ONEKIT_ADMIN_LISTEN=127.0.0.1:0", "ONEKIT_ADMIN_TOKEN=" + rig.AdminToken, "ONEKIT_LOG_FORMAT=json",
		"ONEKIT_SEND_AFTER=0s", "ONEKIT_RETRY_BASE=5ms", "TASSO_POLL_EVERY=100ms", "TASSO_RATE=10000", "RECHARGE_RATE=10000",
	}, settings...)
	for name, value := range s.Env() {
		s.env = append(s.env, name+"="+value)
	}
	s.must(os.WriteFile(filepath.Join(s.dir, "catalog.csv"), []byte(shopsim.CatalogCSV()), 0o600))
	t.Cleanup(func() {
		if s.Close(); t.Failed() {
			log := s.log.String()
			t.Logf("the end of the log:\n%s", log[max(len(log)-4000, 0):])
		}
	})
	return s
}

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(s.t.Context(), binary, args...)
	command.Dir, command.Env = s.dir, s.env
	return command
}

// run runs a command that must succeed, and returns its output.
func (s *site) run(args ...string) string {
	s.t.Helper()
	output, err := s.command(args...).CombinedOutput()
	if err != nil {
		s.t.Fatalf("onekit %s: %v\n%s", strings.Join(args, " "), err, output)
	}
	return string(output)
}

// service is a running `onekit serve`.
type service struct {
	*site
	process *exec.Cmd
	url     string
	silent  chan struct{} // closed at the end of its log
}

func (s *site) serve() *service {
	s.t.Helper()
	running := &service{site: s, process: s.command("serve"), silent: make(chan struct{})}
	stderr, err := running.process.StderrPipe()
	s.must(err)
	s.must(running.process.Start())
	s.t.Cleanup(func() { _ = running.end(syscall.SIGKILL) })
	address := make(chan string, 1)
	go func() {
		defer close(running.silent)
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			fmt.Fprintln(&s.log, lines.Text())
			var line struct{ Msg, Webhooks string }
			if json.Unmarshal(lines.Bytes(), &line) == nil && line.Msg == "serving" {
				address <- line.Webhooks
			}
		}
	}()
	select {
	case host := <-address:
		running.url = "http://" + host
	case <-running.silent:
		s.t.Fatal("the service did not start")
	}
	return running
}

// end sends a signal and returns how the process ended.
func (s *service) end(signal syscall.Signal) error {
	err := s.process.Process.Signal(signal)
	<-s.silent
	return errors.Join(err, s.process.Wait())
}

// call asks the API, and decodes a 200 into reply.
func (s *service) call(method, path, body string, reply any) (found bool) {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	s.must(err)
	request.Header.Set("Authorization", "Bearer "+rig.AdminToken)
	response, err := http.DefaultClient.Do(request)
	s.must(err)
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		s.must(json.NewDecoder(response.Body).Decode(reply))
	}
	return response.StatusCode == http.StatusOK
}

func (s *service) newSubscriber() shopsim.Customer {
	s.t.Helper()
	customer := s.NewCustomer()
	body, err := json.Marshal(rig.Enrolment(customer))
	if s.must(err); !s.call(http.MethodPut, fmt.Sprint("/api/subscribers/", customer.ID), string(body), &struct{}{}) {
		s.t.Fatal("a subscriber was refused")
	}
	return customer
}

func (s *service) post(webhooks ...shopsim.Webhook) {
	s.t.Helper()
	for _, webhook := range webhooks {
		if status, err := webhook.Post(s.t.Context(), s.url); status != http.StatusOK {
			s.t.Fatalf("%s was answered %d, %v", webhook.Topic(), status, err)
		}
	}
}

type kit struct {
	State        string `json:"state"`
	TassoOrderID string `json:"tasso_order_id"`
}

func (s *service) kit(sale shopsim.Sale) (found kit) {
	s.t.Helper()
	s.call(http.MethodGet, "/api/orders/"+rigtest.Ref(sale), "", &found)
	return found
}

// await polls, since another process has its own clock. The limit is only there to name what never happened.
func (s *site) await(what string, happened func() bool) {
	s.t.Helper()
	for limit, tick := time.After(2*time.Minute), time.Tick(10*time.Millisecond); !happened(); <-tick {
		select {
		case <-limit:
			s.t.Fatalf("gave up waiting for %s", what)
		default:
		}
	}
}

func TestTheProgramDoesItsMainJobAndStopsCleanly(t *testing.T) {
	t.Parallel()
	s := newSite(t).serve()
	sale := s.Checkout(s.newSubscriber(), shopsim.Performance)
	s.post(append(sale.Webhooks, sale.Webhooks...)...)
	s.await("the kit and the swap", func() bool { return s.kit(sale).State == "ordered" && len(s.Recharge.Swaps()) == 1 })

	s.run("backup", "backup.db")
	for _, args := range [][]string{{"serve"}, {"restore", "backup.db"}} {
		if output, err := s.command(args...).CombinedOutput(); err == nil || !strings.Contains(string(output), "another onekit is serving") {
			t.Errorf("%s beside the service gives %v: %s", args[0], err, output)
		}
	}
	s.await("a plain copy to hold the kit", func() bool {
		plain, err := os.ReadFile(filepath.Join(s.dir, "onekit.db"))
		s.must(errors.Join(err, os.WriteFile(filepath.Join(s.dir, "plain.db"), plain, 0o600)))
		story, _ := s.command("explain", rigtest.Ref(sale), "--db", "plain.db").Output()
		return strings.Contains(string(story), s.Tasso.Orders()[0].ID)
	})
	s.must(s.end(syscall.SIGTERM))
	if logs, _ := filepath.Glob(filepath.Join(s.dir, "*-wal")); len(logs) != 0 || len(s.Tasso.Orders()) != 1 {
		t.Errorf("it left %q, and Tasso has %d orders", logs, len(s.Tasso.Orders()))
	}
	if output := s.run("restore", "backup.db"); !strings.Contains(output, "paused") {
		t.Errorf("restore says %s", output)
	}
	s.run("audit")
}
