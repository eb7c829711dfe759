package admin

import (
	"context"
	"fmt"
	"slices"

	"onekit/fulfillment"
	"onekit/internal/catalog"
	"onekit/schema"
)

// KitAction is one row of KitActions. The API makes a route of it, the console a button and a form, and the command line a command.
type KitAction struct {
	Name    string // in the route, the page's address and the command
	Summary string // for OpenAPI and the command's help
	Button  string
	Danger  bool // of the button

	Detail       string   // more help for the command
	Examples     []string // the command's arguments
	Confirm      string   // what the command asks first, if anything; a page always shows a form first
	NeedsCatalog bool
	Bulk         func() BulkRequest // what the command takes in place of a kit, if anything

	// allowed is the check that the rule itself refuses by, so a kit offers exactly what it will accept.
	allowed func(*fulfillment.Kit, schema.Reader) error
	form    func(KitDetail) KitForm
}

// KitForm is an action as it is offered for one kit.
type KitForm struct {
	Request              KitRequest // filled in from the kit
	Title, Intro, Submit string
	Danger               bool
}

// KitRequest is the inputs of an action: a pointer to a struct that embeds Seen. The API reads its json tags, and the
// command line those of kong. The console shows each string or integer that has a form tag, which is the field's name
// and then "required" or "half" (of a row). It takes the words from the label and hint tags, and hides one with no label.
type KitRequest interface {
	SetSeen(Seen)
	version() string
	apply(*kitChange) error
}

// BulkRequest is the inputs of an action on many kits.
type BulkRequest interface {
	Run(context.Context, *Admin, Operator) (Result, error)
}

// FindKitAction returns the action of that name.
func FindKitAction(name string) (action KitAction, found bool) {
	if i := slices.IndexFunc(KitActions, func(a KitAction) bool { return a.Name == name }); i >= 0 {
		return KitActions[i], true
	}
	return action, false
}

// Form returns the action's words and inputs for a kit that the operator is looking at.
func (a KitAction) Form(k KitDetail) KitForm {
	form := a.form(k)
	form.Request.SetSeen(k.Seen)
	return form
}

// NewRequest returns the action's inputs, all empty.
func (a KitAction) NewRequest() KitRequest { return a.form(KitDetail{}).Request }

// Seen is what an operator saw of a kit. An action that carries it is refused if the kit has changed since.
type Seen struct {
	Version string `json:"-" kong:"-" form:"version"` // empty if they did not look
}

// SetSeen makes a request depend on the kit being as it was seen.
func (s *Seen) SetSeen(seen Seen) { *s = seen }

func (s *Seen) version() string { return s.Version }

// look returns what an operator would see of a kit now. For one that may be at Tasso
// already, that is its last send and the Tasso orders that may be it.
func look(r schema.Reader, k *fulfillment.Kit) (_ Seen, candidates []fulfillment.TassoOrder, err error) {
	if k.MayResend(r) != nil {
		return Seen{fmt.Sprint(k.State, ".", k.Reason)}, nil, nil
	}
	var last int64
	if candidates, err = fulfillment.Candidates(r, k); len(candidates) > 0 {
		last = candidates[len(candidates)-1].Seq
	}
	return Seen{fmt.Sprintf("%d.%d", last, int64(k.SentAt))}, candidates, err
}

// kitChange is what a request is applied to. A request that makes a new kit leaves that one in kit.
type kitChange struct {
	tx      *schema.Tx
	by      Operator
	catalog *catalog.Catalog
	kit     *fulfillment.Kit
}

// ActOnKit takes one of KitActions.
func (a *Admin) ActOnKit(ctx context.Context, by Operator, ref string, request KitRequest) (Result, error) {
	return a.act(ctx, func(tx *schema.Tx) (string, error) {
		k, err := findKit(tx.Reader, ref)
		if err != nil {
			return "", err
		}
		now, _, err := look(tx.Reader, k)
		if err != nil {
			return "", err
		}
		// The action runs before the version is compared, so that a second click is "already done" and
		// a refusal gives its own cause. Returning an error rolls the action back.
		change := &kitChange{tx, by, a.Catalog, k}
		err = request.apply(change)
		switch seen, result := request.version(), change.kit; {
		case err == nil && seen != "" && seen != now.Version:
			return "", errorf(Conflict, "kit %s has changed since you looked, so nothing was done; look again", k.Ref())
		case result == nil:
			return "", err
		case result.State == fulfillment.Ordered:
			return fmt.Sprintf("Kit %s is Tasso order %s.", result.Ref(), result.TassoOrderID), err
		default:
			return fmt.Sprintf("Kit %s is %s.", result.Ref(), result.State), err
		}
	})
}
