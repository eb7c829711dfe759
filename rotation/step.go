package rotation

import "slices"

// Outcome is what a paid charge did.
type Outcome string

// The outcomes of a charge. Only the first moves a rotation.
const (
	Advanced           Outcome = "advanced"
	WrongPanel         Outcome = "wrong_panel"
	NoPanel            Outcome = "no_panel"
	SecondSubscription Outcome = "second_subscription"
	NoRotation         Outcome = "no_rotation" // yet: it waits for one
	Undecided          Outcome = "undecided"
	AmbiguousEmail     Outcome = "ambiguous_email"
	Superseded         Outcome = "superseded"
	TakenBack          Outcome = "taken_back"
	BeforeStart        Outcome = "before_start"
)

var outcomeTexts = map[Outcome]string{
	Advanced:           "it moved the rotation",
	WrongPanel:         "it paid for another panel than the one due, which is still owed",
	NoPanel:            "it has no subscription line for a panel",
	SecondSubscription: "it is for a second panel subscription",
	NoRotation:         "its subscriber has no rotation yet",
	Undecided:          "it is not yet settled whose kit it paid for",
	AmbiguousEmail:     "several subscribers have its email",
	Superseded:         "a newer charge has set the rotation",
	TakenBack:          "its kit was cancelled unsent, so the panel is still owed",
	BeforeStart:        "it was paid before the cut-over",
}

// Text is the outcome as a clause.
func (o Outcome) Text() string { return outcomeTexts[o] }

// Step returns where a charge for panel leaves a rotation. An anchor, such as a
// checkout, sets the position whichever panel was due, and so does the first charge.
func Step(panels []string, from Place, panel string, anchor bool) (Place, Outcome) {
	paid := from.Position
	if panels[paid] != panel {
		if paid = slices.Index(panels, panel); paid < 0 || !anchor && from.Steps > 0 {
			return from, WrongPanel
		}
	}
	next := Place{Position: paid + 1, Cycle: from.Cycle, Steps: from.Steps + 1}
	if next.Position == len(panels) {
		next.Position, next.Cycle = 0, next.Cycle+1
	}
	return next, Advanced
}
