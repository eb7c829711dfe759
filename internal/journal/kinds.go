package journal

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// Kind is a sort of problem. kinds.yaml has an entry for each.
type Kind string

// Kits that are held. Each of these is also the kit's reason.
const (
	NoCharge           Kind = "no_charge"
	CatalogConflict    Kind = "catalog_conflict"
	RefundUnclear      Kind = "refund_unclear"
	Exchange           Kind = "exchange"
	ExtraKits          Kind = "extra_kits"
	FoundLate          Kind = "found_late"
	NoSubscriber       Kind = "no_subscriber"
	BadAddress         Kind = "bad_address"
	LikelyGift         Kind = "likely_gift"
	TassoRefused       Kind = "tasso_refused"
	LinkUndone         Kind = "link_undone"
	PossibleDuplicate  Kind = "possible_duplicate"
	DetailsMissing     Kind = "details_missing"
	WrongSex           Kind = "wrong_sex"
	UnderAge           Kind = "under_age"
	BlockedState       Kind = "blocked_state"
	OnHold             Kind = "on_hold"
	IdentityChanged    Kind = "identity_changed"
	SecondSubscription Kind = "second_subscription"
	CannotCheck        Kind = "cannot_check"
)

// Other problems with kits.
const (
	Unconfirmed        Kind = "unconfirmed"
	DuplicateKit       Kind = "duplicate_kit"
	NotOrdered         Kind = "not_ordered"
	NotShipped         Kind = "not_shipped"
	StuckInTransit     Kind = "stuck_in_transit"
	KitTrouble         Kind = "kit_trouble"
	TassoOrderMissing  Kind = "tasso_order_missing"
	CancelledAfterSend Kind = "cancelled_after_send"
	PartlyPaid         Kind = "partly_paid"
	TooManyKits        Kind = "too_many_kits"
	OrderFailing       Kind = "order_failing"
	PaidAtCutover      Kind = "paid_at_cutover"
)

// Problems with rotations.
const (
	PanelOwed      Kind = "panel_owed"
	WrongPanel     Kind = "wrong_panel"
	NoPanelLine    Kind = "no_panel_line"
	NotRotated     Kind = "not_rotated"
	AmbiguousEmail Kind = "ambiguous_email"
	VariantDesync  Kind = "rotation_variant_desync"
	UnknownVariant Kind = "unknown_variant"
)

// Problems with the service.
const (
	UnknownProduct      Kind = "unknown_product"
	BadCatalog          Kind = "bad_catalog"
	DeliveryUnreadable  Kind = "delivery_unreadable"
	DeliveryFailing     Kind = "delivery_failing"
	BadSignatures       Kind = "bad_signatures"
	VendorDown          Kind = "vendor_down"
	ListingRefused      Kind = "listing_refused"
	HoldsHidden         Kind = "holds_hidden"
	WebhookRestored     Kind = "webhook_restored"
	JobFailing          Kind = "job_failing"
	StillPaused         Kind = "paused"
	BackupFailed        Kind = "backup_failed"
	BackupStale         Kind = "backup_stale"
	NotificationFailing Kind = "notification_failing"
	DataRequest         Kind = "data_request"
	ShopRedact          Kind = "shop_redact"
)

// KindInfo is one entry of kinds.yaml, which explains the fields.
type KindInfo struct {
	Kind     Kind
	Title    string
	Critical bool
	Event    bool
	Steps    []string
	Meaning  string
	Next     string
	Notes    string
}

//go:embed kinds.yaml
var kindsYAML string

// KindTable returns the entry of every kind, the most urgent first.
var KindTable = sync.OnceValue(func() (table []KindInfo) {
	decoder := yaml.NewDecoder(strings.NewReader(kindsYAML))
	decoder.KnownFields(true)
	if err := decoder.Decode(&table); err != nil {
		panic("kinds.yaml: " + err.Error())
	}
	return table
})

// Kinds returns every kind, the most urgent first.
func Kinds() (kinds []Kind) {
	for _, info := range KindTable() {
		kinds = append(kinds, info.Kind)
	}
	return kinds
}

// Info returns the kind's entry. A kind that has none is titled by its name.
func (k Kind) Info() KindInfo {
	if i := slices.IndexFunc(KindTable(), func(info KindInfo) bool { return info.Kind == k }); i >= 0 {
		return KindTable()[i]
	}
	return KindInfo{Kind: k, Title: string(k)}
}

// Title says what the kind means, in a few words.
func (k Kind) Title() string { return k.Info().Title }

// Critical reports whether the kind means that a promise may have been broken.
func (k Kind) Critical() bool { return k.Info().Critical }

var subjectPlaceholder = regexp.MustCompile(`\{([A-Z]+)\}`)

// Advice tells a person what to do about a problem of this kind.
func (k Kind) Advice(subject Subject) Message {
	advice := Messagef(k.Info().Next)
	advice.Text = subjectPlaceholder.ReplaceAllLiteralString(advice.Text, subject.Name())
	return advice
}

// NextStep is the advice in the wording that names commands.
func (k Kind) NextStep(subject Subject) string { return k.Advice(subject).Text }

// Runbook returns the paragraphs of the kind's entry in the runbook: what it means, and what to do.
func (info KindInfo) Runbook() []Message {
	if info.Critical {
		info.Meaning = "Critical. " + info.Meaning
	}
	remedy := subjectPlaceholder.ReplaceAllString(info.Next, "$1") + " " + info.Notes
	return []Message{Messagef(info.Meaning), Messagef(strings.TrimSpace(remedy))}
}
