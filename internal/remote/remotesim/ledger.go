package remotesim

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
)

// Dollars writes an amount as the vendors do.
func Dollars(cents int) string { return fmt.Sprintf("%d.%02d", cents/100, cents%100) }

// Position is a record's place in a listing by time of update. Updated is in Unix seconds.
type Position struct{ Updated, ID int64 }

// Index keeps records sorted by Position. Remove a record before changing its position.
type Index[T interface{ Position() Position }] []T

// Seek returns the index of the first record at or after from.
func (x *Index[T]) Seek(from Position) int {
	at, _ := slices.BinarySearchFunc(*x, from, func(record T, to Position) int {
		p := record.Position()
		return cmp.Or(cmp.Compare(p.Updated, to.Updated), cmp.Compare(p.ID, to.ID))
	})
	return at
}

// Insert adds a record.
func (x *Index[T]) Insert(record T) { *x = slices.Insert(*x, x.Seek(record.Position()), record) }

// Remove takes out a record that is in the index.
func (x *Index[T]) Remove(record T) {
	at := x.Seek(record.Position())
	*x = slices.Delete(*x, at, at+1)
}

// Webhook is a registration. Topic reads as in a delivery, such as orders/paid.
type Webhook struct {
	ID      int64  `json:"id"`
	Topic   string `json:"topic"`
	Address string `json:"address"`
	Version string `json:"version"`
}

// Registry holds a simulator's webhook registrations. Its zero value is ready, and it is safe for concurrent use.
type Registry struct {
	mu       sync.Mutex
	webhooks []Webhook
	lastID   int64
}

// Register gives a webhook an id and adds it, unless its address has its topic already.
func (r *Registry) Register(webhook Webhook) (_ Webhook, added bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.ContainsFunc(r.webhooks, func(w Webhook) bool { return w.Topic == webhook.Topic && w.Address == webhook.Address }) {
		return Webhook{}, false
	}
	r.lastID++
	webhook.ID = r.lastID
	r.webhooks = append(r.webhooks, webhook)
	return webhook, true
}

// Webhooks returns the registrations, oldest first.
func (r *Registry) Webhooks() []Webhook {
	r.mu.Lock()
	defer r.mu.Unlock()
	return append([]Webhook{}, r.webhooks...)
}

// DeleteWebhooks removes a topic's registrations, as a vendor does when deliveries keep failing.
func (r *Registry) DeleteWebhooks(topic string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.webhooks = slices.DeleteFunc(r.webhooks, func(w Webhook) bool { return w.Topic == topic })
}
