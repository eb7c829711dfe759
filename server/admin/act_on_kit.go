package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"onekit/fulfillment"
	"onekit/schema"
)

// KitAction is one row of KitActions. The API makes a route of it, the console a button and a form, and the command line a command.
type KitAction struct {
	Name    string // in the route, the page's address and the command
	Summary string // for OpenAPI and the command's help
	Button  string
	Danger  bool // of the button

	Detail   string             // more help for the command
	Examples []string           // the command's arguments
	Confirm  string             // what the command asks first, if anything; a page always shows a form first
	Bulk     func() BulkRequest // what the command takes in place of a kit, if anything

	// allowed is the check that the rule itself refuses by, so a kit offers exactly what it will accept.
	allowed func(*fulfillment.Inspection) error
	form    func(KitDetail) KitForm
}

// KitForm is an action as it is offered for one kit.
type KitForm struct {
	Request              KitRequest // filled in from the kit
	Title, Intro, Submit string
	Danger, NeedsNote    bool
}

// KitRequest is the inputs of an action: a pointer to a struct that embeds Seen. The API reads its json tags, and the
// command line those of kong. The console shows each string or integer that has a form tag, which is the field's name
// and then "required" or "half" (of a row). It takes the words from the label and hint tags, and hides one with no label.
type KitRequest interface {
	SetSeen(Seen)
	HasVersion() bool
	version() string
	apply(*kitChange) error
}

// BulkRequest is the inputs of an action on many kits. One that asks first passes confirm the kits, and acts on no others.
type BulkRequest interface {
	Run(ctx context.Context, a *Admin, by Operator, confirm func([]Kit) error) (Result, error)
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
	form.Request.SetSeen(Seen{k.Version})
	return form
}

// NewRequest returns the action's inputs, all empty.
func (a KitAction) NewRequest() KitRequest { return a.form(KitDetail{}).Request }

// Seen is what an operator saw of a kit. An action that carries it is refused if the kit has changed since.
type Seen struct {
	Version string `json:"version" name:"if-version" placeholder:"VERSION" form:"version" help:"The kit's version when you looked. The action is refused if it has changed since."`
}

// SetSeen makes a request depend on the kit being as it was seen.
func (s *Seen) SetSeen(seen Seen) { *s = seen }

// HasVersion reports whether the request depends on that already.
func (s *Seen) HasVersion() bool { return s.Version != "" }

func (s *Seen) version() string { return s.Version }

// kitChange is what a request is applied to. A request that concerns another kit of the order leaves kit on that one.
type kitChange struct {
	admin *Admin
	tx    *schema.Tx
	by    Operator
	kit   *fulfillment.Inspection
}

// ActOnKit takes one of KitActions.
func (a *Admin) ActOnKit(ctx context.Context, by Operator, ref string, request KitRequest) (Result, error) {
	result, err := a.act(ctx, func(tx *schema.Tx) (string, error) { return a.actOnKit(tx, by, ref, request) })
	if refusal, refused := errors.AsType[*Error](err); refused && refusal.Code == Conflict {
		// The refusal also rolled back what reconciling had found, and the next look must show that.
		err = cmp.Or(a.DB.Write(ctx, func(tx *schema.Tx) error { _, err := a.inspectForAction(tx, ref); return err }), err)
	}
	return result, err
}

func (a *Admin) actOnKit(tx *schema.Tx, by Operator, ref string, request KitRequest) (string, error) {
	k, err := a.inspectForAction(tx, ref)
	if err != nil {
		return "", err
	}
	// The action runs before the version is compared, so that a second click is "already done" and
	// a refusal gives its own cause. Returning an error rolls the action back.
	named, stale := k.Ref(), request.version() != "" && request.version() != k.Version()
	if err = request.apply(&kitChange{a, tx, by, k}); err == nil && stale {
		return "", errorf(Conflict, "kit %s has changed since you looked, so nothing was done; look again", named)
	}
	return outcomeOf(k.Kit), err
}

// inspectForAction first reconciles the kit's order, which may be queued with news that the operator has not seen.
func (a *Admin) inspectForAction(tx *schema.Tx, ref string) (*fulfillment.Inspection, error) {
	found, err := findKit(tx.Reader, ref)
	if err != nil {
		return nil, err
	}
	tx.Fail(a.Reconciler.Reconcile(tx, found.OrderID))
	return a.Reconciler.Inspect(tx.Reader, tx.Now, found.Ref())
}

// outcomeOf says where an action has left a kit.
func outcomeOf(k fulfillment.Kit) string {
	switch {
	case k.State == fulfillment.Ordered && k.WrittenOffBy() != "":
		return fmt.Sprintf("Kit %s is written off: Tasso order %s is not to be replaced.", k.Ref(), k.TassoOrderID)
	case k.State == fulfillment.Ordered:
		return fmt.Sprintf("Kit %s is Tasso order %s.", k.Ref(), k.TassoOrderID)
	case k.Reason == fulfillment.CheckingLink:
		return fmt.Sprintf("Kit %s is being checked. %s", k.Ref(), whenLinkCounts(k))
	case k.Reason != "":
		return fmt.Sprintf("Kit %s is %s: %s.", k.Ref(), k.State, k.Reason.Text())
	default:
		return fmt.Sprintf("Kit %s is %s.", k.Ref(), k.State)
	}
}
