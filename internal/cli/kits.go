package cli

import (
	"cmp"
	"errors"

	"onekit/fulfillment"
	"onekit/server/admin"
)

type kitsCommand struct {
	List    kitsList    `cmd:"" default:"withargs" help:"List kits, the newest first."`
	Show    kitsShow    `cmd:"" help:"Show one kit and its history."`
	Retry   kitsRetry   `cmd:"" help:"Try a kit again, or all that match a reason or a SKU."`
	Link    kitsLink    `cmd:"" help:"Say that a Tasso order is this kit."`
	Resend  kitsResend  `cmd:"" help:"Send a kit that may be at Tasso already. Asks first."`
	Cancel  kitsCancel  `cmd:"" help:"Stop a kit that has not been sent."`
	Address kitsAddress `cmd:"" help:"Correct where a kit goes."`
	Assign  kitsAssign  `cmd:"" help:"Say which subscriber will give the sample."`
	Replace kitsReplace `cmd:"" help:"Order a new kit for one that failed or was lost."`
	Extra   kitsExtra   `cmd:"" help:"Order a further kit that the order paid for."`
	Import  kitsImport  `cmd:"" help:"Record the kits that the previous system sent."`
}

func (kitsCommand) Help() string {
	return examples("onekit kits list --stage held", "onekit kits show '#1042'",
		"onekit kits retry '#1042'", "onekit kits retry --sku PERF-F", "onekit kits retry --reason tasso_refused",
		`onekit kits address '#1042' --line1 "12 Canyon Rd" --city Provo --state UT --zip 84604`,
		"onekit kits link '#1042' TASSO_ORDER", `onekit kits resend '#1042' --note "not in the portal"`, "onekit kits cancel '#1042'",
		"onekit kits assign '#1042' 7012345678901", `onekit kits replace '#1042' --note "lost in the post"`,
		"onekit kits extra '#1042' --unit 3", "onekit kits import shipped.csv --dry-run")
}

// OneKit is the argument and flags of an action on a kit.
type OneKit struct {
	Kit string `arg:"" help:"The order's id or name. An order's second kit is ID-2."`
	Signed
}

type kitsList struct {
	Stage string `placeholder:"STAGE" help:"A state such as held, or a Tasso status such as AT_LAB."`
	Paged
}

func (c *kitsList) Run(a *app) error {
	return view(a, func(operator *admin.Admin) (admin.KitPage, error) { return operator.Kits(a.ctx, c.Stage, c.Cursor) },
		func(p *page, found admin.KitPage) {
			if len(found.Kits) == 0 {
				p.line("No kits.")
			}
			printKits(p, found.Kits)
			p.more(found.Next)
		})
}

func printKits(p *page, kits []admin.Kit) {
	if len(kits) > 0 {
		p.section("KIT", "ORDER", "PAID", "STATE", "STATUS OR REASON", "SKU", "TASSO ORDER", "TRACKING")
	}
	for _, k := range kits {
		p.row(k.Ref, k.OrderName, k.PaidAt, k.State, cmp.Or(string(k.Status), string(k.Reason)), k.SKU, k.TassoOrderID, k.TrackingNumber)
	}
}

type kitsShow struct {
	Kit string `arg:"" help:"The order's id or name."`
}

func (c *kitsShow) Run(a *app) error {
	return view(a, func(operator *admin.Admin) (admin.KitDetail, error) { return operator.Kit(a.ctx, c.Kit) }, func(p *page, k admin.KitDetail) {
		p.field("Kit", joinFilled(", order ", k.Ref, k.OrderName))
		p.field("State", joinFilled(": ", string(k.State), string(k.Status), k.Why))
		if k.CustomerID != 0 {
			p.row("Customer", k.CustomerID)
		}
		p.field("SKU", k.SKU)
		p.field("To", addressText(k.Address))
		p.field("Tasso order", k.TassoOrderID)
		p.field("Tracking", joinFilled(" ", k.Carrier, k.TrackingNumber, k.TrackingURL))
		p.field("Next", k.Next)
		printCandidates(p, k.Candidates)
		printKits(p, k.Siblings)
		printTimeline(p, k.History)
		printProblems(p, k.Problems)
	})
}

func addressText(a admin.Address) string {
	return joinFilled(", ", joinFilled(" ", a.FirstName, a.LastName), a.Line1, a.Line2, a.City, joinFilled(" ", a.Province, a.ZIP), a.Country)
}

func printCandidates(p *page, candidates []admin.Candidate) {
	if len(candidates) > 0 {
		p.section("CANDIDATE AT TASSO", "STATUS", "EARLIEST SEEN CHANGE")
	}
	for _, candidate := range candidates {
		p.row(candidate.TassoOrderID, candidate.Status, candidate.EarliestAt)
	}
}

type kitsRetry struct {
	Kit     string             `arg:"" optional:"" help:"The order's id or name. If a rule skipped or cancelled its kit, this overrules the rule."`
	Despite fulfillment.Reason `placeholder:"REASON" help:"For a kit that was cancelled or refunded, its reason, such as order_refunded."`
	Reason  fulfillment.Reason `placeholder:"REASON" help:"All kits with this reason."`
	SKU     string             `name:"sku" placeholder:"SKU" help:"All kits whose order has this SKU."`
	Signed
}

func (c *kitsRetry) Run(a *app) error {
	filter := admin.RetryFilter{Reason: c.Reason, SKU: c.SKU}
	if c.Kit != "" && filter != (admin.RetryFilter{}) {
		return errors.New("name either a kit, or --reason and --sku")
	}
	return a.act(func(operator *admin.Admin) (admin.Result, error) {
		if c.Kit == "" {
			return operator.RetryAll(a.ctx, a.operator(c.Signed), filter)
		}
		return operator.Retry(a.ctx, a.operator(c.Signed), c.Kit, c.Despite)
	})
}

type kitsLink struct {
	OneKit
	TassoOrder string `arg:"" help:"Tasso's order id."`
}

func (c *kitsLink) Run(a *app) error {
	return a.act(func(operator *admin.Admin) (admin.Result, error) {
		return operator.Link(a.ctx, a.operator(c.Signed), c.Kit, c.TassoOrder)
	})
}

type kitsResend struct {
	OneKit
	Yes bool `help:"Don't ask."`
}

func (c *kitsResend) Run(a *app) error {
	return a.act(func(operator *admin.Admin) (admin.Result, error) {
		k, err := operator.Kit(a.ctx, c.Kit)
		if err == nil && k.ResendToken != "" {
			p := newPage(a.Stderr)
			p.line("Kit " + k.Ref + " is " + string(k.State) + ": " + k.Why + ".")
			if printCandidates(p, k.Candidates); len(k.Candidates) == 0 {
				p.line("Tasso's listing shows no candidate, but it may lag. Look in Tasso's portal first.")
			}
			err = errors.Join(p.Flush(), a.confirm("If Tasso has it, this ships a second kit. Send it?", c.Yes))
		}
		if err != nil {
			return admin.Result{}, err
		}
		return operator.Resend(a.ctx, a.operator(c.Signed), c.Kit, k.ResendToken)
	})
}

type kitsCancel struct{ OneKit }

func (c *kitsCancel) Run(a *app) error {
	return a.act(func(operator *admin.Admin) (admin.Result, error) {
		return operator.Cancel(a.ctx, a.operator(c.Signed), c.Kit)
	})
}

// AddressFlags are a whole US address.
type AddressFlags struct {
	Line1 string `name:"line1" placeholder:"STREET" help:"Street address."`
	Line2 string `name:"line2" placeholder:"UNIT" help:"Apartment or suite."`
	City  string `placeholder:"CITY" help:"City."`
	State string `placeholder:"STATE" help:"A state's name or code."`
	ZIP   string `name:"zip" placeholder:"ZIP" help:"ZIP code."`
}

func (f AddressFlags) address() admin.Address {
	return admin.Address{Line1: f.Line1, Line2: f.Line2, City: f.City, Province: f.State, ZIP: f.ZIP}
}

type kitsAddress struct {
	OneKit
	AddressFlags
}

func (c *kitsAddress) Run(a *app) error {
	return a.act(func(operator *admin.Admin) (admin.Result, error) {
		return operator.SetAddress(a.ctx, a.operator(c.Signed), c.Kit, c.address())
	})
}

type kitsAssign struct {
	OneKit
	Customer customerID `arg:"" help:"The subscriber's Shopify customer id."`
}

func (c *kitsAssign) Run(a *app) error {
	return a.act(func(operator *admin.Admin) (admin.Result, error) {
		return operator.Assign(a.ctx, a.operator(c.Signed), c.Kit, int64(c.Customer))
	})
}

type kitsReplace struct {
	OneKit
	AddressFlags
}

func (kitsReplace) Help() string {
	return "The new kit goes to the same address, unless you give another."
}

func (c *kitsReplace) Run(a *app) error {
	var address *admin.Address
	if c.AddressFlags != (AddressFlags{}) {
		address = new(c.address())
	}
	return a.act(func(operator *admin.Admin) (admin.Result, error) {
		return operator.Replace(a.ctx, a.operator(c.Signed), c.Kit, address)
	})
}

type kitsExtra struct {
	OneKit
	Unit int `default:"2" help:"Which of the order's kits: 2 is its second. Naming it makes the command safe to repeat."`
	CatalogSettings
}

func (c *kitsExtra) Run(a *app) error {
	products, err := c.load()
	if err != nil {
		return err
	}
	return a.change(products, func(operator *admin.Admin) error {
		return a.report(operator.OrderExtra(a.ctx, a.operator(c.Signed), c.Kit, c.Unit))
	})
}

type kitsImport struct{ ImportFlags }

func (kitsImport) Help() string {
	return "The file needs the columns shopify_order_id and tasso_order_id. Those kits are followed, and never sent again."
}

func (c *kitsImport) Run(a *app) error { return c.run(a, nil, (*admin.Admin).ImportKits) }
