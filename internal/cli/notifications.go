package cli

import "onekit/server/admin"

type notificationsCommand struct {
	List   notificationsList   `cmd:"" default:"withargs" help:"List notifications, the newest first."`
	Resend notificationsResend `cmd:"" help:"Send one again, under the same id. Nothing else runs again."`
	Drop   notificationsDrop   `cmd:"" help:"Give up on one that can't get through, so that those behind it go."`
}

type notificationsList struct {
	admin.NotificationFilter
	Paged
}

func (c *notificationsList) Run(a *app) error {
	return view(a, func(service *admin.Admin) (admin.NotificationPage, error) {
		return service.Notifications(a.ctx, c.NotificationFilter, c.Cursor)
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
	OperatorFlags
}

func (c *notificationsResend) Run(a *app) error {
	return a.act(func(service *admin.Admin) (admin.Result, error) {
		return service.ResendNotification(a.ctx, a.operator(c.OperatorFlags), c.ID)
	})
}

type notificationsDrop struct {
	ID int64 `arg:"" help:"The notification."`
	OperatorFlags
}

func (c *notificationsDrop) Run(a *app) error {
	return a.act(func(service *admin.Admin) (admin.Result, error) {
		return service.DropNotification(a.ctx, a.operator(c.OperatorFlags), c.ID)
	})
}
