package console

import (
	"context"
	"fmt"
	"strings"

	"onekit/internal/subscriber"
	"onekit/server/admin"
)

// shownPrefix marks a hidden field that remembers what another held when the form was first shown.
const shownPrefix = "shown_"

func (c *console) subscriberFields(ctx context.Context, s admin.Subscriber) []field {
	hint := "The panels in order"
	if products, err := c.admin.Catalog(c.admin.DB.Read(ctx)); err == nil {
		hint += ", such as " + strings.Join(products.Panels(), " | ")
	}
	sexes := []option{{Text: "Not known"}, {Value: "female", Text: "Female"}, {Value: "male", Text: "Male"}}
	return []field{
		{Kind: textField, Name: "first_name", Label: "First name", Value: s.FirstName, Half: true},
		{Kind: textField, Name: "last_name", Label: "Last name", Value: s.LastName, Half: true},
		{Kind: emailField, Name: "email", Label: "Email", Value: s.Email, Half: true},
		{Kind: textField, Name: "phone", Label: "Phone", Value: s.Phone, Half: true},
		{Kind: dateField, Name: "date_of_birth", Label: "Date of birth", Value: s.DateOfBirth, Half: true},
		{Kind: selectField, Name: "sex", Label: "Sex", Value: s.Sex, Options: sexes, Half: true},
		{Kind: textField, Name: "rotation", Label: "Rotation", Value: strings.Join(s.RotationOrder, " | "), Hint: hint},
		{Kind: textField, Name: "subscription", Label: "Recharge subscription id", Value: s.SubscriptionID, Half: true, Hint: "Learnt from their next charge if empty."},
		{Kind: textField, Name: "patient", Label: "Tasso patient id", Value: s.PatientID, Half: true, Hint: "Found or created with their first kit if empty."},
	}
}

// postedChange holds only what the person changed, so that a page left open can't undo what happened meanwhile.
func postedChange(req *request) admin.SubscriberChange {
	changed := func(name string) *string {
		if text := req.posted(name); text != req.posted(shownPrefix+name) {
			return &text
		}
		return nil
	}
	change := admin.SubscriberChange{
		ByHand:    true,
		FirstName: changed("first_name"), LastName: changed("last_name"), Email: changed("email"), Phone: changed("phone"),
		DateOfBirth: changed("date_of_birth"), Sex: changed("sex"), SubscriptionID: changed("subscription"), PatientID: changed("patient"),
	}
	if text := changed("rotation"); text != nil {
		change.RotationOrder = append([]string{}, admin.SplitPanels(*text)...)
	}
	return change
}

func (c *console) editSubscriberForm(req *request) (form, error) {
	s, err := c.admin.Subscriber(req.ctx, req.person())
	fields := c.subscriberFields(req.ctx, s)
	for _, f := range fields {
		fields = append(fields, field{Kind: hiddenField, Name: shownPrefix + f.Name, Value: f.Value})
	}
	return form{
		Title: "Edit the subscriber", Submit: "Save", Fields: fields, Back: backTo(s),
		Intro: "Saving lets their held kits try again. A new rotation keeps the next panel, if that panel is still in it.",
		run: func(by admin.Operator) (admin.Result, error) {
			return c.admin.SetSubscriber(req.ctx, by, s.ID, postedChange(req))
		},
	}, err
}

func backTo(s admin.Subscriber) link { return link{Text: s.Name(), Path: subscriberPath(s.ID)} }

func (c *console) addSubscriberForm(req *request) (form, error) {
	// Filled in from the order, if the buyer has one.
	var buyer admin.Subscriber
	if id, err := admin.ParsePersonID(req.query("customer")); err == nil {
		if known, _ := c.admin.SubscriberDetail(req.ctx, id); len(known.Contacts) > 0 {
			contact := known.Contacts[0]
			buyer = admin.Subscriber{FirstName: contact.FirstName, LastName: contact.LastName, Email: contact.Email}
		}
	}
	var id subscriber.ID
	return form{
		Title: "Add a subscriber", Submit: "Add the subscriber", Back: link{Text: "Subscribers", Path: "/subscribers"},
		Intro: "Any kit that is held for them is released. Leave the rotation empty for someone who buys single kits.",
		Fields: append([]field{{Kind: textField, Name: "customer", Label: "Shopify customer id", Value: req.query("customer"), Required: true,
			Hint: "For a second person on one account, use \"Add a person\" on the holder's page."}},
			c.subscriberFields(req.ctx, buyer)...),
		run: func(by admin.Operator) (_ admin.Result, err error) {
			if id, err = admin.ParsePersonID(req.posted("customer")); err != nil {
				return admin.Result{}, err
			}
			// A mistyped id must not write over someone else. A second click has the same details, and passes.
			if other, err := c.admin.Subscriber(req.ctx, id); err == nil &&
				(!strings.EqualFold(other.Email, req.posted("email")) || !strings.EqualFold(other.LastName, req.posted("last_name"))) {
				return admin.Result{}, &admin.Error{Code: admin.Conflict, Message: fmt.Sprintf("customer %s is already a subscriber: %s", id, other.Name())}
			}
			return c.admin.SetSubscriber(req.ctx, by, id, postedChange(req))
		},
		after: func() string { return subscriberPath(id) },
	}, nil
}

func (c *console) nextPanelForm(req *request) (form, error) {
	s, err := c.admin.Subscriber(req.ctx, req.person())
	panel := field{Kind: radioField, Name: "panel", Label: "Next panel", Value: s.NextPanel, Required: true}
	for _, id := range s.RotationOrder {
		panel.Options = append(panel.Options, option{Value: id, Text: id})
	}
	return form{
		Title: "Set the next panel", Submit: "Set the next panel", Fields: []field{panel}, Back: backTo(s),
		Intro: "Their next charge ships this panel, and the rotation goes on from there. onekit changes the subscription in Recharge to match.",
		run: func(by admin.Operator) (admin.Result, error) {
			return c.admin.SetNextPanel(req.ctx, by, s.ID, req.posted("panel"))
		},
	}, err
}

func (c *console) eraseForm(req *request) (form, error) {
	detail, err := c.admin.SubscriberDetail(req.ctx, req.person())
	id, others := string(detail.ID), ""
	if n := len(detail.OtherPeople); n > 0 && detail.ID.Number() == 1 {
		others = fmt.Sprintf("They hold the account, so everyone else on it (%d) is erased too. ", n)
	}
	return form{
		Title: "Erase this person", Submit: "Erase for good", Danger: true, Back: backTo(detail.Subscriber),
		Intro: "Their name, contact details, addresses and rotation are removed from onekit, and their unsent kits are stopped. " + others +
			"This can't be undone. Earlier backups, and the vendors, keep their own copies.",
		Fields: []field{{Kind: textField, Name: "confirm", Label: "Type their customer id, " + id + ", to confirm", Required: true}},
		run: func(by admin.Operator) (admin.Result, error) {
			if req.posted("confirm") != id {
				return admin.Result{}, admin.Invalidf("that is not their customer id, so nothing was erased")
			}
			return c.admin.EraseSubscriber(req.ctx, by, detail.ID)
		},
	}, err
}
