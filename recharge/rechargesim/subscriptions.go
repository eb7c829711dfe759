package rechargesim

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

func (s *Sim) listSubscriptions(r *http.Request) (int, any) {
	query := r.URL.Query()
	limit, ok := limitOf(query)
	if !ok {
		return invalid("limit", "must be between 1 and 250")
	}
	found := []wireSubscription{}
	for text := range strings.SplitSeq(query.Get("ids"), ",") {
		id, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return invalid("ids", "only a listing by ids is simulated")
		}
		subscription := s.subscription(id)
		if subscription != nil && (!query.Has("status") || query.Get("status") == subscription.Status) {
			found = append(found, subscription.wire())
		}
	}
	slices.SortFunc(found, func(a, b wireSubscription) int { return int(b.ID - a.ID) })
	found = slices.CompactFunc(found, func(a, b wireSubscription) bool { return a.ID == b.ID })
	return http.StatusOK, map[string][]wireSubscription{"subscriptions": found[:min(len(found), limit)]}
}

// swap refuses any field but the variant. Recharge would take them, and reset dates or change the price.
func (s *Sim) swap(r *http.Request) (int, any) {
	id, _ := strconv.ParseInt(r.PathValue("id"), 10, 64)
	subscription := s.subscription(id)
	if subscription == nil {
		return http.StatusNotFound, map[string]string{"errors": "Not Found"}
	}
	var request struct {
		Variant struct {
			ID int64 `json:"ecommerce,string"`
		} `json:"external_variant_id"`
	}
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&request)
	product, known := s.products[request.Variant.ID]
	switch {
	case err != nil:
		return invalid("external_variant_id", "must be the only field, and hold a numeric string")
	case s.now().Before(subscription.BusyUntil):
		return http.StatusConflict, map[string]string{"error": "another call for this address is in progress"}
	case subscription.Prepaid:
		return invalid("external_variant_id", "can't be changed on a prepaid subscription")
	case !known:
		return invalid("external_variant_id", "the store has no such variant")
	}

	s.swaps = append(s.swaps, Swap{id, subscription.Variant, product.Variant, s.now()})
	product.Cents = subscription.Cents
	if subscription.SKUOverride {
		product.SKU = subscription.SKU
	}
	subscription.Product, subscription.UpdatedAt = product, s.timestamp()
	if queued := s.charge(subscription.queuedCharge); queued != nil {
		queued.Lines[slices.IndexFunc(queued.Lines, func(l Line) bool { return l.SubscriptionID == id })] = subscription.line()
	}
	return http.StatusOK, map[string]wireSubscription{"subscription": subscription.wire()}
}
