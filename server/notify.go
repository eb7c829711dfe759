package server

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
	"onekit/server/admin"
)

// Heartbeat is the job that pings ONEKIT_HEARTBEAT_URL. It exists only if that is set.
const Heartbeat JobName = "heartbeat"

// NotifyConfig says whom to tell of what. Its zero value sends only tracking, given Shopify's Admin API.
type NotifyConfig struct {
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
func (c NotifyConfig) Check() error {
	_, err := c.receivers()
	return err
}

func (c NotifyConfig) receivers() (to receivers, err error) {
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

// notifier has a worker for each channel that is on, so that none waits for another.
type notifier struct {
	senders  []*notify.Worker
	periodic []job
}

func (s *Server) openNotifier() error {
	config := s.config.Notify
	to, err := config.receivers()
	if err != nil {
		return err
	}
	to.mailer.Now = func() time.Time { return s.db.Now().Time() }
	outbox, console := notify.Outbox{DB: s.db, Log: s.log, Backoff: s.backoff}, s.consoleURL()
	add := func(on bool, sender *notify.Worker) {
		if on {
			s.notifier.senders = append(s.notifier.senders, sender)
		}
	}
	add(to.alerts != nil, outbox.Alerter(journal.AlertHook, console, to.alerts.Alert))
	add(len(to.operators) > 0, outbox.Alerter(journal.AlertEmail, console, to.mailer.AlertTo(to.operators, s.log)))
	add(to.events != nil, outbox.Worker(journal.Events, notify.Events{DB: s.db, Hook: to.events, Keys: to.keys, Parcel: findParcel}.Send))
	add(config.EmailCustomers, outbox.Worker(journal.CustomerEmail, notify.Customers{DB: s.db, Mailer: &to.mailer, Templates: to.templates, Parcel: findParcel}.Send))
	add(s.vendors.Shopify != nil && !config.NoTracking, outbox.Worker(journal.Tracking, func(ctx context.Context, n journal.Notification) error {
		return s.kits.Track(ctx, s.vendors.Shopify, n)
	}))
	if to.heartbeat != nil {
		s.notifier.periodic = []job{{Heartbeat, time.Minute, func(ctx context.Context) error { return s.beat(ctx, to.heartbeat) }}}
	}
	return nil
}

func findParcel(r schema.Reader, n journal.Notification) (notify.Parcel, error) {
	parcel, err := fulfillment.ParcelOf(r, n)
	parcel.TrackingURL = admin.TrackingURL(parcel.Carrier, parcel.TrackingNumber)
	return parcel, err
}

// consoleURL is where the links in alerts lead.
func (s *Server) consoleURL() string {
	host, port, _ := net.SplitHostPort(s.config.AdminListen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return strings.TrimSuffix(cmp.Or(s.config.Notify.ConsoleURL, "http://"+net.JoinHostPort(host, port)), "/")
}

// beat pings the monitor, unless onekit can't do its work or can't tell anyone of a problem. Then silence is the alarm.
func (s *Server) beat(ctx context.Context, monitor *notify.Hook) error {
	if !s.canStore(ctx) {
		return nil
	}
	for _, vital := range []journal.Problem{
		{Kind: journal.JobFailing, Subject: journal.Named("job", "dispatch")},
		{Kind: journal.JobFailing, Subject: journal.Named("job", "kits")},
		{Kind: journal.NotificationFailing, Subject: journal.AlertHook.Subject()},
		{Kind: journal.NotificationFailing, Subject: journal.AlertEmail.Subject()},
	} {
		if open, err := journal.IsOpen(s.db.Read(ctx), vital.Kind, vital.Subject); open || err != nil {
			return err
		}
	}
	return monitor.Ping(ctx)
}

func (n notifier) channels() (on []journal.Channel) {
	for _, sender := range n.senders {
		on = append(on, sender.Channel)
	}
	return on
}

func (n notifier) workers() (all []worker) {
	for _, sender := range n.senders {
		all = append(all, worker{string(sender.Channel), sender.Pass})
	}
	return all
}

func (n notifier) jobs() []job { return n.periodic }
