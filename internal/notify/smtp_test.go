package notify

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"net/mail"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
)

// guardedSession takes mail only after a sign-in.
type guardedSession struct {
	received  chan<- string
	mechanism string
	signedIn  bool
}

func (s *guardedSession) Reset()                               {}
func (s *guardedSession) Logout() error                        { return nil }
func (s *guardedSession) AuthMechanisms() []string             { return []string{s.mechanism} }
func (s *guardedSession) Rcpt(string, *smtp.RcptOptions) error { return nil }

func (s *guardedSession) Auth(mechanism string) (sasl.Server, error) {
	if mechanism != s.mechanism {
		return nil, smtp.ErrAuthUnknownMechanism
	}
	if mechanism == sasl.Login {
		return &loginServer{session: s}, nil
	}
	return sasl.NewPlainServer(func(_, user, password string) error { return s.admit(user, password) }), nil
}

func (s *guardedSession) admit(user, password string) error {
	if s.signedIn = user == "kits@shop.example" && password == "p/ss"; !s.signedIn {
		return &smtp.SMTPError{Code: 535, Message: user + " is not welcome"}
	}
	return nil
}

type loginServer struct {
	session *guardedSession
	heard   []string
}

func (l *loginServer) Next(response []byte) (challenge []byte, done bool, err error) {
	if l.heard = append(l.heard, string(response)); len(l.heard) < 3 {
		return []byte([]string{"Username:", "Password:"}[len(l.heard)-1]), false, nil
	}
	return nil, true, l.session.admit(l.heard[1], l.heard[2])
}

func (s *guardedSession) Mail(string, *smtp.MailOptions) error {
	if !s.signedIn {
		return smtp.ErrAuthRequired
	}
	return nil
}

func (s *guardedSession) Data(r io.Reader) error {
	message, err := io.ReadAll(r)
	s.received <- string(message)
	return err
}

func loopbackCertificate() (*tls.Config, *x509.CertPool) {
	source := httptest.NewTLSServer(nil)
	defer source.Close()
	roots := x509.NewCertPool()
	roots.AddCert(source.Certificate())
	return &tls.Config{Certificates: source.TLS.Certificates}, roots
}

func TestMailNeedsATrustedConnection(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		scheme, mechanism, password string
		remote, offers, trusts      bool // treated as another machine; has TLS; its certificate is trusted
		failure                     string
	}{
		"plain on loopback":          {"smtp", sasl.Plain, "p%2Fss", false, false, false, ""},
		"STARTTLS":                   {"smtp", sasl.Plain, "p%2Fss", true, true, true, ""},
		"TLS throughout":             {"smtps", sasl.Plain, "p%2Fss", false, true, true, ""},
		"no STARTTLS on offer":       {"smtp", sasl.Plain, "p%2Fss", true, false, true, "STARTTLS"},
		"STARTTLS with a stranger":   {"smtp", sasl.Plain, "p%2Fss", true, true, false, "certificate"},
		"TLS throughout, a stranger": {"smtps", sasl.Plain, "p%2Fss", false, true, false, "certificate"},
		"LOGIN only":                 {"smtp", sasl.Login, "p%2Fss", true, true, true, ""},
		"a wrong password":           {"smtps", sasl.Plain, "wrong", false, true, true, "smtp: sign in: reply 535"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			received := make(chan string, 1)
			server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) {
				return &guardedSession{received: received, mechanism: test.mechanism}, nil
			}))
			server.AllowInsecureAuth, server.ErrorLog = true, log.New(io.Discard, "", 0)
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				t.Fatal(err)
			}
			certificate, roots := loopbackCertificate()
			if test.scheme == "smtps" {
				listener = tls.NewListener(listener, certificate)
			} else if test.offers {
				server.TLSConfig = certificate
			}
			go func() { _ = server.Serve(listener) }()
			t.Cleanup(func() { _, _ = server.Close(), listener.Close() })

			relay, err := ParseRelay(fmt.Sprintf("%s://kits%%40shop.example:%s@%s", test.scheme, test.password, listener.Addr()))
			if err != nil {
				t.Fatal(err)
			}
			if test.remote {
				relay.security = startTLS
			}
			if test.trusts {
				relay.tls.RootCAs = roots
			}
			mailer := Mailer{relay, &mail.Address{Address: "kits@shop.example"}, time.Now}
			err = mailer.send(t.Context(), "msg_1", "Hello", "Text\n", &mail.Address{Address: "ada@example.com"})
			switch {
			case test.failure == "" && (err != nil || !strings.Contains(<-received, "Message-ID: <msg_1@shop.example>")):
				t.Errorf("it did not arrive under its id: %v", err)
			case test.failure != "" && (len(received) > 0 || !strings.Contains(fmt.Sprint(err), test.failure) || strings.Contains(err.Error(), "@")):
				t.Errorf("%d arrived, with error %v; want none, and %q with no address", len(received), err, test.failure)
			}
		})
	}
}

func TestOnlyThisMachineIsSparedTLS(t *testing.T) {
	t.Parallel()
	for address, want := range map[string]string{
		"smtp://mail.example":           "mail.example:587 STARTTLS",
		"smtp://localhost.example:25/":  "localhost.example:25 STARTTLS",
		"smtp://192.0.2.1:25":           "192.0.2.1:25 STARTTLS",
		"smtps://mail.example":          "mail.example:465 TLS",
		"smtp://localhost:25":           "localhost:25 clear",
		"smtp://[::1]:25":               "[::1]:25 clear",
		"mail.example:25":               "refused",
		"https://mail.example":          "refused",
		"smtp://me:12/34@mail.example":  "refused",
		"smtp://me:12#34@mail.example":  "refused",
		"smtp://mail.example?tls=false": "refused",
	} {
		got := "refused"
		if relay, err := ParseRelay(address); err == nil {
			got = fmt.Sprintf("%s %s", relay.address, relay.security)
		}
		if got != want {
			t.Errorf("%s is %s, want %s", address, got, want)
		}
	}
}
