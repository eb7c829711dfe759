package console

import (
	"onekit/internal/inbox"
	"onekit/schema"
	"onekit/server/admin"
)

type servicePage struct {
	admin.Status
	Queues []queue
	Jobs   []lastRun
}

type queue struct {
	link
	inbox.Backlog
}

type lastRun struct {
	Name string
	At   schema.Time
}

func (c *console) service(req *request) error {
	s, err := c.admin.Status(req.ctx)
	if err != nil {
		return err
	}
	return c.render(req, "service", "Service", servicePage{
		Status: s,
		Queues: []queue{
			{link{Text: "Deliveries to act on", Path: "/deliveries?state=pending"}, s.Undispatched},
			{link{Text: "Kits to send", Path: "/kits?stage=waiting"}, s.UnsentKits},
			{link{Text: "Swaps to make"}, s.SwapsDue},
			{link{Text: "Notifications to send", Path: "/notifications?show=unsent"}, s.Unnotified},
		},
		Jobs: []lastRun{
			{"Poll of Tasso's orders", s.LastPoll}, {"Sweep of Recharge's charges", s.LastChargeSweep}, {"Sweep of Shopify's orders", s.LastOrderSweep},
			{"Check of subscriptions' panels", s.LastDesyncSweep}, {"Backup", s.LastBackup},
		},
	})
}

func (c *console) audit(req *request) error {
	admin.ExtendDeadlines(req.writer)
	audit, err := c.admin.Audit(req.ctx)
	if err != nil {
		return err
	}
	return c.render(req, "audit", "Audit", audit)
}

func (c *console) pauseForm(req *request) (form, error) {
	return form{
		Title: "Pause onekit", Submit: "Pause", Danger: true, Back: link{Text: "Service", Path: "/service"},
		Intro: "No kit, swap or notice goes out until someone resumes. Webhooks are still taken in, so nothing is lost.",
		run:   func(by admin.Operator) (admin.Result, error) { return c.admin.Pause(req.ctx, by) },
	}, nil
}

func (c *console) resumeForm(req *request) (form, error) {
	return form{
		Title: "Resume onekit", Submit: "Resume", Back: link{Text: "Service", Path: "/service"},
		Intro: "Every kit and swap that has been waiting goes out. Make sure that no other copy of onekit is shipping for this shop.",
		run:   func(by admin.Operator) (admin.Result, error) { return c.admin.Resume(req.ctx, by) },
	}, nil
}
