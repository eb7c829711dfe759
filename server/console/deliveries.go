package console

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/server/admin"
)

// maxShownBody bounds a page. A larger body can be downloaded.
const maxShownBody = 64 << 10

type deliveriesPage struct {
	Filters    []field
	Deliveries []inbox.Delivery
	Pager      pager
}

func (c *console) deliveries(req *request) error {
	sender, state, topic := req.query("sender"), req.query("state"), req.query("topic")
	listed, err := c.admin.Deliveries(req.ctx, admin.DeliveryFilter{Sender: inbox.Sender(sender), State: inbox.State(state), Topic: topic}, req.cursor())
	if err != nil {
		return err
	}
	return c.render(req, "deliveries", "Deliveries", deliveriesPage{
		Filters: []field{
			{Kind: selectField, Name: "sender", Label: "Sender", Value: sender, Options: anyOf(inbox.Shopify, inbox.Recharge, inbox.Joy)},
			{Kind: selectField, Name: "state", Label: "State", Value: state, Options: anyOf(inbox.Pending, inbox.Done, inbox.Ignored, inbox.Unreadable)},
			{Kind: textField, Name: "topic", Label: "Topic", Value: topic},
		},
		Deliveries: listed.Deliveries, Pager: req.pager(listed.Next),
	})
}

func anyOf[T ~string](values ...T) []option {
	options := []option{{Value: "", Text: "Any"}}
	for _, value := range values {
		options = append(options, option{Value: string(value), Text: plainWords(string(value))})
	}
	return options
}

type deliveryPage struct {
	admin.Delivery
	Shown string
	Cut   bool
}

func (c *console) delivery(req *request) error {
	d, err := c.admin.Delivery(req.ctx, req.id())
	if err != nil {
		return err
	}
	page := deliveryPage{Delivery: d}
	if d.Body != nil {
		page.Shown = *d.Body
		var indented bytes.Buffer
		if len(page.Shown) <= maxShownBody && json.Indent(&indented, []byte(page.Shown), "", "  ") == nil {
			page.Shown = indented.String()
		}
		page.Cut = len(page.Shown) > maxShownBody
		page.Shown = strings.ToValidUTF8(page.Shown[:min(len(page.Shown), maxShownBody)], "\uFFFD")
	}
	return c.render(req, "delivery", fmt.Sprintf("Delivery %d", d.ID), page)
}

func (c *console) deliveryBody(req *request) error {
	d, err := c.admin.Delivery(req.ctx, req.id())
	if err != nil {
		return err
	}
	if d.Body == nil {
		return &admin.Error{Code: admin.NotFound, Message: inbox.ErrNoBody.Error()}
	}
	req.download("application/octet-stream", fmt.Sprintf("delivery-%d.json", d.ID))
	_, _ = io.WriteString(req.writer, *d.Body) // the client has gone
	return nil
}

func (c *console) replayForm(req *request) (form, error) {
	d, err := c.admin.Delivery(req.ctx, req.id())
	subject := journal.Delivery(d.ID)
	return form{
		Title: "Replay the delivery", Submit: "Replay", Back: link{Text: subjectName(subject), Path: subjectPath(subject)},
		Intro: "onekit acts on the stored body again. That is always safe: an order ships once and a charge counts once, however often they arrive.",
		run:   func(by admin.Operator) (admin.Result, error) { return c.admin.Replay(req.ctx, by, d.ID) },
	}, err
}
