package fulfillment

import "slices"

// Reason says why a kit is in its state.
type Reason string

// Why a kit waits.
const (
	AwaitingCharge     Reason = "awaiting_charge"
	AwaitingOrder      Reason = "awaiting_order"
	AwaitingListing    Reason = "awaiting_listing"
	CoolingOff         Reason = "cooling_off"
	Scheduled          Reason = "scheduled"
	ShopifyUnavailable Reason = "shopify_unavailable"
	BehindEarlierKit   Reason = "behind_earlier_kit"
	TassoUnavailable   Reason = "tasso_unavailable"
	InternalError      Reason = "internal_error"
)

// Why a kit is unconfirmed.
const (
	ReplyLost    Reason = "reply_lost"
	Interrupted  Reason = "interrupted"
	CheckingLink Reason = "checking_link"
)

// Why a kit is held. Each is also the kind of its problem.
const (
	NoCharge           Reason = "no_charge"
	CatalogConflict    Reason = "catalog_conflict"
	RefundUnclear      Reason = "refund_unclear"
	Exchange           Reason = "exchange"
	ExtraKits          Reason = "extra_kits"
	FoundLate          Reason = "found_late"
	NoSubscriber       Reason = "no_subscriber"
	BadAddress         Reason = "bad_address"
	LikelyGift         Reason = "likely_gift"
	TassoRefused       Reason = "tasso_refused"
	LinkUndone         Reason = "link_undone"
	PossibleDuplicate  Reason = "possible_duplicate"
	OnHold             Reason = "on_hold"
	SecondSubscription Reason = "second_subscription"
	DetailsMissing     Reason = "details_missing"
	WrongSex           Reason = "wrong_sex"
	UnderAge           Reason = "under_age"
	BlockedState       Reason = "blocked_state"
	IdentityChanged    Reason = "identity_changed"
	CannotCheck        Reason = "cannot_check"
)

// Why a kit is skipped.
const (
	TestOrder   Reason = "test_order"
	BeforeStart Reason = "before_start"
	NoKitLine   Reason = "no_kit_line"
	LineRemoved Reason = "line_removed"
	Erased      Reason = "erased"
)

// Why a kit is cancelled.
const (
	OrderCancelled Reason = "order_cancelled"
	OrderRefunded  Reason = "order_refunded"
	LineRefunded   Reason = "line_refunded"
	ByOperator     Reason = "by_operator"
)

var reasonTexts = map[Reason]string{
	AwaitingCharge:     "its Recharge charge has not arrived",
	AwaitingOrder:      "Shopify's copy of the order has not arrived",
	AwaitingListing:    "it was paid before onekit last started, and Tasso may not yet list all that was sent by then",
	BehindEarlierKit:   "an earlier kit for this subscriber must go first",
	TassoUnavailable:   "Tasso could not take it, and nothing was ordered",
	InternalError:      "onekit failed while preparing it",
	ReplyLost:          "Tasso's answer does not say whether it took the order",
	Interrupted:        "onekit stopped while the request may have been on the wire",
	CheckingLink:       "the Tasso order that it was linked to is being checked",
	NoCharge:           "no Recharge charge came, and the order lacks its lines or a full address",
	CatalogConflict:    "the line's SKU and variant name different Tasso configurations",
	RefundUnclear:      "the order has a refund that names no line, and is large enough to be for this kit",
	Exchange:           "it was added to an order whose sent kit was refunded or removed, which may only correct the record",
	ExtraKits:          "the order has another unit of the same test, so this one may be for someone else",
	FoundLate:          "a change of catalog, settings or version revealed it, so the customer may have been served some other way",
	NoSubscriber:       "the buyer is not a subscriber",
	BadAddress:         "the address is incomplete or outside the US",
	LikelyGift:         "the name on the parcel is not the subscriber's, so the sample could be filed under the wrong person",
	TassoRefused:       "Tasso refused it",
	LinkUndone:         "its link to a Tasso order was undone",
	PossibleDuplicate:  "Tasso already has an order that may be this kit",
	CannotCheck:        "it was paid before onekit last started, and Tasso refuses the listing that would show whether it was sent",
	CoolingOff:         "it waits a little after its payment, in case the order is changed or cancelled",
	Scheduled:          "Shopify has scheduled it for later",
	ShopifyUnavailable: "Shopify could not be asked whether the order still stands",
	OnHold:             "it is on hold",
	SecondSubscription: "the subscriber has another active panel subscription, so this one may be someone else's",
	DetailsMissing:     "the subscriber's record lacks something that the test needs",
	WrongSex:           "the product is for the other sex",
	UnderAge:           "the subscriber is under age",
	BlockedState:       "kits are not sent to its state",
	IdentityChanged:    "both the name and the birth date differ from those of the subscriber's Tasso patient",
	TestOrder:          "it is a test order",
	BeforeStart:        "its order is the previous system's",
	NoKitLine:          "no line of the order is in the catalog",
	LineRemoved:        "the kit's line was removed from the order",
	Erased:             "the customer was erased",
	OrderCancelled:     "the order was cancelled",
	OrderRefunded:      "the order was refunded",
	LineRefunded:       "the kit's line was refunded",
	ByOperator:         "an operator cancelled it",
}

// Text is the reason as a clause.
func (r Reason) Text() string { return reasonTexts[r] }

// RetriedInBulk lists the reasons for which a retry overrules nothing: it only checks the kit again.
func RetriedInBulk() []Reason {
	return []Reason{TassoUnavailable, ShopifyUnavailable, InternalError, BehindEarlierKit, AwaitingCharge, NoSubscriber, NoCharge, BadAddress, CatalogConflict, TassoRefused, NoKitLine}
}

// Reversed reports whether the customer no longer pays for the kit.
func (r Reason) Reversed() bool {
	return r == OrderCancelled || r == OrderRefunded || r == LineRefunded || r == LineRemoved
}

// Waivable reports whether a retry overrules the reason.
func (r Reason) Waivable() bool {
	return r.Reversed() || r == TestOrder || r == BeforeStart || r == CoolingOff || r == Scheduled || slices.ContainsFunc(holds, func(h hold) bool { return h.reason == r && h.waivable })
}

// mayBeAtTasso reports whether a kit that is held for the reason needs a link or a resend.
func (r Reason) mayBeAtTasso() bool {
	return r == PossibleDuplicate || r == CannotCheck || r == LinkUndone
}

// waives reports whether a person has overruled the reason. A cancellation and
// a refund come together, so overruling one reversal covers them all.
func (k *Kit) waives(reason Reason) bool {
	return slices.ContainsFunc(k.Decisions.Waived, func(waived Reason) bool {
		return waived == reason || waived.Reversed() && reason.Reversed()
	})
}

// waivedExcept returns a copy of the kit's waivers without some.
func (k *Kit) waivedExcept(reasons ...Reason) []Reason {
	return slices.DeleteFunc(slices.Clone(k.Decisions.Waived), func(r Reason) bool { return slices.Contains(reasons, r) })
}

// planned reports whether a kit that waits for the reason is meant to, and so is not late.
func (r Reason) planned() bool { return r == CoolingOff || r == Scheduled }

// askable reports whether the customer can answer a hold.
func (r Reason) askable() bool {
	return r == NoSubscriber || r == DetailsMissing || r == LikelyGift || r == ExtraKits || r == BadAddress
}
