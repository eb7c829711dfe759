package shopsim

import (
	"context"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"
)

const (
	answerWithin  = 5 * time.Second
	signatureLife = 48 * time.Hour // of Recharge's
)

// Chaos is how unreliable a Sender is. Each chance is from 0 to 1, and the zero Chaos is none.
type Chaos struct {
	Drop    float64       // a webhook is never sent
	Repeat  float64       // a webhook is sent twice, Shopify's under two ids
	Reorder float64       // a webhook changes places with one that is waiting
	Delay   time.Duration // each first try comes up to this much later
}

// SenderStats counts what a Sender has done.
type SenderStats struct {
	Dropped, Repeated int // by Chaos
	Tries             int
	Delivered         int // answered 2xx
	GaveUp            int
}

// Sender delivers webhooks and retries as their real senders do. It acts only
// in Flush, by the shop's clock, and the same seed makes the same choices. It
// is safe for concurrent use.
type Sender struct {
	shop *Shop

	mu      sync.Mutex
	random  *rand.Rand
	chaos   Chaos
	waiting []delivery
	stats   SenderStats
}

type delivery struct {
	Webhook
	signed, due time.Time
	tries       int
}

// NewSender returns a sender with nothing to send.
func (s *Shop) NewSender(seed uint64, chaos Chaos) *Sender {
	return &Sender{shop: s, random: rand.New(rand.NewPCG(seed, 0)), chaos: chaos}
}

// SetChaos applies to the webhooks sent from now on.
func (s *Sender) SetChaos(chaos Chaos) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.chaos = chaos
}

// Send queues webhooks for Flush.
func (s *Sender) Send(webhooks ...Webhook) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, webhook := range webhooks {
		if s.random.Float64() < s.chaos.Drop {
			s.stats.Dropped++
			continue
		}
		s.queue(webhook)
		if s.random.Float64() < s.chaos.Repeat {
			s.stats.Repeated++
			s.queue(s.shop.Repeat(webhook))
		}
	}
}

func (s *Sender) queue(webhook Webhook) {
	now := s.shop.now()
	delay := time.Duration(s.random.Float64() * float64(s.chaos.Delay))
	s.waiting = append(s.waiting, delivery{Webhook: webhook, signed: now, due: now.Add(delay)})
	if last := len(s.waiting) - 1; last > 0 && s.random.Float64() < s.chaos.Reorder {
		other := s.random.IntN(last)
		s.waiting[last], s.waiting[other] = s.waiting[other], s.waiting[last]
	}
}

// Flush tries once each webhook that is due, one after another, and returns
// how many the service at baseURL accepted. An empty baseURL stands for a
// service that is down: every try fails, and nothing is dialled.
func (s *Sender) Flush(ctx context.Context, baseURL string) (delivered int) {
	for _, d := range s.takeDue() {
		var status int
		if baseURL != "" {
			status = s.try(ctx, d, baseURL)
		}
		if s.settle(d, status) {
			delivered++
		}
	}
	return delivered
}

func (s *Sender) takeDue() (due []delivery) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now, waiting := s.shop.now(), s.waiting
	s.waiting = nil
	for _, d := range waiting {
		if d.due.After(now) {
			s.waiting = append(s.waiting, d)
		} else {
			due = append(due, d)
		}
	}
	return due
}

// try returns the answer's status, or 0 if there was none in time.
func (s *Sender) try(ctx context.Context, d delivery, baseURL string) int {
	// A retry keeps its first signature. Only a clock that leaps can outlive
	// that, which no real delivery does.
	if s.shop.now().Sub(d.signed) >= signatureLife {
		d.Webhook = s.shop.Repeat(d.Webhook)
	}
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	status, _ := d.Post(ctx, baseURL)
	return status
}

func (s *Sender) settle(d delivery, status int) (delivered bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stats.Tries++
	d.tries++
	if status >= 200 && status < 300 {
		s.stats.Delivered++
		return true
	}
	transient := status == 0 || status >= 500 || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests
	switch wait, more := retryAfter(d.Path, d.tries); {
	case !transient && d.Path != ShopifyPath: // Shopify retries whatever the answer
		s.stats.GaveUp++
	case more:
		d.due = s.shop.now().Add(wait)
		s.waiting = append(s.waiting, d)
	default:
		s.stats.GaveUp++
		s.shop.deleteRegistration(d.Webhook)
	}
	return false
}

// retryAfter returns the wait after so many failed tries, and whether there is another.
func retryAfter(path string, tries int) (wait time.Duration, more bool) {
	switch path {
	case ShopifyPath: // 8 retries in 4 hours
		return 56 * time.Second << (tries - 1), tries <= 8
	case RechargePath: // 20 tries in 48 hours
		return min(time.Minute<<(tries-1), 230*time.Minute), tries < 20
	default: // Joy: 3 tries in 9 seconds
		return 3 * time.Second << (tries - 1), tries < 3
	}
}

func (s *Shop) deleteRegistration(w Webhook) {
	switch w.Path {
	case ShopifyPath:
		s.Shopify.DeleteWebhooks(w.Topic())
	case RechargePath:
		s.Recharge.DeleteWebhooks(w.Topic())
	}
}

// Pending counts the webhooks that wait for a try, and says when the first is due.
func (s *Sender) Pending() (n int, next time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, d := range s.waiting {
		if next.IsZero() || d.due.Before(next) {
			next = d.due
		}
	}
	return len(s.waiting), next
}

// Stats returns the counts so far.
func (s *Sender) Stats() SenderStats {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stats
}
