package console

import (
	"encoding/json"
	"fmt"
	"net/http"

	"onekit/server/admin"
)

type subscribersPage struct {
	Subscribers []admin.Subscriber
	Pager       pager
}

func (c *console) subscribers(v *visit) error {
	listed, err := c.admin.Subscribers(v.ctx, v.cursor())
	if err != nil {
		return err
	}
	return c.render(v, "subscribers", "Subscribers", subscribersPage{listed.Subscribers, v.pager(listed.Next)})
}

type subscriberPage struct {
	admin.SubscriberDetail
	Rows   []kitRow
	Groups []problemGroup
}

func (c *console) subscriber(v *visit) (err error) {
	var page subscriberPage
	if page.SubscriberDetail, err = c.admin.SubscriberDetail(v.ctx, v.id()); err != nil {
		return err
	}
	if page.Rows, err = c.kitRows(v, page.Kits[:min(len(page.Kits), admin.PageSize)]); err != nil {
		return err
	}
	if page.Groups, err = c.groupProblems(v, page.Problems); err != nil {
		return err
	}
	// The id and not the name, since a browser keeps titles in its history.
	return c.render(v, "subscriber", fmt.Sprintf("Subscriber %d", page.ID), page)
}

// Rotation draws the panels of this cycle.
func (p subscriberPage) Rotation() []stop {
	stops := make([]stop, len(p.RotationOrder))
	for i, panel := range p.RotationOrder {
		stops[i] = stop{Name: panel, Reached: i < p.Position, Current: i == p.Position}
	}
	return stops
}

// subscriberData answers a person's request for their data.
func (c *console) subscriberData(v *visit) error {
	detail, err := c.admin.SubscriberDetail(v.ctx, v.id())
	if err != nil {
		return err
	}
	v.download("application/json", fmt.Sprintf("subscriber-%d.json", detail.ID))
	encoder := json.NewEncoder(v.writer)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(detail) // the client has gone
	return nil
}

func (c *console) exportSubscribers(v *visit) error {
	v.bePatient()
	v.download("text/csv; charset=utf-8", "subscribers.csv")
	if err := c.admin.ExportSubscribers(v.ctx, v.writer); err != nil {
		c.logFailure(v, err)
		panic(http.ErrAbortHandler) // breaks the download, so that half a file can't pass for a whole one
	}
	return nil
}
