package server

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/julienschmidt/httprouter"

	"onekit/server/admin"
	"onekit/server/console"
)

// newRouter answers a near miss with 404. A redirect would make a sender drop the body or count a failure.
func newRouter() *httprouter.Router {
	router := httprouter.New()
	router.RedirectTrailingSlash, router.RedirectFixedPath = false, false
	return router
}

func (s *Server) publicRoutes() *httprouter.Router {
	router := newRouter()
	for _, from := range s.senders() {
		router.HandlerFunc(http.MethodPost, "/webhooks/"+string(from.name), s.intake.handler(from))
	}
	router.HandlerFunc(http.MethodGet, "/healthz", s.healthz)
	router.HandlerFunc(http.MethodHead, "/healthz", s.healthz)
	return router
}

func (s *Server) adminRoutes() http.Handler {
	api := newRouter()
	for _, route := range s.APIRoutes() {
		api.Handler(route.Method, route.Path, route.handler)
	}
	api.NotFound = refusal(http.StatusNotFound, "not_found", "there is no such route; docs/openapi.json lists them")
	api.MethodNotAllowed = refusal(http.StatusMethodNotAllowed, "method_not_allowed", "the route does not take this method")

	router := newRouter()
	router.HandleMethodNotAllowed = false
	router.HandlerFunc(http.MethodGet, "/healthz", s.healthz)
	router.Handler(http.MethodGet, "/metrics", s.requireToken(http.HandlerFunc(s.serveMetrics)))
	guarded, pages := s.requireToken(withoutGIDs(api)), s.console()
	router.NotFound = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/api/") {
			guarded.ServeHTTP(w, r)
		} else {
			pages.ServeHTTP(w, r)
		}
	})
	return router
}

func (s *Server) console() http.Handler {
	return console.New(console.Config{Admin: s.admin, Token: s.config.AdminToken, Log: s.log})
}

// Handler serves the public and the admin routes on one address.
func (s *Server) Handler() http.Handler {
	router := s.publicRoutes()
	router.NotFound = s.adminRoutes()
	return router
}

func (s *Server) requireToken(next http.Handler) http.Handler {
	refuse := refusal(http.StatusUnauthorized, "unauthorized", "send ONEKIT_ADMIN_TOKEN as `Authorization: Bearer TOKEN`")
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !admin.SameSecret(token, s.config.AdminToken) || !strings.EqualFold(scheme, "Bearer") {
			w.Header().Set("WWW-Authenticate", "Bearer")
			refuse(w, r)
			return
		}
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		next.ServeHTTP(w, r)
	})
}

var gidInPath = regexp.MustCompile(`^(/api/subscribers/)gid://shopify/Customer/|^(/api/orders/)gid://shopify/Order/`)

// withoutGIDs lets a path name a customer or an order by its gid, whose slashes would confuse the router.
func withoutGIDs(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.URL.Path = gidInPath.ReplaceAllString(r.URL.Path, "$1$2")
		next.ServeHTTP(w, r)
	})
}
