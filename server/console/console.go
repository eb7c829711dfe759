// Package console serves an operator's web pages. It renders and calls package admin, and needs no script.
package console

import (
	"log/slog"
	"net/http"

	"onekit/server/admin"
)

// Config is what the console needs.
type Config struct {
	Admin *admin.Admin
	Token string // signs a person in
	Log   *slog.Logger
}

// New returns the console's pages.
func New(Config) http.Handler { return http.NotFoundHandler() }

// SignInURL returns a link that signs a person in for a short while. It does not hold the token.
func SignInURL(baseURL, _ string) string { return baseURL + "/sign-in" }
