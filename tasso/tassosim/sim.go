// Package tassosim simulates Tasso's API over real HTTP and keeps a ledger of
// what it was asked to ship. Like Tasso, it has no idempotency: each accepted
// request is another kit. Ids count up, so the same calls give the same ledger.
//
// A method that is given an id that the simulator never issued panics.
package tassosim

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"onekit/internal/remote/remotesim"
)

// The one account.
const (
	Username  = "sim-user"
	Secret    = "sim-tasso-secret"
	ProjectID = "sim-project"
)

// The operations, as [remotesim.Faults] knows them.
const (
	OpToken         = "get token"
	OpProject       = "get project"
	OpCreatePatient = "create patient"
	OpPatient       = "get patient"
	OpUpdatePatient = "update patient"
	OpListPatients  = "list patients"
	OpPlaceOrder    = "place order"
	OpOrder         = "get order"
	OpListOrders    = "list orders"
)

const (
	tokenLife = 8 * time.Hour
	maxLimit  = 50
)

// Sim is one Tasso project. It is safe for concurrent use.
type Sim struct {
	remotesim.Faults
	now func() time.Time
	mux *http.ServeMux

	mu sync.Mutex
	settings
	tokens      map[string]time.Time // when each expires
	issued      int
	patients    []*Patient
	patientByID map[string]*Patient
	subjects    map[string]bool
	orders      []*order
	orderByID   map[string]*order
	changes     []change
}

// New returns a research project with no configurations; see [Sim.SetConfigurations].
func New(now func() time.Time) *Sim {
	s := &Sim{
		now:         now,
		mux:         http.NewServeMux(),
		settings:    settings{expiredStatus: http.StatusUnauthorized},
		tokens:      make(map[string]time.Time),
		patientByID: make(map[string]*Patient),
		subjects:    make(map[string]bool),
		orderByID:   make(map[string]*order),
	}
	s.route("POST /authTokens", OpToken, s.issueToken)
	s.route("GET /projects/{id}", OpProject, s.signedIn(s.getProject))
	s.route("POST /patients", OpCreatePatient, s.signedIn(s.createPatient))
	s.route("GET /patients", OpListPatients, s.signedIn(s.listPatients))
	s.route("GET /patients/{id}", OpPatient, s.signedIn(s.getPatient))
	s.route("PATCH /patients/{id}", OpUpdatePatient, s.signedIn(s.patchPatient))
	s.route("POST /orders", OpPlaceOrder, s.signedIn(s.placeOrder))
	s.route("GET /orders", OpListOrders, s.signedIn(s.listOrders))
	s.route("GET /orders/{id}", OpOrder, s.signedIn(s.getOrder))
	return s
}

func (s *Sim) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// handler runs under the lock. Its reply is encoded later, so it must hold copies.
type handler func(*http.Request) reply

type reply struct {
	status   int
	Results  any       `json:"results,omitzero"`
	Metadata *metadata `json:"responseMetadata,omitzero"`
	Message  string    `json:"message,omitzero"`
}

type metadata struct {
	NextCursor string `json:"nextCursor"`
}

func (s *Sim) route(pattern, op string, handle handler) {
	locked := func(r *http.Request) reply {
		s.mu.Lock()
		defer s.mu.Unlock()
		return handle(r)
	}
	s.mux.HandleFunc(pattern, s.Wrap(op, func(w http.ResponseWriter, r *http.Request) {
		answer := locked(r)
		remotesim.JSON(w, answer.status, answer)
	}))
}

func ok(results any) reply      { return reply{status: http.StatusOK, Results: results} }
func created(results any) reply { return reply{status: http.StatusCreated, Results: results} }
func invalid(why string) reply  { return reply{status: http.StatusBadRequest, Message: why} }
func notFound() reply           { return reply{status: http.StatusNotFound, Message: "not found"} }

// decode refuses unknown fields, so that a client's misspelling fails a test.
func decode(r *http.Request, into any) error {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

func (s *Sim) issueToken(r *http.Request) reply {
	var body struct {
		Username string `json:"username"`
		Secret   string `json:"secret"`
	}
	if decode(r, &body) != nil || body.Username != Username || body.Secret != Secret {
		return reply{status: http.StatusUnauthorized, Message: "wrong username or secret"}
	}
	s.issued++
	token := fmt.Sprintf("sim-token-%d", s.issued)
	s.tokens[token] = s.now().Add(tokenLife)
	return ok(map[string]string{"idToken": token})
}

// ExpireTokens ends every token issued so far.
func (s *Sim) ExpireTokens() { s.set(func() { clear(s.tokens) }) }

func (s *Sim) signedIn(handle handler) handler {
	return func(r *http.Request) reply {
		token, bearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
		if expiry, issued := s.tokens[token]; !bearer || !issued || !s.now().Before(expiry) {
			return reply{status: s.expiredStatus, Message: "the token is not valid"}
		}
		return handle(r)
	}
}

func (s *Sim) getProject(r *http.Request) reply {
	if r.PathValue("id") != ProjectID {
		return notFound()
	}
	type configuration struct {
		ID        string `json:"configurationId"`
		Name      string `json:"name"`
		IsDefault bool   `json:"isDefault"`
	}
	project := struct {
		ID             string            `json:"id"`
		Purpose        string            `json:"purpose"`
		Configurations []configuration   `json:"orderConfigurations"`
		Fields         map[string]string `json:"patientPropertyConfig"`
	}{ID: ProjectID, Purpose: "research", Configurations: []configuration{}, Fields: make(map[string]string)}
	if s.diagnostic {
		project.Purpose = "diagnosticTesting"
	}
	for i, id := range s.configurations {
		project.Configurations = append(project.Configurations, configuration{ID: id, Name: "Kit " + id, IsDefault: i == 0})
	}
	for field := range (wirePatient{}).optionalFields() {
		project.Fields[field] = "optional"
		if slices.Contains(s.required, field) {
			project.Fields[field] = "required"
		}
	}
	return ok(project)
}

// page answers a listing from positions first to end, where item says what, if
// anything, is listed at each. The cursor is the next position to look at.
func page[T any](r *http.Request, first, end int, item func(position int) (T, bool)) reply {
	query := r.URL.Query()
	if query.Get("projectId") != ProjectID {
		return invalid("projectId is not known")
	}
	var err error
	limit := maxLimit
	if query.Has("limit") {
		if limit, err = strconv.Atoi(query.Get("limit")); err != nil || limit < 1 || limit > maxLimit {
			return invalid("limit must be from 1 to 50")
		}
	}
	if query.Has("cursor") {
		if first, err = strconv.Atoi(query.Get("cursor")); err != nil || first < 0 {
			return invalid("cursor is not valid")
		}
	}
	items := []T{}
	for position := first; position < end; position++ {
		next, listed := item(position)
		if !listed {
			continue
		}
		if len(items) == limit {
			return reply{status: http.StatusOK, Results: items, Metadata: &metadata{NextCursor: strconv.Itoa(position)}}
		}
		items = append(items, next)
	}
	return ok(items)
}

func mustFind[T any](byID map[string]*T, id string) *T {
	found := byID[id]
	if found == nil {
		panic(fmt.Sprintf("tassosim: the id %q was never issued", id))
	}
	return found
}
