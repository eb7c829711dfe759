// Package rotation moves each subscriber to their next panel, once for each
// paid charge, and keeps their Recharge subscription on that panel.
package rotation

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/subscriber"
	"onekit/schema"
)

// Place is where a rotation stands.
type Place struct {
	Position int // of the panel that the next charge should ship, from 0
	Cycle    int // from 1
	Steps    int // charges that have moved it
}

// Rotation is one subscriber's order of panels.
type Rotation struct {
	SubscriberID subscriber.ID
	Panels       []string
	Place
	// Epoch grows when anything but a charge moves the rotation.
	Epoch   int64
	MovedAt schema.Time // when that last happened

	SubscriptionID int64
	Cancelled      bool
	Succeeded      []int64 // subscriptions that ended, and gave way to another
	StatusAt       schema.Time
	SwapAt         schema.Time // zero unless a swap is due
	SwapAttempts   int
	SwapError      string // of the last try, for operators only
	SeenVariant    int64
	UnknownVariant bool // SeenVariant is no panel in the catalog
	SeenAt         schema.Time
	RenewsOn       string
}

const (
	progress        = "panels, position, cycle, steps, epoch, subscription_id, cancelled, succeeded, status_at, swap_at, swap_attempts, seen_variant, seen_at, renews_on, moved_at, swap_error, unknown_variant"
	columns         = "subscriber_id, " + progress
	selectRotations = "SELECT " + columns + " FROM rotations "
)

var (
	insertRotation = "INSERT INTO rotations (" + columns + ", next_panel) VALUES (" + schema.Placeholders(columns) + ", ?)"
	updateRotation = "UPDATE rotations SET (" + progress + ", next_panel) = (" + schema.Placeholders(progress) + ", ?) " +
		"WHERE subscriber_id = ? AND position = ? AND cycle = ?"
)

func (r *Rotation) fields() []any {
	return []any{&r.SubscriberID, schema.JSON(&r.Panels), &r.Position, &r.Cycle, &r.Steps, &r.Epoch, schema.Null(&r.SubscriptionID),
		&r.Cancelled, schema.JSON(&r.Succeeded), &r.StatusAt, &r.SwapAt, &r.SwapAttempts, schema.Null(&r.SeenVariant), &r.SeenAt, &r.RenewsOn,
		&r.MovedAt, &r.SwapError, &r.UnknownVariant}
}

// Get returns a subscriber's rotation, or nil.
func Get(r schema.Reader, subscriberID subscriber.ID) (*Rotation, error) {
	return schema.One(r, (*Rotation).fields, selectRotations+"WHERE subscriber_id = ?", subscriberID)
}

// OfSubscription returns the rotation that swaps a subscription, or nil.
func OfSubscription(r schema.Reader, subscriptionID int64) (*Rotation, error) {
	return schema.One(r, (*Rotation).fields, selectRotations+"WHERE subscription_id = ?", subscriptionID)
}

// NextPanel is the panel that the next charge should ship.
func (r *Rotation) NextPanel() string { return r.Panels[r.Position] }

func (r *Rotation) subject() journal.Subject { return r.SubscriberID.Subject() }

// save writes the rotation, only where it still stands as it was read.
func (r *Rotation) save(tx *schema.Tx, read Place) {
	tx.ExecOne(updateRotation, append(r.fields()[1:], r.NextPanel(), r.SubscriberID, read.Position, read.Cycle)...)
	journal.Sync(tx, r.subject(), r.problems(tx), func(kind journal.Kind) bool { return kind == journal.VariantDesync || kind == journal.UnknownVariant })
}

// problems returns those that should be open about the rotation's subscription.
func (r *Rotation) problems(tx *schema.Tx) (want []journal.Problem) {
	if r.SwapAt != 0 && r.SwapError != "" {
		outage, _ := journal.OutageOf(tx.Reader, journal.Vendor(vendor))
		want = append(want, journal.Problem{Kind: journal.VariantDesync, Subject: r.subject(), Private: r.SwapError, Excused: r.SwapAttempts < desyncAfter || outage.Ongoing,
			Cause: fmt.Sprintf("subscription %d could not be swapped to the next panel, so its renewal may ship the wrong one", r.SubscriptionID)})
	}
	if r.UnknownVariant && !r.Cancelled {
		want = append(want, journal.Problem{Kind: journal.UnknownVariant, Subject: r.subject(), Private: fmt.Sprint("variant ", r.SeenVariant),
			Cause: fmt.Sprintf("subscription %d holds a variant that is no panel in the catalog", r.SubscriptionID)})
	}
	return want
}

// wantSwap marks a swap as due. It is saved with the change that calls for it, so no crash can come between.
func (r *Rotation) wantSwap(tx *schema.Tx) {
	if !r.Cancelled {
		r.SwapAt, r.SwapAttempts = tx.Now, 0
	}
}

// ErrSubscriptionTaken means that a subscription belongs to another subscriber's rotation.
var ErrSubscriptionTaken = errors.New("that Recharge subscription is another subscriber's")

func taken(tx *schema.Tx, subscriptionID int64, subscriberID subscriber.ID) bool {
	owner, _ := schema.Value[subscriber.ID](tx.Reader, "SELECT subscriber_id FROM rotations WHERE subscription_id = ?", subscriptionID)
	return owner != "" && owner != subscriberID
}

// Create starts a rotation, and applies the newest charge that was waiting for
// it. It asks for no swap, so that a stale import can't rewrite subscriptions.
func Create(tx *schema.Tx, by journal.Operator, r Rotation, email string) error {
	if taken(tx, r.SubscriptionID, r.SubscriberID) {
		return ErrSubscriptionTaken
	}
	r.insert(tx, by)
	r.applyParked(tx, NoRotation, email)
	if r.SubscriberID.Number() == 1 {
		r.shareWithAccount(tx)
	}
	return nil
}

// shareWithAccount gives the holder's order of panels to the others on the account whose charges were waiting for a rotation.
func (r *Rotation) shareWithAccount(tx *schema.Tx) {
	from, to := subscriber.AccountRange(r.SubscriberID.Account())
	waiting, _ := schema.Column[subscriber.ID](tx.Reader, `SELECT DISTINCT person FROM processed_charges WHERE person > ? AND person < ? AND outcome = ?
		AND NOT EXISTS (SELECT 1 FROM rotations WHERE subscriber_id = person)`, from, to, string(NoRotation))
	for _, person := range waiting {
		if record, _ := subscriber.Get(tx.Reader, person); record != nil {
			tx.Fail(Create(tx, journal.Operator{}, Rotation{SubscriberID: person, Panels: r.Panels, Place: Place{Cycle: 1}}, ""))
		}
	}
}

func (r *Rotation) insert(tx *schema.Tx, by journal.Operator) {
	tx.Exec(insertRotation, append(r.fields(), r.NextPanel())...)
	if r.SubscriptionID != 0 {
		r.shareSubscription(tx)
	}
	journal.Record(tx, by.Did(r.subject(), "rotation.created", fmt.Sprintf("next is %s, in cycle %d", r.NextPanel(), r.Cycle)))
}

// shareSubscription records whose the rotation's subscription is, and whether it is active, for the rules about kits.
func (r *Rotation) shareSubscription(tx *schema.Tx) {
	subscriber.SetActive(tx, r.SubscriberID, r.SubscriptionID, !r.Cancelled)
}

// otherPerson is the subscriber's id, unless they are the holder of their account.
func (r *Rotation) otherPerson() string {
	if r.SubscriberID.Number() == 1 {
		return ""
	}
	return string(r.SubscriberID)
}

// Reorder changes the order of panels. The next panel stays next if it is still there.
func (r *Rotation) Reorder(tx *schema.Tx, by journal.Operator, panels []string) {
	r.moveTo(tx, by, "rotation.reordered", panels, max(slices.Index(panels, r.NextPanel()), 0), false)
}

// SetNext makes a panel of the rotation the next one.
func (r *Rotation) SetNext(tx *schema.Tx, by journal.Operator, position int) {
	// Swap even to the same panel: a person may be correcting what Recharge holds.
	r.moveTo(tx, by, "rotation.moved", r.Panels, position, true)
}

func (r *Rotation) moveTo(tx *schema.Tx, by journal.Operator, event string, panels []string, position int, swap bool) {
	read, was := r.Place, r.NextPanel()
	r.Panels, r.Position = panels, position
	r.Epoch, r.MovedAt = r.Epoch+1, tx.Now
	if swap || r.NextPanel() != was {
		r.wantSwap(tx)
	}
	r.save(tx, read)
	journal.Record(tx, by.Did(r.subject(), event, fmt.Sprintf("next is %s, of %v", r.NextPanel(), r.Panels)))
}

// SexChanged swaps the subscription to the same panel's other variant.
func (r *Rotation) SexChanged(tx *schema.Tx) {
	// Until a charge has vouched for the position, the desync sweep reads it from Recharge first.
	if r.Steps > 0 || r.SwapAt != 0 {
		r.wantSwap(tx)
		r.save(tx, r.Place)
	}
}

// SetSubscription says which subscription to swap.
func (r *Rotation) SetSubscription(tx *schema.Tx, by journal.Operator, subscriptionID int64) error {
	if taken(tx, subscriptionID, r.SubscriberID) {
		return ErrSubscriptionTaken
	}
	r.adopt(tx, subscriptionID)
	if r.Steps > 0 {
		r.wantSwap(tx)
	}
	r.save(tx, r.Place)
	journal.Record(tx, by.Did(r.subject(), "rotation.subscription", fmt.Sprintf("follows subscription %d", subscriptionID)))
	journal.Close(tx, r.subject(), journal.NotRotated)
	return nil
}

func (r *Rotation) adopt(tx *schema.Tx, subscriptionID int64) {
	if r.Cancelled && !slices.Contains(r.Succeeded, r.SubscriptionID) {
		r.Succeeded = append(r.Succeeded, r.SubscriptionID)
	}
	r.SubscriptionID, r.Cancelled, r.StatusAt = subscriptionID, false, 0
	r.SeenVariant, r.SeenAt, r.RenewsOn, r.SwapError, r.UnknownVariant = 0, 0, "", "", false
	r.shareSubscription(tx)
}

// SubscriptionStatus records that a subscription was cancelled or is active,
// as of at, and returns whose it is, if anyone's. Senders reorder, so older news is dropped.
func SubscriptionStatus(tx *schema.Tx, subscriptionID int64, cancelled bool, at schema.Time) (subscriberID subscriber.ID) {
	r, _ := OfSubscription(tx.Reader, subscriptionID)
	if r == nil {
		tied, _ := subscriber.GetSubscription(tx.Reader, subscriptionID)
		if tied.Active && cancelled {
			subscriber.SetActive(tx, tied.Person, subscriptionID, false)
		}
		return tied.Person
	}
	r.setStatus(tx, cancelled, at)
	return r.SubscriberID
}

func (r *Rotation) setStatus(tx *schema.Tx, cancelled bool, at schema.Time) {
	if at < r.StatusAt {
		return
	}
	changed := cancelled != r.Cancelled
	r.Cancelled, r.StatusAt = cancelled, at
	r.shareSubscription(tx)
	switch {
	case changed && cancelled:
		r.SwapAt, r.RenewsOn = 0, ""
		r.save(tx, r.Place)
		journal.Record(tx, journal.Entry{Subject: r.subject(), Event: "subscription.cancelled", Text: fmt.Sprintf("subscription %d has ended", r.SubscriptionID)})
		journal.Close(tx, r.subject(), journal.NotRotated)
		// What looked like a second subscription was its successor.
		r.applyParked(tx, SecondSubscription, "")
	case changed:
		if r.Steps > 0 {
			r.wantSwap(tx)
		}
		r.save(tx, r.Place)
		journal.Record(tx, journal.Entry{Subject: r.subject(), Event: "subscription.activated", Text: fmt.Sprintf("subscription %d is active again", r.SubscriptionID)})
	default:
		r.save(tx, r.Place)
	}
}

// SwapsDue measures the swaps that wait.
func SwapsDue(r schema.Reader) (*inbox.Backlog, error) {
	return schema.One(r, (*inbox.Backlog).Fields,
		"SELECT count(*), min(swap_at) FROM rotations INDEXED BY rotations_swap WHERE swap_at IS NOT NULL AND subscription_id IS NOT NULL")
}

// PanelCount is how many renewals will ship one panel.
type PanelCount struct {
	Panel    string `json:"panel"`
	Renewals int    `json:"renewals"`
}

// RenewalsDue counts, by panel, the renewals that Recharge has scheduled within so many days.
func RenewalsDue(r schema.Reader, now schema.Time, days int) ([]PanelCount, error) {
	return schema.All(r, func(c *PanelCount) []any { return []any{&c.Panel, &c.Renewals} },
		"SELECT next_panel, count(*) FROM rotations INDEXED BY rotations_renewal WHERE NOT cancelled AND renews_on > '' AND renews_on <= ? GROUP BY next_panel",
		now.Time().AddDate(0, 0, days).Format(time.DateOnly))
}

// CountAmong counts those of the subscribers who have a rotation.
func CountAmong(r schema.Reader, subscriberIDs []subscriber.ID) (int, error) {
	return schema.Value[int](r, "SELECT count(*) FROM rotations WHERE subscriber_id IN (SELECT value FROM json_each(?))", schema.JSON(&subscriberIDs))
}

// PanelsInUse returns the panels of the rotations whose subscriptions have not ended.
func PanelsInUse(r schema.Reader) ([]string, error) {
	return schema.Column[string](r, "SELECT DISTINCT value FROM (SELECT DISTINCT panels FROM rotations WHERE NOT cancelled), json_each(panels) ORDER BY 1")
}
