package shopsim

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"

	"onekit/recharge/rechargesim"
	"onekit/shopify/shopifysim"
)

// Where each sender posts.
const (
	ShopifyPath  = "/webhooks/shopify"
	RechargePath = "/webhooks/recharge"
	JoyPath      = "/webhooks/joy"
)

// Webhook is a signed delivery.
type Webhook struct {
	Path   string
	Header http.Header
	Body   []byte
}

// Topic returns the topic in the webhook's header.
func (w Webhook) Topic() string {
	return cmp.Or(w.Header.Get("X-Shopify-Topic"), w.Header.Get("X-Recharge-Topic"))
}

// Post delivers the webhook once, to the service at baseURL.
func (w Webhook) Post(ctx context.Context, baseURL string) (status int, err error) {
	return w.PostWith(ctx, http.DefaultClient, baseURL)
}

// PostWith is Post through a client of the caller's, such as one that keeps many connections open.
func (w Webhook) PostWith(ctx context.Context, client *http.Client, baseURL string) (status int, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, baseURL+w.Path, bytes.NewReader(w.Body))
	if err != nil {
		return 0, err
	}
	request.Header = w.Header.Clone()
	response, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body) // so that the connection can be reused
	return response.StatusCode, nil
}

// SignShopify signs any body as Shopify, under a new webhook id.
func (s *Shop) SignShopify(topic string, body []byte) Webhook {
	return Webhook{ShopifyPath, s.Shopify.Header(topic, body), body}
}

// SignRecharge signs any body as Recharge, good for 48 hours. An empty topic leaves its header out.
func (s *Shop) SignRecharge(topic string, body []byte) Webhook {
	return Webhook{RechargePath, rechargesim.Header(topic, body, s.now()), body}
}

// SignJoy signs any body as Joy.
func (s *Shop) SignJoy(topic string, body []byte) Webhook {
	return Webhook{JoyPath, shopifysim.JoyHeader(topic, body), body}
}

// Repeat returns the same event signed afresh: Shopify's under a new webhook id, Recharge's with the present time.
func (s *Shop) Repeat(w Webhook) Webhook {
	switch w.Path {
	case ShopifyPath:
		return s.SignShopify(w.Topic(), w.Body)
	case RechargePath:
		return s.SignRecharge(w.Topic(), w.Body)
	default:
		return s.SignJoy(w.Topic(), w.Body)
	}
}

// JoyPaid returns Joy's orders/paid for an order. With no contract, that and the cycle are null.
func (s *Shop) JoyPaid(orderID int64, contractID string, cycle int) Webhook {
	order, ok := s.Shopify.Order(orderID)
	if !ok {
		panic(fmt.Sprintf("shopsim: there is no order %d", orderID))
	}
	return s.SignJoy("orders/paid", order.JoyBody("orders/paid", contractID, cycle))
}

// RedactCustomer returns customers/redact.
func (s *Shop) RedactCustomer(customer Customer, orderIDs ...int64) Webhook {
	return s.SignShopify("customers/redact", customer.inShopify().RedactBody(orderIDs...))
}

// RequestData returns customers/data_request.
func (s *Shop) RequestData(customer Customer, orderIDs ...int64) Webhook {
	return s.SignShopify("customers/data_request", customer.inShopify().DataRequestBody(orderIDs...))
}

// RedactShop returns shop/redact.
func (s *Shop) RedactShop() Webhook { return s.SignShopify("shop/redact", shopifysim.ShopRedactBody()) }
