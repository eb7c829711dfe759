package notify

import (
	"context"
	"fmt"
	"hash/crc32"
	"log/slog"
	"net/mail"
	"strings"
	"time"

	gomail "github.com/wneessen/go-mail"

	"onekit/internal/remote"
)

// maxSubject keeps a long name from making a line longer than mail allows. It counts characters.
const maxSubject = 200

// Mailer sends plain-text email.
type Mailer struct {
	Server SMTPServer
	From   *mail.Address
	Now    func() time.Time
}

// AlertTo returns a function, for one goroutine, that mails an alert to each operator separately. An address that is
// refused for good is logged and skipped, unless all are. After any other failure, the retry goes to those who lack the alert.
func (m *Mailer) AlertTo(operators []*mail.Address, log *slog.Logger) func(context.Context, Alert) error {
	delivered := make(map[string]map[*mail.Address]Alert) // by the id of an alert that is being retried
	return func(ctx context.Context, alert Alert) error {
		if delivered[alert.ID] == nil {
			delivered[alert.ID] = make(map[*mail.Address]Alert)
		}
		var failure, refusal error
		for i, operator := range operators {
			id := alert.ID
			if earlier, ok := delivered[id][operator]; earlier == alert {
				continue
			} else if ok { // the alert has grown since, and a mailbox may discard a second message with the same id
				id = fmt.Sprintf("%s.%x", id, crc32.ChecksumIEEE([]byte(alert.Text)))
			}
			switch err := m.send(ctx, id, alert.Title, alert.Text+"\n", operator); {
			case err == nil:
				delivered[alert.ID][operator] = alert
			case remote.OutcomeOf(err) == remote.Refused:
				refusal = err
				log.Warn("an address in ONEKIT_ALERT_EMAIL was refused", "position", i+1, "error", err)
			default:
				failure = err
			}
		}
		if failure == nil && len(delivered[alert.ID]) == 0 {
			failure = refusal
		}
		if failure == nil {
			delete(delivered, alert.ID)
		}
		return failure
	}
}

func (m *Mailer) send(ctx context.Context, id, subject, body string, to *mail.Address) error {
	return m.Server.deliver(ctx, m.compose(id, subject, body, to))
}

func (m *Mailer) compose(id, subject, body string, to *mail.Address) *gomail.Msg {
	message := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	message.FromMailAddress(m.From)
	message.ToMailAddress(to)
	message.Subject(fmt.Sprintf("%.*s", maxSubject, subject))
	message.SetDateWithValue(m.Now())
	message.SetMessageIDWithValue(id + m.From.Address[strings.LastIndex(m.From.Address, "@"):])
	message.SetGenHeader("Auto-Submitted", "auto-generated") // so that no out-of-office reply answers it
	message.SetBodyString(gomail.TypeTextPlain, body)
	return message
}
