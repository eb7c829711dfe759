package fulfillment

import (
	"onekit/internal/journal"
	"onekit/tasso"
)

// Milestone is a stage that a kit reaches once.
type Milestone int

// The milestones, in order.
const (
	Placed Milestone = iota + 1
	Shipped
	Delivered
	AtLab
	ResultsReady
)

// Event names the milestone in the history and in notifications.
func (m Milestone) Event() string {
	return [...]string{"", journal.KitOrdered, journal.KitShipped, journal.KitDelivered, journal.KitAtLab, journal.KitResultsReady}[m]
}

func milestoneOf(status tasso.Status) Milestone {
	switch status {
	case tasso.InTransitToPatient:
		return Shipped
	case tasso.AtPatient, tasso.InTransitToLab:
		return Delivered
	case tasso.AtLab:
		return AtLab
	case tasso.ResultsReady:
		return ResultsReady
	default:
		return Placed
	}
}
