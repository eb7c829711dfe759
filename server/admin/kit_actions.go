package admin

import (
	"cmp"
	"fmt"

	"onekit/fulfillment"
	"onekit/internal/sheet"
)

// KitActions is every action on a kit, in the order of a page's buttons.
var KitActions = []KitAction{{
	Name: "retry", Summary: "Try a kit again", Button: "Retry", Examples: []string{"'#1042'", "--sku PERF-F", "--reason tasso_refused"},
	Detail: "If a rule skipped or cancelled the kit that you name, this overrules the rule.",
	Bulk:   func() BulkRequest { return &RetryFilter{} }, allowed: (*fulfillment.Inspection).MayRetry,
	form: func(k KitDetail) KitForm {
		request := &RetryRequest{Despite: k.Reason}
		if k.Reason.Waivable() || k.Reason == fulfillment.ByOperator {
			return KitForm{Request: request, Title: "Ship the kit anyway", Submit: "Ship it anyway", Danger: true,
				Intro: "The kit was stopped because " + k.Reason.Text() + ". Going on overrules that, and orders a kit."}
		}
		return KitForm{Request: request, Title: "Retry the kit", Submit: "Retry now",
			Intro: "onekit prepares the kit again, and orders it if nothing stands in the way."}
	},
}, {
	Name: "address", Summary: "Correct where a kit goes", Button: "Correct the address", allowed: (*fulfillment.Inspection).MaySetAddress,
	Examples: []string{`'#1042' --line1 "12 Canyon Rd" --city Provo --state UT --zip 84604`},
	form: func(k KitDetail) KitForm {
		return KitForm{Request: &AddressRequest{Address: k.Address}, Title: "Correct the address", Submit: "Save the address",
			Intro: "This changes where this kit goes. Correct it in Recharge too, or the next renewal will have the old address."}
	},
}, {
	Name: "assign", Summary: "Say which subscriber will give the sample", Button: "Assign", allowed: (*fulfillment.Inspection).MayAssign,
	Examples: []string{"'#1042' 7012345678901"},
	form: func(KitDetail) KitForm {
		return KitForm{Request: &AssignRequest{}, Title: "Assign to a subscriber", Submit: "Assign the kit",
			Intro: "Tasso files the sample under this person, so name the one who will give it. They must be a subscriber already."}
	},
}, {
	Name: "link", Summary: "Say that a Tasso order is this kit", Button: "Link to a Tasso order", allowed: (*fulfillment.Inspection).MayLink,
	Examples: []string{"'#1042' TASSO_ORDER"},
	form: func(KitDetail) KitForm {
		return KitForm{Request: &LinkRequest{}, Title: "Link to a Tasso order", Submit: "Link the order",
			Intro: "If Tasso already has this kit, give its order id from Tasso's portal. onekit follows that order and sends nothing."}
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
	Examples: []string{`'#1042' --note "not in the portal"`}, Confirm: "If Tasso has it, this ships a second kit. Send it?",
	form: func(KitDetail) KitForm {
		return KitForm{Request: &ResendRequest{}, Title: "Send the kit again", Submit: "Tasso does not have it: send it", Danger: true,
			Intro: "Look in Tasso's portal first. If the order is there, this ships a second kit, and onekit can't call it back."}
	},
}, {
	Name: "cancel", Summary: "Stop a kit that has not been sent", Button: "Cancel the kit", Danger: true, allowed: (*fulfillment.Inspection).MayCancel,
	Examples: []string{"'#1042'"},
	form: func(KitDetail) KitForm {
		return KitForm{Request: &CancelRequest{}, Title: "Cancel the kit", Submit: "Cancel the kit", Danger: true,
			Intro: "Nothing ships for this order unless someone retries it. Cancelling here refunds nothing: do that in Shopify."}
	},
}, {
	Name: "replace", Summary: "Order a new kit for one that failed or was lost", Button: "Replace the kit", allowed: (*fulfillment.Inspection).MayReplace,
	Examples: []string{`'#1042' --note "lost in the post"`}, Detail: "The new kit goes to the same address, unless you give another.",
	form: func(k KitDetail) KitForm {
		return KitForm{Request: &ReplaceRequest{Address: &k.Address}, Title: "Replace the kit", Submit: "Order a replacement", Danger: true,
			Intro: "This orders a new kit in place of one that failed or was lost, once for each Tasso order. Check the address first."}
	},
}, {
	Name: "extra", Summary: "Order a further kit that the order paid for", Button: "Order an extra kit", allowed: (*fulfillment.Inspection).MayOrderExtra,
	Examples: []string{"'#1042' --unit 3"},
	form: func(k KitDetail) KitForm {
		return KitForm{Request: &ExtraRequest{Unit: k.NextUnit}, Title: "Order an extra kit", Submit: fmt.Sprint("Order kit ", k.NextUnit), Danger: true,
			Intro: "onekit sends one kit for each order by itself. This sends one more, if the order paid for it."}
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
	Customer ID `json:"shopify_customer_id" arg:"" help:"The subscriber's Shopify customer id."`
	// Typed stands in for Customer on a page, where people know an email more often than an id.
	Typed string `json:"-" kong:"-" form:"subscriber,required" label:"Their email or Shopify customer id"`
}

func (r *AssignRequest) apply(c *kitChange) (err error) {
	id := int64(r.Customer)
	if id == 0 && r.Typed != "" {
		if id, err = sheet.ParseID(r.Typed); err != nil {
			id, err = subscriberWithEmail(c.tx.Reader, r.Typed)
		}
	}
	if err != nil {
		return err
	}
	return c.kit.Assign(c.tx, c.by, id)
}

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
	Token string `json:"resend_token" kong:"-" help:"From the kit's GET. The call is refused if the kit has changed since."`
}

// version is never empty, so a kit is not resent without a look at it.
func (r *ResendRequest) version() string { return cmp.Or(r.Version, r.Token, "none") }

func (*ResendRequest) apply(c *kitChange) error { return c.kit.Resend(c.tx, c.by) }

// CancelRequest stops a kit that has not been sent.
type CancelRequest struct{ Seen }

func (*CancelRequest) apply(c *kitChange) error { return c.kit.Cancel(c.tx, c.by) }

// ReplaceRequest orders a new kit in place of one that failed or was lost, to the same address unless another is given.
type ReplaceRequest struct {
	Seen
	Address *Address `json:"address" embed:""`
}

func (r *ReplaceRequest) apply(c *kitChange) error {
	if given := r.Address; given == nil || *given == (Address{}) || *given == Address(c.kit.Destination()) {
		return c.kit.Replace(c.tx, c.by, nil)
	}
	other, err := r.Address.check()
	if err != nil {
		return err
	}
	return c.kit.Replace(c.tx, c.by, &other)
}

// ExtraRequest orders a further kit that an order paid for.
type ExtraRequest struct {
	Seen
	Unit int `json:"unit" form:"unit" help:"Which of the order's kits: 2 is its second. By default the kit that you name, or if that is the first, the second. Naming it makes this safe to repeat."`
}

func (r *ExtraRequest) apply(c *kitChange) error { return c.kit.OrderExtra(c.tx, c.by, r.Unit) }
