package releasetest

import (
	"slices"
	"strings"
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/internal/remote/remotesim"
	"onekit/server/admin"
	"onekit/shopify"
)

func TestAGiftThatWasToShipAnywayStillGoes(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.edit(`UPDATE kits SET state = 'waiting', reason = '', private = '', due_at = claimed_at, overrides = json_object('waived', json_array('likely_gift'))
		WHERE order_id = {likely_gift};
		UPDATE problems SET closed_at = opened_at WHERE subject = 'order:{likely_gift}'`)
	s.upgrade()
	s.wantOutcomes(map[string]string{"likely_gift": "ordered"})
	s.run("audit")
}

func TestAHoldThatTodaysRulesWouldNotMakeIsLeftToAPerson(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	// The release took a name without its accents for another's, and preferred Recharge's address to the order's.
	s.edit(`UPDATE subscribers SET first_name = 'Zoë', last_name = 'Peña' WHERE id = (SELECT customer_id FROM kits WHERE order_id = {likely_gift});
		UPDATE orders SET contact = json_set(contact, '$.address.first_name', 'Zoe', '$.address.last_name', 'Pena') WHERE id = {likely_gift};
		UPDATE charges SET contact = json_set(contact, '$.address.first_name', 'Zoe', '$.address.last_name', 'Pena') WHERE order_id = {likely_gift};
		UPDATE orders SET contact = json_set(contact, '$.address.line1', '1 Oak St', '$.address.city', 'Portland', '$.address.state', 'OR',
			'$.address.zip', '97205', '$.address.country', 'US') WHERE id = {bad_address}`)
	before := len(s.Tasso.Orders())
	s.upgrade()
	s.wantOutcomes(map[string]string{"likely_gift": "held found_late (found_late)", "bad_address": "held found_late (found_late)"})
	s.wantOnlyDueKits(before)
}

func TestTheSweepRegistersTheNewTopicWithoutAProblem(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.Config.PublicURL = "https://kits.example.com"
	s.upgrade()
	if !slices.ContainsFunc(s.Shopify.Webhooks(), func(hook remotesim.Webhook) bool {
		return hook.Topic == shopify.TopicOrdersUpdated
	}) {
		t.Errorf("Shopify has %+v", s.Shopify.Webhooks())
	}
	for _, p := range s.Problems() {
		if p.Kind == journal.WebhookRestored && strings.Contains(p.Cause, shopify.TopicOrdersUpdated) {
			t.Errorf("it is reported as deleted: %+v", p)
		}
	}
}

func TestKitsGoWithoutTheScopeForShopifysHolds(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.Shopify.SetScopes(shopify.OrderScopes()...)
	before := len(s.Tasso.Orders())
	s.upgrade()
	s.wantOnlyDueKits(before)
}

func TestKitsThatWaitForAScopeHaveAProblemThatNamesIt(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.Config.PublicURL = "https://kits.example.com" // so that some calls to Shopify still succeed
	s.Shopify.SetScopes("read_orders", "read_customers", shopify.FulfilScope)
	before := len(s.Tasso.Orders())
	s.upgrade()
	for range 12 {
		s.Live(1, 5*time.Minute)
		if !slices.ContainsFunc(s.Problems(), func(p admin.Problem) bool {
			return (p.Kind == journal.VendorDown || p.Kind == journal.NotOrdered) && strings.Contains(p.Cause, "read_products")
		}) {
			t.Fatalf("at %s no problem names the scope", s.Clock.Now())
		}
	}
	s.WantOrders(before)

	s.Shopify.SetScopes(append(shopify.OrderScopes(), shopify.FulfilScope)...)
	s.Live(12, 10*time.Minute)
	s.wantOnlyDueKits(before)
}
