package server

import (
	"net/http"
	"strings"

	"github.com/julienschmidt/httprouter"

	"onekit/fulfillment"
	"onekit/internal/inbox"
	"onekit/server/api"
	"onekit/server/console"
	"onekit/server/details"
)

// newRouter answers a near miss with 404. A redirect would make a sender drop the body or count a failure.
func newRouter() *httprouter.Router {
	router := httprouter.New()
	router.RedirectTrailingSlash, router.RedirectFixedPath = false, false
	return router
}

func (s *Server) publicRoutes() *httprouter.Router {
	router := newRouter()
	for _, sender := range []inbox.Sender{inbox.Shopify, inbox.Recharge, inbox.Joy} {
		router.HandlerFunc(http.MethodPost, "/webhooks/"+string(sender), s.intake.Handler(sender, s.webhookObserver(sender)))
	}
	page := details.New(details.Config{Admin: s.admin, Log: s.log, EmailFrom: s.config.Notify.EmailFrom, PublicURL: s.config.PublicURL})
	for _, method := range []string{http.MethodGet, http.MethodHead, http.MethodPost} {
		router.Handler(method, fulfillment.DetailsPath+"*token", page)
	}
	router.HandlerFunc(http.MethodGet, "/healthz", s.healthz)
	router.HandlerFunc(http.MethodHead, "/healthz", s.healthz)
	return router
}

func (s *Server) adminRoutes() http.Handler {
	router := newRouter()
	router.HandleMethodNotAllowed = false
	router.HandlerFunc(http.MethodGet, "/healthz", s.healthz)
	router.Handler(http.MethodGet, "/metrics", api.RequireToken(s.config.AdminToken, http.HandlerFunc(s.serveMetrics)))
	guarded, pages := api.New(api.Config{Admin: s.admin, Token: s.config.AdminToken, Log: s.log}), s.console()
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
