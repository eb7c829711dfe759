package notify

import (
	"bytes"
	"context"
	"fmt"
	"mime"
	"mime/quotedprintable"
	"net/mail"
	"strings"
	"time"
)

// maxSubject keeps a long name from making a line longer than mail allows. It counts characters.
const maxSubject = 200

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
	return m.Relay.deliver(ctx, m.From, to, m.compose(id, subject, body, to))
}

func (m *Mailer) compose(id, subject, body string, to []*mail.Address) []byte {
	var recipients []string
	for _, address := range to {
		recipients = append(recipients, address.String())
	}
	subject = mime.QEncoding.Encode("utf-8", fmt.Sprintf("%.*s", maxSubject, subject))
	var message bytes.Buffer
	for _, header := range []string{
		"From: " + m.From.String(),
		"To: " + strings.Join(recipients, ",\r\n "),
		"Subject: " + strings.ReplaceAll(subject, "?= =?", "?=\r\n =?"),
		"Date: " + m.Now().Format(time.RFC1123Z),
		"Message-ID: <" + id + m.From.Address[strings.LastIndex(m.From.Address, "@"):] + ">",
		"Auto-Submitted: auto-generated", // so that no holiday note answers it
		"MIME-Version: 1.0",
		"Content-Type: text/plain; charset=utf-8",
		"Content-Transfer-Encoding: quoted-printable",
		"",
	} {
		message.WriteString(header + "\r\n")
	}
	// Writing to memory can't fail.
	text := quotedprintable.NewWriter(&message)
	_, _ = text.Write([]byte(body))
	_ = text.Close()
	return message.Bytes()
}
