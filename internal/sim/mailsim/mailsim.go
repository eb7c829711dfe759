// Package mailsim is a mail server for tests.
package mailsim

import (
	"io"
	"mime/quotedprintable"
	"net"
	"net/mail"
	"slices"
	"sync"
	"testing"

	"github.com/emersion/go-smtp"
)

// Mail is one message, with its body decoded.
type Mail struct {
	To     []string
	Header mail.Header
	Body   string
}

// Server is a real SMTP server that keeps what it is given.
type Server struct {
	URL     string
	mu      sync.Mutex
	refusal func(recipient string) error
	mails   []Mail
}

// Start listens on loopback until the test ends.
func Start(t testing.TB) *Server {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	m := &Server{URL: "smtp://" + listener.Addr().String()}
	service := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &session{server: m}, nil }))
	go func() { _ = service.Serve(listener) }()
	t.Cleanup(func() { _, _ = service.Close(), listener.Close() })
	return m
}

// Refuse sets the answer to each recipient. With nil, all are accepted.
func (m *Server) Refuse(refusal func(recipient string) error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.refusal = refusal
}

// To returns the mail for an address, oldest first.
func (m *Server) To(address string) []Mail {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(m.mails), func(got Mail) bool { return !slices.Contains(got.To, address) })
}

// SubjectsTo returns the subjects of that mail.
func (m *Server) SubjectsTo(address string) (subjects []string) {
	for _, got := range m.To(address) {
		subjects = append(subjects, got.Header.Get("Subject"))
	}
	return subjects
}

type session struct {
	server *Server
	to     []string
}

func (s *session) Reset()                               { s.to = nil }
func (s *session) Logout() error                        { return nil }
func (s *session) Mail(string, *smtp.MailOptions) error { return nil }

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	if s.to = append(s.to, to); s.server.refusal != nil {
		return s.server.refusal(to)
	}
	return nil
}

func (s *session) Data(r io.Reader) error {
	message, err := mail.ReadMessage(r)
	if err != nil {
		return err
	}
	body, err := io.ReadAll(quotedprintable.NewReader(message.Body))
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	s.server.mails = append(s.server.mails, Mail{s.to, message.Header, string(body)})
	return err
}
