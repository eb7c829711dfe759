package notify

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/mail"
	"net/netip"
	"net/textproto"
	"net/url"
	"strings"
	"time"

	gomail "github.com/wneessen/go-mail"

	"onekit/internal/remote"
)

var errNoMailbox = errors.New("the mail server knows no such mailbox")

// Relay is an SMTP server that takes our mail.
type Relay struct {
	address  string
	user     *url.Userinfo
	implicit bool // TLS from the first byte
	policy   gomail.TLSPolicy
	tls      *tls.Config
}

// ParseRelay reads smtp://user:password@host:port, which insists on STARTTLS
// unless the host is this machine, or smtps://, which speaks TLS throughout.
func ParseRelay(address string) (Relay, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" || parsed.Scheme != "smtp" && parsed.Scheme != "smtps" || len(parsed.RequestURI()) > 1 || parsed.Fragment != "" {
		// err would quote the password.
		return Relay{}, errors.New("must be smtp://USER:PASSWORD@HOST:PORT or smtps://..., with any of /?#% in the password percent-encoded")
	}
	host, port := parsed.Hostname(), "587"
	relay := Relay{user: parsed.User, implicit: parsed.Scheme == "smtps", policy: gomail.TLSMandatory, tls: &tls.Config{ServerName: host}}
	if relay.implicit {
		port = "465"
	}
	if ip, _ := netip.ParseAddr(host); relay.implicit || ip.IsLoopback() || host == "localhost" {
		relay.policy = gomail.NoTLS // no STARTTLS, that is
	}
	relay.address = net.JoinHostPort(host, cmp.Or(parsed.Port(), port))
	return relay, nil
}

// Mailer sends plain-text email.
type Mailer struct {
	Relay Relay
	From  *mail.Address
	Now   func() time.Time
}

// AlertTo returns a way to mail alerts to the operators.
func (m *Mailer) AlertTo(operators []*mail.Address) func(context.Context, Alert) error {
	return func(ctx context.Context, alert Alert) error {
		return m.send(ctx, alert.ID, alert.Title, alert.Text+"\n", operators...)
	}
}

func (m *Mailer) send(ctx context.Context, id, subject, body string, to ...*mail.Address) error {
	message := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	message.FromMailAddress(m.From)
	message.ToMailAddress(to...)
	message.Subject(subject)
	message.SetMessageIDWithValue(id + m.From.Address[strings.LastIndex(m.From.Address, "@"):])
	message.SetDateWithValue(m.Now())
	message.SetGenHeader("Auto-Submitted", "auto-generated") // so that no holiday note answers it
	message.SetBodyString(gomail.TypeTextPlain, body)

	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	client, err := m.Relay.client(ctx)
	if err == nil {
		err = client.DialAndSendWithContext(ctx, message)
	}
	if message.IsDelivered() {
		return nil // a failure to say goodbye must not send it again
	}
	return withoutReply(err)
}

// client returns a client whose connection closes when session ends. By itself
// go-mail heeds no context after dialling, and leaves a failed greeting's connection open.
func (r Relay) client(session context.Context) (*gomail.Client, error) {
	dial := (&net.Dialer{}).DialContext
	if r.implicit {
		dial = (&tls.Dialer{Config: r.tls}).DialContext
	}
	options := []gomail.Option{
		gomail.WithTimeout(sendTimeout), gomail.WithTLSPolicy(r.policy), gomail.WithTLSConfig(r.tls),
		gomail.WithDialContextFunc(func(ctx context.Context, network, _ string) (net.Conn, error) {
			conn, err := dial(ctx, network, r.address)
			if err == nil {
				context.AfterFunc(session, func() { _ = conn.Close() })
			}
			return conn, err
		}),
	}
	if r.user != nil {
		password, _ := r.user.Password()
		options = append(options, gomail.WithOpportunisticSMTPAuth(gomail.SMTPAuthPlain, gomail.SMTPAuthLogin),
			gomail.WithUsername(r.user.Username()), gomail.WithPassword(password))
	}
	return gomail.NewClient(r.tls.ServerName, options...)
}

// withoutReply keeps the codes of a server's reply and drops its words, which often quote an address.
func withoutReply(err error) error {
	failure := &remote.Error{Vendor: "smtp", Op: "connect", Outcome: remote.TryAgain, Err: err}
	if reply, ok := errors.AsType[*textproto.Error](err); ok {
		failure.Err = fmt.Errorf("reply %d", reply.Code)
	}
	if refusal, ok := errors.AsType[*gomail.SendError](err); ok {
		code, status := refusal.ErrorCode(), refusal.EnhancedStatusCode()
		failure.Op, failure.Err = refusal.Reason.String(), errors.New("no reply")
		if code != 0 {
			failure.Err = errors.New(strings.TrimSpace(fmt.Sprintf("reply %d %s", code, status)))
		}
		if refusal.Reason == gomail.ErrSMTPRcptTo && code >= 500 {
			failure.Outcome = remote.Refused
			if status == "5.1.1" || status == "5.1.2" || status == "5.1.3" {
				failure.Err = errNoMailbox
			}
		}
	}
	return failure
}
