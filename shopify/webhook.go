// Package shopify reads Shopify's webhooks and calls its Admin GraphQL API.
package shopify

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"net/http"

	"onekit/internal/loose"
)

// TopicHeader names a webhook's topic. It is not signed, so the body must be checked against it.
const TopicHeader = "X-Shopify-Topic"

// The topics that onekit acts on.
const (
	TopicOrdersPaid           = "orders/paid"
	TopicOrdersUpdated        = "orders/updated"
	TopicOrdersCancelled      = "orders/cancelled"
	TopicRefundsCreate        = "refunds/create"
	TopicCustomersRedact      = "customers/redact"
	TopicCustomersDataRequest = "customers/data_request"
	TopicShopRedact           = "shop/redact"
)

// Verify reports whether a webhook was signed with one of the secrets.
func Verify(header http.Header, body []byte, secrets []string) bool {
	return VerifySignature(header.Get("X-Shopify-Hmac-Sha256"), body, secrets)
}

// VerifySignature reports, in constant time, whether signature is the base64
// HMAC-SHA256 of body under one of the secrets. An empty secret never matches.
func VerifySignature(signature string, body []byte, secrets []string) bool {
	claimed, err := base64.StdEncoding.DecodeString(signature)
	if err != nil || len(claimed) != sha256.Size {
		return false
	}
	for _, secret := range secrets {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write(body)
		if secret != "" && hmac.Equal(mac.Sum(nil), claimed) {
			return true
		}
	}
	return false
}

// keyPresent records that a key was there, whatever it held. The keys of a body tell
// which resource it is.
type keyPresent bool

func (m *keyPresent) UnmarshalJSON([]byte) error {
	*m = true
	return nil
}

// PrivacyRequest is the body of a privacy topic. That of shop/redact names no customer.
type PrivacyRequest struct {
	CustomerID  int64
	Email       string
	ShopID      int64
	OrderIDs    []int64
	DataRequest bool // the body asks for a copy of the customer's data
	Redact      bool // the body asks for the customer to be erased
}

// ParsePrivacyRequest reads the body of any privacy topic. An order also names
// a customer, so only a body with a shop_id passes: otherwise a signed order,
// replayed under another topic, would erase its buyer.
func ParsePrivacyRequest(body []byte) (PrivacyRequest, error) {
	var wire struct {
		ShopID      loose.Int    `json:"shop_id"`
		Customer    wireCustomer `json:"customer"`
		Requested   []loose.Int  `json:"orders_requested"`
		ToRedact    []loose.Int  `json:"orders_to_redact"`
		DataRequest keyPresent   `json:"data_request"`
	}
	var keys struct {
		Requested keyPresent `json:"orders_requested"`
		ToRedact  keyPresent `json:"orders_to_redact"`
	}
	if err := loose.Decode(body, &wire); err != nil {
		return PrivacyRequest{}, err
	}
	if err := loose.Decode(body, &keys); err != nil {
		return PrivacyRequest{}, err
	}
	if wire.ShopID <= 0 {
		return PrivacyRequest{}, errors.New("the body is not a privacy request: it has no shop_id")
	}
	request := PrivacyRequest{
		CustomerID:  int64(wire.Customer.ID),
		Email:       string(wire.Customer.Email),
		ShopID:      int64(wire.ShopID),
		DataRequest: bool(wire.DataRequest || keys.Requested),
		Redact:      bool(keys.ToRedact),
	}
	for _, id := range append(wire.Requested, wire.ToRedact...) {
		if id > 0 {
			request.OrderIDs = append(request.OrderIDs, int64(id))
		}
	}
	return request, nil
}
