package rechargesim

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Header returns the headers of a webhook, signed in both schemes. An empty topic is left out.
func Header(topic string, body []byte, at time.Time) http.Header {
	plain := sha256.Sum256(slices.Concat([]byte(ClientSecret), body))
	mac := hmac.New(sha256.New, []byte(ClientSecret))
	mac.Write(fmt.Appendf(nil, "%d.", at.Unix()))
	mac.Write(body)
	header := http.Header{
		"Content-Type":                 {"application/json"},
		"X-Recharge-Hmac-Sha256":       {hex.EncodeToString(plain[:])},
		"X-Recharge-Webhook-Signature": {fmt.Sprintf("t=%d,v1=%x", at.Unix(), mac.Sum(nil))},
	}
	if topic != "" {
		header.Set("X-Recharge-Topic", topic)
	}
	return header
}

// Webhook is a registration.
type Webhook struct {
	ID      int64  `json:"id"`
	Topic   string `json:"topic"`
	Address string `json:"address"`
	Version string `json:"version"`
}

// Webhooks returns the registrations, oldest first.
func (s *Sim) Webhooks() []Webhook {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.webhooks)
}

// DeleteWebhooks removes a topic's registrations, as Recharge does when deliveries keep failing.
func (s *Sim) DeleteWebhooks(topic string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.webhooks = slices.DeleteFunc(s.webhooks, func(w Webhook) bool { return w.Topic == topic })
}

func (s *Sim) listWebhooks(*http.Request) (int, any) {
	return http.StatusOK, map[string][]Webhook{"webhooks": append([]Webhook{}, s.webhooks...)}
}

func (s *Sim) createWebhook(r *http.Request) (int, any) {
	topics := []string{
		"charge/created", "charge/paid", "charge/refunded", "charge/updated", "charge/failed", "charge/deleted",
		"subscription/created", "subscription/activated", "subscription/cancelled", "subscription/updated",
	}
	var webhook Webhook
	switch err := json.NewDecoder(r.Body).Decode(&webhook); {
	case err != nil, !slices.Contains(topics, webhook.Topic):
		return invalid("topic", "is not a topic")
	case !strings.HasPrefix(webhook.Address, "https://"):
		return invalid("address", "must be an https address")
	case slices.ContainsFunc(s.webhooks, func(w Webhook) bool { return w.Topic == webhook.Topic && w.Address == webhook.Address }):
		return invalid("duplicate", "this address already has this topic")
	}
	s.lastWebhookID++
	webhook.ID = s.lastWebhookID
	s.webhooks = append(s.webhooks, webhook)
	return http.StatusCreated, map[string]Webhook{"webhook": webhook}
}
