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

func (c *console) subscribers(req *request) error {
	listed, err := c.admin.Subscribers(req.ctx, req.cursor())
	if err != nil {
		return err
	}
	return c.render(req, "subscribers", "Subscribers", subscribersPage{listed.Subscribers, req.pager(listed.Next)})
}

type subscriberPage struct {
	admin.SubscriberDetail
	Groups []problemGroup
}

func (c *console) subscriber(req *request) (err error) {
	var page subscriberPage
	if page.SubscriberDetail, err = c.admin.SubscriberDetail(req.ctx, req.person()); err != nil {
		return err
	}
	page.Kits, page.Groups = page.Kits[:min(len(page.Kits), admin.PageSize)], groupProblems(req, page.Problems)
	// The id and not the name, since a browser keeps titles in its history.
	return c.render(req, "subscriber", fmt.Sprintf("Subscriber %s", page.ID), page)
}

// Rotation draws the panels of this cycle.
func (p subscriberPage) Rotation() []progressStep {
	stops := make([]progressStep, len(p.RotationOrder))
	for i, panel := range p.RotationOrder {
		stops[i] = progressStep{Name: panel, Reached: i < p.Position, Current: i == p.Position}
	}
	return stops
}

// subscriberData answers a person's request for their data.
func (c *console) subscriberData(req *request) error {
	detail, err := c.admin.SubscriberDetail(req.ctx, req.person())
	if err != nil {
		return err
	}
	req.download("application/json", fmt.Sprintf("subscriber-%s.json", detail.ID))
	encoder := json.NewEncoder(req.writer)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(detail) // the client has gone
	return nil
}

func (c *console) exportSubscribers(req *request) error {
	admin.ExtendDeadlines(req.writer)
	req.download("text/csv; charset=utf-8", "subscribers.csv")
	if err := c.admin.ExportSubscribers(req.ctx, req.writer); err != nil {
		c.logFailure(req, err)
		panic(http.ErrAbortHandler) // breaks the download, so that half a file can't pass for a whole one
	}
	return nil
}
