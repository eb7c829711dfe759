package admin

import (
	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/tasso"
)

func whenLinkCounts(k fulfillment.Kit) string {
	return "The link counts once Tasso shows order " + k.Decisions.Link.TassoOrderID + " to be this person's and this test's. Otherwise it is undone, and a problem says why."
}

func whatNext(k fulfillment.Kit, replacedBy string) journal.Message {
	say := journal.Messagef
	switch {
	case replacedBy != "":
		return say("Nothing: kit %s replaces it.", replacedBy)
	case k.Reason == fulfillment.AwaitingListing:
		return say("It goes on after a listing of Tasso's orders, from %s.", k.DueAt)
	case k.Reason == fulfillment.AwaitingCharge || k.Reason == fulfillment.AwaitingOrder:
		return say("It goes on when the missing details come, or without them once ONEKIT_MATCH_WAIT has passed.")
	case k.Reason == fulfillment.CoolingOff:
		return say("It goes by itself after its wait<. `onekit kits retry %[1]s` sends it now, and `onekit kits hold %[1]s` stops it|, unless someone holds it>.", k.Ref())
	case k.Reason == fulfillment.Scheduled:
		return say("It goes when Shopify opens its fulfilment<, or when a person runs `onekit kits retry %[1]s`|>.", k.Ref())
	case k.State == fulfillment.Waiting && k.DueAt == 0:
		return say("It goes on when the subscriber's earlier kit is settled.")
	case k.State == fulfillment.Waiting:
		return say("onekit tries to send it from %s.", k.DueAt)
	case k.State == fulfillment.Sending:
		return say("Tasso's answer is awaited. If none is recorded, the kit becomes unconfirmed.")
	case k.Reason == fulfillment.CheckingLink:
		return say("%s", whenLinkCounts(k))
	case k.State == fulfillment.Unconfirmed:
		return say("onekit looks for it in Tasso's listing, and never sends it again by itself. A person may link, resend or cancel it.")
	case k.State == fulfillment.Held:
		return journal.Kind(k.Reason).Advice(k.Subject())
	case k.Reason == fulfillment.Erased:
		return say("Nothing ships.")
	case k.Reason == fulfillment.NoKitLine:
		return say("Nothing ships, unless one of the order's products is added to the catalog.")
	case k.Reason.Reversed():
		return say("Nothing ships, unless <a person runs `onekit kits retry %s --despite %s`|someone retries it>.", k.Ref(), k.Reason)
	case k.State.Stopped():
		return say("Nothing ships, unless <a person runs `onekit kits retry %s`|someone retries it>.", k.Ref())
	case k.Status == tasso.ResultsReady:
		return say("Nothing: the results are ready.")
	case k.WrittenOffBy() != "":
		return say("Nothing more is owed: %s wrote it off.", k.WrittenOffBy())
	case k.Status.Troubled():
		return journal.KitTrouble.Advice(k.Subject())
	default:
		return say("onekit follows it at Tasso until the results are ready.")
	}
}
