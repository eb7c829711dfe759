package rechargesim

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"time"

	"onekit/internal/remote/remotesim"
)

// The operations, for Calls and FailNext.
const (
	OpListCharges       = "list charges"
	OpListSubscriptions = "list subscriptions"
	OpSwap              = "swap"
	OpListWebhooks      = "list webhooks"
	OpCreateWebhook     = "create webhook"
	OpScopes            = "scopes"
)

const (
	bucketSize     = 40
	drainPerSecond = 2
)

// ServeHTTP implements http.Handler.
func (s *Sim) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.routes.ServeHTTP(w, r) }

// endpoint runs under the lock, and returns a status and a body.
type endpoint func(*http.Request) (int, any)

func (s *Sim) newRoutes() *http.ServeMux {
	routes := http.NewServeMux()
	for _, route := range []struct {
		pattern, op, scope string
		serve              endpoint
	}{
		{"GET /charges", OpListCharges, "read_orders", s.listCharges},
		{"GET /subscriptions", OpListSubscriptions, "read_subscriptions", s.listSubscriptions},
		{"PUT /subscriptions/{id}", OpSwap, "write_subscriptions", s.swap},
		{"GET /webhooks", OpListWebhooks, "", s.listWebhooks},
		{"POST /webhooks", OpCreateWebhook, "", s.createWebhook},
		{"GET /token_information", OpScopes, "", s.tokenInformation},
	} {
		routes.Handle(route.pattern, s.Wrap(route.op, func(w http.ResponseWriter, r *http.Request) {
			status, body := s.admit(w.Header(), r, route.scope, route.serve)
			remotesim.JSON(w, status, body)
		}))
	}
	return routes
}

func (s *Sim) admit(header http.Header, r *http.Request, scope string, serve endpoint) (int, any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.Header.Get("X-Recharge-Access-Token") != Token {
		return http.StatusUnauthorized, map[string]string{"error": "bad authentication"}
	}
	used, fits := s.bucket.add(s.now())
	header.Set("X-Recharge-Limit", fmt.Sprintf("%d/%d", used, bucketSize))
	switch {
	case !fits:
		return http.StatusTooManyRequests, map[string]string{"warning": "too many requests"}
	case r.Header.Get("X-Recharge-Version") != "2021-11":
		return http.StatusUpgradeRequired, map[string]string{"errors": "only version 2021-11 is simulated"}
	case scope != "" && !slices.Contains(s.scopes, scope):
		return http.StatusForbidden, map[string]string{"errors": "the token lacks the scope " + scope}
	default:
		return serve(r)
	}
}

func invalid(field, why string) (int, any) {
	return http.StatusUnprocessableEntity, map[string]map[string][]string{"errors": {field: {why}}}
}

type bucket struct {
	on       bool
	level    float64
	at       time.Time
	overflow int
}

func (b *bucket) add(now time.Time) (used int, fits bool) {
	if !b.on {
		return 1, true
	}
	b.level, b.at = max(0, b.level-max(0, now.Sub(b.at).Seconds())*drainPerSecond), now
	if b.level+1 > bucketSize {
		b.overflow++
		return bucketSize, false
	}
	b.level++
	return int(math.Ceil(b.level)), true
}

// LimitRate turns the leaky bucket on or off. It holds 40 calls and drains 2 a
// second by the injected clock, so a frozen clock never drains it.
func (s *Sim) LimitRate(on bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bucket.on = on
}

// RateLimited counts the calls that the bucket answered with 429.
func (s *Sim) RateLimited() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bucket.overflow
}

// SetScopes replaces the token's scopes.
func (s *Sim) SetScopes(scopes ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scopes = append([]string{}, scopes...)
}

func (s *Sim) tokenInformation(*http.Request) (int, any) {
	return http.StatusOK, map[string]map[string][]string{"token_information": {"scopes": s.scopes}}
}
