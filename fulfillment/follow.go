package fulfillment

import (
	"cmp"
	"fmt"
	"time"

	"onekit/internal/journal"
	"onekit/schema"
	"onekit/tasso"
)

const (
	shipWithin   = 5 * 24 * time.Hour
	arriveWithin = 10 * 24 * time.Hour
	remindAfter  = 14 * 24 * time.Hour
)

var byOnekit = journal.Operator{}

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

func dead(status tasso.Status) bool {
	return status == tasso.Cancelled || status == tasso.Rejected || status == tasso.Returned || status == tasso.Failed
}

// Troubled reports whether a status needs a person.
func Troubled(status tasso.Status) bool {
	return dead(status) || status == tasso.Delayed || status == tasso.Problem
}

func finished(status tasso.Status) bool { return dead(status) || status == tasso.ResultsReady }

// own makes a Tasso order the kit's, however we came to know that it is.
func (k *Kit) own(tx *schema.Tx, order *TassoOrder, by journal.Operator, how string) {
	if k.State != Sending && k.State != Ordered && k.Doubts > 0 {
		k.Doubts-- // one of the sends in doubt has been found
	}
	order.KitID = k.ID
	order.PatientID = cmp.Or(order.PatientID, patientIDOf(tx, k.CustomerID))
	order.scheduleFetch(tx.Now)
	order.save(tx)

	first := k.State != Ordered
	if first && k.State != Sending && k.Configuration != "" {
		// It was one of the candidates. Any other may be a second kit.
		others, _ := Candidates(tx.Reader, k)
		for _, other := range others {
			other.Vetted = false
			other.save(tx)
		}
	}
	k.TassoOrderID, k.OrderedAt, k.Milestone, k.Status = order.ID, tx.Now, Placed, ""
	if order.Status == tasso.Accepted && !k.Overrides.Imported {
		k.Status = tasso.Accepted
	}
	k.WatchAt = tx.Now.Add(shipWithin)
	k.move(tx, Ordered, "", "")

	entry := by.Did(k.Subject(), journal.KitOrdered, how)
	if k.Overrides.Imported {
		journal.Record(tx, entry) // the previous system has told everyone
	} else {
		journal.Announce(tx, entry, k.notice(order))
	}
	if !first {
		k.closeTrouble(tx)
	}
	if order.Status != k.Status || order.ReplacedBy != "" {
		k.follow(tx, order)
	}
	wakeBehind(tx, k.CustomerID)
}

func patientIDOf(tx *schema.Tx, customerID int64) string {
	id, _ := PatientID(tx.Reader, customerID)
	return id
}

func (k *Kit) notice(order *TassoOrder) journal.Notice {
	notice := journal.Notice{CustomerID: k.CustomerID, TassoOrderID: order.ID}
	// A replacement made in Tasso's portal is a new parcel, with events of its own.
	if order.Replaces != "" && order.Replaces != k.Replaces {
		notice.Instance = order.ID
	}
	return notice
}

func (k *Kit) closeTrouble(tx *schema.Tx) {
	journal.Close(tx, k.Subject(), journal.KitTrouble, journal.NotShipped, journal.StuckInTransit, journal.TassoOrderMissing)
}

// follow brings a kit up to date with its Tasso order.
func (k *Kit) follow(tx *schema.Tx, order *TassoOrder) {
	if order.ReplacedBy != "" && k.followReplacement(tx, order.ID, order.ReplacedBy) || order.Status == k.Status {
		return
	}
	// What an imported kit did before we first heard of it is not news.
	news := !k.Overrides.Imported || k.Status != ""
	if k.Status == tasso.Accepted {
		wakeBehind(tx, k.CustomerID)
	}
	k.Status = order.Status
	text := "Tasso reports " + order.RawStatus
	reached := milestoneOf(order.Status)
	if !news || reached <= k.Milestone {
		k.record(tx, "kit.status", text)
		k.Milestone = max(k.Milestone, reached)
	}
	// Several stages may pass between two polls, and each gets its event.
	for k.Milestone < reached {
		k.Milestone++
		journal.Announce(tx, journal.Entry{Subject: k.Subject(), Event: k.Milestone.Event(), Text: text}, k.notice(order))
	}

	since := cmp.Or(order.ChangedAt, tx.Now)
	switch {
	case k.Status == tasso.Accepted || k.Status == tasso.PendingFulfillment:
		k.WatchAt = k.OrderedAt.Add(shipWithin)
	case k.Status == tasso.InTransitToPatient || k.Status == tasso.InTransitToLab:
		k.WatchAt = since.Add(arriveWithin)
	case k.Status == tasso.AtPatient && (news || since.Add(remindAfter) > tx.Now):
		k.WatchAt = since.Add(remindAfter)
	default:
		k.WatchAt = 0
	}
	k.save(tx)
	k.reviewTrouble(tx, order)
}

func (k *Kit) reviewTrouble(tx *schema.Tx, order *TassoOrder) {
	switch {
	case !Troubled(k.Status) && k.Milestone == Placed:
		journal.Close(tx, k.Subject(), journal.KitTrouble, journal.TassoOrderMissing)
	case !Troubled(k.Status):
		k.closeTrouble(tx)
	case k.Status == tasso.Cancelled && wasTakenBack(tx, k):
		// A person has done what that problem asked.
		k.closeTrouble(tx)
		journal.Close(tx, k.Subject(), journal.CancelledAfterSend)
	case !replacedByUs(tx, order.ID):
		journal.Open(tx, k.problem(journal.KitTrouble, fmt.Sprintf("Tasso order %s is %q", order.ID, order.RawStatus)))
	}
}

func wasTakenBack(tx *schema.Tx, k *Kit) bool {
	found, _ := schema.Value[bool](tx.Reader, "SELECT 1 FROM problems WHERE subject = ? AND kind = ? LIMIT 1", k.Subject(), journal.CancelledAfterSend)
	return found
}

func replacedByUs(tx *schema.Tx, tassoOrderID string) bool {
	found, _ := hasReplacementKit(tx.Reader, tassoOrderID)
	return found
}

func hasReplacementKit(r schema.Reader, tassoOrderID string) (bool, error) {
	return schema.Value[bool](r, "SELECT 1 FROM kits WHERE replaces = ?", tassoOrderID)
}

// followReplacement moves the kit to the order that replaced its own in Tasso's
// portal. A replacement that an operator ordered here is a kit of its own.
func (k *Kit) followReplacement(tx *schema.Tx, oldID, newID string) bool {
	replacement := tassoOrderOrStub(tx, newID)
	if k.TassoOrderID != oldID || replacement.KitID != 0 || replacedByUs(tx, oldID) {
		return false
	}
	replacement.Replaces = oldID
	k.Overrides.Imported = false
	k.own(tx, replacement, byOnekit, fmt.Sprintf("Tasso order %s was replaced by %s in Tasso's portal", oldID, newID))
	return true
}
