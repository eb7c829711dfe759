package shopifysim

import (
	"slices"
	"strings"
)

// Webhook is a registration. Topic reads as in a delivery, such as orders/paid.
type Webhook struct {
	ID             int64
	Topic, Address string
}

func (w Webhook) node() object {
	return record(
		property{"id", gid("WebhookSubscription", w.ID)},
		property{"topic", strings.ToUpper(strings.Replace(w.Topic, "/", "_", 1))},
		property{"uri", w.Address},
	)
}

// Webhooks returns the registrations, oldest first.
func (s *Sim) Webhooks() []Webhook {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.webhooks)
}

// DeleteWebhooks removes a topic's registrations, as Shopify does when deliveries keep failing.
func (s *Sim) DeleteWebhooks(topic string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.webhooks = slices.DeleteFunc(s.webhooks, func(w Webhook) bool { return w.Topic == topic })
}

// createWebhook knows no privacy topic, since those are set in the app's own configuration.
func (s *Sim) createWebhook(f field) any {
	topics := []string{"ORDERS_PAID", "ORDERS_CANCELLED", "ORDERS_CREATE", "ORDERS_UPDATED", "REFUNDS_CREATE", "PRODUCTS_UPDATE"}
	enum, address := argument[string](f, "topic"), argument[string](f, "uri")
	topic := strings.ToLower(strings.Replace(enum, "_", "/", 1))
	switch {
	case !slices.Contains(topics, enum):
		return refused("webhookSubscription", "The topic is not valid")
	case !strings.HasPrefix(address, "https://"):
		return refused("webhookSubscription", "The address must use https")
	case slices.ContainsFunc(s.webhooks, func(w Webhook) bool { return w.Topic == topic && w.Address == address }):
		return refused("webhookSubscription", "Address for this topic has already been taken")
	}
	s.lastWebhook++
	webhook := Webhook{s.lastWebhook, topic, address}
	s.webhooks = append(s.webhooks, webhook)
	return mutated("webhookSubscription", webhook.node())
}
