// Package joy reads the webhooks of Joy Subscription.
//
// Joy documents its signature, its topic header, idempotencyKey and timestamp,
// and a nullable subscriptionContractId and cycleIndex on orders/* topics. It
// does not document the rest of the body, so this package assumes that:
//
//   - the order has Shopify's shape, and lies under "order", under "data" (or
//     data's "order"), or at the top level;
//   - its id is orderId, order_id, id or admin_graphql_api_id, as a number, a
//     string or a gid. A gid of another type is no order;
//   - timestamp is RFC 3339, or Unix time in seconds or milliseconds.
//
// A body that fits none of this is still an event, which names no order.
package joy

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"onekit/internal/loose"
	"onekit/shopify"
)

// TopicHeader names a webhook's topic. It is not signed.
const TopicHeader = shopify.TopicHeader

// Verify reports whether a webhook was signed with one of the secrets.
func Verify(header http.Header, body []byte, secrets []string) bool {
	return shopify.VerifySignature(header.Get("X-Signature"), body, secrets)
}

// Key returns the delivery's idempotency key. The body's comes before the
// header's, because only the body is signed.
func Key(header http.Header, body []byte) string {
	var wire struct {
		Key loose.Text `json:"idempotencyKey"`
	}
	_ = loose.Decode(body, &wire) // an unreadable body has no key
	return cmp.Or(string(wire.Key), header.Get("X-Idempotency-Key"))
}

// Event is one delivery.
type Event struct {
	Key, ContractID string
	Cycle           loose.OptionalInt
	At              time.Time
	Order           shopify.Order // ID is 0 if the body names no order
}

// Parse reads a delivery. Only orders/* topics name an order, and not when the
// signed key shows that the body was sent under another topic.
func Parse(topic string, body []byte) (Event, error) {
	levels, err := levelsOf(body, 2)
	if err != nil {
		return Event{}, err
	}
	var event Event
	for _, level := range slices.Backward(levels) {
		event.Key = cmp.Or(event.Key, string(level.Key))
		event.ContractID = cmp.Or(event.ContractID, string(level.ContractID))
		event.Cycle = cmp.Or(event.Cycle, level.Cycle)
		event.At = cmp.Or(event.At, parseTime(string(level.Timestamp)))
	}
	if !strings.HasPrefix(topic, "orders/") || !keyMatchesTopic(event.Key, topic) {
		return event, nil
	}
	event.Order, err = orderOf(levels)
	return event, err
}

// keyMatchesTopic checks a key of the default form, <topic>-<id>-<shop>. A key of any other form passes.
func keyMatchesTopic(key, topic string) bool {
	named, _, _ := strings.Cut(key, "-")
	return named == topic || !strings.Contains(named, "/")
}

// level is an object of the body that may be the order or may wrap it.
type level struct {
	Key        loose.Text        `json:"idempotencyKey"`
	Timestamp  loose.Text        `json:"timestamp"`
	ContractID loose.Text        `json:"subscriptionContractId"`
	Cycle      loose.OptionalInt `json:"cycleIndex"`
	CamelID    loose.Text        `json:"orderId"`
	SnakeID    loose.Text        `json:"order_id"`
	ID         loose.Text        `json:"id"`
	GID        loose.Text        `json:"admin_graphql_api_id"`
	Order      json.RawMessage   `json:"order"`
	Data       json.RawMessage   `json:"data"`

	body []byte
}

// levelsOf returns body and the objects that it wraps, innermost first.
func levelsOf(body []byte, depth int) ([]level, error) {
	outer := level{body: body}
	if err := loose.Decode(body, &outer); err != nil {
		return nil, err
	}
	var levels []level
	if depth > 0 {
		for _, wrapped := range []json.RawMessage{outer.Order, outer.Data} {
			inner, _ := levelsOf(wrapped, depth-1) // a value that is not an object has no levels
			levels = append(levels, inner...)
		}
	}
	return append(levels, outer), nil
}

// orderOf takes the innermost object that looks like an order. A wrapper's own
// id may be that of the event, so around such an object only orderId counts.
func orderOf(levels []level) (shopify.Order, error) {
	var named loose.Text
	for _, level := range levels {
		named = cmp.Or(named, level.CamelID, level.SnakeID)
	}
	for i, level := range levels {
		order, err := shopify.ReadOrder(level.body)
		if err != nil {
			return shopify.Order{}, err
		}
		if cmp.Or(level.ID, level.GID) == "" && order.FinancialStatus == "" && order.Lines == nil && i < len(levels)-1 {
			continue
		}
		// JavaScript rounds a number beyond 2^53, and leaves the gid whole.
		if exact := shopify.OrderID(level.GID); level.ID == "" || float64(exact) == float64(order.ID) {
			order.ID = exact
		}
		if named != "" {
			order.ID = shopify.OrderID(named)
		}
		if order.ID != 0 {
			return order, nil
		}
		break
	}
	return shopify.Order{}, nil
}

func parseTime(text string) time.Time {
	const firstInMilliseconds = 100_000_000_000 // 1973, or the year 5138 in seconds
	number, err := strconv.ParseInt(text, 10, 64)
	switch {
	case err != nil:
		at, _ := time.Parse(time.RFC3339, text)
		return at
	case number >= firstInMilliseconds:
		return time.UnixMilli(number).UTC()
	default:
		return time.Unix(number, 0).UTC()
	}
}
