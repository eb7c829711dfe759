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

type kitRow struct {
	admin.Kit
	Name   string
	Person string
}

func (c *console) kitRows(v *visit, kits []admin.Kit) ([]kitRow, error) {
	rows := make([]kitRow, len(kits))
	for i, kit := range kits {
		label, err := c.admin.Label(v.ctx, kitSubject(kit))
		if err != nil {
			return nil, err
		}
		rows[i] = kitRow{kit, kitName(kit.Ref, kit.OrderName), label.Person}
	}
	return rows, nil
}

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
	Filters []filter
	Kits    []kitRow
	Pager   pager
}

func (c *console) kits(v *visit) error {
	stage := v.query("stage")
	listed, err := c.admin.Kits(v.ctx, stage, v.cursor())
	if err != nil {
		return err
	}
	status, err := c.admin.Status(v.ctx)
	if err != nil {
		return err
	}
	page := kitsPage{Filters: withAll("/kits", stage == "", stageFilters(status.Stages, stage)), Pager: v.pager(listed.Next)}
	if page.Kits, err = c.kitRows(v, listed.Kits); err != nil {
		return err
	}
	return c.render(v, "kits", "Kits", page)
}

type kitPage struct {
	admin.KitDetail
	Name    string
	Person  string
	Groups  []problemGroup
	Related []kitRow
}

func (c *console) loadKit(v *visit) (*kitPage, error) {
	detail, err := c.admin.Kit(v.ctx, v.request.PathValue("ref"))
	if err != nil {
		return nil, err
	}
	label, err := c.admin.Label(v.ctx, kitSubject(detail.Kit))
	return &kitPage{KitDetail: detail, Name: kitName(detail.Ref, detail.OrderName), Person: label.Person}, err
}

func (c *console) kit(v *visit) error {
	page, err := c.loadKit(v)
	if err != nil {
		return err
	}
	if page.Groups, err = c.groupProblems(v, page.Problems); err != nil {
		return err
	}
	if page.Related, err = c.kitRows(v, page.Siblings); err != nil {
		return err
	}
	return c.render(v, "kit", page.Name, page)
}

// Outlook says what happens next, naming no command where the page has a button.
func (k *kitPage) Outlook() string {
	switch {
	case k.State == fulfillment.Held:
		return advice(journal.Kind(k.Reason))
	case k.State == fulfillment.Ordered && fulfillment.Troubled(k.Status):
		return advice(journal.KitTrouble)
	case k.State.Stopped() && k.Reason != fulfillment.Erased:
		return "Nothing ships, unless someone retries it."
	case k.Status == tasso.ResultsReady:
		return "" // the track says it all
	default:
		return k.Next
	}
}

// Actions are those that fit the kit as it stands.
func (k *kitPage) Actions() (links []link) {
	var steps []step
	switch {
	case k.State == fulfillment.Sending || k.Reason == fulfillment.Erased:
	case k.State == fulfillment.Unconfirmed:
		steps = []step{linkKit, resendKit}
	case k.Reason == fulfillment.PossibleDuplicate:
		steps = []step{linkKit, resendKit, cancelKit}
	case k.State == fulfillment.Ordered && k.RawStatus == "": // Tasso has not confirmed the id, so it may be mistyped
		steps = []step{linkKit, replaceKit, extraKit}
	case k.State == fulfillment.Ordered:
		steps = []step{replaceKit, extraKit}
	case k.State.Stopped():
		steps = []step{retryKit, correctAddress, assignKit, linkKit}
	default:
		steps = []step{retryKit, correctAddress, assignKit, linkKit, cancelKit}
	}
	if k.Reason == fulfillment.NoSubscriber {
		steps = slices.Insert(steps, 0, addSubscriber)
	}
	return buttons(steps, kitSubject(k.Kit), k.CustomerID)
}

// stop is one stage on a kit's track.
type stop struct {
	Name    string
	At      schema.Time
	Reached bool
	Current bool
}

// Track lists the stages of a kit's life, and when this one reached each.
func (k *kitPage) Track() []stop {
	track := []stop{{Name: "Paid", At: k.PaidAt, Reached: true, Current: k.Milestone == 0}}
	for i, name := range []string{"Ordered", "Shipped", "Delivered", "At lab", "Results"} {
		milestone := fulfillment.Placed + fulfillment.Milestone(i)
		next := stop{Name: name, Reached: k.Milestone >= milestone, Current: k.Milestone == milestone}
		if at := slices.IndexFunc(k.History, func(m admin.Moment) bool {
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
	for _, line := range []string{a.FirstName + " " + a.LastName, a.Line1, a.Line2, a.City + ", " + a.Province + " " + a.ZIP, a.Country, a.Phone} {
		if line = strings.Trim(line, " ,"); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}
