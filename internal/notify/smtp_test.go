package notify

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"net/mail"
	"net/textproto"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
	gomail "github.com/wneessen/go-mail"

	"onekit/internal/remote"
)

// authSession takes mail only after a sign-in.
type authSession struct {
	received  chan<- string
	mechanism string
	signedIn  bool
}

func (s *authSession) Reset()                               {}
func (s *authSession) Logout() error                        { return nil }
func (s *authSession) AuthMechanisms() []string             { return []string{s.mechanism} }
func (s *authSession) Rcpt(string, *smtp.RcptOptions) error { return nil }

func (s *authSession) Auth(mechanism string) (sasl.Server, error) {
	if mechanism != s.mechanism {
		return nil, smtp.ErrAuthUnknownMechanism
	}
	if mechanism == sasl.Login {
		return &loginServer{session: s}, nil
	}
	return sasl.NewPlainServer(func(_, user, password string) error { return s.admit(user, password) }), nil
}

func (s *authSession) admit(user, password string) error {
	if s.signedIn = user == "kits@shop.example" && password == "p/ss"; !s.signedIn {
		return &smtp.SMTPError{Code: 535, Message: user + " is not welcome"}
	}
	return nil
}

type loginServer struct {
	session   *authSession
	responses []string
}

func (l *loginServer) Next(response []byte) (challenge []byte, done bool, err error) {
	if l.responses = append(l.responses, string(response)); len(l.responses) < 3 {
		return []byte([]string{"Username:", "Password:"}[len(l.responses)-1]), false, nil
	}
	return nil, true, l.session.admit(l.responses[1], l.responses[2])
}

func (s *authSession) Mail(string, *smtp.MailOptions) error {
	if !s.signedIn {
		return smtp.ErrAuthRequired
	}
	return nil
}

func (s *authSession) Data(r io.Reader) error {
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
		"plain on loopback":                      {"smtp", sasl.Plain, "p%2Fss", false, false, false, ""},
		"STARTTLS":                               {"smtp", sasl.Plain, "p%2Fss", true, true, true, ""},
		"TLS throughout":                         {"smtps", sasl.Plain, "p%2Fss", false, true, true, ""},
		"no STARTTLS on offer":                   {"smtp", sasl.Plain, "p%2Fss", true, false, true, "STARTTLS"},
		"STARTTLS with an unknown certificate":   {"smtp", sasl.Plain, "p%2Fss", true, true, false, "certificate"},
		"TLS throughout, an unknown certificate": {"smtps", sasl.Plain, "p%2Fss", false, true, false, "certificate"},
		"LOGIN only":                             {"smtp", sasl.Login, "p%2Fss", true, true, true, ""},
		"a wrong password":                       {"smtps", sasl.Plain, "wrong", false, true, true, "smtp: sign in: reply 535"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			received := make(chan string, 1)
			server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) {
				return &authSession{received: received, mechanism: test.mechanism}, nil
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

			parsed, err := ParseSMTPURL(fmt.Sprintf("%s://kits%%40shop.example:%s@%s", test.scheme, test.password, listener.Addr()))
			if err != nil {
				t.Fatal(err)
			}
			if test.remote {
				parsed.startTLS = gomail.TLSMandatory
			}
			if test.trusts {
				parsed.tls.RootCAs = roots
			}
			mailer := Mailer{parsed, &mail.Address{Address: "kits@shop.example"}, time.Now}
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

func TestOnlyLoopbackMayGoWithoutTLS(t *testing.T) {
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
		if parsed, err := ParseSMTPURL(address); err == nil {
			security := "clear"
			if parsed.implicitTLS {
				security = "TLS"
			} else if parsed.startTLS == gomail.TLSMandatory {
				security = "STARTTLS"
			}
			got = parsed.address + " " + security
		}
		if got != want {
			t.Errorf("%s is %s, want %s", address, got, want)
		}
	}
}

// scriptedServer speaks just enough SMTP to take a message, and announces no extensions.
type scriptedServer struct {
	// reply may override the answer to a line. The line "." ends a message.
	reply    func(line string) string
	received chan string // each message's recipient and id
}

func newScriptedMailer(t *testing.T, reply func(line string) string) (*Mailer, <-chan string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	script := scriptedServer{reply, make(chan string, 100)}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go script.serve(textproto.NewConn(conn))
		}
	}()
	server, err := ParseSMTPURL("smtp://" + listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	return &Mailer{server, &mail.Address{Address: "kits@shop.example"}, time.Now}, script.received
}

func (s scriptedServer) serve(conn *textproto.Conn) {
	defer conn.Close()
	answer := func(line, usual string) { _ = conn.PrintfLine("%s", cmp.Or(s.reply(line), usual)) }
	answer("connect", "220 ready")
	for line, err := conn.ReadLine(); err == nil; line, err = conn.ReadLine() {
		switch line {
		case "DATA":
			answer(line, "354 go on")
			body := conn.DotReader()
			if message, err := mail.ReadMessage(body); err == nil {
				s.received <- message.Header.Get("To") + " " + message.Header.Get("Message-ID")
			}
			_, _ = io.Copy(io.Discard, body)
			answer(".", "250 queued")
		case "QUIT":
			answer(line, "221 bye")
		default:
			answer(line, "250 ok")
		}
	}
}

func TestMailErrorsKeepTheCodesAndDropTheText(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		command, reply, want string
		outcome              remote.Outcome
	}{
		{"connect", "554 5.7.1 ada@example.com", "reply 554 5.7.1", remote.TryAgain},
		{"connect", "ada@example.com", "not SMTP", remote.TryAgain},
		{"MAIL", "550 5.1.1 ada@example.com", "reply 550 5.1.1", remote.TryAgain},
		{"RCPT", "451 ada@example.com", "reply 451", remote.TryAgain},
		{"RCPT", "550 5.7.1 ada@example.com", "reply 550 5.7.1", remote.Refused},
		{"RCPT", "550 5.1.1 ada@example.com", errNoMailbox.Error(), remote.Refused},
		{"RCPT", "ada@example.com", "no SMTP reply", remote.TryAgain},
		{".", "554 ada@example.com", "reply 554", remote.TryAgain},
		{"QUIT", "421 ada@example.com", "<nil>", remote.OK},
	} {
		mailer, _ := newScriptedMailer(t, func(line string) string {
			if strings.HasPrefix(line, test.command) {
				return test.reply
			}
			return ""
		})
		err := mailer.send(t.Context(), "msg_1", "Hello", "Text\n", &mail.Address{Address: "ada@example.com"})
		if text := fmt.Sprint(err); !strings.HasSuffix(text, test.want) || strings.Contains(text, "@") || remote.OutcomeOf(err) != test.outcome {
			t.Errorf("%q to %s gives %v (%s), want %q (%s)", test.reply, test.command, err, remote.OutcomeOf(err), test.want, test.outcome)
		}
	}
}

func TestCancellingInterruptsASilentMailServer(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"connect", "RCPT"} {
		ctx, cancel := context.WithCancel(t.Context())
		returned := make(chan struct{})
		mailer, _ := newScriptedMailer(t, func(line string) string {
			if strings.HasPrefix(line, command) {
				cancel()
				<-returned
			}
			return ""
		})
		if err := mailer.send(ctx, "msg_1", "Hello", "Text\n", mailer.From); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelling at %s gives %v", command, err)
		}
		cancel()
		close(returned)
	}
}
