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
	gomail "github.com/wneessen/go-mail"
)

// guardedSession takes mail only after a sign-in.
type guardedSession struct {
	received chan<- string
	signedIn bool
}

func (s *guardedSession) Reset()                               {}
func (s *guardedSession) Logout() error                        { return nil }
func (s *guardedSession) AuthMechanisms() []string             { return []string{sasl.Plain} }
func (s *guardedSession) Rcpt(string, *smtp.RcptOptions) error { return nil }

func (s *guardedSession) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		if s.signedIn = user == "kits@shop.example" && password == "p/ss"; !s.signedIn {
			return &smtp.SMTPError{Code: 535, Message: user + " is not welcome"}
		}
		return nil
	}), nil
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
		scheme, password       string
		remote, offers, trusts bool // treated as another machine; has TLS; its certificate is trusted
		failure                string
	}{
		"plain on loopback":          {"smtp", "p%2Fss", false, false, false, ""},
		"STARTTLS":                   {"smtp", "p%2Fss", true, true, true, ""},
		"TLS throughout":             {"smtps", "p%2Fss", false, true, true, ""},
		"no STARTTLS on offer":       {"smtp", "p%2Fss", true, false, true, "STARTTLS"},
		"STARTTLS with a stranger":   {"smtp", "p%2Fss", true, true, false, "certificate"},
		"TLS throughout, a stranger": {"smtps", "p%2Fss", false, true, false, "certificate"},
		"a wrong password":           {"smtps", "wrong", false, true, true, "smtp: connect: reply 535"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			received := make(chan string, 1)
			server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &guardedSession{received: received}, nil }))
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
				relay.policy = gomail.TLSMandatory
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
		"smtp://mail.example":           "mail.example:587 TLSMandatory false",
		"smtp://localhost.example:25/":  "localhost.example:25 TLSMandatory false",
		"smtp://192.0.2.1:25":           "192.0.2.1:25 TLSMandatory false",
		"smtps://mail.example":          "mail.example:465 NoTLS true",
		"smtp://localhost:25":           "localhost:25 NoTLS false",
		"smtp://[::1]:25":               "[::1]:25 NoTLS false",
		"mail.example:25":               "refused",
		"https://mail.example":          "refused",
		"smtp://me:12/34@mail.example":  "refused",
		"smtp://me:12#34@mail.example":  "refused",
		"smtp://mail.example?tls=false": "refused",
	} {
		got := "refused"
		if relay, err := ParseRelay(address); err == nil {
			got = fmt.Sprintf("%s %s %v", relay.address, relay.policy, relay.implicit)
		}
		if got != want {
			t.Errorf("%s is %s, want %s", address, got, want)
		}
	}
}
