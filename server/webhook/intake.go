// Package webhook takes webhooks in: it verifies, stores and answers. It calls no vendor.
package webhook

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"onekit/internal/inbox"
	"onekit/recharge"
	"onekit/schema"
	"onekit/shopify"
	"onekit/shopify/joy"
)

// sender is how one kind of webhook is checked and named.
type sender struct {
	topicHeader string
	verify      func(http.Header, []byte) bool
	wants       func(topic string) bool
	key         func(http.Header, []byte) string // nil if a repeat is told by its body
}

func (in *Intake) senders() map[inbox.Sender]sender {
	oneOf := func(topics ...string) func(string) bool {
		return func(topic string) bool { return slices.Contains(topics, topic) }
	}
	return map[inbox.Sender]sender{inbox.Shopify: {
		topicHeader: shopify.TopicHeader,
		verify:      func(h http.Header, body []byte) bool { return shopify.Verify(h, body, in.ShopifySecrets) },
		wants: oneOf(shopify.TopicOrdersPaid, shopify.TopicOrdersUpdated, shopify.TopicOrdersCancelled, shopify.TopicRefundsCreate,
			shopify.TopicCustomersRedact, shopify.TopicCustomersDataRequest, shopify.TopicShopRedact),
	}, inbox.Recharge: {
		topicHeader: recharge.TopicHeader,
		verify: func(h http.Header, body []byte) bool {
			return recharge.Verify(h, body, in.RechargeSecrets, in.DB.Now().Time())
		},
		wants: oneOf("", recharge.TopicChargePaid, recharge.TopicChargeCompleted, recharge.TopicChargeCreated,
			recharge.TopicChargeRefunded, recharge.TopicSubscriptionCancelled, recharge.TopicSubscriptionActivated),
	}, inbox.Joy: {
		topicHeader: joy.TopicHeader, key: joy.Key,
		verify: func(h http.Header, body []byte) bool { return joy.Verify(h, body, in.JoySecrets) },
		// Joy's list of topics is not published, so all that look like one go into the history.
		wants: func(topic string) bool {
			return topic != "" && len(topic) <= 100 && strings.Trim(topic, "abcdefghijklmnopqrstuvwxyz0123456789_-./") == ""
		},
	}}
}

// Config is what an Intake works with.
type Config struct {
	DB    *schema.DB
	Log   *slog.Logger
	Burst *Burst

	ShopifySecrets, RechargeSecrets, JoySecrets []string
}

// Intake serves the webhook routes.
type Intake struct {
	Config
	// Arrived is signalled after each webhook is stored.
	Arrived chan struct{}
	bodies  *bodyBudget
}

// New returns an Intake.
func New(config Config) *Intake {
	return &Intake{Config: config, Arrived: make(chan struct{}, 1), bodies: newBodyBudget()}
}

// Answer is what became of one request.
type Answer struct {
	Began                     time.Time
	Status                    int
	Verified, Ignored, Repeat bool
}

// Handler serves one sender, and tells observe of each answer.
func (in *Intake) Handler(name inbox.Sender, observe func(Answer)) http.HandlerFunc {
	from := in.senders()[name]
	return func(w http.ResponseWriter, r *http.Request) {
		answer := Answer{Began: time.Now()}
		answer.Status = in.receive(r, name, from, &answer)
		if answer.Status == http.StatusServiceUnavailable {
			w.Header().Set("Retry-After", "5")
		}
		if answer.Status != http.StatusOK {
			http.Error(w, http.StatusText(answer.Status), answer.Status)
		}
		observe(answer)
	}
}

func (in *Intake) receive(r *http.Request, name inbox.Sender, from sender, answer *Answer) (status int) {
	body, release, err := in.bodies.read(r)
	defer release()
	switch {
	case errors.Is(err, errTooLarge):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, errNoRoom):
		return http.StatusServiceUnavailable
	case err != nil:
		return http.StatusRequestTimeout // every sender tries again after this one
	}
	if answer.Verified = from.verify(r.Header, body); !answer.Verified {
		return http.StatusUnauthorized
	}
	topic := strings.ToLower(r.Header.Get(from.topicHeader))
	if answer.Ignored = !from.wants(topic); answer.Ignored {
		return http.StatusOK
	}
	var key string
	if from.key != nil {
		key = from.key(r.Header, body)
	}
	delivery := inbox.Encode(name, topic, key, body)
	in.Burst.count()
	// Not the request's context: a verified webhook is worth keeping even if its sender has given up.
	err = in.DB.WriteFirst(context.Background(), func(tx *schema.Tx) error { answer.Repeat = inbox.Append(tx, delivery); return nil })
	schema.Signal(in.Arrived)
	if err != nil {
		in.Log.Error("a webhook could not be stored", "sender", name, "error", err)
		return http.StatusServiceUnavailable
	}
	return http.StatusOK
}
