// Package notifier runs a worker for each notification channel that is on. It looks up
// how a kit stands when its notification is due, and passes that to the channel.
package notifier

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/mail"
	"strings"
	"time"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/notify"
	"onekit/schema"
	"onekit/shopify"
)

// Config says whom to tell of what. Its zero value sends only tracking, given Shopify's Admin API.
type Config struct {
	AlertURL     string
	AlertEmail   string // a comma-separated list
	HeartbeatURL string
	ConsoleURL   string // for links; AdminListen if empty

	EventsURL    string
	EventsSecret string // a comma-separated list

	SMTPURL        string
	EmailFrom      string
	EmailCustomers bool
	EmailTemplates string // a folder

	NoTracking bool
}

// receivers are the settings, read.
type receivers struct {
	alerts, events, heartbeat *notify.Hook
	keys                      [][]byte
	mailer                    notify.Mailer
	operators                 []*mail.Address
	templates                 notify.Templates
}

// Check returns an error for each setting that is wrong, joined. None quotes a secret.
func (c Config) Check() error {
	_, err := c.receivers()
	return err
}

func (c Config) receivers() (to receivers, err error) {
	var faults []error
	read := func(setting, value, neededBy string, parse func() error) {
		if value == "" && neededBy != "" {
			faults = append(faults, fmt.Errorf("%s: must be set for %s", setting, neededBy))
		} else if value != "" {
			if err := parse(); err != nil {
				faults = append(faults, fmt.Errorf("%s: %w", setting, err))
			}
		}
	}
	var eventsFor, mailFor string
	if c.EventsURL != "" {
		eventsFor = "ONEKIT_EVENTS_URL"
	}
	if c.AlertEmail != "" {
		mailFor = "ONEKIT_ALERT_EMAIL"
	} else if c.EmailCustomers {
		mailFor = "ONEKIT_EMAIL_CUSTOMERS"
	}
	read("ONEKIT_ALERT_URL", c.AlertURL, "", func() (err error) { to.alerts, err = notify.NewHook("alerts", c.AlertURL); return err })
	read("ONEKIT_ALERT_EMAIL", c.AlertEmail, "", func() (err error) { to.operators, err = mail.ParseAddressList(c.AlertEmail); return err })
	read("ONEKIT_HEARTBEAT_URL", c.HeartbeatURL, "", func() (err error) { to.heartbeat, err = notify.NewHook("heartbeat", c.HeartbeatURL); return err })
	read("ONEKIT_CONSOLE_URL", c.ConsoleURL, "", func() error { return notify.CheckURL(c.ConsoleURL) })
	read("ONEKIT_EVENTS_URL", c.EventsURL, "", func() (err error) { to.events, err = notify.NewHook("events", c.EventsURL); return err })
	read("ONEKIT_EVENTS_SECRET", c.EventsSecret, eventsFor, func() (err error) { to.keys, err = notify.ParseSecrets(c.EventsSecret); return err })
	read("ONEKIT_SMTP_URL", c.SMTPURL, mailFor, func() (err error) { to.mailer.Server, err = notify.ParseSMTPURL(c.SMTPURL); return err })
	read("ONEKIT_EMAIL_FROM", c.EmailFrom, mailFor, func() (err error) { to.mailer.From, err = mail.ParseAddress(c.EmailFrom); return err })
	if to.templates, err = notify.LoadTemplates(c.EmailTemplates); err != nil {
		faults = append(faults, fmt.Errorf("ONEKIT_EMAIL_TEMPLATES: %w", err))
	}
	return to, errors.Join(faults...)
}

// Notifier has a worker for each channel that is on, so that none waits for another.
type Notifier struct {
	Senders []*notify.Worker
	Monitor *notify.Hook // of the heartbeat, or nil
}

// Channels returns those that are on.
func (n *Notifier) Channels() (on []journal.Channel) {
	for _, sender := range n.Senders {
		on = append(on, sender.Channel)
	}
	return on
}

// Open makes the workers. shop is nil without Shopify's Admin API.
func (c Config) Open(outbox notify.Outbox, adminListen string, kits *fulfillment.Reconciler, shop *shopify.Client) (*Notifier, error) {
	to, err := c.receivers()
	if err != nil {
		return nil, err
	}
	to.mailer.Now = func() time.Time { return outbox.DB.Now().Time() }
	n, db, console := &Notifier{Monitor: to.heartbeat}, outbox.DB, c.consoleURL(adminListen)
	add := func(on bool, sender *notify.Worker) {
		if on {
			n.Senders = append(n.Senders, sender)
		}
	}
	add(to.alerts != nil, outbox.Alerter(journal.AlertHook, console, to.alerts.Alert))
	add(len(to.operators) > 0, outbox.Alerter(journal.AlertEmail, console, to.mailer.AlertTo(to.operators, outbox.Log)))
	add(to.events != nil, outbox.Worker(journal.Events, withStanding(db, kits, notify.Events{DB: db, Hook: to.events, Keys: to.keys}.Send)))
	add(c.EmailCustomers, outbox.Worker(journal.CustomerEmail, withStanding(db, kits, notify.Customers{DB: db, Mailer: &to.mailer, Templates: to.templates}.Send)))
	add(shop != nil && !c.NoTracking, outbox.Worker(journal.Tracking, tracker{db, kits, shop}.send))
	return n, nil
}

// withStanding passes send how things now stand with the Tasso order or the hold that a notification is about, if any.
func withStanding(db *schema.DB, kits *fulfillment.Reconciler, send func(context.Context, journal.Notification, notify.Standing) error) notify.Send {
	return func(ctx context.Context, n journal.Notification) (err error) {
		var standing notify.Standing
		switch {
		case n.Event == journal.KitHeld || n.Event == journal.KitAsked:
			standing.Question, err = kits.QuestionOf(db.Read(ctx), db.Now(), n)
		case n.Notice.TassoOrderID != "":
			standing.Shipment, err = fulfillment.ShipmentOf(db.Read(ctx), n)
		}
		if err != nil {
			return err
		}
		return send(ctx, n, standing)
	}
}

// consoleURL is where the links in alerts lead.
func (c Config) consoleURL(adminListen string) string {
	host, port, _ := net.SplitHostPort(adminListen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return strings.TrimSuffix(cmp.Or(c.ConsoleURL, "http://"+net.JoinHostPort(host, port)), "/")
}
