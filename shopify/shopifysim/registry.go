package shopifysim

import (
	"slices"
	"strings"

	"onekit/internal/remote/remotesim"
)

func webhookNode(w remotesim.Webhook) object {
	return record(
		property{"id", gid("WebhookSubscription", w.ID)},
		property{"topic", strings.ToUpper(strings.Replace(w.Topic, "/", "_", 1))},
		property{"uri", w.Address},
	)
}

// createWebhook refuses the privacy topics, since those are set in the app's own configuration.
func (s *Sim) createWebhook(f field) any {
	topics := []string{"ORDERS_PAID", "ORDERS_CANCELLED", "ORDERS_CREATE", "ORDERS_UPDATED", "REFUNDS_CREATE", "PRODUCTS_UPDATE"}
	enum, address := argument[string](f, "topic"), argument[string](f, "uri")
	topic := strings.ToLower(strings.Replace(enum, "_", "/", 1))
	switch {
	case !slices.Contains(topics, enum):
		return refused("webhookSubscription", "The topic is not valid")
	case !strings.HasPrefix(address, "https://"):
		return refused("webhookSubscription", "The address must use https")
	}
	webhook, added := s.Register(remotesim.Webhook{Topic: topic, Address: address})
	if !added {
		return refused("webhookSubscription", "Address for this topic has already been taken")
	}
	return mutated("webhookSubscription", webhookNode(webhook))
}
