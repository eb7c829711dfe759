package admin

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"onekit/fulfillment"
	"onekit/fulfillment/tassosync"
	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/subscriber"
	"onekit/schema"
	"onekit/server/privacy"
	"onekit/tasso"
)

// Kit is one kit, as a list shows it.
type Kit struct {
	// Ref is the order id, or 1042-2 for an order's second kit.
	Ref            string             `json:"kit"`
	OrderID        int64              `json:"shopify_order_id,string"`
	OrderName      string             `json:"order_name"`
	CustomerID     subscriber.ID      `json:"customer_id,omitempty"`
	State          fulfillment.State  `json:"state"`
	Reason         fulfillment.Reason `json:"reason"`
	Why            string             `json:"why"` // Reason in words, with its particulars
	SKU            string             `json:"sku"`
	Title          string             `json:"title"` // the product, as the order names it
	Panel          string             `json:"panel"`
	Sex            string             `json:"sex"`                   // that the product is for, if only one
	Switched       bool               `json:"switched,omitempty"`    // SKU is the person's variant, in place of the one that Title names
	DetailsURL     string             `json:"details_url,omitempty"` // where the buyer can answer its hold
	TassoOrderID   string             `json:"tasso_order_id"`
	Status         tasso.Status       `json:"status"`
	RawStatus      string             `json:"raw_status"`
	TrackingNumber string             `json:"tracking_number"`
	Carrier        string             `json:"carrier"`
	TrackingURL    string             `json:"tracking_url"`
	Replaces       string             `json:"replaces,omitempty"`
	ReplacedBy     string             `json:"replaced_by,omitempty"` // the Ref of the kit that was ordered in its place
	WrittenOffBy   string             `json:"written_off_by,omitempty"`
	PaidAt         schema.Time        `json:"paid_at"`
	OrderedAt      schema.Time        `json:"ordered_at"`
	// Next says what happens to the kit next, and who must act.
	Next journal.Message `json:"next"`
	// Milestone is the furthest stage reached: 0 none, 1 ordered, up to 5 results ready.
	Milestone fulfillment.Milestone `json:"milestone"`
	Person    string                `json:"person"` // their name
}

// Name is the order's name, which is what a customer quotes, and the kit's number if it is not the first.
func (k Kit) Name() string {
	orderID, number, further := strings.Cut(k.Ref, "-")
	name := cmp.Or(k.OrderName, "Order "+orderID)
	if further {
		name += " · kit " + number
	}
	return name
}

// Test tells the kit from the others of its order.
func (k Kit) Test() string {
	test := cmp.Or(k.Title, k.SKU)
	if k.Switched {
		test += ", switched to " + k.Sex
	}
	if k.Replaces != "" {
		test += ", a replacement"
	}
	return test
}

func (a *Admin) viewKit(r schema.Reader, k fulfillment.Kit) (Kit, error) {
	view := Kit{
		Ref: k.Ref().String(), OrderID: k.OrderID, CustomerID: k.Person, State: k.State, Reason: k.Reason,
		Why: withDetail(k.Reason.Text(), k.Private), SKU: k.SKU, TassoOrderID: k.TassoOrderID, Status: k.Status,
		Replaces: k.Replaces, PaidAt: k.PaidAt, OrderedAt: k.OrderedAt(), WrittenOffBy: k.WrittenOffBy(), Milestone: k.Milestone,
		Panel: k.Panel, Sex: k.Sex, Switched: k.Decisions.Switched,
	}
	label, errLabel := labelOf(r, k.OrderID, k.Person)
	ofOrder, errKits := fulfillment.KitsOfOrder(r, k.OrderID)
	var errURL error
	view.DetailsURL, errURL = a.Reconciler.DetailsURL(r, a.DB.Now(), &k)
	if err := cmp.Or(errLabel, errKits, errURL); err != nil {
		return view, err
	}
	for _, other := range ofOrder {
		if other.Replaces != "" && other.Replaces == k.TassoOrderID && !other.State.Stopped() {
			view.ReplacedBy = other.Ref().String()
		}
	}
	view.OrderName, view.Person, view.Title, view.Next = label.OrderName, label.Person, label.titleOf(k), whatNext(k, view.ReplacedBy)
	atTasso, err := tassosync.Get(r, k.TassoOrderID)
	if atTasso != nil {
		view.RawStatus, view.TrackingNumber, view.Carrier = atTasso.RawStatus, atTasso.TrackingNumber, atTasso.Carrier
		view.TrackingURL = fulfillment.TrackingURL(atTasso.Carrier, atTasso.TrackingNumber)
	}
	return view, err
}

func withDetail(text, detail string) string {
	if detail == "" {
		return text
	}
	return text + " (" + detail + ")"
}

// KitPage is one page of kits.
type KitPage struct {
	Kits []Kit `json:"kits"`
	Next int64 `json:"next_cursor,string,omitempty"`
}

// Kits returns a page, the newest first. stage is empty, a state, or a Tasso status such as AT_LAB.
func (a *Admin) Kits(ctx context.Context, stage string, cursor int64) (page KitPage, err error) {
	filter := fulfillment.Filter{Before: cursor, Limit: PageSize}
	if state := fulfillment.State(strings.ToLower(stage)); slices.Contains(fulfillment.States(), state) {
		filter.State = state
	} else if filter.Status = tasso.Status(strings.ToUpper(stage)); stage != "" && !slices.Contains(tasso.Statuses(), filter.Status) {
		return page, errorf(Invalid, "%q is no stage; the states are %v, and Tasso's statuses are %v", stage, fulfillment.States(), tasso.Statuses())
	}
	kits, err := fulfillment.Kits(a.DB.Read(ctx), filter)
	if err != nil {
		return page, err
	}
	if len(kits) == PageSize {
		page.Next = kits[PageSize-1].ID
	}
	page.Kits, err = viewAll(a.DB.Read(ctx), kits, a.viewKit)
	return page, err
}

// KitDetail is all about one kit.
type KitDetail struct {
	Kit
	// Address is what Tasso holds once the kit is sent, and until then what it will be given.
	Address Address `json:"address"`
	// NewestAddress is where a replacement would go. It is set only if the kit can be replaced.
	NewestAddress *Address    `json:"newest_address,omitempty"`
	Subscriber    *Subscriber `json:"subscriber"`
	// ParcelName is whom the buyer addressed the parcel to.
	ParcelName string          `json:"parcel_name"`
	NewName    subscriber.Name `json:"-"` // ParcelName, unless someone on the account goes by it
	// Buyer is empty for a guest. Account has the people on their account.
	Buyer   subscriber.ID `json:"buyer_id,omitempty"`
	Account []Subscriber  `json:"account"`
	// SubscriptionID is that of the subscription which an assignment would tie to the person.
	SubscriptionID int64 `json:"recharge_subscription_id,string,omitempty"`
	// OwnVariant is the SKU that SwitchRequest would send.
	OwnVariant string `json:"own_variant,omitempty"`
	// SendsAt is when a kit that is cooling off or scheduled is to go.
	SendsAt  schema.Time `json:"sends_at"`
	Siblings []Kit       `json:"other_kits"`
	// NextUnit is what ExtraRequest takes to release the next held unit.
	NextUnit   int         `json:"next_unit"`
	Candidates []Candidate `json:"candidates"`
	// ResendToken is what ResendRequest takes. It is set only if the kit can be resent.
	ResendToken string          `json:"resend_token,omitempty"`
	Problems    []Problem       `json:"problems"`
	History     []journal.Entry `json:"history"`
	// Version is what an action takes, to be refused if the kit has changed since.
	Version string `json:"version"`
	// Actions names those of KitActions that the kit allows.
	Actions []string `json:"-"`
}

// Candidate is a Tasso order that may be the kit.
type Candidate struct {
	TassoOrderID  string        `json:"tasso_order_id"`
	Configuration string        `json:"configuration"`
	Person        subscriber.ID `json:"person"`
	Status        tasso.Status  `json:"status"`
	EarliestAt    schema.Time   `json:"earliest_seen_change"`
}

// findKit takes a ref, a gid, a problem's subject or an order's name, such as #1042.
func findKit(r schema.Reader, text string) (*fulfillment.Kit, error) {
	text = strings.TrimSpace(text)
	ref, ok := fulfillment.ParseRef(strings.TrimPrefix(strings.TrimPrefix(text, "order:"), "gid://shopify/Order/"))
	if !ok {
		ids, err := inbox.OrdersNamed(r, text)
		if err != nil {
			return nil, err
		}
		if len(ids) > 1 {
			return nil, errorf(Conflict, "several orders are named %s; give one of their ids: %v", text, ids)
		}
		if ref.Number = 1; len(ids) == 1 {
			ref.OrderID = ids[0]
		}
	}
	k, err := fulfillment.GetKit(r, ref)
	if k != nil || err != nil {
		return k, err
	}
	// An action ships or stops a kit, so a number that may be a name is not guessed at.
	if named, err := inbox.OrdersNamed(r, "#"+text); err != nil {
		return nil, err
	} else if len(named) > 0 {
		return nil, errorf(NotFound, "no order has the id %[1]s; for the order of that name, write '#%[1]s' or %[2]d", text, named[0])
	}
	return nil, errorf(NotFound, "there is no kit for order %s<; `onekit search` also takes a name, an email, a charge and a Tasso id|>", text)
}

// Kit returns all about one kit.
func (a *Admin) Kit(ctx context.Context, ref string) (detail KitDetail, err error) {
	r := a.DB.Read(ctx)
	found, err := findKit(r, ref)
	if err != nil {
		return detail, err
	}
	k, err := a.Reconciler.Inspect(r, a.DB.Now(), found.Ref())
	if err != nil {
		return detail, err
	}
	records := privacy.NewRecords(r)
	records.AddOrder(k.OrderID)
	all, err := a.explain(records, rotationSteps(records))
	if err != nil {
		return detail, err
	}
	detail = KitDetail{Problems: all.Problems, History: all.Timeline, NextUnit: k.NextUnit(), Address: Address(k.Destination()), Version: k.Version(), Candidates: []Candidate{}}
	at := slices.IndexFunc(all.Kits, func(other Kit) bool { return other.Ref == k.Ref().String() })
	detail.Kit = all.Kits[at]
	detail.Siblings = slices.Delete(all.Kits, at, at+1)
	if people, err := subscribersByID(r, k.Person); err != nil {
		return detail, err
	} else if len(people) > 0 {
		detail.Subscriber = &people[0]
	}
	if detail.Account, err = viewAll(r, k.Account(), viewSubscriber); err != nil {
		return detail, err
	}
	detail.Buyer, detail.ParcelName, detail.SendsAt = subscriber.Holder(k.Buyer()), k.ParcelName().String(), k.SendsAt()
	if !slices.ContainsFunc(k.Account(), func(s subscriber.Subscriber) bool { return s.GoesBy(k.ParcelName()) }) {
		detail.NewName = k.ParcelName().Tidy()
	}
	if k.SpeaksForSubscription() {
		detail.SubscriptionID = k.SubscriptionID()
	}
	if item, _ := k.OwnVariant(); k.MaySwitch() == nil {
		detail.OwnVariant = item.SKU
	}
	if k.MayReplace() == nil {
		detail.NewestAddress = new(Address(k.NewestAddress).withoutName())
	}
	for _, order := range k.Candidates() {
		detail.Candidates = append(detail.Candidates, Candidate{order.ID, order.Configuration, order.Person, order.Status, order.EarliestAt})
	}
	for _, action := range KitActions {
		if action.allowed(k) == nil {
			detail.Actions = append(detail.Actions, action.Name)
		}
	}
	if k.MayResend() == nil {
		detail.ResendToken = detail.Version
	}
	return detail, nil
}
