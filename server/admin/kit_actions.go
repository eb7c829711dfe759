package admin

import (
	"cmp"
	"errors"
	"fmt"

	"onekit/fulfillment"
	"onekit/internal/subscriber"
)

// KitActions is every action on a kit, in the order of a page's buttons.
var KitActions = []KitAction{{
	Name: "retry", Summary: "Try a kit again", Button: "Retry", Examples: []string{"'#1042'", "--sku PERF-F", "--reason tasso_refused"},
	Detail: "If a rule held, skipped or cancelled the kit that you name, this overrules that rule and no other.",
	Bulk:   func() BulkRequest { return &RetryFilter{} }, allowed: (*fulfillment.Inspection).MayRetry,
	form: retryForm,
}, {
	Name: "address", Summary: "Correct where a kit goes", Button: "Correct the address", allowed: (*fulfillment.Inspection).MaySetAddress,
	Examples: []string{`'#1042' --line1 "12 Canyon Rd" --city Provo --state UT --zip 84604`},
	form: func(k KitDetail) KitForm {
		return KitForm{Request: &AddressRequest{Address: k.Address}, Title: "Correct the address", Submit: "Save the address",
			Intro: "This changes where this kit goes, and not whom it is for. Correct it in Recharge too, or the next renewal will have the old address."}
	},
}, {
	Name: "assign", Summary: "Say which subscriber will give the sample", Button: "Assign", allowed: (*fulfillment.Inspection).MayAssign,
	Examples: []string{"'#1042' 7012345678901-2", "'#1042' 7098765432109 --this-kit-only"},
	Detail:   "The subscription that paid for the kit becomes theirs too. They must be a subscriber already.",
	form: func(KitDetail) KitForm {
		return KitForm{Request: &AssignRequest{}, Title: "Who will give the sample?", Submit: "Assign the kit",
			Intro: "Tasso files the sample under this person, and the kit goes out in their name."}
	},
}, {
	Name: "switch", Summary: "Send a panel's variant for the person's own sex", Button: "Send their variant", allowed: (*fulfillment.Inspection).MaySwitch,
	Examples: []string{"'#1042'"},
	form: func(k KitDetail) KitForm {
		variant := cmp.Or(k.OwnVariant, "their variant")
		return KitForm{Request: &SwitchRequest{}, Title: "Send their variant", Submit: "Send " + variant,
			Intro: fmt.Sprintf("This sends %s, the %s panel for the sex that %s has on record, in place of %s. If someone else will give the sample, assign the kit instead.",
				variant, k.Panel, k.Person, k.SKU)}
	},
}, {
	Name: "hold", Summary: "Stop a kit until someone retries it", Button: "Hold", allowed: (*fulfillment.Inspection).MayHold,
	Examples: []string{`'#1042' --note "she is away until May"`},
	form: func(KitDetail) KitForm {
		return KitForm{Request: &HoldRequest{}, Title: "Hold the kit", Submit: "Hold the kit", Intro: "The kit stays owed, and is not sent until someone ships it."}
	},
}, {
	Name: "link", Summary: "Say that a Tasso order is this kit", Button: "Link to a Tasso order", allowed: (*fulfillment.Inspection).MayLink,
	Examples: []string{"'#1042' TASSO_ORDER"},
	Detail:   "The link counts once Tasso shows the order to be this person's and this test's. If it is not, the link is undone.",
	form: func(KitDetail) KitForm {
		return KitForm{Request: &LinkRequest{}, Title: "Link to a Tasso order", Submit: "Link the order",
			Intro: "If Tasso already has this kit, give its order id from Tasso's portal. The link counts once Tasso shows the order to be this person's and this test's. onekit then follows it, and sends nothing."}
	},
}, {
	Name: "unlink", Summary: "Undo a kit's link to a Tasso order", Button: "Unlink", Danger: true, allowed: (*fulfillment.Inspection).MayUnlink,
	Examples: []string{`'#1042' --note "it is her sister's order"`},
	form: func(KitDetail) KitForm {
		return KitForm{Request: &UnlinkRequest{}, Title: "Unlink the Tasso order", Submit: "Unlink the order", Danger: true,
			Intro: "onekit stops following that order, and changes nothing at Tasso. The kit then waits for you to link it again, send it or cancel it."}
	},
}, {
	Name: "resend", Summary: "Send a kit that may be at Tasso already", Button: "Send again", Danger: true, allowed: (*fulfillment.Inspection).MayResend,
	Examples: []string{`'#1042' --note "not in the portal"`, `--unlisted --note "Tasso confirms that it lost them"`},
	Confirm:  "Whatever Tasso has already will ship a second kit. Send?", Bulk: func() BulkRequest { return &UnlistedFilter{} },
	form: func(KitDetail) KitForm {
		return KitForm{Request: &ResendRequest{}, Title: "Send the kit again", Submit: "Tasso does not have it: send it", Danger: true,
			Intro: "Look in Tasso's portal first. If the order is there, this ships a second kit, and onekit can't call it back."}
	},
}, {
	Name: "cancel", Summary: "Write off a kit that is not to be sent or replaced", Button: "Cancel the kit", Danger: true, allowed: (*fulfillment.Inspection).MayCancel,
	Examples: []string{`'#1042' --note "refunded by cheque"`}, form: cancelForm,
	Detail: "A kit that is paid for needs --note. This refunds nothing, and cancels nothing at Tasso.",
}, {
	Name: "replace", Summary: "Order a new kit for one that failed or was lost", Button: "Replace the kit", allowed: (*fulfillment.Inspection).MayReplace,
	Examples: []string{`'#1042' --note "lost in the post"`}, Detail: "The new kit goes to the person's newest address, unless you give another.",
	form: func(k KitDetail) KitForm {
		return KitForm{Request: &ReplaceRequest{Address: new(*cmp.Or(k.NewestAddress, &Address{}))}, Title: "Replace the kit", Submit: "Order a replacement", Danger: true,
			Intro: "This orders a new kit in place of one that failed or was lost, once for each Tasso order. This is their newest address: check it first."}
	},
}, {
	Name: "extra", Summary: "Send a held further unit to the same person as the order's first kit", Button: "Send to the same person", allowed: (*fulfillment.Inspection).MayOrderExtra,
	Examples: []string{"5501234567890-2", "'#1042' --unit 3"}, Detail: "If it is for someone else, assign it instead.",
	form: func(k KitDetail) KitForm {
		return KitForm{Request: &ExtraRequest{Unit: k.NextUnit}, Title: "Send a further kit to the same person", Submit: "Send it to them", Danger: true,
			Intro: fmt.Sprintf("Unit %d of this order is held, since it may be for someone else. This sends it to the person and address of the first kit, "+
				"and Tasso files its sample under them. If someone else will give the sample, assign it to them instead.", k.NextUnit)}
	},
}}

// RetryRequest makes a kit due now. If a rule had stopped the kit, it overrules that rule.
type RetryRequest struct {
	Seen
	Despite fulfillment.Reason `json:"despite" form:"despite" placeholder:"REASON" help:"For a kit that was cancelled or refunded, its reason, such as order_refunded."`
}

func (r *RetryRequest) apply(c *kitChange) error { return c.kit.Retry(c.tx, c.by, r.Despite) }

// AddressRequest corrects where a kit goes.
type AddressRequest struct {
	Seen
	Address
}

func (r *AddressRequest) apply(c *kitChange) error {
	address, err := r.check()
	if err != nil {
		return err
	}
	return c.kit.SetAddress(c.tx, c.by, address)
}

// AssignRequest says which subscriber will give the sample.
type AssignRequest struct {
	Seen
	Customer    PersonID `json:"shopify_customer_id" arg:"" help:"The person's id: CUSTOMER, or CUSTOMER-N."`
	ThisKitOnly bool     `json:"this_kit_only" help:"Leave the subscription that paid for the kit, and its renewals, with whoever has it."`
	// NewPerson stands in for Customer, and is added to the buyer's account in the same step.
	NewPerson *SubscriberChange `json:"-" kong:"-"`
}

func (r *AssignRequest) apply(c *kitChange) (err error) {
	id := subscriber.ID(r.Customer)
	if r.NewPerson != nil {
		if id, err = c.admin.addPerson(c.tx, c.by, c.kit.Buyer(), *r.NewPerson); err != nil && !errors.Is(err, errAlreadyDone) {
			return err
		}
		withPerson, err := c.admin.inspectForAction(c.tx, c.kit.Ref().String())
		if err != nil {
			return err
		}
		*c.kit = *withPerson
	}
	if id == "" {
		return errorf(Invalid, "name the person who will give the sample")
	}
	return c.kit.Assign(c.tx, c.by, id, !r.ThisKitOnly)
}

// SwitchRequest sends the same panel for the person's own sex.
type SwitchRequest struct{ Seen }

func (*SwitchRequest) apply(c *kitChange) error { return c.kit.Switch(c.tx, c.by) }

// HoldRequest stops a kit until someone retries it.
type HoldRequest struct{ Seen }

func (*HoldRequest) apply(c *kitChange) error { return c.kit.Hold(c.tx, c.by) }

// LinkRequest says that a Tasso order is this kit.
type LinkRequest struct {
	Seen
	TassoOrder string `json:"tasso_order_id" arg:"" help:"Tasso's order id." form:"tasso_order,required" label:"Tasso order id"`
}

func (r *LinkRequest) apply(c *kitChange) error {
	id, err := checkTassoID(r.TassoOrder)
	if err != nil {
		return err
	}
	return c.kit.Link(c.tx, c.by, id)
}

// UnlinkRequest undoes a link.
type UnlinkRequest struct{ Seen }

func (*UnlinkRequest) apply(c *kitChange) error { return c.kit.Unlink(c.tx, c.by) }

// ResendRequest sends a kit that may be at Tasso already.
type ResendRequest struct {
	Seen
	Token string `json:"resend_token" kong:"-" help:"From the kit's GET, in place of version. A resend needs one of the two."`
}

// version is never empty, so a kit is not resent without a look at it.
func (r *ResendRequest) version() string { return cmp.Or(r.Version, r.Token, "none") }

func (*ResendRequest) apply(c *kitChange) error { return c.kit.Resend(c.tx, c.by) }

// CancelRequest writes a kit off. One that is paid for needs a note.
type CancelRequest struct{ Seen }

func (*CancelRequest) apply(c *kitChange) error { return c.kit.Cancel(c.tx, c.by) }

// ReplaceRequest orders a new kit in place of one that failed or was lost, to the person's newest address unless another is given.
type ReplaceRequest struct {
	Seen
	Address *Address `json:"address" embed:""`
}

func (r *ReplaceRequest) apply(c *kitChange) error {
	if given := r.Address; given == nil || given.withoutName() == (Address{}) || given.withoutName() == Address(c.kit.NewestAddress).withoutName() {
		return c.kit.Replace(c.tx, c.by, nil)
	}
	other, err := r.Address.check()
	if err != nil {
		return err
	}
	return c.kit.Replace(c.tx, c.by, &other)
}

// ExtraRequest releases a further unit that is held, for the same person as the first.
type ExtraRequest struct {
	Seen
	Unit int `json:"unit" form:"unit" help:"Which of the order's units: 2 is its second. By default the kit that you name, or if that is the first, the second. Naming it makes this safe to repeat."`
}

func (r *ExtraRequest) apply(c *kitChange) error { return c.kit.OrderExtra(c.tx, c.by, r.Unit) }
