package notifier_test

import (
	"encoding/json"
	"io"
	"mime/quotedprintable"
	"net"
	"net/http"
	"net/http/httptest"
	"net/mail"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/emersion/go-smtp"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"onekit/internal/journal"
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

type receivedMail struct {
	to     []string
	header mail.Header
	body   string
}

// mailServer is a real SMTP server that keeps what it is given.
type mailServer struct {
	url     string
	mu      sync.Mutex
	refusal func(recipient string) error
	mails   []receivedMail
}

func newMailServer(t *testing.T) *mailServer {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	m := &mailServer{url: "smtp://" + listener.Addr().String()}
	service := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &mailSession{server: m}, nil }))
	go func() { _ = service.Serve(listener) }()
	t.Cleanup(func() { _, _ = service.Close(), listener.Close() })
	return m
}

func (m *mailServer) refuse(refusal func(recipient string) error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.refusal = refusal
}

func (m *mailServer) to(address string) []receivedMail {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(m.mails), func(got receivedMail) bool { return !slices.Contains(got.to, address) })
}

func (m *mailServer) subjectsTo(address string) (subjects []string) {
	for _, got := range m.to(address) {
		subjects = append(subjects, got.header.Get("Subject"))
	}
	return subjects
}

type mailSession struct {
	server *mailServer
	to     []string
}

func (s *mailSession) Reset()                               { s.to = nil }
func (s *mailSession) Logout() error                        { return nil }
func (s *mailSession) Mail(string, *smtp.MailOptions) error { return nil }

func (s *mailSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	if s.to = append(s.to, to); s.server.refusal != nil {
		return s.server.refusal(to)
	}
	return nil
}

func (s *mailSession) Data(r io.Reader) error {
	message, err := mail.ReadMessage(r)
	if err != nil {
		return err
	}
	body, err := io.ReadAll(quotedprintable.NewReader(message.Body))
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	s.server.mails = append(s.server.mails, receivedMail{s.to, message.Header, string(body)})
	return err
}

// notifyRig is a service with every channel on.
type notifyRig struct {
	*rigtest.Rig
	slack, app, monitor *hookReceiver
	mail                *mailServer
}

func newNotifyRig(t *testing.T, options ...func(*notifier.Config)) notifyRig {
	t.Helper()
	r := notifyRig{slack: newHookReceiver(t), app: newHookReceiver(t), monitor: newHookReceiver(t), mail: newMailServer(t)}
	r.Rig = rigtest.New(t, func(config *server.Config) {
		config.Notify = notifier.Config{
			AlertURL: r.slack.url, AlertEmail: operatorEmail, HeartbeatURL: r.monitor.url, ConsoleURL: "https://console.example/",
			EventsURL: r.app.url, EventsSecret: eventsSecret,
			SMTPURL: r.mail.url, EmailFrom: "Simulated Labs <kits@shop.example>", EmailCustomers: true,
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
