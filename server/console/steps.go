package console

import (
	"strings"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/subscriber"
	"onekit/server/admin"
)

// pageSteps are the steps that a kind of problem may name, besides admin.KitActions.
// In a path {subject} stands for the subject's own page, and {customer} for the customer's id.
var pageSteps = map[string]link{
	"ship-anyway":     {Text: "Ship anyway", Path: "{subject}/retry"},
	"same-person":     {Text: admin.RetryButton(fulfillment.LikelyGift), Path: "{subject}/retry"},
	"add-person":      {Text: "Add them", Path: "{subject}/add-person"},
	"write-off":       {Text: "Write off", Path: "{subject}/cancel", Danger: true},
	"add-subscriber":  {Text: "Add the subscriber", Path: "/subscribers/new?customer={customer}"},
	"edit-subscriber": {Text: "Edit the subscriber", Path: "/subscribers/{customer}/edit"},
	"set-next-panel":  {Text: "Set the next panel", Path: "/subscribers/{customer}/next-panel"},
	"download-data":   {Text: "Download their data", Path: "/subscribers/{customer}/data"},
	"see-catalog":     {Text: "See the catalog", Path: "/catalog"},
	"see-rotation":    {Text: "See the rotation", Path: "/subscribers/{customer}"},
	"replay":          {Text: "Replay", Path: "{subject}/replay"},
	"resume":          {Text: "Resume", Path: "/service/resume"},
	"see-service":     {Text: "See the service", Path: "/service"},
	"see-unsent":      {Text: "See what waits", Path: "/notifications?show=unsent"},
}

// buttons returns a link for each step, apart from those that need a customer if there is none.
func buttons(steps []string, subject journal.Subject, customerID subscriber.ID) (links []link) {
	blanks := strings.NewReplacer("{subject}", subjectPath(subject), "{customer}", string(customerID))
	for _, name := range steps {
		step := pageSteps[name]
		if action, ok := admin.FindKitAction(name); ok {
			step = link{action.Button, "{subject}/" + name, action.Danger}
		}
		if customerID != "" || !strings.Contains(step.Path, "{customer}") {
			links = append(links, link{step.Text, blanks.Replace(step.Path), step.Danger})
		}
	}
	return links
}
