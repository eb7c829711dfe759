package admin

import (
	"cmp"
	"fmt"

	"onekit/fulfillment"
)

// overruling says what an operator vouches for by shipping a kit in spite of a reason.
var overruling = map[fulfillment.Reason]string{
	fulfillment.WrongSex:     "Go on only if this person will give the sample, and this test is right for them. Otherwise send their variant, or assign the kit instead.",
	fulfillment.UnderAge:     "Go on only if your rules, and the lab's, allow a test at this age. If the birth date is wrong, edit the subscriber instead.",
	fulfillment.BlockedState: "Go on only if this test may lawfully be sold and collected in that state. If not, refund the order or correct the address instead.",
	fulfillment.OnHold:       "Go on only if what it was held for is settled. This lifts the hold for this kit, and changes nothing in Shopify. If it is not owed, cancel it instead.",
	fulfillment.IdentityChanged: "Go on only if both were corrections: Tasso's patient, with all their earlier results, takes the new name and birth date. " +
		"If this is another person, put the details back and assign the kit instead.",
	fulfillment.ExtraKits:     "Go on only if the same person will give this sample too. If someone else will, assign the kit instead.",
	fulfillment.Exchange:      "Go on if the customer is to get this kit as well as the one that was sent. If only the record was corrected, cancel it instead.",
	fulfillment.RefundUnclear: "See the refund in Shopify, and go on if it was for something else. If it was for this kit, cancel it instead.",
	fulfillment.FoundLate:     "Go on if the customer is still owed this kit. If it was ordered in Tasso's portal, link it instead.",
	fulfillment.BeforeStart:   "Go on only if that system did not ship it. If it did, this ships a second kit.",
}

// RetryButton says what a retry does to a kit that has the reason.
func RetryButton(reason fulfillment.Reason) string {
	switch {
	case reason == fulfillment.CoolingOff || reason == fulfillment.Scheduled:
		return "Send now"
	case reason == fulfillment.LikelyGift:
		return "It is the same person"
	case reason.Waivable() || reason == fulfillment.ByOperator:
		return "Ship anyway"
	default:
		return "Retry"
	}
}

func retryForm(k KitDetail) KitForm {
	const otherChecks = " Every other check still applies."
	request, button := &RetryRequest{Despite: k.Reason}, RetryButton(k.Reason)
	switch {
	case k.Reason == fulfillment.CoolingOff || k.Reason == fulfillment.Scheduled:
		return KitForm{Request: request, Title: "Send the kit now", Submit: button,
			Intro: "This ends the kit's wait. Once Tasso has it, onekit can't call it back if the order is changed or cancelled." + otherChecks}
	case k.Reason == fulfillment.LikelyGift:
		return KitForm{Request: request, Title: "Is it the same person?", Submit: button, Danger: true,
			Intro: fmt.Sprintf("The parcel is addressed to %s. Go on only if that is %s: Tasso files the sample under them, and onekit remembers the name. "+
				"If someone else will give the sample, assign the kit instead.", k.ParcelName, k.Person) + otherChecks}
	case !k.Reason.Waivable() && k.Reason != fulfillment.ByOperator:
		return KitForm{Request: request, Title: "Retry the kit", Submit: "Retry now",
			Intro: "onekit prepares the kit again, and orders it if nothing stands in the way."}
	}
	advice := "Going on overrules that, and orders a kit."
	if k.State == fulfillment.Held {
		advice += " If it is not owed, cancel it instead."
	}
	return KitForm{Request: request, Title: "Ship the kit anyway", Submit: "Ship it anyway", Danger: true,
		Intro: "The kit is " + string(k.State) + " because " + k.Reason.Text() + ". " +
			cmp.Or(overruling[k.Reason], advice) + otherChecks}
}

func cancelForm(k KitDetail) KitForm {
	const noRefund = " It refunds nothing: do that in Shopify."
	form := KitForm{Request: &CancelRequest{}, Title: "Cancel the kit", Submit: "Cancel the kit", Danger: true, NeedsNote: fulfillment.MayBeOwed(k.State, k.Reason)}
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
