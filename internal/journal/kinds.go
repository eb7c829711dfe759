package journal

import (
	"slices"
	"strings"
)

// Kind is a sort of problem. docs/runbook.md has an entry for each.
type Kind string

// Kits that are held. Each of these is also the kit's reason.
const (
	NoSubscriber      Kind = "no_subscriber"
	NoCharge          Kind = "no_charge"
	BadAddress        Kind = "bad_address"
	LikelyGift        Kind = "likely_gift"
	CatalogConflict   Kind = "catalog_conflict"
	TassoRefused      Kind = "tasso_refused"
	PossibleDuplicate Kind = "possible_duplicate"
)

// Other problems with kits.
const (
	Unconfirmed        Kind = "unconfirmed"
	DuplicateKit       Kind = "duplicate_kit"
	ExtraKits          Kind = "extra_kits"
	NotOrdered         Kind = "not_ordered"
	NotShipped         Kind = "not_shipped"
	StuckInTransit     Kind = "stuck_in_transit"
	KitTrouble         Kind = "kit_trouble"
	TassoOrderMissing  Kind = "tasso_order_missing"
	CancelledAfterSend Kind = "cancelled_after_send"
	PaidAtCutover      Kind = "paid_at_cutover"
)

// Problems with rotations.
const (
	PanelOwed          Kind = "panel_owed"
	WrongPanel         Kind = "wrong_panel"
	NoPanelLine        Kind = "no_panel_line"
	SecondSubscription Kind = "second_subscription"
	AmbiguousEmail     Kind = "ambiguous_email"
	VariantDesync      Kind = "rotation_variant_desync"
	UnknownVariant     Kind = "unknown_variant"
)

// Problems with the service.
const (
	DeliveryUnreadable  Kind = "delivery_unreadable"
	DeliveryFailing     Kind = "delivery_failing"
	BadSignatures       Kind = "bad_signatures"
	VendorDown          Kind = "vendor_down"
	ListingRefused      Kind = "listing_refused"
	WebhookRestored     Kind = "webhook_restored"
	JobFailing          Kind = "job_failing"
	StillPaused         Kind = "paused"
	BackupFailed        Kind = "backup_failed"
	BackupStale         Kind = "backup_stale"
	NotificationFailing Kind = "notification_failing"
	DataRequest         Kind = "data_request"
	ShopRedact          Kind = "shop_redact"
)

type kindText struct {
	kind     Kind
	title    string
	nextStep string // {} stands for the subject's name
}

// kindTexts lists every kind, the most urgent first.
var kindTexts = []kindText{
	{DuplicateKit, "A second kit may have shipped", "Cancel one of the two orders in Tasso's portal at once, then resolve this problem."},
	{VendorDown, "A vendor is failing", "Check the vendor's status and our credentials with `onekit doctor`. Waiting work goes on by itself afterwards."},
	{StillPaused, "Kits are waiting while paused", "Run `onekit resume` when it is safe to ship."},
	{BadSignatures, "Webhooks are being refused", "Compare the signing secret in the settings with the sender's, and restart. The sweeps fetch what was missed."},
	{Unconfirmed, "Tasso may or may not have the kit", "Look for the order in Tasso's portal. If it is there, run `onekit kits link {} TASSO_ORDER`; if not, `onekit kits resend {}`."},
	{PossibleDuplicate, "The kit may have been sent already", "If a candidate is this kit, run `onekit kits link {} TASSO_ORDER`; if none is, `onekit kits resend {}`."},
	{CancelledAfterSend, "Cancelled after the kit was sent", "Cancel the order in Tasso's portal if it has not shipped, then resolve this problem."},
	{TassoRefused, "Tasso refused the kit", "Correct what Tasso objects to with `onekit kits address {}` or `onekit subscribers set`, or run `onekit kits retry {}`."},
	{BadAddress, "The address can't be shipped to", "Ask the customer for a US address and run `onekit kits address {}`, or `onekit kits cancel {}`."},
	{NoSubscriber, "The buyer is not a subscriber", "`onekit kits show {}` gives their customer id. Add them with `onekit subscribers set`, which releases the kit, or run `onekit kits assign {} CUSTOMER`."},
	{NoCharge, "No charge, and the order lacks details", "The kit goes on when the charge comes. If none will, run `onekit kits address {}` or `onekit kits cancel {}`."},
	{LikelyGift, "The kit may be a gift", "Run `onekit kits assign {} CUSTOMER` for the person who will give the sample, or `onekit kits retry {}` if that is the buyer."},
	{CatalogConflict, "SKU and variant disagree", "Correct the catalog and restart, then run `onekit kits retry {}`."},
	{ExtraKits, "More than one kit was paid for", "Run `onekit kits extra {}` for the second kit, again with --unit 3 for a third, and so on; or refund them."},
	{NotOrdered, "Not ordered after an hour", "Run `onekit explain {}` to see what it waits for, and `onekit kits retry {}` to try now."},
	{KitTrouble, "Tasso reports trouble", "Look at the order in Tasso's portal. If it failed or is lost, run `onekit kits replace {}`."},
	{NotShipped, "Not shipped after 5 days", "Ask Tasso about the order. If it will never ship, run `onekit kits replace {}`."},
	{StuckInTransit, "In transit for 10 days", "Check the tracking. If the kit is lost, run `onekit kits replace {}`."},
	{TassoOrderMissing, "Tasso does not know the order", "Find the right id in Tasso's portal and run `onekit kits link {} TASSO_ORDER`. If there is none, run `onekit kits replace {}`."},
	{PaidAtCutover, "Ordered before the cut-over, paid after", "If the previous system did not ship it, run `onekit kits retry {}`; if it did, `onekit kits link {} TASSO_ORDER`."},
	{VariantDesync, "Recharge holds the wrong panel", "onekit keeps trying. If Recharge keeps refusing, change the subscription there before it renews."},
	{WrongPanel, "Charged for another panel", "The panel that was due is still next. Tell the subscriber if need be, then resolve this problem."},
	{PanelOwed, "A cancelled kit's panel is still owed", "Move the subscriber back with `onekit subscribers set-next`, or resolve this problem to skip the panel."},
	{SecondSubscription, "Two panel subscriptions", "Cancel one in Recharge. To follow the new one, run `onekit subscribers set {} --subscription ID`; to keep the old one, resolve this problem."},
	{NoPanelLine, "The subscription holds no panel", "Put the subscription back on a panel in Recharge, or add its variant to the catalog, then resolve this problem."},
	{UnknownVariant, "A variant outside the catalog", "Add the variant to the catalog and restart, or run `onekit subscribers set-next {} PANEL` to put the subscription back on a panel."},
	{AmbiguousEmail, "Several subscribers share an email", "Correct the wrong subscriber's email with `onekit subscribers set`, give the right one their --subscription, move them with `onekit subscribers set-next`, then resolve this problem."},
	{DeliveryFailing, "A delivery keeps failing", "onekit keeps trying. See it with `onekit deliveries show {}`, and run `onekit deliveries replay {}` once the cause is fixed."},
	{DeliveryUnreadable, "A signed delivery is unreadable", "See it with `onekit deliveries show {}`. Replay it after an upgrade, or resolve this problem."},
	{ListingRefused, "Tasso refuses to list orders", "Ask Tasso to allow GET /orders. Until then, unconfirmed kits need a person and a restore is not guarded."},
	{JobFailing, "A background job is failing", "Read the service's log and run `onekit doctor`. The job keeps trying."},
	{WebhookRestored, "A deleted webhook was put back", "Find out why deliveries failed, then resolve this problem. The sweeps fetch what was missed."},
	{BackupFailed, "The backup failed", "Check the disk space, the backup folder and ONEKIT_BACKUP_COMMAND. It is tried again within minutes."},
	{BackupStale, "The last backup is old", "Take one by hand with `onekit backup FILE`, and read the service's log. This closes when a scheduled backup succeeds."},
	{NotificationFailing, "Notifications are not getting through", "Check the receiver and its settings. Everything is kept, and sent in order once it is back. `onekit notifications list --unsent` shows what waits, and why."},
	{DataRequest, "A customer asked for their data", "Send them the output of `onekit subscribers show {} --json`, then resolve this problem."},
	{ShopRedact, "Shopify asks to erase the shop", "If the shop has left for good, run `onekit backup --redact FILE`, stop onekit, and delete the database and its backups. If not, resolve this problem."},
}

// Kinds returns every kind, the most urgent first.
func Kinds() []Kind {
	kinds := make([]Kind, len(kindTexts))
	for i, text := range kindTexts {
		kinds[i] = text.kind
	}
	return kinds
}

func (k Kind) text() kindText {
	if i := slices.IndexFunc(kindTexts, func(text kindText) bool { return text.kind == k }); i >= 0 {
		return kindTexts[i]
	}
	return kindText{title: string(k)}
}

// Title says what the kind means, in a few words.
func (k Kind) Title() string { return k.text().title }

// NextStep tells a person what to do about a problem of this kind.
func (k Kind) NextStep(subject Subject) string {
	return strings.ReplaceAll(k.text().nextStep, "{}", subject.Name())
}

// Critical reports whether the kind means that a promise may have been broken.
func (k Kind) Critical() bool { return k == DuplicateKit }
