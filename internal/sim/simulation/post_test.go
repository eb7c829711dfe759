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

// post holds the webhooks that are on their way. Unlike shopsim's Sender, it
// keeps a record of each one that was answered 200.
type post struct {
	unreliable bool
	waiting    []letter
}

type letter struct {
	shopsim.Webhook
	orderID int64
	due     time.Time
	tries   int
}

// ack is a webhook that was answered 200.
type ack struct {
	content
	orderID int64
}

type content struct {
	sender inbox.Sender
	topic  string
	body   [sha256.Size]byte
}

// send queues webhooks, which may vanish, repeat and overtake each other.
func (w *world) send(orderID int64, webhooks ...shopsim.Webhook) {
	for _, webhook := range webhooks {
		copies := 1
		if w.post.unreliable && w.chance(0.06) {
			w.note("webhooks lost", webhook.Topic(), orderID)
			continue
		} else if w.post.unreliable && w.chance(0.12) {
			w.note("webhooks repeated", webhook.Topic(), orderID)
			copies++
		}
		for range copies {
			due := w.clock.Now()
			if w.post.unreliable && w.chance(0.3) {
				due = due.Add(w.upTo(pick(w.luck, 10*time.Second, 5*time.Minute, time.Hour, 2*day)))
			}
			w.post.waiting = append(w.post.waiting, letter{Webhook: webhook, orderID: orderID, due: due})
		}
	}
}

// deliver tries once each webhook that is due.
func (w *world) deliver() {
	const maxTries = 8
	now, waiting := w.clock.Now(), w.post.waiting
	if w.post.waiting = nil; w.post.unreliable {
		w.luck.Shuffle(len(waiting), func(i, j int) { waiting[i], waiting[j] = waiting[j], waiting[i] })
	}
	for _, l := range waiting {
		if !l.due.After(now) {
			if l.tries++; w.try(l) || l.tries == maxTries {
				continue
			}
			l.due = now.Add(time.Minute << l.tries)
		}
		w.post.waiting = append(w.post.waiting, l)
	}
}

func (w *world) try(l letter) (taken bool) {
	status, err := w.shop.Repeat(l.Webhook).PostWith(w.ctx, w.front.Client(), w.front.URL)
	if err != nil || status != http.StatusOK && status != http.StatusServiceUnavailable {
		w.t.Errorf("%s was answered %d: %v", l.Topic(), status, err)
	}
	if status == http.StatusOK {
		w.note("webhooks answered 200", l.Topic(), l.orderID)
		w.acks = append(w.acks, ack{content{inbox.Sender(path.Base(l.Path)), l.Topic(), sha256.Sum256(l.Body)}, l.orderID})
	}
	return status == http.StatusOK
}

// told reports whether the service has answered 200 to one of the topics about an order, and not lost that to an old file.
func (w *world) told(orderID int64, topics ...string) bool {
	return slices.ContainsFunc(w.acks, func(a ack) bool { return a.orderID == orderID && slices.Contains(topics, a.topic) })
}
