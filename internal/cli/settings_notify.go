package cli

import (
	"strings"

	"onekit/server"
	"onekit/server/notifier"
)

// NotifySettings say whom to tell of what.
type NotifySettings struct {
	AlertURL     string `group:"Notifications" name:"alert-url" setting:"ONEKIT_ALERT_URL" help:"Slack-compatible webhook for problems."`
	AlertEmail   string `group:"Notifications" setting:"ONEKIT_ALERT_EMAIL" help:"Operators to email about problems, separated by commas."`
	HeartbeatURL string `group:"Notifications" name:"heartbeat-url" setting:"ONEKIT_HEARTBEAT_URL" help:"Fetched once a minute while the service is healthy."`
	ConsoleURL   string `group:"Notifications" name:"console-url" setting:"ONEKIT_CONSOLE_URL" help:"Where links in alerts lead; the admin address by default."`

	EventsURL    string `group:"Notifications" name:"events-url" setting:"ONEKIT_EVENTS_URL" help:"Where to post events for the shop's own app."`
	EventsSecret string `group:"Notifications" setting:"ONEKIT_EVENTS_SECRET" help:"whsec_ secrets that sign them, separated by commas."`

	SMTPURL        string `group:"Notifications" name:"smtp-url" setting:"ONEKIT_SMTP_URL" help:"Mail server, as smtp://USER:PASSWORD@HOST:587 or smtps://..."`
	EmailFrom      string `group:"Notifications" setting:"ONEKIT_EMAIL_FROM" help:"The sender of all email."`
	EmailCustomers string `group:"Notifications" setting:"ONEKIT_EMAIL_CUSTOMERS" default:"false" help:"Email subscribers about their kits."`
	EmailTemplates string `group:"Notifications" setting:"ONEKIT_EMAIL_TEMPLATES" help:"Folder of templates that replace the built-in ones."`

	SendTracking string `group:"Shopify" name:"shopify-send-tracking" setting:"SHOPIFY_SEND_TRACKING" default:"true" help:"Fulfil a shipped kit's line, given the Admin API."`
}

func (s NotifySettings) configureNotify(c *checker, config *server.Config) {
	config.Notify = notifier.Config{
		AlertURL: s.AlertURL, AlertEmail: s.AlertEmail, HeartbeatURL: s.HeartbeatURL, ConsoleURL: s.ConsoleURL,
		EventsURL: s.EventsURL, EventsSecret: s.EventsSecret,
		SMTPURL: s.SMTPURL, EmailFrom: s.EmailFrom, EmailTemplates: s.EmailTemplates,
		EmailCustomers: c.boolean("ONEKIT_EMAIL_CUSTOMERS", s.EmailCustomers),
		NoTracking:     !c.boolean("SHOPIFY_SEND_TRACKING", s.SendTracking),
	}
	if err := config.Notify.Check(); err != nil {
		for fault := range strings.SplitSeq(err.Error(), "\n") {
			c.fault("%s", fault)
		}
	}
}
