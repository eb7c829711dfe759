package cli

import (
	"cmp"

	"github.com/alecthomas/kong"

	"onekit/server/admin"
)

type kitsCommand struct {
	List         kitsList   `cmd:"" default:"withargs" help:"List kits, the newest first."`
	Show         kitsShow   `cmd:"" help:"Show one kit and its history."`
	kong.Plugins            // kitActionCommands
	Import       kitsImport `cmd:"" help:"Record the kits that the previous system sent."`
}

type kitsList struct {
	Stage string `placeholder:"STAGE" help:"A state such as held, or a Tasso status such as AT_LAB."`
	Paged
}

func (c *kitsList) Run(a *app) error {
	return view(a, func(service *admin.Admin) (admin.KitPage, error) { return service.Kits(a.ctx, c.Stage, c.Cursor) },
		func(p *page, found admin.KitPage) {
			if len(found.Kits) == 0 {
				p.line("No kits.")
			}
			printKits(p, found.Kits)
			p.more(found.Next)
		})
}

func printKits(p *page, kits []admin.Kit) { printKitsUnder(p, "KIT", kits) }

func printKitsUnder(p *page, heading string, kits []admin.Kit) {
	if len(kits) > 0 {
		p.section(heading, "ORDER", "PAID", "STATE", "STATUS OR REASON", "SKU", "TEST", "TASSO ORDER", "TRACKING")
	}
	for _, k := range kits {
		p.row(k.Ref, k.OrderName, k.PaidAt, k.State, cmp.Or(string(k.Status), string(k.Reason)), k.SKU, k.Test(), k.TassoOrderID, k.TrackingNumber)
	}
}

type kitsShow struct {
	Kit string `arg:"" help:"The order's id or name. An order's second kit is ID-2."`
}

func (c *kitsShow) Run(a *app) error {
	return view(a, func(service *admin.Admin) (admin.KitDetail, error) { return service.Kit(a.ctx, c.Kit) }, func(p *page, k admin.KitDetail) {
		p.field("Kit", joinFilled(", order ", k.Ref, k.OrderName))
		p.field("State", joinFilled(": ", string(k.State), string(k.Status), k.Why))
		if k.CustomerID != "" {
			p.row("Customer", k.CustomerID)
		}
		if k.Subscriber != nil {
			p.field("Person", joinFilled(", ", k.Subscriber.Name(), k.Subscriber.Particulars()))
		}
		p.field("On the parcel", k.ParcelName)
		p.field("Test", k.Test())
		p.field("SKU", joinFilled(", ", k.SKU, k.Sex))
		p.field("Their variant", k.OwnVariant)
		p.field("To", addressText(k.Address))
		if k.NewestAddress != nil && k.NewestAddress.Line1 != k.Address.Line1 {
			p.field("Newest address", addressText(*k.NewestAddress))
		}
		if k.SendsAt != 0 {
			p.row("Goes at", k.SendsAt)
		}
		p.field("Details page", k.DetailsURL)
		p.field("Tasso order", k.TassoOrderID)
		p.field("Replaces", k.Replaces)
		p.field("Written off by", k.WrittenOffBy)
		p.field("Tracking", joinFilled(" ", k.Carrier, k.TrackingNumber, k.TrackingURL))
		p.field("Next", k.Next.Text)
		p.field("Version", k.Version)
		if !k.State.Sent() {
			printPeople(p, "ON THE ACCOUNT", k.Account)
		}
		printCandidates(p, k.Candidates)
		printKitsUnder(p, "OTHER KIT", k.Siblings)
		printTimeline(p, k.History)
		printProblems(p, k.Problems)
	})
}

func addressText(a admin.Address) string {
	return joinFilled(", ", joinFilled(" ", a.FirstName, a.LastName), a.Company, a.Line1, a.Line2, a.City, joinFilled(" ", a.Province, a.ZIP), a.Country)
}

func printCandidates(p *page, candidates []admin.Candidate) {
	if len(candidates) > 0 {
		p.section("CANDIDATE AT TASSO", "TEST", "PERSON", "STATUS", "EARLIEST SEEN CHANGE")
	}
	for _, candidate := range candidates {
		p.row(candidate.TassoOrderID, candidate.Configuration, candidate.Person, candidate.Status, candidate.EarliestAt)
	}
}

type kitsImport struct{ ImportFlags }

func (kitsImport) Help() string {
	return "The file needs the columns shopify_order_id and tasso_order_id. Those kits are followed, and never sent again."
}

func (c *kitsImport) Run(a *app) error { return c.run(a, nil, (*admin.Admin).ImportKits) }
