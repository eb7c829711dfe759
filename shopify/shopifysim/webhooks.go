package shopifysim

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// Header returns the headers of a webhook, signed, under a webhook id not used before.
func (s *Sim) Header(topic string, body []byte) http.Header {
	s.mu.Lock()
	s.deliveries++
	delivery := s.deliveries
	s.mu.Unlock()
	return http.Header{
		"Content-Type":           {"application/json"},
		"X-Shopify-Api-Version":  {apiVersion},
		"X-Shopify-Hmac-Sha256":  {sign(WebhookSecret, body)},
		"X-Shopify-Shop-Domain":  {ShopDomain},
		"X-Shopify-Topic":        {topic},
		"X-Shopify-Triggered-At": {s.now().UTC().Format(time.RFC3339Nano)},
		"X-Shopify-Webhook-Id":   {fmt.Sprintf("5d1c7e20-43ab-4f06-9c58-%012x", delivery)},
	}
}

// JoyHeader returns the headers of one of Joy's webhooks, signed, with the body's key if it has one.
func JoyHeader(topic string, body []byte) http.Header {
	header := http.Header{
		"Content-Type":    {"application/json"},
		"X-Shopify-Topic": {topic},
		"X-Signature":     {sign(JoySecret, body)},
	}
	var event joyEvent
	if json.Unmarshal(body, &event) == nil && event.Key != "" {
		header.Set("X-Idempotency-Key", event.Key)
	}
	return header
}

func sign(secret string, body []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

func encode[T any](value T) []byte {
	body, _ := json.Marshal(value) // plain structs always encode
	return body
}

type joyEvent struct {
	Key       string `json:"idempotencyKey"`
	Timestamp string `json:"timestamp"`
}

// JoyBody returns the order as Joy is assumed to send it: Shopify's body with
// Joy's documented fields beside it. With no contract, that and the cycle are null.
func (o Order) JoyBody(topic, contractID string, cycle int) []byte {
	body := struct {
		wireOrder
		joyEvent
		ContractID *string `json:"subscriptionContractId"`
		Cycle      *int    `json:"cycleIndex"`
	}{
		wireOrder: o.wire(),
		joyEvent:  joyEvent{fmt.Sprintf("%s-%d-%s", topic, o.ID, ShopDomain), o.UpdatedAt.UTC().Format(time.RFC3339)},
	}
	if contractID != "" {
		body.ContractID, body.Cycle = &contractID, &cycle
	}
	return encode(body)
}

type wirePrivacy struct {
	ShopID      int64       `json:"shop_id"`
	ShopDomain  string      `json:"shop_domain"`
	Customer    wireSubject `json:"customer,omitzero"`
	ToRedact    []int64     `json:"orders_to_redact,omitzero"`
	Requested   []int64     `json:"orders_requested,omitzero"`
	DataRequest wireSubject `json:"data_request,omitzero"`
}

type wireSubject struct {
	ID    int64  `json:"id"`
	Email string `json:"email,omitempty"`
}

// RedactBody returns the body of customers/redact.
func (c Customer) RedactBody(orderIDs ...int64) []byte {
	return encode(wirePrivacy{
		ShopID: ShopID, ShopDomain: ShopDomain, Customer: wireSubject{c.ID, c.Email},
		ToRedact: append([]int64{}, orderIDs...),
	})
}

// DataRequestBody returns the body of customers/data_request.
func (c Customer) DataRequestBody(orderIDs ...int64) []byte {
	return encode(wirePrivacy{
		ShopID: ShopID, ShopDomain: ShopDomain, Customer: wireSubject{c.ID, c.Email},
		Requested: append([]int64{}, orderIDs...), DataRequest: wireSubject{ID: 1 + c.ID%1_000_000},
	})
}

// ShopRedactBody returns the body of shop/redact.
func ShopRedactBody() []byte { return encode(wirePrivacy{ShopID: ShopID, ShopDomain: ShopDomain}) }
