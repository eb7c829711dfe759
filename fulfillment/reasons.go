package fulfillment

import (
	"slices"

	"onekit/internal/inbox"
	"onekit/internal/journal"
)

// Reason says why a kit is in its state.
type Reason string

// Why a kit waits.
const (
	AwaitingCharge   Reason = "awaiting_charge"
	AwaitingOrder    Reason = "awaiting_order"
	AwaitingListing  Reason = "awaiting_listing"
	BehindEarlierKit Reason = "behind_earlier_kit"
	TassoUnavailable Reason = "tasso_unavailable"
	InternalError    Reason = "internal_error"
)

// Why a kit is unconfirmed.
const (
	ReplyLost   Reason = "reply_lost"
	Interrupted Reason = "interrupted"
)

// Why a kit is held. Each is also the kind of its problem.
const (
	NoSubscriber      = Reason(journal.NoSubscriber)
	NoCharge          = Reason(journal.NoCharge)
	BadAddress        = Reason(journal.BadAddress)
	LikelyGift        = Reason(journal.LikelyGift)
	CatalogConflict   = Reason(journal.CatalogConflict)
	TassoRefused      = Reason(journal.TassoRefused)
	PossibleDuplicate = Reason(journal.PossibleDuplicate)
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
	OrderCancelled        = Reason(inbox.OrderCancelled)
	OrderRefunded         = Reason(inbox.OrderRefunded)
	LineRefunded          = Reason(inbox.LineRefunded)
	ByOperator     Reason = "by_operator"
)

var reasonTexts = map[Reason]string{
	AwaitingCharge:    "its Recharge charge has not arrived",
	AwaitingOrder:     "Shopify's copy of the order has not arrived",
	AwaitingListing:   "it was paid before onekit last started, and Tasso may not yet list all that was sent by then",
	BehindEarlierKit:  "an earlier kit for this subscriber must go first",
	TassoUnavailable:  "Tasso could not take it, and nothing was ordered",
	InternalError:     "onekit failed while preparing it",
	ReplyLost:         "Tasso's answer does not say whether it took the order",
	Interrupted:       "onekit stopped while the request may have been on the wire",
	NoSubscriber:      "the buyer is not a subscriber",
	NoCharge:          "no Recharge charge came, and the order lacks its lines or a full address",
	BadAddress:        "the address is incomplete or outside the US",
	LikelyGift:        "the recipient shares no name with the subscriber, so the sample could be filed under the wrong person",
	CatalogConflict:   "the line's SKU and variant name different Tasso configurations",
	TassoRefused:      "Tasso refused it",
	PossibleDuplicate: "Tasso already has an order that may be this kit",
	TestOrder:         "it is a test order",
	BeforeStart:       "it was paid before the cut-over, so it is the previous system's",
	NoKitLine:         "no line of the order is in the catalog",
	LineRemoved:       "the kit's line was removed from the order",
	Erased:            "the customer was erased",
	OrderCancelled:    "the order was cancelled",
	OrderRefunded:     "the order was refunded",
	LineRefunded:      "the kit's line was refunded",
	ByOperator:        "an operator cancelled it",
}

// Text is the reason as a clause.
func (r Reason) Text() string { return reasonTexts[r] }

// RetriedInBulk lists the reasons for which a retry overrules nothing: it only prepares the kit again.
func RetriedInBulk() []Reason {
	return []Reason{TassoUnavailable, InternalError, BehindEarlierKit, AwaitingCharge, NoSubscriber, NoCharge, BadAddress, CatalogConflict, TassoRefused, NoKitLine}
}

// TakenBack reports whether the customer no longer pays for the kit.
func (r Reason) TakenBack() bool {
	return r == OrderCancelled || r == OrderRefunded || r == LineRefunded || r == LineRemoved
}

func (r Reason) leavesPanelOwed() bool { return r.TakenBack() || r == ByOperator }

// waives reports whether a person has overruled the reason. A cancellation and
// a refund come together, so overruling one way of taking a kit back covers them all.
func (k *Kit) waives(reason Reason) bool {
	return slices.ContainsFunc(k.Overrides.Waived, func(waived Reason) bool {
		return waived == reason || waived.TakenBack() && reason.TakenBack()
	})
}
