package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/recharge"
	"onekit/schema"
	"onekit/shopify"
	"onekit/shopify/joy"
)

// sender is how one kind of webhook is checked and named.
type sender struct {
	name        inbox.Sender
	topicHeader string
	verify      func(http.Header, []byte) bool
	wants       func(topic string) bool
	key         func(http.Header, []byte) string // nil if a repeat is told by its body
}

func (s *Server) senders() []sender {
	oneOf := func(topics ...string) func(string) bool {
		return func(topic string) bool { return slices.Contains(topics, topic) }
	}
	return []sender{{
		name: inbox.Shopify, topicHeader: shopify.TopicHeader,
		verify: func(h http.Header, body []byte) bool { return shopify.Verify(h, body, s.config.ShopifySecrets) },
		wants: oneOf(shopify.TopicOrdersPaid, shopify.TopicOrdersCancelled, shopify.TopicRefundsCreate,
			shopify.TopicCustomersRedact, shopify.TopicCustomersDataRequest, shopify.TopicShopRedact),
	}, {
		name: inbox.Recharge, topicHeader: recharge.TopicHeader,
		verify: func(h http.Header, body []byte) bool {
			return recharge.Verify(h, body, s.config.RechargeSecrets, s.db.Now().Time())
		},
		wants: oneOf("", recharge.TopicChargePaid, recharge.TopicChargeCompleted, recharge.TopicChargeCreated,
			recharge.TopicChargeRefunded, recharge.TopicSubscriptionCancelled, recharge.TopicSubscriptionActivated),
	}, {
		name: inbox.Joy, topicHeader: joy.TopicHeader, key: joy.Key,
		verify: func(h http.Header, body []byte) bool { return joy.Verify(h, body, s.config.JoySecrets) },
		// Joy's list of topics is not published, so all that look like one go into the history.
		wants: func(topic string) bool {
			return topic != "" && len(topic) <= 100 && strings.Trim(topic, "abcdefghijklmnopqrstuvwxyz0123456789_-./") == ""
		},
	}}
}

// intake takes webhooks in: verify, store, answer. It calls no vendor.
type intake struct {
	server  *Server
	bodies  *bodyBudget
	arrived chan struct{}
	burst
	// lastStore is when a webhook was last stored, as a schema.Time.
	lastStore atomic.Int64
	// complainedAt holds, by sender, when bad signatures last became a problem.
	complainedAt sync.Map
}

// complainEvery keeps a stranger's posts, between a sender's good ones, from opening problem after problem.
const complainEvery = time.Hour

func newIntake(s *Server) *intake {
	return &intake{server: s, bodies: newBodyBudget(), arrived: make(chan struct{}, 1)}
}

func (in *intake) handler(from sender) http.HandlerFunc {
	counters := in.server.metrics.webhooks(from.name)
	return func(w http.ResponseWriter, r *http.Request) {
		began := time.Now()
		status := in.receive(r, from, counters)
		if status == http.StatusServiceUnavailable {
			w.Header().Set("Retry-After", "5")
		}
		if status != http.StatusOK {
			http.Error(w, http.StatusText(status), status)
		}
		counters.answered(status, began)
	}
}

func (in *intake) receive(r *http.Request, from sender, counters *webhookMetrics) (status int) {
	s := in.server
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

	subject := journal.Named("sender", string(from.name))
	if !from.verify(r.Header, body) {
		counters.badSignatures.Inc()
		in.complain(from.name, subject)
		return http.StatusUnauthorized
	}
	s.succeeded(subject, journal.BadSignatures)

	topic := strings.ToLower(r.Header.Get(from.topicHeader))
	if !from.wants(topic) {
		counters.ignored.Inc()
		return http.StatusOK
	}
	var key string
	if from.key != nil {
		key = from.key(r.Header, body)
	}
	repeat, err := in.store(inbox.Wrap(from.name, topic, key, body))
	if err != nil {
		s.log.Error("a webhook could not be stored", "sender", from.name, "error", err)
		return http.StatusServiceUnavailable
	}
	if repeat {
		counters.duplicates.Inc()
	}
	return http.StatusOK
}

func (in *intake) complain(from inbox.Sender, subject journal.Subject) {
	now := in.server.db.Now()
	if last, ok := in.complainedAt.Load(from); ok && now.Sub(last.(schema.Time)) < complainEvery {
		return
	}
	problem := journal.Problem{Kind: journal.BadSignatures, Subject: subject,
		Cause: fmt.Sprintf("%d posts in a row to /webhooks/%s had no valid signature", badSignaturesAfter, from)}
	if in.server.failed(problem, badSignaturesAfter) >= badSignaturesAfter {
		in.complainedAt.Store(from, now)
	}
}

// store ignores whether the sender still waits: a verified webhook is worth keeping either way.
func (in *intake) store(parcel inbox.Parcel) (repeat bool, err error) {
	in.count()
	err = in.server.db.WriteFirst(context.Background(), func(tx *schema.Tx) error {
		in.lastStore.Store(int64(tx.Now))
		repeat = inbox.Append(tx, parcel)
		return nil
	})
	schema.Signal(in.arrived)
	return repeat, err
}
