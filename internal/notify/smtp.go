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
	"net/smtp"
	"net/textproto"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"onekit/internal/remote"
)

var (
	errNoMailbox = errors.New("the mail server knows no such mailbox")
	// enhancedStatus is the code of RFC 3463 that may lead a reply's words.
	enhancedStatus = regexp.MustCompile(`^[245]\.\d{1,3}\.\d{1,3}\b`)
)

// security is how a connection to the mail server is protected.
type security string

const (
	inClear     security = "clear"
	startTLS    security = "STARTTLS"
	implicitTLS security = "TLS"
)

// Relay is an SMTP server that takes our mail.
type Relay struct {
	address  string
	user     *url.Userinfo
	security security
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
	relay := Relay{user: parsed.User, security: startTLS, tls: &tls.Config{ServerName: host}}
	if ip, _ := netip.ParseAddr(host); parsed.Scheme == "smtps" {
		relay.security, port = implicitTLS, "465"
	} else if ip.IsLoopback() || host == "localhost" {
		relay.security = inClear
	}
	relay.address = net.JoinHostPort(host, cmp.Or(parsed.Port(), port))
	return relay, nil
}

// deliver hands over one message, on a connection of its own.
func (r Relay) deliver(ctx context.Context, from *mail.Address, to []*mail.Address, message []byte) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	client, err := r.connect(ctx)
	if err != nil {
		return withoutWords(ctx, "connect", err)
	}
	if err := r.signIn(client); err != nil {
		return withoutWords(ctx, "sign in", err)
	}
	if err := client.Mail(envelope(from)); err != nil {
		return withoutWords(ctx, "name the sender", err)
	}
	for _, recipient := range to {
		if err := client.Rcpt(envelope(recipient)); err != nil {
			return recipientFailure(ctx, err)
		}
	}
	data, err := client.Data()
	if err == nil {
		_, err = data.Write(message)
	}
	if err == nil {
		err = data.Close()
	}
	if err != nil {
		return withoutWords(ctx, "send the message", err)
	}
	_ = client.Quit() // it has the message, and a failure to say goodbye must not send that again
	return nil
}

// connect returns a client whose connection closes when ctx ends, since net/smtp heeds no context.
func (r Relay) connect(ctx context.Context) (*smtp.Client, error) {
	conn, err := (&net.Dialer{}).DialContext(ctx, "tcp", r.address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	stream := conn
	if r.security == implicitTLS {
		stream = tls.Client(conn, r.tls)
	}
	client, err := smtp.NewClient(stream, r.tls.ServerName)
	if err != nil {
		return nil, err
	}
	name, _ := os.Hostname() // some servers refuse the default, localhost
	if err := client.Hello(cmp.Or(name, "localhost")); err != nil || r.security != startTLS {
		return client, err
	}
	if offered, _ := client.Extension("STARTTLS"); !offered {
		return nil, errors.New("the server does not offer STARTTLS")
	}
	return client, client.StartTLS(r.tls)
}

func (r Relay) signIn(client *smtp.Client) error {
	if r.user == nil {
		return nil
	}
	password, _ := r.user.Password()
	if _, offered := client.Extension("AUTH"); !slices.Contains(strings.Fields(offered), "PLAIN") {
		return client.Auth(&loginAuth{[]string{r.user.Username(), password}})
	}
	return client.Auth(smtp.PlainAuth("", r.user.Username(), password, r.tls.ServerName))
}

// loginAuth is the LOGIN mechanism, which net/smtp lacks and some servers have in place of PLAIN.
type loginAuth struct{ answers []string }

func (*loginAuth) Start(*smtp.ServerInfo) (string, []byte, error) { return "LOGIN", nil, nil }

func (a *loginAuth) Next(_ []byte, asked bool) (answer []byte, err error) {
	if !asked {
		return nil, nil
	}
	if len(a.answers) == 0 {
		return nil, errors.New("the server asks for more than a user name and a password")
	}
	answer, a.answers = []byte(a.answers[0]), a.answers[1:]
	return answer, nil
}

// envelope returns an address without its name, quoted if it needs that.
func envelope(address *mail.Address) string {
	return strings.Trim((&mail.Address{Address: address.Address}).String(), "<>")
}

// withoutWords keeps the codes of a server's reply and drops its words, which often quote an address.
func withoutWords(ctx context.Context, step string, err error) *remote.Error {
	if reply, ok := errors.AsType[*textproto.Error](err); ok {
		err = errors.New(strings.TrimSpace(fmt.Sprintf("reply %d %s", reply.Code, enhancedStatus.FindString(reply.Msg))))
	} else if _, garbled := errors.AsType[textproto.ProtocolError](err); garbled {
		err = errors.New("the reply is not SMTP")
	}
	return &remote.Error{Vendor: "smtp", Op: step, Outcome: remote.TryAgain, Err: cmp.Or(ctx.Err(), err)}
}

// recipientFailure tells the refusal of one address from a failure of the server.
func recipientFailure(ctx context.Context, err error) error {
	failure := withoutWords(ctx, "name a recipient", err)
	if reply, ok := errors.AsType[*textproto.Error](err); ok && reply.Code >= 500 {
		failure.Outcome = remote.Refused
		if slices.Contains([]string{"5.1.1", "5.1.2", "5.1.3"}, enhancedStatus.FindString(reply.Msg)) {
			failure.Err = errNoMailbox
		}
	}
	return failure
}
