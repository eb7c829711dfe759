package cli

import (
	"fmt"
	"strings"

	"onekit/internal/subscriber"
	"onekit/schema"
	"onekit/server/admin"
)

type subscribersCommand struct {
	List       subscribersList       `cmd:"" default:"withargs" help:"List subscribers."`
	Show       subscribersShow       `cmd:"" help:"Show all about one person."`
	Set        subscribersSet        `cmd:"" help:"Add a subscriber, or change one. A flag left out keeps its value."`
	AddPerson  subscribersAddPerson  `cmd:"" help:"Add another person to a subscriber's account."`
	ForgetName subscribersForgetName `cmd:"" help:"Forget a name on a parcel that was said to be theirs."`
	SetNext    subscribersSetNext    `cmd:"" help:"Choose the next panel, and swap the subscription to it."`
	Import     subscribersImport     `cmd:"" help:"Add or change subscribers from a CSV file: all rows or none."`
	Export     subscribersExport     `cmd:"" help:"Write all subscribers as CSV to standard output."`
	Erase      subscribersErase      `cmd:"" help:"Remove a person's data for good. Asks first."`
}

// OneCustomer is the argument of a command about a person.
type OneCustomer struct {
	Customer admin.PersonID `arg:"" help:"Their Shopify customer id, or CUSTOMER-N for another person on that account."`
}

type subscribersList struct{ Paged }

func (c *subscribersList) Run(a *app) error {
	return view(a, func(service *admin.Admin) (admin.SubscriberPage, error) {
		return service.Subscribers(a.ctx, c.Cursor)
	},
		func(p *page, found admin.SubscriberPage) {
			if len(found.Subscribers) == 0 {
				p.line("No subscribers. `onekit subscribers import FILE` adds them.")
			}
			printSubscribers(p, found.Subscribers)
			p.more(found.Next)
		})
}

func printPeople(p *page, heading string, people []admin.Subscriber) {
	if len(people) > 0 {
		p.section(heading, "NAME", "SEX", "BORN", "NEXT PANEL")
	}
	for _, s := range people {
		p.row(s.ID, s.Name(), s.Sex, s.DateOfBirth, s.NextPanel)
	}
}

func printSubscribers(p *page, people []admin.Subscriber) {
	if len(people) > 0 {
		p.section("CUSTOMER", "NAME", "EMAIL", "NEXT PANEL", "RECHARGE", "RENEWS")
	}
	for _, s := range people {
		p.row(s.ID, joinFilled(" ", s.FirstName, s.LastName), s.Email, s.NextPanel, s.Recharge, s.RenewsOn)
	}
}

type subscribersShow struct{ OneCustomer }

func (c *subscribersShow) Run(a *app) error {
	return view(a, func(service *admin.Admin) (admin.SubscriberDetail, error) {
		return service.SubscriberDetail(a.ctx, subscriber.ID(c.Customer))
	},
		func(p *page, s admin.SubscriberDetail) {
			p.row("Customer", s.ID)
			p.field("Name", joinFilled(" ", s.FirstName, s.LastName))
			p.field("Also goes by", strings.Join(s.OtherNames, "; "))
			p.field("Email", s.Email)
			p.field("Phone", s.Phone)
			p.field("Born", s.DateOfBirth)
			p.field("Sex", s.Sex)
			if s.NextPanel != "" {
				p.row("Rotation", fmt.Sprintf("%s; next is %s, in cycle %d", strings.Join(s.RotationOrder, ", "), s.NextPanel, s.Cycle))
				p.field("Subscription", s.SubscriptionID)
				p.row("Recharge", s.Recharge)
				p.field("Renews", s.RenewsOn)
			}
			p.field("Tasso patient", s.PatientID)
			printPeople(p, "ALSO ON THE ACCOUNT", s.OtherPeople)
			printKits(p, s.Kits)
			printProblems(p, s.Problems)
		})
}

type subscribersSet struct {
	OneCustomer
	admin.SubscriberChange
	Rotation string `aliases:"rotation-order" placeholder:"A,B,C" help:"The order of panels."`
	OperatorFlags
	CatalogSettings
}

func (c *subscribersSet) Run(a *app) error {
	return c.run(a, func(service *admin.Admin, by admin.Operator) error {
		return a.report(service.SetSubscriber(a.ctx, by, subscriber.ID(c.Customer), c.SubscriberChange))
	})
}

func (c *subscribersSet) run(a *app, save func(*admin.Admin, admin.Operator) error) error {
	products, err := c.source().Load()
	if err != nil {
		return err
	}
	c.RotationOrder, c.ByHand = admin.SplitPanels(c.Rotation), true
	return a.create(products, func(service *admin.Admin) error { return save(service, a.operator(c.OperatorFlags)) })
}

type subscribersAddPerson subscribersSet

func (c *subscribersAddPerson) Run(a *app) error {
	return (*subscribersSet)(c).run(a, func(service *admin.Admin, by admin.Operator) error {
		id, result, err := service.AddPerson(a.ctx, by, subscriber.ID(c.Customer), c.SubscriberChange)
		if err != nil {
			return err
		}
		return show(a, addedPerson{result, id}, func(p *page, added addedPerson) { p.line(added.Message) })
	})
}

type addedPerson struct {
	admin.Result
	ID subscriber.ID `json:"id"`
}

type subscribersForgetName struct {
	OneCustomer
	Name string `arg:"" help:"The name, as they are shown to go by it."`
	OperatorFlags
}

func (c *subscribersForgetName) Run(a *app) error {
	return a.act(func(service *admin.Admin) (admin.Result, error) {
		return service.ForgetName(a.ctx, a.operator(c.OperatorFlags), subscriber.ID(c.Customer), c.Name)
	})
}

type subscribersSetNext struct {
	OneCustomer
	Panel string `arg:"" help:"One of their panels."`
	OperatorFlags
}

func (c *subscribersSetNext) Run(a *app) error {
	return a.act(func(service *admin.Admin) (admin.Result, error) {
		return service.SetNextPanel(a.ctx, a.operator(c.OperatorFlags), subscriber.ID(c.Customer), c.Panel)
	})
}

type subscribersImport struct {
	ImportFlags
	CatalogSettings
}

func (subscribersImport) Help() string {
	return "The file needs shopify_customer_id, and may have any other column that `onekit subscribers export` writes. " +
		"Shopify's own customer export works too. An empty cell keeps its value."
}

func (c *subscribersImport) Run(a *app) error {
	products, err := c.source().Load()
	if err != nil {
		return err
	}
	return c.run(a, products, (*admin.Admin).ImportSubscribers)
}

type subscribersExport struct{}

func (subscribersExport) Run(a *app) error {
	return a.open(schema.ReadOnly, nil, func(service *admin.Admin) error {
		if !a.JSON {
			return service.ExportSubscribers(a.ctx, a.Stdout)
		}
		all := []admin.Subscriber{}
		for person, err := range service.AllSubscribers(a.ctx) {
			if err != nil {
				return err
			}
			all = append(all, person)
		}
		return show(a, all, nil)
	})
}

type subscribersErase struct {
	OneCustomer
	ConfirmFlags
	OperatorFlags
}

func (c *subscribersErase) Run(a *app) error {
	who := string(c.Customer)
	if subscriber.ID(c.Customer).Number() == 1 {
		who += ", and anyone else on their account,"
	}
	if err := a.confirm(fmt.Sprintf("Erase customer %s for good? Their unsent kits will not ship.", who), c.ConfirmFlags); err != nil {
		return err
	}
	return a.act(func(service *admin.Admin) (admin.Result, error) {
		return service.EraseSubscriber(a.ctx, a.operator(c.OperatorFlags), subscriber.ID(c.Customer))
	})
}
