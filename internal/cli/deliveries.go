package cli

import (
	"onekit/internal/inbox"
	"onekit/server/admin"
)

type deliveriesCommand struct {
	List   deliveriesList   `cmd:"" default:"withargs" help:"List deliveries, the newest first."`
	Show   deliveriesShow   `cmd:"" help:"Show one delivery and its body."`
	Replay deliveriesReplay `cmd:"" help:"Dispatch a delivery again. This never ships or advances twice."`
}

type deliveriesList struct {
	admin.DeliveryFilter
	Paged
}

func (c *deliveriesList) Run(a *app) error {
	return view(a, func(service *admin.Admin) (admin.DeliveryPage, error) {
		return service.Deliveries(a.ctx, c.DeliveryFilter, c.Cursor)
	},
		func(p *page, found admin.DeliveryPage) {
			if len(found.Deliveries) > 0 {
				printDeliveries(p, found.Deliveries...)
			} else if found.Next == 0 {
				p.line("No deliveries.")
			}
			p.more(found.Next)
		})
}

func printDeliveries(p *page, deliveries ...inbox.Delivery) {
	p.section("ID", "RECEIVED", "SENDER", "TOPIC", "SUBJECT", "STATE", "REPEATS", "NOTE")
	for _, d := range deliveries {
		p.row(d.ID, d.ReceivedAt, d.Sender, d.Topic, d.Subject, d.State, d.Repeats, d.Note)
	}
}

type deliveriesShow struct {
	ID int64 `arg:"" help:"The delivery."`
}

func (c *deliveriesShow) Run(a *app) error {
	return view(a, func(service *admin.Admin) (admin.Delivery, error) { return service.Delivery(a.ctx, c.ID) }, func(p *page, d admin.Delivery) {
		printDeliveries(p, d.Delivery)
		if d.Body == nil {
			p.section("The body has been pruned or erased.")
			return
		}
		p.section("BODY")
		p.paragraph(*d.Body)
	})
}

type deliveriesReplay struct {
	ID int64 `arg:"" help:"The delivery."`
	OperatorFlags
}

func (c *deliveriesReplay) Run(a *app) error {
	return a.act(func(service *admin.Admin) (admin.Result, error) {
		return service.Replay(a.ctx, a.operator(c.OperatorFlags), c.ID)
	})
}
