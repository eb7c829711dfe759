package rotation

import (
	"database/sql"
	"fmt"
	"slices"
	"strconv"

	"onekit/internal/catalog"
	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/subscriber"
	"onekit/schema"
)

// Paid is a charge that was paid, with what is known of the kit that it paid for.
type Paid struct {
	*inbox.Charge
	Catalog     *catalog.Catalog
	BeforeStart bool
	// KitStopped says, as a clause, why its kit was cancelled before it was sent. It is empty otherwise.
	KitStopped string
	// PanelToShip is set while its kit, which is of a panel, is yet to be sent.
	PanelToShip bool
	// KitPanel is what the kit of KitSubscription ships. It counts even if the catalog has since lost its row.
	KitPanel        string
	KitSubscription int64
}

// Apply lets a paid charge move its subscriber's rotation, at most once. It is called again whenever its kit changes.
// The charge's row and the move are in the caller's transaction, so they commit together or not at all.
func Apply(tx *schema.Tx, charge Paid) {
	p := &Processed{ChargeID: charge.ID, CustomerID: charge.CustomerID, ProcessedAt: charge.ProcessedAt, anchor: charge.Checkout, kitStopped: charge.KitStopped != ""}
	if tx.Exec(insertProcessed, p.fields()...) == 0 {
		stored, _ := GetProcessed(tx.Reader, charge.ID)
		if stored == nil {
			return // the transaction has failed
		}
		// A charge that was passed over counts once a change of catalog or cut-over has given it a panel to ship.
		passedOver := stored.Outcome == NoPanel || stored.Outcome == BeforeStart
		if !passedOver || !charge.PanelToShip || charge.BeforeStart || len(panelLines(charge)) == 0 {
			stored.kitChanged(tx, charge)
			return
		}
		journal.Close(tx, p.subject(), journal.NoPanelLine)
	}
	if charge.BeforeStart {
		p.settle(tx, BeforeStart)
		return
	}
	lines := panelLines(charge)
	person, ambiguous := matchSubscriber(tx, charge.Charge)
	var r *Rotation
	if person != nil {
		p.CustomerID = person.ID
		r, _ = Get(tx.Reader, person.ID)
	}
	if len(lines) > 0 {
		line := lines[max(slices.IndexFunc(lines, func(l panelLine) bool { return r != nil && l.subscriptionID == r.SubscriptionID }), 0)]
		p.Panel, p.SubscriptionID = line.panel, line.subscriptionID
	}

	switch {
	case len(lines) == 0:
		p.settle(tx, NoPanel)
		if r != nil && slices.ContainsFunc(charge.Lines, func(l inbox.Line) bool { return l.Subscription != 0 && l.Subscription == r.SubscriptionID }) {
			journal.Open(tx, journal.Problem{Kind: journal.NoPanelLine, Subject: p.subject(), Cause: fmt.Sprintf(
				"subscription %d of subscriber %d was charged for something that is not a panel", r.SubscriptionID, r.SubscriberID)})
		}
	case p.kitStopped:
		if p.settle(tx, TakenBack); r != nil {
			r.countTakenBack(tx)
		}
	case ambiguous:
		p.settle(tx, AmbiguousEmail)
		journal.Open(tx, journal.Problem{Kind: journal.AmbiguousEmail, Subject: p.subject(),
			Cause: "the charge names no known customer, and several subscribers have its email, so no rotation moved"})
	case r == nil:
		if person == nil {
			p.emailKey = subscriber.Key(charge.Contact.Email)
		}
		p.settle(tx, NoRotation)
	default:
		r.take(tx, p)
		if i := slices.IndexFunc(lines, func(l panelLine) bool { return l.subscriptionID != p.SubscriptionID }); i >= 0 {
			r.reportSecond(tx, lines[i].subscriptionID)
		}
	}
}

type panelLine struct {
	panel          string
	subscriptionID int64
}

func panelLines(charge Paid) (panels []panelLine) {
	for _, line := range charge.Lines {
		item, _ := charge.Catalog.Find(line.SKU, line.Variant)
		if item.Panel == "" && line.Subscription == charge.KitSubscription {
			item.Panel = charge.KitPanel
		}
		if item.Panel != "" && line.Subscription != 0 {
			panels = append(panels, panelLine{item.Panel, line.Subscription})
		}
	}
	return panels
}

func matchSubscriber(tx *schema.Tx, charge *inbox.Charge) (person *subscriber.Subscriber, ambiguous bool) {
	if person, _ = subscriber.Get(tx.Reader, charge.CustomerID); person != nil {
		return person, false
	}
	matches, _ := subscriber.WithEmail(tx.Reader, charge.Contact.Email)
	if len(matches) == 1 {
		return &matches[0], false
	}
	return nil, len(matches) > 1
}

// take puts a charge to the rotation, if it is for the rotation's subscription or its successor.
func (r *Rotation) take(tx *schema.Tx, p *Processed) {
	later, _ := schema.All(tx.Reader, (*Processed).fields,
		selectProcessed+"WHERE customer_id = ? AND processed_at > ? AND epoch IS NOT NULL ORDER BY processed_at, charge_id", r.SubscriberID, p.ProcessedAt)
	own := p.SubscriptionID == r.SubscriptionID
	switch {
	case len(later) > 0 && (!own || later[0].epoch.V != r.Epoch || later[0].anchor):
		p.settle(tx, Superseded)
		if next := later[0]; own && !next.anchor && next.Panel == p.Panel {
			// Had they come in order, the second would have been seen to repeat the first.
			journal.Open(tx, journal.Problem{Kind: journal.WrongPanel, Subject: next.subject(),
				Cause:   fmt.Sprintf("subscriber %d was charged for one panel twice running", r.SubscriberID),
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
		r.adopt(p.SubscriptionID)
	case r.Cancelled && p.ProcessedAt > r.StatusAt:
		r.Cancelled, r.StatusAt = false, p.ProcessedAt // it has been billed since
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
			journal.Close(tx, p.subject(), journal.WrongPanel)
		}
		journal.Announce(tx,
			journal.Entry{Subject: r.subject(), Event: journal.RotationAdvanced, ChargeID: p.ChargeID, Text: fmt.Sprintf(
				"charge %d paid for %s; next is %s, in cycle %d", p.ChargeID, p.Panel, r.NextPanel(), r.Cycle)},
			journal.Notice{Instance: strconv.FormatInt(p.ChargeID, 10), CustomerID: r.SubscriberID, ChargeID: p.ChargeID,
				Panel: p.Panel, NextPanel: r.NextPanel(), Position: r.Position, Cycle: r.Cycle})
	default:
		journal.Open(tx, journal.Problem{Kind: journal.WrongPanel, Subject: p.subject(),
			Cause:   fmt.Sprintf("subscriber %d was charged for another panel than the one due", r.SubscriberID),
			Private: fmt.Sprintf("paid for %s while %s was due", p.Panel, due)})
	}
}

func (r *Rotation) reportSecond(tx *schema.Tx, subscriptionID int64) {
	journal.Open(tx, journal.Problem{Kind: journal.SecondSubscription, Subject: r.subject(), Cause: fmt.Sprintf(
		"subscription %d was charged for a panel, but the rotation follows subscription %d", subscriptionID, r.SubscriptionID)})
}

// applyParked applies the newest of the charges that were set aside with an outcome, once.
func (r *Rotation) applyParked(tx *schema.Tx, outcome Outcome, email string) {
	parked, _ := schema.All(tx.Reader, (*Processed).fields, selectProcessed+"WHERE outcome = ?3 AND (customer_id = ?1 OR email_key = ?2) ORDER BY processed_at DESC, charge_id DESC", r.SubscriberID, subscriber.Key(email), string(outcome))
	applied := false
	for i := range parked {
		p := &parked[i]
		// An email counts only for a charge whose customer id names no subscriber.
		if other, _ := subscriber.Get(tx.Reader, p.CustomerID); other != nil && other.ID != r.SubscriberID {
			continue
		}
		p.CustomerID, p.emailKey = r.SubscriberID, ""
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
