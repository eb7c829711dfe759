package console

import (
	"slices"
	"strings"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/schema"
	"onekit/server/admin"
	"onekit/tasso"
)

func kitSubject(kit admin.Kit) journal.Subject { return journal.Named("order", kit.Ref) }

// filter is one choice above a list.
type filter struct {
	link
	Count   int
	Tone    tone
	Current bool
}

func stageFilters(stages []fulfillment.Stage, current string) (filters []filter) {
	for _, stage := range stages {
		name, look := string(stage.State), stagePill(stage.State, stage.Status)
		if stage.Status != "" {
			name = string(stage.Status)
		}
		filters = append(filters, filter{link{Text: look.Text, Path: withQuery("/kits", "stage", name)}, stage.Kits, look.Tone, name == current})
	}
	return filters
}

func withAll(path string, current bool, filters []filter) []filter {
	all := filter{link: link{Text: "All", Path: path}, Current: current}
	for _, f := range filters {
		all.Count += f.Count
	}
	return append([]filter{all}, filters...)
}

type kitsPage struct {
	Filters        []filter
	Kits           []admin.Kit
	AnyUnconfirmed bool
	Pager          pager
}

func (c *console) kits(req *request) error {
	stage := req.query("stage")
	listed, err := c.admin.Kits(req.ctx, stage, req.cursor())
	if err != nil {
		return err
	}
	status, err := c.admin.Status(req.ctx)
	if err != nil {
		return err
	}
	return c.render(req, "kits", "Kits", kitsPage{
		Filters: withAll("/kits", stage == "", stageFilters(status.Stages, stage)), Kits: listed.Kits, Pager: req.pager(listed.Next),
		AnyUnconfirmed: slices.ContainsFunc(status.Stages, func(s fulfillment.Stage) bool { return s.State == fulfillment.Unconfirmed }),
	})
}

type kitPage struct {
	admin.KitDetail
	Groups []problemGroup
}

func (c *console) kit(req *request) error {
	kit, err := c.admin.Kit(req.ctx, req.http.PathValue("ref"))
	if err != nil {
		return err
	}
	return c.render(req, "kit", kit.Name(), &kitPage{kit, groupProblems(req, kit.Problems)})
}

// Outlook says what happens next, unless the track shows that nothing does, or a problem of the kit's own says it.
func (k *kitPage) Outlook() string {
	hasProblem := slices.ContainsFunc(k.Problems, func(p admin.Problem) bool { return p.Subject == kitSubject(k.Kit) })
	if k.Status == tasso.ResultsReady || hasProblem && k.Reason != fulfillment.CheckingLink {
		return ""
	}
	return k.Next.Page
}

// Buttons are the actions that the kit allows.
func (k *kitPage) Buttons() []link {
	steps := slices.Clone(k.Actions)
	if at := slices.Index(steps, "cancel"); at >= 0 && k.State == fulfillment.Ordered {
		steps[at] = "write-off"
	}
	links := buttons(steps, kitSubject(k.Kit), k.CustomerID)
	if at := slices.Index(steps, "retry"); at >= 0 {
		links[at].Text = admin.RetryButton(k.Reason)
	}
	if k.Reason == fulfillment.NoSubscriber {
		links = append(buttons([]string{"add-subscriber"}, kitSubject(k.Kit), k.CustomerID), links...)
	}
	return links
}

// progressStep is one stage of a kit, or one panel of a rotation.
type progressStep struct {
	Name    string
	At      schema.Time
	Reached bool
	Current bool
}

// Track lists the stages of a kit's life, and when this one reached each.
func (k *kitPage) Track() []progressStep {
	track := []progressStep{{Name: "Paid", At: k.PaidAt, Reached: true, Current: k.Milestone == 0}}
	for i, name := range []string{"Ordered", "Shipped", "Delivered", "At lab", "Results"} {
		milestone := fulfillment.Placed + fulfillment.Milestone(i)
		next := progressStep{Name: name, Reached: k.Milestone >= milestone, Current: k.Milestone == milestone}
		if at := slices.IndexFunc(k.History, func(m journal.Entry) bool {
			return m.Event == milestone.Event() && m.Subject == kitSubject(k.Kit)
		}); at >= 0 && next.Reached {
			next.At = k.History[at].At
		}
		track = append(track, next)
	}
	return track
}

// AddressLines is the address as it would stand on a parcel.
func (k *kitPage) AddressLines() (lines []string) {
	a := k.Address
	for _, line := range []string{a.FirstName + " " + a.LastName, a.Company, a.Line1, a.Line2, a.City + ", " + a.Province + " " + a.ZIP, a.Country, a.Phone} {
		if line = strings.Trim(line, " ,"); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}
