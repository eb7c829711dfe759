// Package api serves admin as JSON under /api/, to callers that show the admin token.
package api

import (
	"log/slog"
	"net/http"
	"regexp"
	"strings"

	"github.com/julienschmidt/httprouter"

	"onekit/server/admin"
)

// Config is what the API needs.
type Config struct {
	Admin *admin.Admin
	Token string
	Log   *slog.Logger
}

// New returns the handler of every path under /api/.
func New(config Config) http.Handler {
	router := httprouter.New()
	router.RedirectTrailingSlash, router.RedirectFixedPath = false, false // a client may drop the body on a redirect
	router.NotFound = refusal(http.StatusNotFound, admin.NotFound, "there is no such route; docs/openapi.json lists them")
	router.MethodNotAllowed = refusal(http.StatusMethodNotAllowed, "method_not_allowed", "the route does not take this method")
	for _, route := range routes(config.Admin) {
		router.HandlerFunc(route.Method, route.Path, func(w http.ResponseWriter, r *http.Request) {
			c := &call{admin: config.Admin, log: config.Log, ctx: r.Context(), writer: w, request: r}
			err := c.readParameters()
			if err == nil {
				err = route.serve(c)
			}
			if err != nil {
				c.writeError(err)
			}
		})
	}
	return RequireToken(config.Token, withoutGIDs(router))
}

// RequireToken answers 401 unless the request carries the token as a bearer.
func RequireToken(want string, next http.Handler) http.Handler {
	refuse := refusal(http.StatusUnauthorized, "unauthorized", "send ONEKIT_ADMIN_TOKEN as `Authorization: Bearer TOKEN`")
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !admin.SameSecret(token, want) || !strings.EqualFold(scheme, "Bearer") {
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
