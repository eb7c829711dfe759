package simulation

import (
	"crypto/sha256"
	"net/http"
	"path"
	"slices"
	"time"

	"onekit/internal/inbox"
	"onekit/internal/sim/shopsim"
)

// webhookQueue holds the webhooks that are not yet delivered.
type webhookQueue struct {
	unreliable bool
	waiting    []queuedWebhook
}

type queuedWebhook struct {
	shopsim.Webhook
	orderID int64
	due     time.Time
	tries   int
}

// ack is a webhook that was answered 200.
type ack struct {
	content
	orderID int64
	at      time.Time
}

type content struct {
	sender inbox.Sender
	topic  string
	body   [sha256.Size]byte
}

func contentOf(w shopsim.Webhook) content {
	return content{inbox.Sender(path.Base(w.Path)), w.Topic(), sha256.Sum256(w.Body)}
}

// contentsOf returns the contents of those webhooks that have one of the topics.
func contentsOf(webhooks []shopsim.Webhook, topics ...string) (contents []content) {
	for _, webhook := range webhooks {
		if slices.Contains(topics, webhook.Topic()) {
			contents = append(contents, contentOf(webhook))
		}
	}
	return contents
}

// send queues webhooks, which may vanish, repeat and overtake each other.
func (h *harness) send(orderID int64, webhooks ...shopsim.Webhook) {
	for _, webhook := range webhooks {
		copies := 1
		if h.webhooks.unreliable && h.chance(0.06) {
			h.record("webhooks lost", webhook.Topic(), orderID)
			continue
		} else if h.webhooks.unreliable && h.chance(0.12) {
			h.record("webhooks repeated", webhook.Topic(), orderID)
			copies++
		}
		for range copies {
			due := h.clock.Now()
			if h.webhooks.unreliable && h.chance(0.3) {
				due = due.Add(h.upTo(pick(h.rng, 10*time.Second, 5*time.Minute, time.Hour, 2*day)))
			}
			h.webhooks.waiting = append(h.webhooks.waiting, queuedWebhook{Webhook: webhook, orderID: orderID, due: due})
		}
	}
}

// deliver tries once each webhook that is due.
func (h *harness) deliver() {
	const maxTries = 8
	now, waiting := h.clock.Now(), h.webhooks.waiting
	if h.webhooks.waiting = nil; h.webhooks.unreliable {
		h.rng.Shuffle(len(waiting), func(i, j int) { waiting[i], waiting[j] = waiting[j], waiting[i] })
	}
	for _, webhook := range waiting {
		if !webhook.due.After(now) {
			if webhook.tries++; h.post(webhook) || webhook.tries == maxTries {
				continue
			}
			webhook.due = now.Add(time.Minute << webhook.tries)
		}
		h.webhooks.waiting = append(h.webhooks.waiting, webhook)
	}
}

func (h *harness) post(webhook queuedWebhook) (accepted bool) {
	status, err := h.shop.Repeat(webhook.Webhook).PostWith(h.ctx, h.proxy.Client(), h.proxy.URL)
	if err != nil || status != http.StatusOK && status != http.StatusServiceUnavailable {
		h.t.Errorf("%s was answered %d: %v", webhook.Topic(), status, err)
	}
	if status == http.StatusOK {
		h.record("webhooks answered 200", webhook.Topic(), webhook.orderID)
		h.acks = append(h.acks, ack{contentOf(webhook.Webhook), webhook.orderID, h.clock.Now()})
	}
	return status == http.StatusOK
}

// acknowledged reports whether the service has answered 200 to one of the webhooks, and no restore has lost it.
func (h *harness) acknowledged(webhooks []content) bool {
	return slices.ContainsFunc(h.acks, func(a ack) bool { return slices.Contains(webhooks, a.content) })
}

func (h *harness) acknowledgedBefore(webhooks []content, at time.Time) bool {
	return slices.ContainsFunc(h.acks, func(a ack) bool { return a.at.Before(at) && slices.Contains(webhooks, a.content) })
}
