package rotation

import (
	"database/sql"
	"fmt"
	"strconv"

	"onekit/internal/journal"
	"onekit/internal/subscriber"
	"onekit/schema"
)

// take puts a charge to the rotation, if it is for the rotation's subscription or its successor.
func (r *Rotation) take(tx *schema.Tx, p *Processed) {
	later, _ := schema.All(tx.Reader, (*Processed).fields,
		selectProcessed+"WHERE person = ? AND processed_at > ? AND epoch IS NOT NULL ORDER BY processed_at, charge_id", r.SubscriberID, p.ProcessedAt)
	own := p.SubscriptionID == r.SubscriptionID
	switch {
	case len(later) > 0 && (!own || later[0].epoch.V != r.Epoch || later[0].anchor):
		p.settle(tx, Superseded)
		if next := later[0]; own && !next.anchor && next.Panel == p.Panel {
			// Had they come in order, the second would have been seen to repeat the first.
			openForLine(tx, journal.Problem{Kind: journal.WrongPanel, Subject: next.subject(),
				Cause:   fmt.Sprintf("subscriber %s was charged for one panel twice running", r.SubscriberID),
				Private: fmt.Sprintf("charge %d paid for %s too", p.ChargeID, p.Panel)})
		}
		return
	case !own && (r.SubscriptionID != 0 && !r.Cancelled || taken(tx, p.SubscriptionID, r.SubscriberID)):
		p.settle(tx, SecondSubscription)
		r.reportSecond(tx, p.SubscriptionID)
		return
	case !own:
		// A new subscription starts on whichever panel the customer picked.
		p.anchor = p.anchor || r.SubscriptionID != 0
		r.adopt(tx, p.SubscriptionID)
	case r.Cancelled && p.ProcessedAt > r.StatusAt:
		r.Cancelled, r.StatusAt = false, p.ProcessedAt // it has been billed since
		r.shareSubscription(tx)
	}

	// A charge that comes late is put in its place, and those after it are
	// taken again. So the result does not depend on the order of arrival.
	read := r.Place
	if len(later) > 0 {
		r.Place = later[0].from
	}
	r.step(tx, p)
	for i := range later {
		r.step(tx, &later[i])
	}
	r.RenewsOn = "" // until the swap's reply names the next one
	r.wantSwap(tx)
	r.save(tx, read)
	if p.Outcome == WrongPanel || len(later) > 0 {
		r.countTakenBack(tx)
	}
}

// step moves the rotation in memory, and records what the charge did if that is news.
func (r *Rotation) step(tx *schema.Tx, p *Processed) {
	was, due := p.Outcome, r.NextPanel()
	p.from, p.epoch = r.Place, sql.Null[int64]{V: r.Epoch, Valid: true}
	r.Place, p.Outcome = Step(r.Panels, r.Place, p.Panel, p.anchor)
	tx.Exec(replaceProcessed, p.fields()...)
	switch p.Outcome {
	case was:
	case Advanced:
		if was == WrongPanel {
			p.closeForLine(tx, p.subject(), journal.WrongPanel)
		}
		journal.Announce(tx,
			journal.Entry{Subject: r.subject(), Event: journal.RotationAdvanced, ChargeID: p.ChargeID, Text: fmt.Sprintf(
				"charge %d paid for %s; next is %s, in cycle %d", p.ChargeID, p.Panel, r.NextPanel(), r.Cycle)},
			journal.Notice{Instance: strconv.FormatInt(p.ChargeID, 10), CustomerID: r.SubscriberID.Account(), Person: r.otherPerson(), ChargeID: p.ChargeID,
				Panel: p.Panel, NextPanel: r.NextPanel(), Position: r.Position, Cycle: r.Cycle})
	default:
		openForLine(tx, journal.Problem{Kind: journal.WrongPanel, Subject: p.subject(),
			Cause:   fmt.Sprintf("subscriber %s was charged for another panel than the one due", r.SubscriberID),
			Private: fmt.Sprintf("paid for %s while %s was due", p.Panel, due)})
	}
}

func (r *Rotation) reportSecond(tx *schema.Tx, subscriptionID int64) {
	journal.Open(tx, journal.Problem{Kind: journal.NotRotated, Subject: r.subject(), Cause: fmt.Sprintf(
		"subscription %d was charged for a panel, but the rotation follows subscription %d", subscriptionID, r.SubscriptionID)})
}

// applyParked applies the newest of the charges that were set aside with an outcome, once.
func (r *Rotation) applyParked(tx *schema.Tx, outcome Outcome, email string) {
	parked, _ := schema.All(tx.Reader, (*Processed).fields, selectProcessed+"WHERE outcome = ?3 AND (person = ?1 OR email_key = ?2) ORDER BY processed_at DESC, charge_id DESC", r.SubscriberID, subscriber.Key(email), string(outcome))
	applied := false
	for i := range parked {
		p := &parked[i]
		// An email counts only for a charge whose customer id names no subscriber.
		if other, _ := subscriber.Get(tx.Reader, p.Person); other != nil && other.ID != r.SubscriberID {
			continue
		}
		p.Person, p.emailKey = r.SubscriberID, ""
		switch {
		case applied:
			p.settle(tx, Superseded)
		case p.kitStopped:
			p.settle(tx, TakenBack)
		default:
			p.anchor, applied = true, true
			r.take(tx, p)
		}
	}
}
