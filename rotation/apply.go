package rotation

import (
	"cmp"
	"database/sql"
	"fmt"
	"slices"

	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/subscriber"
	"onekit/schema"
)

// Paid is a charge that was paid.
type Paid struct {
	*inbox.Charge
	BeforeStart bool
	Panels      []PaidPanel
}

// PaidPanel is one subscription's line of a charge, with what is known of the kit that it paid for.
type PaidPanel struct {
	SubscriptionID int64
	Panel          string
	// Person is whose the subscription is. If that is empty and not Undecided, it is the charge's customer's.
	Person    subscriber.ID
	Undecided bool
	Stopped   string // why its kit was cancelled before it was sent, as a clause
	ToShip    bool   // its kit is yet to be sent
}

// Apply lets each panel of a paid charge move its person's rotation, at most once. It is called again whenever a kit of the charge changes.
// A line's row and its move are in the caller's transaction, so they commit together or not at all.
func Apply(tx *schema.Tx, charge Paid) {
	stored, _ := OfCharge(tx.Reader, charge.ID)
	if len(stored) == 0 && len(charge.Panels) == 0 {
		charge.recordNoPanel(tx)
	}
	for _, line := range charge.Panels {
		if i := slices.IndexFunc(stored, func(p Processed) bool { return p.SubscriptionID == line.SubscriptionID }); i >= 0 {
			stored[i].kitChanged(tx, charge, line)
			stored[i].noteUnrotated(tx, line)
			continue
		}
		// A panel that the catalog gained later counts only if its kit ships.
		if len(stored) > 0 && !line.ToShip {
			continue
		}
		p := charge.newRow(line)
		if tx.Exec(insertProcessed, p.fields()...) == 1 {
			tx.Exec("DELETE FROM processed_charges WHERE charge_id = ? AND subscription_id = 0", charge.ID)
			journal.Close(tx, p.subject(), journal.NoPanelLine)
			p.count(tx, charge, line)
			p.noteUnrotated(tx, line)
		}
	}
}

// noteUnrotated records the subscription of someone who has no rotation, so that a second one of theirs is asked about too.
func (p *Processed) noteUnrotated(tx *schema.Tx, line PaidPanel) {
	if p.Outcome == NoRotation && line.Person != "" && line.ToShip {
		if active, _ := subscriber.ActiveSubscription(tx.Reader, line.Person); active == 0 {
			subscriber.SetActive(tx, line.Person, line.SubscriptionID, true)
		}
	}
}

func (charge Paid) newRow(line PaidPanel) *Processed {
	return &Processed{
		ChargeID: charge.ID, SubscriptionID: line.SubscriptionID, Panel: line.Panel, Person: subscriber.Holder(charge.CustomerID),
		ProcessedAt: charge.ProcessedAt, anchor: charge.Checkout, kitStopped: line.Stopped != "",
	}
}

func (charge Paid) recordNoPanel(tx *schema.Tx) {
	p := charge.newRow(PaidPanel{})
	if charge.BeforeStart {
		p.settle(tx, BeforeStart)
		return
	}
	p.settle(tx, NoPanel)
	for _, line := range charge.Lines {
		if r, _ := OfSubscription(tx.Reader, line.Subscription); r != nil {
			journal.Open(tx, journal.Problem{Kind: journal.NoPanelLine, Subject: p.subject(), Cause: fmt.Sprintf(
				"subscription %d of subscriber %s was charged for something that is not a panel", r.SubscriptionID, r.SubscriberID)})
		}
	}
}

// count finds the rotation that a line is for, and puts the line to it.
func (p *Processed) count(tx *schema.Tx, charge Paid, line PaidPanel) {
	person, ambiguous := findPerson(tx, charge.Charge, line)
	p.Person, p.emailKey = cmp.Or(person, p.Person), ""
	switch {
	case charge.BeforeStart:
		p.settle(tx, BeforeStart)
		return
	case line.Undecided:
		p.settle(tx, Undecided)
		return
	}
	r := rotationFor(tx, person, charge, p)
	switch {
	case p.kitStopped:
		if p.settle(tx, TakenBack); r != nil {
			r.countTakenBack(tx)
		}
	case ambiguous:
		p.settle(tx, AmbiguousEmail)
		journal.Open(tx, journal.Problem{Kind: journal.AmbiguousEmail, Subject: p.subject(),
			Cause: "the charge names no known customer, and several subscribers have its email, so no rotation moved"})
	case r == nil:
		if person == "" {
			p.emailKey = subscriber.Key(charge.Contact.Email)
		}
		p.settle(tx, NoRotation)
	default:
		r.take(tx, p)
	}
}

// findPerson returns the line's person, else the subscription's, else the charge's customer, else the one account holder with its email.
func findPerson(tx *schema.Tx, charge *inbox.Charge, line PaidPanel) (person subscriber.ID, ambiguous bool) {
	tied, _ := subscriber.GetSubscription(tx.Reader, line.SubscriptionID)
	if record, _ := subscriber.Get(tx.Reader, cmp.Or(line.Person, tied.Person, subscriber.Holder(charge.CustomerID))); record != nil {
		return record.ID, false
	} else if tied.Person != "" {
		return "", false
	}
	matches, _ := subscriber.WithEmail(tx.Reader, charge.Contact.Email)
	if matches = slices.DeleteFunc(matches, func(s subscriber.Subscriber) bool { return s.ID.Number() > 1 }); len(matches) == 1 {
		return matches[0].ID, false
	}
	return "", len(matches) > 1
}

// rotationFor returns a person's rotation, or nil. If a subscription has been tied to them, any other rotation
// lets go of it. Someone other than the buyer who has no rotation gets one with the buyer's order of panels.
func rotationFor(tx *schema.Tx, person subscriber.ID, charge Paid, p *Processed) *Rotation {
	r, _ := Get(tx.Reader, person)
	tied, _ := subscriber.GetSubscription(tx.Reader, p.SubscriptionID)
	chosen := tied.Chosen && tied.Person == person
	if !chosen && (r != nil || person.Number() == 1) {
		return r
	}
	model, _ := OfSubscription(tx.Reader, p.SubscriptionID)
	if chosen && model != nil && model.SubscriberID != person {
		model.adopt(tx, 0)
		model.SwapAt = 0
		model.save(tx, model.Place)
		journal.Record(tx, journal.Entry{Subject: model.subject(), Event: "rotation.subscription", Text: fmt.Sprintf("subscription %d is now subscriber %s's", p.SubscriptionID, person)})
	} else {
		model, _ = Get(tx.Reader, subscriber.Holder(charge.CustomerID))
	}
	if r == nil && model != nil {
		r = &Rotation{SubscriberID: person, Panels: model.Panels, Place: Place{Cycle: 1}}
		r.insert(tx, journal.Operator{})
	}
	return r
}

// kitChanged deals with a line whose kit has been given to someone else, cancelled, or taken up again.
func (p *Processed) kitChanged(tx *schema.Tx, charge Paid, line PaidPanel) {
	stoppedChanged := p.kitStopped != (line.Stopped != "")
	p.kitStopped = line.Stopped != ""
	waits := p.Outcome == NoRotation || p.Outcome == AmbiguousEmail
	switch {
	case p.Outcome == Undecided && !line.Undecided, waits && line.Undecided, p.Outcome == BeforeStart && !charge.BeforeStart && line.ToShip:
		p.count(tx, charge, line)
	case line.ToShip && line.Person != "" && line.Person != p.Person && p.Outcome != BeforeStart:
		if p.withdraw(tx) {
			p.count(tx, charge, line)
		} else {
			rotationFor(tx, line.Person, charge, p) // later charges have built on it, but the next one is theirs
		}
	case stoppedChanged:
		tx.Exec(replaceProcessed, p.fields()...)
		if p.kitStopped && p.Outcome == Advanced {
			openForLine(tx, journal.Problem{Kind: journal.PanelOwed, Subject: journal.Order(charge.OrderID), Instance: tx.Now.String(),
				Cause: fmt.Sprintf("%s, but charge %d had already moved subscriber %s past its panel", line.Stopped, p.ChargeID, p.Person)})
		} else {
			p.closeForLine(tx, journal.Order(charge.OrderID), journal.PanelOwed)
		}
		if !p.kitStopped && p.Outcome == TakenBack {
			p.count(tx, charge, line)
		}
	}
}

// withdraw takes back what a line did to its person's rotation, unless something has happened to that since.
func (p *Processed) withdraw(tx *schema.Tx) bool {
	if r, _ := Get(tx.Reader, p.Person); r != nil && p.Outcome == Advanced {
		if p.epoch.V != r.Epoch || p.from.Steps+1 != r.Steps {
			return false
		}
		read := r.Place
		r.Place = p.from
		r.Epoch++ // earlier charges that come late can't be put in their place any more
		r.save(tx, read)
		journal.Record(tx, journal.Entry{Subject: r.subject(), Event: "rotation.stepped_back", Text: fmt.Sprintf("charge %d is someone else's, so next is %s again", p.ChargeID, r.NextPanel())})
	}
	p.closeForLine(tx, p.subject(), journal.WrongPanel)
	journal.Close(tx, p.subject(), journal.AmbiguousEmail)
	p.Outcome, p.epoch = "", sql.Null[int64]{}
	return true
}
