package console

import (
	"fmt"
	"strings"

	"onekit/fulfillment"
	"onekit/rotation"
	"onekit/server/admin"
	"onekit/tasso"
)

type overviewPage struct {
	Status   admin.Status
	Groups   []problemGroup
	Stages   []filter
	Open     int // problems
	Underway int // kits between Tasso and a result
	Days     chart
	Renewals chart
}

func (c *console) overview(req *request) error {
	const perKind = 3
	status, err := c.admin.Status(req.ctx)
	if err != nil {
		return err
	}
	trends, err := c.admin.Trends(req.ctx)
	if err != nil {
		return err
	}
	page := overviewPage{Status: status, Stages: stageFilters(status.Stages, ""), Days: dayChart(trends.KitsPerDay), Renewals: panelChart(trends.RenewalsDue)}
	for _, kind := range status.Problems {
		page.Open += kind.Open
	}
	for _, stage := range status.Stages {
		if stage.State == fulfillment.Ordered && stage.Status != tasso.ResultsReady && !stage.Status.Troubled() {
			page.Underway += stage.Kits
		}
	}
	if page.Groups, err = c.oldestOfEach(req, status.Problems, perKind); err != nil {
		return err
	}
	return c.render(req, "overview", "Overview", page)
}

// chart is bars in percentages of their SVG, so that it fits any width with no inline style.
type chart struct {
	Bars        []bar
	Total, Most int
	Span        int // days
}

type bar struct {
	Label               string
	Value               int
	X, Y, Width, Height string
}

func (c *chart) add(label string, value int) {
	c.Bars, c.Total, c.Most = append(c.Bars, bar{Label: label, Value: value}), c.Total+value, max(c.Most, value)
}

func (c *chart) share(b bar) float64 { return float64(b.Value) / float64(max(c.Most, 1)) }

func percent(fraction float64) string { return fmt.Sprintf("%.2f%%", 100*fraction) }

func dayChart(days []fulfillment.Day) chart {
	c := chart{Span: admin.TrendDays}
	for _, d := range days {
		label, _, _ := strings.Cut(day(d.Date), ",")
		c.add(label, d.Kits)
	}
	slot := 1 / float64(len(days))
	for i := range c.Bars {
		b := &c.Bars[i]
		height := max(c.share(*b), 0.015) // a day with no kits still shows a sliver
		b.X, b.Y, b.Width, b.Height = percent(slot*(float64(i)+0.14)), percent(1-height), percent(slot*0.72), percent(height)
	}
	return c
}

func panelChart(panels []rotation.PanelCount) chart {
	c := chart{Span: admin.TrendDays}
	for _, p := range panels {
		c.add(p.Panel, p.Renewals)
	}
	for i, b := range c.Bars {
		c.Bars[i].Width = percent(c.share(b))
	}
	return c
}
