package admin

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"onekit/fulfillment"
	"onekit/fulfillment/tassosync"
	"onekit/internal/inbox"
	"onekit/internal/subscriber"
	"onekit/rotation"
	"onekit/schema"
	"onekit/server/privacy"
)

const maxMatches = 25

// Matches is what a search found.
type Matches struct {
	Subscribers []Subscriber `json:"subscribers"`
	Kits        []Kit        `json:"kits"`
	// Others are orders and charges that have no kit. Explain takes each.
	Others []string `json:"others"`
}

// Search takes an email, a name, an order's name or id, a customer, charge or
// subscription id, a Tasso order id or a tracking number.
func (a *Admin) Search(ctx context.Context, text string) (matches Matches, err error) {
	r := a.DB.Read(ctx)
	found, err := identify(r, text)
	if err != nil {
		return matches, err
	}
	people, err := subscriber.Search(r, text, maxMatches)
	if err != nil {
		return matches, err
	}
	for _, person := range people {
		found.customers = appendNew(found.customers, person.ID)
	}
	records := privacy.NewRecords(r)
	for _, id := range found.orders {
		records.AddOrder(id)
	}
	// One account's people and kits are what "where is my kit?" asks for.
	if ids := found.customers; len(ids) > 0 && !slices.ContainsFunc(ids, func(id subscriber.ID) bool { return id.Account() != ids[0].Account() }) {
		account, err := subscriber.OnAccount(r, ids[0].Account())
		records.Fail(err)
		for _, person := range account {
			found.customers = appendNew(found.customers, person.ID)
		}
		for _, person := range found.customers {
			orderIDs, err := fulfillment.OrdersWithKits(r, person)
			records.Fail(err)
			for _, id := range orderIDs[:min(len(orderIDs), maxMatches)] {
				records.AddOrder(id)
			}
		}
	}
	matches.Subscribers, err = subscribersByID(r, found.customers...)
	records.Fail(err)
	matches.Others = []string{}
	for _, id := range slices.Concat(found.orders, found.charges) {
		if !slices.ContainsFunc(records.Kits, func(k fulfillment.Kit) bool { return k.OrderID == id }) {
			matches.Others = append(matches.Others, ID(id).Text())
		}
	}
	matches.Kits, err = viewAll(r, records.Kits, a.viewKit)
	return matches, cmp.Or(records.Err, err)
}

func subscribersByID(r schema.Reader, ids ...subscriber.ID) ([]Subscriber, error) {
	var people []subscriber.Subscriber
	for _, id := range ids {
		if person, err := subscriber.Get(r, id); err != nil {
			return nil, err
		} else if person != nil {
			people = append(people, *person)
		}
	}
	return viewAll(r, people, viewSubscriber)
}

func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// identities are the things that a text names exactly.
type identities struct {
	orders    []int64
	charges   []int64 // only those that name no order
	customers []subscriber.ID
}

func identify(r schema.Reader, text string) (found identities, err error) {
	if text = strings.TrimSpace(text); text == "" {
		return found, nil
	}
	if err := found.byText(r, text); err != nil {
		return found, err
	}
	// As it stands in a problem: order:1042-2, charge:7, subscriber:9.
	for _, prefix := range []string{"order:", "charge:", "subscriber:"} {
		text = strings.TrimPrefix(text, prefix)
	}
	if person, err := ParsePersonID(text); err == nil { // 1042-2 has the same form, whether it is a kit or a person
		return found, found.byNumber(r, person.Account(), person)
	}
	if ref, ok := fulfillment.ParseRef(text); ok {
		return found, found.byNumber(r, ref.OrderID, "")
	}
	return found, nil
}

func (found *identities) byText(r schema.Reader, text string) error {
	for _, name := range []string{text, "#" + text} {
		ids, err := inbox.OrdersNamed(r, name)
		if err != nil {
			return err
		}
		found.orders = appendNew(found.orders, ids...)
	}
	atTasso, err := tassosync.WithTracking(r, strings.ToUpper(strings.ReplaceAll(text, " ", "")), text)
	if err != nil {
		return err
	}
	if order, err := tassosync.Get(r, text); err != nil {
		return err
	} else if order != nil {
		atTasso = append(atTasso, *order)
	}
	for _, order := range atTasso {
		if k, err := fulfillment.KitByID(r, order.KitID); err != nil {
			return err
		} else if k != nil {
			found.orders = appendNew(found.orders, k.OrderID)
		} else if order.Person != "" {
			found.customers = appendNew(found.customers, order.Person)
		}
	}
	if strings.Contains(text, "@") {
		people, err := subscriber.WithEmail(r, text)
		if err != nil {
			return err
		}
		for _, person := range people {
			found.customers = appendNew(found.customers, person.ID)
		}
		// Someone who writes in because their kit is held is often not a subscriber yet.
		held, err := schema.Column[int64](r, `SELECT order_id FROM (SELECT order_id FROM kits WHERE state = 'held' AND status = '' ORDER BY id DESC LIMIT 2000) k
			WHERE EXISTS (SELECT 1 FROM orders WHERE id = k.order_id AND contact ->> 'email' = ?1 COLLATE NOCASE)
			OR EXISTS (SELECT 1 FROM charges WHERE order_id = k.order_id AND contact ->> 'email' = ?1 COLLATE NOCASE)`, text)
		found.orders = appendNew(found.orders, held...)
		return err
	}
	return nil
}

func (found *identities) byNumber(r schema.Reader, id int64, person subscriber.ID) error {
	var isOrder, isCustomer bool
	_, err := schema.One(r, func(*struct{}) []any { return []any{&isOrder, &isCustomer} }, `SELECT
		EXISTS (SELECT 1 FROM kits WHERE order_id = ?1) OR EXISTS (SELECT 1 FROM charges WHERE order_id = ?1)
			OR EXISTS (SELECT 1 FROM deliveries WHERE subject = 'order:' || ?1),
		EXISTS (SELECT 1 FROM subscribers WHERE id = ?2) OR EXISTS (SELECT 1 FROM kits WHERE person = ?2)
			OR EXISTS (SELECT 1 FROM history WHERE subject = 'subscriber:' || ?2)`, id, person)
	if err != nil {
		return err
	}
	if isOrder {
		found.orders = appendNew(found.orders, id)
	}
	if isCustomer {
		found.customers = appendNew(found.customers, person)
	}
	switch charge, err := inbox.GetCharge(r, id); {
	case err != nil:
		return err
	case charge != nil && charge.OrderID != 0:
		found.orders = appendNew(found.orders, charge.OrderID)
	case charge != nil:
		found.charges = append(found.charges, id)
	}
	current, err := rotation.OfSubscription(r, id)
	if current != nil {
		found.customers = appendNew(found.customers, current.SubscriberID)
	}
	return err
}
