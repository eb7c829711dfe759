package console

import (
	"fmt"

	"onekit/internal/journal"
	"onekit/server/admin"
)

type notificationsPage struct {
	Filters       []field
	Notifications []admin.Notification
	Pager         pager
}

func (c *console) notifications(req *request) error {
	channel, show := req.query("channel"), req.query("show")
	listed, err := c.admin.Notifications(req.ctx, admin.NotificationFilter{Channel: journal.Channel(channel), Unsent: show == "unsent"}, req.cursor())
	if err != nil {
		return err
	}
	return c.render(req, "notifications", "Notifications", notificationsPage{
		Filters: []field{
			{Kind: selectField, Name: "channel", Label: "Channel", Value: channel, Options: anyOf(journal.Channels()...)},
			{Kind: selectField, Name: "show", Label: "State", Value: show, Options: anyOf("unsent")},
		},
		Notifications: listed.Notifications, Pager: req.pager(listed.Next),
	})
}

func notificationPill(n admin.Notification) pill {
	switch {
	case n.DoneAt == 0 && n.Attempts > 0:
		return pill{"Failing", bad}
	case n.DoneAt == 0:
		return pill{"Waiting", moving}
	case n.Result == journal.Sent:
		return pill{"Sent", good}
	default:
		return pill{"Not sent", quiet}
	}
}

func (c *console) resendNotificationForm(req *request) (form, error) {
	return form{
		Title: fmt.Sprintf("Send notification %d again", req.id()), Submit: "Send it", Back: link{Text: "Notifications", Path: "/notifications"},
		Intro: "It goes out under the same id as before. Nothing else is run again.",
		run: func(by admin.Operator) (admin.Result, error) {
			return c.admin.ResendNotification(req.ctx, by, req.id())
		},
	}, nil
}

func (c *console) dropNotificationForm(req *request) (form, error) {
	return form{
		Title: fmt.Sprintf("Drop notification %d", req.id()), Submit: "Drop it", Danger: true, Back: link{Text: "Notifications", Path: "/notifications"},
		Intro: "onekit stops trying to send it, which lets those behind it go.",
		run:   func(by admin.Operator) (admin.Result, error) { return c.admin.DropNotification(req.ctx, by, req.id()) },
	}, nil
}

func (c *console) repairForm(req *request) (form, error) {
	admin.ExtendDeadlines(req.writer)
	return form{
		Title: "Queue missing notifications", Submit: "Queue them", Back: link{Text: "Service", Path: "/service"},
		Intro: "Each event in the history that is owed to a channel, and has no notification, gets one. No kit is ordered.",
		run:   func(by admin.Operator) (admin.Result, error) { return c.admin.Repair(req.ctx, by) },
	}, nil
}
