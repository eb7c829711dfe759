package cli

import (
	"onekit/internal/journal"
	"onekit/server/admin"
)

type notificationsCommand struct {
	List   notificationsList   `cmd:"" default:"withargs" help:"List notifications, the newest first."`
	Resend notificationsResend `cmd:"" help:"Send one again, under the same id. Nothing else runs again."`
	Drop   notificationsDrop   `cmd:"" help:"Give up on one that can't get through, so that those behind it go."`
}

func (notificationsCommand) Help() string {
	return examples("onekit notifications --unsent", "onekit notifications resend 812", `onekit notifications drop 812 --note "fulfilled by hand"`)
}

type notificationsList struct {
	Channel journal.Channel `placeholder:"CHANNEL" help:"alert_hook, alert_email, events, customer_email or shopify_tracking."`
	Unsent  bool            `help:"Only those that wait."`
	Paged
}

func (c *notificationsList) Run(a *app) error {
	return view(a, func(operator *admin.Admin) (admin.NotificationPage, error) {
		return operator.Notifications(a.ctx, admin.NotificationFilter{Channel: c.Channel, Unsent: c.Unsent}, c.Cursor)
	}, func(p *page, found admin.NotificationPage) {
		p.section("ID", "AT", "SUBJECT", "EVENT", "CHANNEL", "FAILURES", "OUTCOME")
		for _, n := range found.Notifications {
			p.row(n.ID, n.At, n.Subject, n.Event, n.Channel, n.Attempts, n.Outcome)
		}
		p.more(found.Next)
	})
}

type notificationsResend struct {
	ID int64 `arg:"" help:"The notification."`
	Signed
}

func (c *notificationsResend) Run(a *app) error {
	return a.act(func(operator *admin.Admin) (admin.Result, error) {
		return operator.ResendNotification(a.ctx, a.operator(c.Signed), c.ID)
	})
}

type notificationsDrop struct {
	ID int64 `arg:"" help:"The notification."`
	Signed
}

func (c *notificationsDrop) Run(a *app) error {
	return a.act(func(operator *admin.Admin) (admin.Result, error) {
		return operator.DropNotification(a.ctx, a.operator(c.Signed), c.ID)
	})
}
