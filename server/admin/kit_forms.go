package admin

import (
	"cmp"

	"onekit/fulfillment"
)

// overruling says what an operator vouches for by shipping a kit in spite of a reason.
var overruling = map[fulfillment.Reason]string{
	fulfillment.LikelyGift:    "Go on only if the subscriber will give the sample: Tasso files it under them. If someone else will, assign the kit instead.",
	fulfillment.ExtraKits:     "Go on only if the same person will give this sample too. If someone else will, assign the kit instead.",
	fulfillment.Exchange:      "Go on if the customer is to get this kit as well as the one that was sent. If only the record was corrected, cancel it instead.",
	fulfillment.RefundUnclear: "See the refund in Shopify, and go on if it was for something else. If it was for this kit, cancel it instead.",
	fulfillment.FoundLate:     "Go on if the customer is still owed this kit. If it was ordered in Tasso's portal, link it instead.",
	fulfillment.BeforeStart:   "Go on only if that system did not ship it. If it did, this ships a second kit.",
}

// Overrules reports whether a retry ships the kit in spite of what stopped it.
func (k Kit) Overrules() bool { return k.Reason.Waivable() || k.Reason == fulfillment.ByOperator }

func retryForm(k KitDetail) KitForm {
	request := &RetryRequest{Despite: k.Reason}
	if !k.Overrules() {
		return KitForm{Request: request, Title: "Retry the kit", Submit: "Retry now",
			Intro: "onekit prepares the kit again, and orders it if nothing stands in the way."}
	}
	advice := "Going on overrules that, and orders a kit."
	if k.State == fulfillment.Held {
		advice += " If it is not owed, cancel it instead."
	}
	return KitForm{Request: request, Title: "Ship the kit anyway", Submit: "Ship it anyway", Danger: true,
		Intro: "The kit is " + string(k.State) + " because " + k.Reason.Text() + ". " +
			cmp.Or(overruling[k.Reason], advice) + " Every other check still applies."}
}

func cancelForm(k KitDetail) KitForm {
	const noRefund = " It refunds nothing: do that in Shopify."
	form := KitForm{Request: &CancelRequest{}, Title: "Cancel the kit", Submit: "Cancel the kit", Danger: true, NeedsNote: !k.State.Stopped()}
	switch {
	case k.State == fulfillment.Ordered:
		form.Title, form.Submit = "Write the kit off", "Write it off"
		form.Intro = "This says, in your name, that no replacement is owed, and closes the kit's problem. It does not cancel the order at Tasso." + noRefund
	case k.State == fulfillment.Unconfirmed:
		form.Intro = "Tasso may have this kit, and will then ship it all the same: only its portal can stop that. " +
			"This says, in your name, that the kit is not to be sent again." + noRefund
	case k.State.Stopped():
		form.Intro = "The kit is not being sent. This says, in your name, that it is not owed."
	default:
		form.Intro = "The kit is paid for and has not been sent. This says, in your name, that it is not owed, so it ships only if someone retries it." + noRefund
	}
	return form
}
