package admin

import (
	"cmp"
	"context"
	"fmt"
	"net/mail"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"onekit/fulfillment"
	"onekit/fulfillment/tassosync"
	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/sheet"
	"onekit/internal/subscriber"
	"onekit/rotation"
	"onekit/schema"
)

const (
	maxText   = 254 // characters in any one field
	maxPanels = 50
)

// SubscriberChange holds the fields to set. One that is nil keeps its value.
type SubscriberChange struct {
	Email         *string  `json:"email" help:"Email address."`
	FirstName     *string  `json:"first_name" help:"First name."`
	LastName      *string  `json:"last_name" help:"Last name."`
	Phone         *string  `json:"phone" help:"Phone number."`
	DateOfBirth   *string  `json:"date_of_birth" placeholder:"YYYY-MM-DD" help:"Date of birth."`
	Sex           *string  `json:"sex" help:"male or female."`
	RotationOrder []string `json:"rotation_order" kong:"-"`
	// Position, NextPanel and Cycle count only when the rotation is created, so that repeating a change never rewinds one.
	Position  *int    `json:"position" help:"Which panel is next, from 0. Counts only for a new rotation."`
	NextPanel *string `json:"next_panel,omitempty" kong:"-"` // another way to give Position
	Cycle     *int    `json:"cycle" help:"Which time round it is, from 1. Counts only for a new rotation."`
	// An empty id keeps its value too: onekit learns these by itself, after a caller may have read them.
	SubscriptionID *string `json:"recharge_subscription_id" name:"subscription" aliases:"recharge-subscription-id" placeholder:"ID" help:"The Recharge subscription to swap."`
	PatientID      *string `json:"tasso_patient_id" name:"patient" aliases:"tasso-patient-id" placeholder:"ID" help:"Their Tasso patient, if they have one."`
	// ByHand says that a person has just chosen the values, so they are not a stale copy that a program repeats.
	ByHand bool `json:"-" kong:"-"`
}

// SetSubscriber adds a subscriber or changes one, and lets their held kits try again.
func (a *Admin) SetSubscriber(ctx context.Context, by Operator, id subscriber.ID, change SubscriberChange) (Result, error) {
	var next string
	result, err := a.act(ctx, func(tx *schema.Tx) (string, error) {
		effect, err := a.setSubscriber(tx, by, id, change)
		if err == nil && effect == unchanged {
			err = errAlreadyDone
		}
		next = change.ignoredPosition(tx, id)
		return fmt.Sprintf("Subscriber %s is saved.", id), err
	})
	if next != "" {
		result = result.with(" Their next panel is %[1]s<; `onekit subscribers set-next %[2]s PANEL` moves a rotation|>.", next, id)
	}
	return result, err
}

// ignoredPosition returns the subscriber's next panel if the change asked for another, and so was ignored.
func (c SubscriberChange) ignoredPosition(tx *schema.Tx, id subscriber.ID) string {
	current, _ := rotation.Get(tx.Reader, id)
	if current == nil {
		return ""
	}
	if c.Position != nil && *c.Position != current.Position || c.nextPanel() != "" && panelIndex(current.Panels, c.nextPanel()) != current.Position {
		return current.NextPanel()
	}
	return ""
}

func (c SubscriberChange) nextPanel() string {
	if c.NextPanel == nil {
		return ""
	}
	return strings.TrimSpace(*c.NextPanel)
}

func panelIndex(panels []string, name string) int {
	return slices.IndexFunc(panels, func(id string) bool { return strings.EqualFold(id, strings.TrimSpace(name)) })
}

type effect int

const (
	unchanged effect = iota
	added
	updated
)

func (a *Admin) setSubscriber(tx *schema.Tx, by Operator, id subscriber.ID, change SubscriberChange) (effect, error) {
	stored, err := subscriber.Get(tx.Reader, id)
	if err != nil {
		return unchanged, err
	}
	before := subscriber.Subscriber{ID: id}
	if stored != nil {
		before = *stored
	} else if err := mayAdd(tx, id); err != nil {
		return unchanged, err
	}
	person, fields, err := change.applyTo(before, tx.Now)
	if err != nil {
		return unchanged, err
	}
	if stored == nil || len(fields) > 0 {
		subscriber.Save(tx, person)
	}
	if patientID := strings.TrimSpace(*cmp.Or(change.PatientID, new(""))); patientID != "" {
		if present, _ := tassosync.PatientOf(tx.Reader, id); present.ID != patientID {
			if err := fulfillment.SetPatient(tx, id, patientID); err != nil {
				return unchanged, err
			}
			fields = append(fields, "tasso_patient_id")
		}
	}
	result := unchanged
	if stored == nil {
		result = added
		journal.Record(tx, by.Did(id.Subject(), "subscriber.added", ""))
	} else if len(fields) > 0 {
		result = updated
		journal.Record(tx, by.Did(id.Subject(), "subscriber.updated", strings.Join(fields, ", ")))
	}
	// The holder's kits are looked at first, so that their rotation takes no charge that is someone else's. Anyone
	// else's come last, since a charge that found them with no rotation would give them the holder's panels.
	holder := id.Number() == 1
	if result != unchanged && holder {
		tx.Fail(a.Reconciler.SubscriberSaved(tx, id))
	}
	rotationChanged, err := a.setRotation(tx, by, person, change, stored != nil && person.Sex != before.Sex)
	if result != unchanged && !holder && err == nil {
		err = a.Reconciler.SubscriberSaved(tx, id)
	}
	if rotationChanged && result == unchanged {
		result = updated
	}
	return result, err
}

// mayAdd keeps an old import from bringing back someone who was erased. Buying again lifts that.
func mayAdd(tx *schema.Tx, id subscriber.ID) error {
	erasedAt, err := subscriber.ErasedAt(tx.Reader, id)
	if erasedAt == 0 {
		return err
	}
	if id.Number() > 1 { // nothing shows that it is the same person, and the id still names their Tasso patient
		return errorf(Conflict, "subscriber %s was erased, and that id is not used again; add the person to account %d<, with `onekit subscribers add-person`|>", id, id.Account())
	}
	orderIDs, err := inbox.OrdersOf(tx.Reader, id.Account())
	if err != nil {
		return err
	}
	for _, orderID := range orderIDs {
		if order, err := inbox.GetOrder(tx.Reader, orderID); err != nil || order.PaidAt > erasedAt {
			return err
		}
	}
	return errorf(Conflict, "customer %s was erased on %s, and can be added again only after a new order", id, erasedAt.Time().Format(time.DateOnly))
}

// applyTo returns the changed person and the names of the fields that differ, or every fault.
func (c SubscriberChange) applyTo(person subscriber.Subscriber, now schema.Time) (_ subscriber.Subscriber, changed []string, _ error) {
	var faults []string
	set := func(name string, field, value *string, check func(string) (string, error)) {
		if value == nil {
			return
		}
		text, err := plainText(*value)
		if err == nil && text != "" && check != nil {
			text, err = check(text)
		}
		if err != nil {
			faults = append(faults, name+": "+err.Error())
		} else if text != *field {
			*field, changed = text, append(changed, name)
		}
	}
	set("email", &person.Email, c.Email, checkEmail)
	set("first_name", &person.FirstName, c.FirstName, nil)
	set("last_name", &person.LastName, c.LastName, nil)
	set("phone", &person.Phone, c.Phone, checkPhone)
	set("date_of_birth", &person.DateOfBirth, c.DateOfBirth, func(text string) (string, error) { return checkBirthDate(text, now) })
	set("sex", &person.Sex, c.Sex, sheet.ParseSex)
	if len(faults) > 0 {
		return person, nil, errorf(Invalid, "%s", strings.Join(faults, "; "))
	}
	return person, changed, nil
}

// plainText tidies the spaces of one line of text, and refuses anything else.
func plainText(text string) (string, error) {
	text = strings.Join(strings.Fields(text), " ")
	switch {
	case utf8.RuneCountInString(text) > maxText:
		return "", fmt.Errorf("it is over %d characters", maxText)
	case !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl):
		return "", fmt.Errorf("%q is not plain text", text)
	}
	return text, nil
}

func checkEmail(text string) (string, error) {
	address, err := mail.ParseAddress(text)
	if err != nil {
		return "", fmt.Errorf("%q is not an email address", text)
	}
	return address.Address, nil
}

func checkPhone(text string) (string, error) {
	if strings.Contains(strings.ToUpper(text), "E+") {
		return "", fmt.Errorf("a spreadsheet has turned the number into %s; format the column as text and export it again", text)
	}
	return text, nil
}

func checkBirthDate(text string, now schema.Time) (string, error) {
	born, err := time.Parse(time.DateOnly, text)
	if err != nil || born.Year() < 1900 || born.After(now.Time()) {
		return "", fmt.Errorf("%q is not a past date written as YYYY-MM-DD", text)
	}
	return text, nil
}
