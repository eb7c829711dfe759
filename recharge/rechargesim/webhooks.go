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

	"onekit/internal/remote/remotesim"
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
type Webhook = remotesim.Webhook

func (s *Sim) listWebhooks(*http.Request) (int, any) {
	return http.StatusOK, map[string][]Webhook{"webhooks": s.Webhooks()}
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
	}
	webhook, added := s.Register(webhook)
	if !added {
		return invalid("duplicate", "this address already has this topic")
	}
	return http.StatusCreated, map[string]Webhook{"webhook": webhook}
}
