package console

import (
	"fmt"
	"slices"

	"onekit/internal/subscriber"
	"onekit/server/admin"
)

// assignForm offers the people on the account, and whoever a lookup found, so that nobody is chosen unseen.
func (c *console) assignForm(req *request) (form, error) {
	f, request, err := c.choosingForm(req)
	if err != nil {
		return f, err
	}
	found, err := c.admin.SubscribersKnownAs(req.ctx, req.query("find"))
	f.Lookup = &field{Kind: textField, Name: "find", Label: "Someone on another account", Value: req.query("find"), Required: true, Hint: "Their email or customer id."}
	person := field{Kind: radioField, Name: "subscriber", Label: "The kit is for"}
	if len(found) == 1 {
		person.Value = string(found[0].ID)
	} else if len(found) == 0 && f.Lookup.Value != "" {
		f.Error = fmt.Sprintf("no subscriber has the email or id %q", f.Lookup.Value)
	}
	if f.Kit.Subscriber != nil {
		found = append(found, *f.Kit.Subscriber)
	}
	for _, s := range slices.Concat(f.Kit.Account, found) {
		if choice := (option{string(s.ID), s.Name(), s.Particulars() + " · " + string(s.ID)}); !slices.Contains(person.Options, choice) {
			person.Options = append(person.Options, choice)
		}
	}
	if f.Kit.Buyer != "" {
		f.Other = &link{Text: "Add them to the account", Path: kitPath(f.Kit.Ref) + "/add-person"}
	}
	if len(person.Options) == 0 {
		f.Submit, f.Intro = "", "Nobody is on record for this order yet."
		return f, err
	}
	f.Fields = append([]field{person}, f.Fields...)
	assign := f.run
	f.run = func(by admin.Operator) (admin.Result, error) {
		if err := request.Customer.UnmarshalText([]byte(req.posted("subscriber"))); err != nil {
			return admin.Result{}, err
		}
		return assign(by)
	}
	return f, err
}

// addAndAssignForm does both in one step, since a person whose name is on the parcel would release the kit before the subscription was settled.
func (c *console) addAndAssignForm(req *request) (form, error) {
	f, request, err := c.choosingForm(req)
	if err != nil {
		return f, err
	}
	f.Title, f.Submit = "Add the person that the kit is for", "Add them and assign the kit"
	f.Intro = "They join the buyer's account, with a Tasso patient of their own. Check the name, since the sample is filed under it."
	f.Fields = append(c.personFields(req, f.Kit.NewName), f.Fields...)
	assign := f.run
	f.run = func(by admin.Operator) (admin.Result, error) {
		request.NewPerson = new(postedChange(req))
		return assign(by)
	}
	return f, nil
}

// choosingForm is the assign form without the person, whom the caller puts in the request.
func (c *console) choosingForm(req *request) (form, *admin.AssignRequest, error) {
	kit, err := c.admin.Kit(req.ctx, req.http.PathValue("ref"))
	action, _ := admin.FindKitAction("assign")
	offered, request := action.Form(kit), &admin.AssignRequest{Seen: admin.Seen{Version: kit.Version}}
	offered.Request = request
	f := c.formOf(req, kit, offered)
	if kit.SubscriptionID != 0 {
		f.Fields = append(f.Fields, field{Kind: radioField, Name: "covers", Label: "This answers for", Value: "subscription", Options: []option{
			{"subscription", "This kit and the subscription's renewals", "Nobody is asked again"}, {"kit", "This kit only", "The subscription stays with whoever has it"},
		}})
	}
	assign := f.run
	f.run = func(by admin.Operator) (admin.Result, error) {
		request.ThisKitOnly = req.posted("covers") == "kit"
		return assign(by)
	}
	return f, request, err
}

// personFields are those of a subscriber, less the ids that onekit learns by itself.
func (c *console) personFields(req *request, name subscriber.Name) []field {
	fields := c.subscriberFields(req.ctx, admin.Subscriber{FirstName: name.First, LastName: name.Last})
	for i, f := range fields {
		fields[i].Required = f.Name == "first_name" || f.Name == "last_name"
	}
	return slices.DeleteFunc(fields, func(f field) bool { return f.Name == "subscription" || f.Name == "patient" })
}

func (c *console) addPersonForm(req *request) (form, error) {
	member, err := c.admin.Subscriber(req.ctx, req.person())
	var id subscriber.ID
	return form{
		Title: "Add a person to the account", Submit: "Add the person", Back: backTo(member), Fields: c.personFields(req, subscriber.Name{}),
		Intro: "They get a Tasso patient and a rotation of their own. The account's kits that are addressed to them become theirs, held ones too.",
		run: func(by admin.Operator) (result admin.Result, err error) {
			id, result, err = c.admin.AddPerson(req.ctx, by, member.ID, postedChange(req))
			return result, err
		},
		after: func() string { return subscriberPath(id) },
	}, err
}

func (c *console) forgetNameForm(req *request) (form, error) {
	s, err := c.admin.Subscriber(req.ctx, req.person())
	return form{
		Title: "Forget a name", Submit: "Forget the name", Back: backTo(s),
		Intro: fmt.Sprintf("The next parcel that is addressed to %s is no longer taken to be for %s.", req.query("name"), s.Name()),
		run: func(by admin.Operator) (admin.Result, error) {
			return c.admin.ForgetName(req.ctx, by, s.ID, req.query("name"))
		},
	}, err
}
