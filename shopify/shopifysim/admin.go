package shopifysim

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"onekit/internal/remote/remotesim"
)

// The operations, for Calls and FailNext. All but the first are a request's first root field.
const (
	OpToken           = "token"
	OpOrders          = "orders"
	OpOrder           = "order" // its further lines, or its fulfilment orders
	OpLook            = "nodes"
	OpRefund          = "refund"
	OpFulfilmentOrder = "fulfillmentOrder"
	OpFulfil          = "fulfillmentCreate"
	OpListWebhooks    = "webhookSubscriptions"
	OpCreateWebhook   = "webhookSubscriptionCreate"
	OpScopes          = "currentAppInstallation"
)

const (
	apiVersion  = "2026-10"
	tokenLife   = 86399 * time.Second
	maxCost     = 1000
	restoreRate = 100 // points a second
)

// ServeHTTP implements http.Handler.
func (s *Sim) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.Method + " " + r.URL.Path {
	case "POST /admin/oauth/access_token":
		s.Wrap(OpToken, s.grantToken)(w, r)
	case "POST /admin/api/" + apiVersion + "/graphql.json":
		roots, err := readRequest(r.Body)
		if err != nil {
			remotesim.JSON(w, http.StatusOK, reply{Errors: []apiError{{Message: err.Error()}}})
			return
		}
		s.Wrap(roots[0].name, func(w http.ResponseWriter, r *http.Request) {
			status, body := s.answer(r.Header.Get("X-Shopify-Access-Token"), roots)
			remotesim.JSON(w, status, body)
		})(w, r)
	default:
		remotesim.JSON(w, http.StatusNotFound, map[string]string{"errors": "Not Found"})
	}
}

func readRequest(body io.Reader) ([]field, error) {
	var request struct {
		Query     string                     `json:"query"`
		Variables map[string]json.RawMessage `json:"variables"`
	}
	if err := json.NewDecoder(body).Decode(&request); err != nil {
		return nil, err
	}
	return parse(request.Query, request.Variables)
}

func (s *Sim) grantToken(w http.ResponseWriter, r *http.Request) {
	if r.PostFormValue("grant_type") != "client_credentials" ||
		r.PostFormValue("client_id") != ClientID || r.PostFormValue("client_secret") != ClientSecret {
		remotesim.JSON(w, http.StatusBadRequest, map[string]string{"error": "invalid_client"})
		return
	}
	s.mu.Lock()
	s.granted++
	token := fmt.Sprintf("simulated-granted-token-%d", s.granted)
	s.tokens[token] = s.now().Add(tokenLife)
	s.mu.Unlock()
	remotesim.JSON(w, http.StatusOK, struct {
		Token   string  `json:"access_token"`
		Seconds float64 `json:"expires_in"`
	}{token, tokenLife.Seconds()})
}

// RevokeTokens ends every token that client credentials have been granted so far.
func (s *Sim) RevokeTokens() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.tokens)
}

// SetScopes replaces the app's scopes.
func (s *Sim) SetScopes(scopes ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scopes = slices.Clone(scopes)
}

type reply struct {
	Data       json.RawMessage `json:"data,omitempty"`
	Errors     []apiError      `json:"errors,omitempty"`
	Extensions struct {
		Cost struct {
			Requested int            `json:"requestedQueryCost"`
			Status    throttleStatus `json:"throttleStatus"`
		} `json:"cost"`
	} `json:"extensions,omitzero"`
}

func (s *Sim) answer(token string, roots []field) (int, any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if token != AccessToken && !s.now().Before(s.tokens[token]) {
		return http.StatusUnauthorized, map[string]string{"errors": "Invalid API key or access token"}
	}
	var answer reply
	cost := &answer.Extensions.Cost
	for _, root := range roots {
		cost.Requested += root.cost()
	}
	if cost.Requested > maxCost {
		answer.Errors = []apiError{newError("MAX_COST_EXCEEDED", fmt.Sprintf("The query costs %d, over the limit of %d", cost.Requested, maxCost))}
		return http.StatusOK, answer
	}
	if cost.Status = s.throttle.next(cost.Requested); cost.Status.Available < float64(cost.Requested) {
		answer.Errors = []apiError{newError("THROTTLED", "Throttled")}
		return http.StatusOK, answer
	}
	var run execution
	run.write(object(s.resolveRoot), roots)
	answer.Errors = run.errors
	if !slices.ContainsFunc(run.errors, func(f apiError) bool { return f.Extensions.Code == "undefinedField" }) {
		answer.Data = run.data
	}
	return http.StatusOK, answer
}

func (s *Sim) resolveRoot(f field) any {
	switch f.name {
	case OpOrders:
		return s.withScope("read_orders", f, s.listOrders)
	case OpOrder:
		return s.withScope("read_orders", f, s.findOrder)
	case OpLook:
		return s.withScope("read_orders", f, s.findOrders)
	case OpRefund:
		return s.withScope("read_orders", f, s.findRefund)
	case OpFulfilmentOrder:
		return s.withScope(readFulfilmentScope, f, s.findFulfilmentOrder)
	case OpFulfil:
		return s.withScope(fulfilScope, f, s.fulfil)
	case OpListWebhooks:
		return pageOf(f, s.Webhooks(), webhookNode)
	case OpCreateWebhook:
		return s.createWebhook(f)
	case OpScopes:
		var scopes []object
		for _, scope := range s.scopes {
			scopes = append(scopes, record(property{"handle", scope}))
		}
		return record(property{"accessScopes", scopes})
	default:
		return unknown(f)
	}
}

// withScope resolves f if the app has the scope, or the one that writes what it reads.
func (s *Sim) withScope(scope string, f field, resolve object) any {
	if slices.Contains(s.scopes, scope) || slices.Contains(s.scopes, strings.Replace(scope, "read_", "write_", 1)) {
		return resolve(f)
	}
	return denied(f, "`"+scope+"` access scope")
}

// mutated is the payload of a mutation that created something.
func mutated(name string, created object) object {
	return record(property{name, created}, property{"userErrors", []object{}})
}

// refused is the payload of a mutation that did nothing.
func refused(name, why string) object {
	return record(property{name, nil}, property{"userErrors", []object{record(property{"message", why})}})
}
