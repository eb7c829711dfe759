package admin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/sheet"
	"onekit/internal/subscriber"
	"onekit/rotation"
	"onekit/schema"
)

func (a *Admin) setRotation(tx *schema.Tx, by Operator, person subscriber.Subscriber, change SubscriberChange, sexChanged bool) (changed bool, err error) {
	panels, err := a.panels(tx.Reader, change.RotationOrder)
	if err != nil {
		return false, err
	}
	var subscriptionID int64
	if change.SubscriptionID != nil && strings.TrimSpace(*change.SubscriptionID) != "" {
		if subscriptionID, err = sheet.ParseTypedID(*change.SubscriptionID); err != nil {
			return false, errorf(Invalid, "recharge_subscription_id: %v", err)
		}
	}
	current, err := rotation.Get(tx.Reader, person.ID)
	switch {
	case err != nil:
		return false, err
	case current == nil && len(panels) == 0 && subscriptionID != 0:
		return false, errorf(Invalid, "recharge_subscription_id needs a rotation_order")
	case current == nil && len(panels) == 0 && (change.nextPanel() != "" || change.Position != nil && *change.Position != 0):
		return false, errorf(Invalid, "position and next_panel need a rotation_order")
	case current == nil && len(panels) == 0:
		return false, nil
	case current == nil:
		place, err := change.firstPlace(panels)
		if err != nil {
			return false, err
		}
		return true, rotation.Create(tx, by, rotation.Rotation{SubscriberID: person.ID, Panels: panels, Place: place, SubscriptionID: subscriptionID}, person.Email)
	case change.RotationOrder != nil && len(panels) == 0:
		return false, errorf(Invalid, "rotation_order can't be emptied; cancel the subscription in Recharge to end a rotation")
	}
	if len(panels) > 0 && !slices.Equal(panels, current.Panels) {
		changed = true
		current.Reorder(tx, by, panels)
	}
	if sexChanged {
		current.SexChanged(tx)
	}
	if subscriptionID != 0 && subscriptionID != current.SubscriptionID && (change.ByHand || !slices.Contains(current.Succeeded, subscriptionID)) {
		return true, current.SetSubscription(tx, by, subscriptionID)
	}
	return changed, nil
}

func (c SubscriberChange) firstPlace(panels []string) (rotation.Place, error) {
	place := rotation.Place{Cycle: 1}
	if c.Position != nil {
		place.Position = *c.Position
	}
	if next := c.nextPanel(); next != "" {
		place.Position = panelIndex(panels, next)
		if place.Position < 0 || c.Position != nil && *c.Position != place.Position {
			return place, errorf(Invalid, "next_panel: %q does not fit rotation_order and position, which counts from 0", next)
		}
	}
	if c.Cycle != nil {
		place.Cycle = *c.Cycle
	}
	switch {
	case place.Position < 0 || place.Position >= len(panels):
		return place, errorf(Invalid, "position: %d is not from 0 to %d; positions count from 0", place.Position, len(panels)-1)
	case place.Cycle < 1 || place.Cycle > 10_000:
		return place, errorf(Invalid, "cycle: %d is not from 1 to 10000", place.Cycle)
	}
	return place, nil
}

// panels returns the ids as the catalog spells them.
func (a *Admin) panels(r schema.Reader, names []string) (ids []string, err error) {
	if len(names) > maxPanels {
		return nil, errorf(Invalid, "rotation_order: it has over %d panels", maxPanels)
	}
	if len(names) == 0 {
		return nil, nil
	}
	products, err := a.Catalog(r)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		id, known := products.Panel(name)
		switch {
		case !known:
			return nil, errorf(Invalid, "rotation_order: the catalog has no panel %q; its panels are [%s]", name, strings.Join(products.Panels(), ", "))
		case slices.Contains(ids, id):
			return nil, errorf(Invalid, "rotation_order: %s is there twice", id)
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// SetNextPanel moves a rotation, and swaps its subscription.
func (a *Admin) SetNextPanel(ctx context.Context, by Operator, id subscriber.ID, panel string) (Result, error) {
	return a.act(ctx, func(tx *schema.Tx) (string, error) {
		if _, err := findSubscriber(tx.Reader, id); err != nil {
			return "", err
		}
		current, _ := rotation.Get(tx.Reader, id)
		if current == nil {
			return "", errorf(Conflict, "subscriber %[1]s has no rotation; give them one <with `onekit subscribers set %[1]s --rotation A,B,C`|by editing the subscriber>", id)
		}
		position := panelIndex(current.Panels, panel)
		if position < 0 {
			return "", errorf(Invalid, "%q is not in the subscriber's rotation, which is [%s]", panel, strings.Join(current.Panels, ", "))
		}
		message := fmt.Sprintf("The next panel of subscriber %s is %s.", id, current.Panels[position])
		if state := agreement(current); position == current.Position && (state == Agrees || state == SwapDue || state == Ended) {
			return message, errAlreadyDone
		}
		current.SetNext(tx, by, position)
		kits, err := fulfillment.KitsOfSubscriber(tx.Reader, id)
		for _, k := range kits {
			journal.Close(tx, k.Subject(), journal.PanelOwed)
		}
		return message, err
	})
}
