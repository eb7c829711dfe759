package notifier_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"onekit/internal/journal"
	"onekit/internal/sim/mailsim"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server"
	"onekit/server/admin"
	"onekit/server/notifier"
)

const (
	eventsSecret  = "whsec_c2ltdWxhdGVkLWV2ZW50cy1zZWNyZXQtMDEyMw=="
	secretPath    = "/services/hidden-path"
	operatorEmail = "operator@shop.example"
)

// hookPost is one request to a hookReceiver, and how it was answered.
type hookPost struct {
	header http.Header
	body   []byte
	status int

	Text string
	Type string
	Data map[string]json.RawMessage
}

func (p hookPost) field(name string) string { return strings.Trim(string(p.Data[name]), `"`) }

// hookReceiver simulates Slack, the shop's app or a monitor.
type hookReceiver struct {
	url    string
	mu     sync.Mutex
	answer func(hookPost) int
	posts  []hookPost
}

func newHookReceiver(t *testing.T) *hookReceiver {
	h := &hookReceiver{}
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		post := hookPost{header: r.Header, status: http.StatusOK}
		post.body, _ = io.ReadAll(r.Body)
		if err := json.Unmarshal(post.body, &post); err != nil && r.Method == http.MethodPost {
			t.Errorf("a post is not JSON: %v", err)
		}
		h.mu.Lock()
		answer := h.answer
		h.mu.Unlock()
		if answer != nil {
			post.status = answer(post)
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		h.posts = append(h.posts, post)
		w.WriteHeader(post.status)
	}))
	t.Cleanup(listener.Close)
	h.url = listener.URL + secretPath
	return h
}

func (h *hookReceiver) answerWith(answer func(hookPost) int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.answer = answer
}

func (h *hookReceiver) answerAll(status int) { h.answerWith(func(hookPost) int { return status }) }

func (h *hookReceiver) tries() []hookPost {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.posts)
}

func (h *hookReceiver) accepted() []hookPost {
	return slices.DeleteFunc(h.tries(), func(p hookPost) bool { return p.status != http.StatusOK })
}

// typesOf returns the events accepted about one kit, in order.
func (h *hookReceiver) typesOf(sale shopsim.Sale) (types []string) {
	for _, post := range h.accepted() {
		if post.field("kit") == rigtest.Ref(sale) {
			types = append(types, post.Type)
		}
	}
	return types
}

// notifyRig is a service with every channel on.
type notifyRig struct {
	*rigtest.Rig
	slack, app, monitor *hookReceiver
	mail                *mailsim.Server
}

func newNotifyRig(t *testing.T, options ...func(*notifier.Config)) notifyRig {
	t.Helper()
	r := notifyRig{slack: newHookReceiver(t), app: newHookReceiver(t), monitor: newHookReceiver(t), mail: mailsim.Start(t)}
	r.Rig = rigtest.New(t, func(config *server.Config) {
		config.Notify = notifier.Config{
			AlertURL: r.slack.url, AlertEmail: operatorEmail, HeartbeatURL: r.monitor.url, ConsoleURL: "https://console.example/",
			EventsURL: r.app.url, EventsSecret: eventsSecret,
			SMTPURL: r.mail.URL, EmailFrom: "Simulated Labs <kits@shop.example>", EmailCustomers: true,
		}
		for _, option := range options {
			option(&config.Notify)
		}
	})
	return r
}

func withoutCustomerEmail(config *notifier.Config) { config.EmailCustomers = false }

// tassoOrder returns the id of the newest Tasso order of the sale's customer.
func (r notifyRig) tassoOrder(sale shopsim.Sale) string {
	orders := r.Shipped(sale.Customer)
	return orders[len(orders)-1].ID
}

// setStatus moves the sale's newest Tasso order to a status, and polls.
func (r notifyRig) setStatus(sale shopsim.Sale, status string) {
	r.T.Helper()
	r.Clock.Advance(time.Second)
	r.Tasso.SetStatus(r.tassoOrder(sale), status)
	r.Run(server.Poll)
}

// idle lets time pass in steps, with no periodic job.
func (r notifyRig) idle(total, step time.Duration) {
	r.T.Helper()
	for range total / step {
		r.Wait(step)
	}
}

// notifications returns a channel's, oldest first.
func (r notifyRig) notifications(channel journal.Channel) []admin.Notification {
	r.T.Helper()
	all := rigtest.API[admin.NotificationPage](r.Rig, http.MethodGet, "/api/notifications?channel="+string(channel), "").Notifications
	slices.Reverse(all)
	return all
}

func (r notifyRig) unsent() []admin.Notification {
	r.T.Helper()
	return rigtest.API[admin.NotificationPage](r.Rig, http.MethodGet, "/api/notifications?unsent=true", "").Notifications
}

func wantEqual[T any](t *testing.T, what string, got []T, want ...T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func wantLen[T any](t *testing.T, what string, got []T, n int) []T {
	t.Helper()
	if len(got) != n {
		t.Fatalf("%s: got %d, want %d: %+v", what, len(got), n, got)
	}
	return got
}
