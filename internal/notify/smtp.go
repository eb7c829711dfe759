package notify

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/textproto"
	"net/url"
	"regexp"
	"slices"
	"strings"

	gomail "github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"

	"onekit/internal/remote"
)

var (
	errNoMailbox = errors.New("the mail server knows no such mailbox")
	// enhancedStatus finds the RFC 3463 code of a reply. go-mail reports it only if the server announced such codes.
	enhancedStatus = regexp.MustCompile(`\b[45]\d\d "?([45]\.\d{1,3}\.\d{1,3})\b`)
)

// SMTPServer is the server that takes our mail.
type SMTPServer struct {
	address     string
	user        *url.Userinfo
	implicitTLS bool
	startTLS    gomail.TLSPolicy
	tls         *tls.Config
}

// ParseSMTPURL reads smtp://user:password@host:port, which insists on STARTTLS
// unless the host is this machine, or smtps://, which speaks TLS throughout.
func ParseSMTPURL(address string) (SMTPServer, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" || parsed.Scheme != "smtp" && parsed.Scheme != "smtps" || len(parsed.RequestURI()) > 1 || parsed.Fragment != "" {
		// err would quote the password.
		return SMTPServer{}, errors.New("must be smtp://USER:PASSWORD@HOST:PORT or smtps://..., with any of /?#% in the password percent-encoded")
	}
	host, port := parsed.Hostname(), "587"
	server := SMTPServer{user: parsed.User, startTLS: gomail.TLSMandatory, tls: &tls.Config{ServerName: host}}
	if ip, _ := netip.ParseAddr(host); parsed.Scheme == "smtps" {
		server.implicitTLS, server.startTLS, port = true, gomail.NoTLS, "465"
	} else if ip.IsLoopback() || host == "localhost" {
		server.startTLS = gomail.NoTLS
	}
	server.address = net.JoinHostPort(host, cmp.Or(parsed.Port(), port))
	return server, nil
}

// deliver sends one message, on a connection of its own.
func (s SMTPServer) deliver(ctx context.Context, message *gomail.Msg) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	options := []gomail.Option{
		gomail.WithTLSPolicy(s.startTLS), gomail.WithTLSConfig(s.tls), gomail.WithTimeout(sendTimeout), gomail.WithoutNoop(), gomail.WithoutRset(),
		// go-mail's own context ends with the dial, so ours is used.
		gomail.WithDialContextFunc(func(context.Context, string, string) (net.Conn, error) { return s.dial(ctx) }),
	}
	if s.user != nil {
		password, _ := s.user.Password()
		// NoEnc allows any loopback address. For other hosts, TLS is in place before the sign-in.
		options = append(options, gomail.WithUsername(s.user.Username()), gomail.WithPassword(password),
			gomail.WithOpportunisticSMTPAuth(gomail.SMTPAuthPlainNoEnc, gomail.SMTPAuthLoginNoEnc))
	}
	client, err := gomail.NewClient(s.tls.ServerName, options...)
	if err == nil {
		err = client.DialAndSendWithContext(ctx, message)
	}
	if message.IsDelivered() { // even if QUIT failed
		return nil
	}
	return redactError(ctx, err)
}

// dial returns a connection that closes when ctx ends, which interrupts whatever go-mail is waiting for.
func (s SMTPServer) dial(ctx context.Context) (net.Conn, error) {
	conn, err := (&net.Dialer{}).DialContext(ctx, "tcp", s.address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	if s.implicitTLS {
		return tls.Client(conn, s.tls), nil
	}
	return conn, nil
}

// redactError keeps the codes of a server's reply and drops its text, which often quotes an address.
// Only the permanent refusal of a recipient is Refused.
func redactError(ctx context.Context, err error) error {
	var status string
	if match := enhancedStatus.FindStringSubmatch(err.Error()); match != nil {
		status = match[1]
	}
	codes := func(code int) error { return errors.New(strings.TrimSpace(fmt.Sprintf("reply %d %s", code, status))) }
	failure := &remote.Error{Vendor: "smtp", Op: "connect", Outcome: remote.TryAgain, Err: err}
	if strings.Contains(err.Error(), "SMTP AUTH") { // go-mail has no error value for this
		failure.Op = "sign in"
	}
	if send, ok := errors.AsType[*gomail.SendError](err); ok {
		failure.Op, failure.Err = send.Reason.String(), codes(send.ErrorCode())
		if send.ErrorCode() == 0 {
			failure.Err = errors.New("there was no SMTP reply")
		} else if send.Reason == gomail.ErrSMTPRcptTo && !send.IsTemp() {
			failure.Outcome = remote.Refused
			if slices.Contains([]string{"5.1.1", "5.1.2", "5.1.3"}, status) {
				failure.Err = errNoMailbox
			}
		}
	} else if reply, ok := errors.AsType[*textproto.Error](err); ok {
		failure.Err = codes(reply.Code)
	} else if _, garbled := errors.AsType[textproto.ProtocolError](err); garbled || errors.Is(err, smtp.ErrUnexpectedServerResponse) {
		failure.Err = errors.New("the reply is not SMTP")
	}
	failure.Err = cmp.Or(ctx.Err(), failure.Err)
	return failure
}
