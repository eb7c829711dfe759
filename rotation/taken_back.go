package rotation

import (
	"fmt"

	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/schema"
)

// countTakenBack lets a charge that was taken back move the rotation after all,
// if the next charge shows that the subscription did move past its panel. A file
// that was put back hears of a payment and its refund together, though a swap came between them.
func (r *Rotation) countTakenBack(tx *schema.Tx) {
	history, _ := ChargesOf(tx.Reader, r.SubscriberID)
	var run []Processed // taken back since the last charge that was put to the rotation
	for _, p := range history {
		switch {
		case p.SubscriptionID != r.SubscriptionID, p.ProcessedAt < r.MovedAt: // a person's move settles whatever came before it
		case p.Outcome == TakenBack:
			run = append(run, p)
		case p.Outcome == WrongPanel && p.epoch.V == r.Epoch:
			if first := r.firstStepTo(p, run); first != nil {
				r.reportOwed(tx, first)
				r.take(tx, first) // which looks again, for the rest of the run
				return
			}
			run = nil
		default:
			run = nil
		}
	}
}

// firstStepTo returns the first of the charges that would have made p's panel the one due, or nil.
func (r *Rotation) firstStepTo(p Processed, charges []Processed) (first *Processed) {
	place := p.from
	for i, charge := range charges {
		var outcome Outcome
		if place, outcome = Step(r.Panels, place, charge.Panel, charge.anchor); outcome == Advanced && first == nil {
			first = &charges[i]
		}
		if r.Panels[place.Position] == p.Panel {
			return first
		}
	}
	return nil
}

func (r *Rotation) reportOwed(tx *schema.Tx, p *Processed) {
	if charge, _ := inbox.GetCharge(tx.Reader, p.ChargeID); charge != nil {
		openForLine(tx, journal.Problem{Kind: journal.PanelOwed, Subject: journal.Order(charge.OrderID), Cause: fmt.Sprintf(
			"charge %d was taken back, but subscriber %s has since been charged for a later panel", p.ChargeID, r.SubscriberID)})
	}
}
