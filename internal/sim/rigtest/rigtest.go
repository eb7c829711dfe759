// Package rigtest runs the real service for a test: a real file, real HTTP, the
// simulated shop, and a clock that the test moves. Nothing runs in the
// background, so a test says when work happens and never sleeps.
package rigtest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"onekit/internal/inbox"
	"onekit/internal/sim/dbtest"
	"onekit/internal/sim/rig"
	"onekit/internal/sim/shopsim"
	"onekit/server"
	"onekit/server/admin"
	"onekit/tasso/tassosim"
)

// Rig is one service and its shop.
type Rig struct {
	*shopsim.Shop
	T     testing.TB
	Clock *rig.Clock
	// Config is read at each Start.
	Config server.Config
	Server *server.Server // nil while stopped
	Admin  *admin.Admin
	URL    string // of both the webhooks and the API
	Log    *Log

	http *httptest.Server
}

// Tester is the operator that a test acts as.
var Tester = admin.Operator{Name: "tester", Note: "a test"}

// New starts a service with the default settings, as changed by options.
func New(t testing.TB, options ...func(*server.Config)) *Rig {
	t.Helper()
	r := NewStopped(t, options...)
	r.Start()
	return r
}

// NewStopped is New without the Start, for a test that prepares the shop first.
func NewStopped(t testing.TB, options ...func(*server.Config)) *Rig {
	t.Helper()
	r := &Rig{T: t, Clock: rig.NewClock(time.Date(2027, time.March, 1, 9, 0, 0, 0, time.UTC)), Log: &Log{}}
	r.Shop = shopsim.Start(r.Clock.Now)
	r.Config = rig.Config(r.Shop, filepath.Join(t.TempDir(), "onekit.db"), r.Clock.Now)
	r.Config.Log = slog.New(slog.NewTextHandler(r.Log, nil))
	for _, option := range options {
		option(&r.Config)
	}
	t.Cleanup(func() {
		r.Close()
		if r.Stop(); t.Failed() {
			t.Logf("the service's log:\n%s", r.Log)
		}
	})
	return r
}

// Start opens the file, or else an empty one that is migrated already, and serves it.
// No worker or job runs until the test asks.
func (r *Rig) Start() {
	r.T.Helper()
	_, err := os.Stat(r.Config.DB)
	if errors.Is(err, fs.ErrNotExist) {
		dbtest.Create(r.T, r.Config.DB)
	}
	r.Server, err = server.Open(r.T.Context(), r.Config)
	r.Must(err)
	r.Admin, r.http = r.Server.Admin(), httptest.NewServer(r.Server.Handler())
	r.URL = r.http.URL
	r.Must(rig.IgnoreNonKit(r.T.Context(), r.Admin))
}

// Stop closes the service, if it is running.
func (r *Rig) Stop() {
	r.T.Helper()
	if r.Server != nil {
		r.http.Close()
		r.Must(r.Server.Close())
		r.Server = nil
	}
}

// Restart stops the service and starts it again.
func (r *Rig) Restart() {
	r.T.Helper()
	r.Stop()
	r.Start()
}

// Must ends the test if there is an error.
func (r *Rig) Must(err error) {
	r.T.Helper()
	if err != nil {
		r.T.Fatal(err)
	}
}

// Did ends the test unless an action changed something.
func (r *Rig) Did(result admin.Result, err error) {
	r.T.Helper()
	if r.Must(err); !result.Changed {
		r.T.Fatalf("the action changed nothing: %s", result.Message)
	}
}

// Post delivers webhooks, each of which must be answered 200, and does no work.
func (r *Rig) Post(webhooks ...shopsim.Webhook) {
	r.T.Helper()
	for _, webhook := range webhooks {
		status, err := webhook.PostWith(r.T.Context(), r.http.Client(), r.URL)
		if r.Must(err); status != http.StatusOK {
			r.T.Fatalf("%s was answered %d", webhook.Topic(), status)
		}
	}
}

// Deliver posts webhooks and does the work that follows.
func (r *Rig) Deliver(webhooks ...shopsim.Webhook) {
	r.T.Helper()
	r.Post(webhooks...)
	r.Drain()
}

// Sell delivers a sale's webhooks a second later, and returns the sale.
func (r *Rig) Sell(sale shopsim.Sale) shopsim.Sale {
	r.T.Helper()
	r.Clock.Advance(time.Second)
	r.Deliver(sale.Webhooks...)
	return sale
}

// Drain does all the work that is due.
func (r *Rig) Drain() {
	r.T.Helper()
	r.Must(r.Server.Drain(r.T.Context()))
}

// Wait moves the clock and does the work that is then due. It runs no periodic job.
func (r *Rig) Wait(d time.Duration) {
	r.T.Helper()
	r.Clock.Advance(d)
	r.Drain()
}

// Run runs periodic jobs, which must succeed, and the work that follows each.
func (r *Rig) Run(jobs ...server.JobName) {
	r.T.Helper()
	for _, job := range jobs {
		r.Must(r.Server.RunJob(r.T.Context(), job))
		r.Drain()
	}
}

// Live advances the clock in steps, with a poll and a sweep after each. Those may fail, as they do in an outage.
func (r *Rig) Live(steps int, step time.Duration) {
	r.T.Helper()
	for range steps {
		r.Clock.Advance(step)
		_ = r.Server.RunJob(r.T.Context(), server.Poll)
		_ = r.Server.RunJob(r.T.Context(), server.Sweep)
		r.Drain()
	}
}

// Request calls the admin address with the token, and returns the status and the body.
func (r *Rig) Request(method, path, body string) (int, []byte) {
	r.T.Helper()
	request, err := http.NewRequestWithContext(r.T.Context(), method, r.URL+path, strings.NewReader(body))
	r.Must(err)
	request.Header.Set("Authorization", "Bearer "+r.Config.AdminToken)
	response, err := r.http.Client().Do(request)
	r.Must(err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	r.Must(err)
	return response.StatusCode, reply
}

// API makes a call that must be answered 200, and decodes the reply.
func API[T any](r *Rig, method, path, body string) (reply T) {
	r.T.Helper()
	status, text := r.Request(method, path, body)
	if status != http.StatusOK {
		r.T.Fatalf("%s %s was answered %d: %s", method, path, status, text)
	}
	r.Must(json.Unmarshal(text, &reply))
	return reply
}

// Enrol makes a customer a subscriber with the usual rotation, through the API.
func (r *Rig) Enrol(customer shopsim.Customer) shopsim.Customer {
	r.T.Helper()
	body, err := json.Marshal(rig.Enrolment(customer))
	r.Must(err)
	r.UpdateSubscriber(customer, string(body))
	return customer
}

// UpdateSubscriber puts a JSON change to a subscriber, through the API.
func (r *Rig) UpdateSubscriber(customer shopsim.Customer, body string) {
	r.T.Helper()
	API[admin.Subscriber](r, http.MethodPut, fmt.Sprint("/api/subscribers/", customer.ID), body)
}

// NewSubscriber enrols the shop's next customer.
func (r *Rig) NewSubscriber() shopsim.Customer {
	r.T.Helper()
	return r.Enrol(r.NewCustomer())
}

// Subscriber asks the API for a subscriber.
func (r *Rig) Subscriber(customer shopsim.Customer) admin.Subscriber {
	r.T.Helper()
	return API[admin.Subscriber](r, http.MethodGet, fmt.Sprint("/api/subscribers/", customer.ID), "")
}

// Ref names a sale's first kit.
func Ref(sale shopsim.Sale) string { return strconv.FormatInt(sale.OrderID, 10) }

// Kit asks the API for a sale's kit.
func (r *Rig) Kit(sale shopsim.Sale) admin.KitDetail {
	r.T.Helper()
	return API[admin.KitDetail](r, http.MethodGet, "/api/orders/"+Ref(sale), "")
}

// Problems asks the API for the first page of open problems.
func (r *Rig) Problems() []admin.Problem {
	r.T.Helper()
	return API[admin.ProblemPage](r, http.MethodGet, "/api/problems", "").Problems
}

// Deliveries asks the API for the first page of stored deliveries.
func (r *Rig) Deliveries() []inbox.Delivery {
	r.T.Helper()
	return API[admin.DeliveryPage](r, http.MethodGet, "/api/deliveries", "").Deliveries
}

// Shipped returns what Tasso's ledger holds for a customer, oldest first.
func (r *Rig) Shipped(customer shopsim.Customer) []tassosim.Order {
	return slices.DeleteFunc(r.Tasso.Orders(), func(order tassosim.Order) bool { return order.SubjectID != SubjectID(customer) })
}

// SubjectID is the id under which Tasso knows a customer.
func SubjectID(customer shopsim.Customer) string { return fmt.Sprint("shopify-", customer.ID) }

// Log keeps what the service has logged.
type Log struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *Log) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(line)
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}
