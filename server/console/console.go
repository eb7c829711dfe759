// Package console serves an operator's web pages. It renders and calls package admin, and needs no script.
package console

import (
	"context"
	"embed"
	"fmt"
	"html/template"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"onekit/internal/subscriber"
	"onekit/server/admin"
)

//go:embed templates static
var files embed.FS

// Config is what the console needs.
type Config struct {
	Admin *admin.Admin // if its file is read-only, the console offers no action
	Token string       // signs a person in
	Log   *slog.Logger
}

type console struct {
	admin     *admin.Admin
	log       *slog.Logger
	sessions  *sessionStore
	templates map[string]func() *template.Template
}

// New returns the console's pages.
func New(config Config) http.Handler {
	c := &console{admin: config.Admin, log: config.Log, sessions: newSessionStore(config.Token)}
	c.templates = c.parseTemplates()

	origins := http.NewCrossOriginProtection()
	origins.SetDenyHandler(c.public(func(*request) error { return errCrossOrigin }))
	return withHeaders(origins.Handler(c.routes()))
}

func (c *console) routes() *http.ServeMux {
	mux := http.NewServeMux()
	mux.Handle("GET /static/{file}", http.FileServerFS(files))
	mux.Handle("GET /sign-in", c.public(c.showSignIn))
	mux.Handle("POST /sign-in", c.public(c.signIn))
	mux.Handle("POST /sign-out", c.private(c.signOut))
	mux.Handle("/", c.private(func(*request) error { return errNoPage }))

	for path, show := range map[string]func(*request) error{
		"/{$}":                   c.overview,
		"/search":                c.search,
		"/explain":               c.explain,
		"/problems":              c.problems,
		"/runbook":               c.runbook,
		"/kits":                  c.kits,
		"/kits/{ref}":            c.kit,
		"/catalog":               c.catalog,
		"/subscribers":           c.subscribers,
		"/subscribers/export":    c.exportSubscribers,
		"/subscribers/{id}":      c.subscriber,
		"/subscribers/{id}/data": c.subscriberData,
		"/deliveries":            c.deliveries,
		"/deliveries/{id}":       c.delivery,
		"/deliveries/{id}/body":  c.deliveryBody,
		"/notifications":         c.notifications,
		"/service":               c.service,
		"/service/audit":         c.audit,
	} {
		mux.Handle("GET "+path, c.private(show))
	}

	forms := map[string]func(*request) (form, error){
		"/problems/resolve":             c.resolveForm,
		"/kits/retry":                   c.retryAllForm,
		"/kits/resend":                  c.resendUnlistedForm,
		"/catalog/ignore":               c.ignoreForm,
		"/kits/import":                  c.importKitsForm,
		"/subscribers/new":              c.addSubscriberForm,
		"/subscribers/import":           c.importSubscribersForm,
		"/subscribers/{id}/edit":        c.editSubscriberForm,
		"/subscribers/{id}/add-person":  c.addPersonForm,
		"/subscribers/{id}/forget-name": c.forgetNameForm,
		"/kits/{ref}/add-person":        c.addAndAssignForm,
		"/subscribers/{id}/next-panel":  c.nextPanelForm,
		"/subscribers/{id}/erase":       c.eraseForm,
		"/deliveries/{id}/replay":       c.replayForm,
		"/notifications/{id}/resend":    c.resendNotificationForm,
		"/notifications/{id}/drop":      c.dropNotificationForm,
		"/service/repair":               c.repairForm,
		"/service/pause":                c.pauseForm,
		"/service/resume":               c.resumeForm,
	}
	for _, action := range admin.KitActions {
		forms["/kits/{ref}/"+action.Name] = c.kitForm(action)
	}
	forms["/kits/{ref}/assign"] = c.assignForm // a pick from a list, which no tag can describe
	for path, describe := range forms {
		handler := c.private(c.action(describe))
		mux.Handle("GET "+path, handler)
		mux.Handle("POST "+path, handler)
	}
	return mux
}

func withHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'")
		header.Set("Cache-Control", "no-store")
		header.Set("X-Content-Type-Options", "nosniff")
		// With no-referrer a browser sends "Origin: null", and our own forms would look foreign.
		header.Set("Referrer-Policy", "same-origin")
		next.ServeHTTP(w, r)
	})
}

// request is one request to the console, and who made it.
type request struct {
	ctx     context.Context
	writer  http.ResponseWriter
	http    *http.Request
	session *session // nil before signing in
}

func (c *console) public(handle func(*request) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		req := &request{ctx: r.Context(), writer: w, http: r}
		if cookie, err := r.Cookie(cookieName(r)); err == nil {
			req.session = c.sessions.find(cookie.Value, time.Now())
		}
		if err := handle(req); err != nil {
			c.renderError(req, err)
		}
	})
}

func (c *console) private(handle func(*request) error) http.Handler {
	return c.public(func(req *request) error {
		if req.session != nil {
			return handle(req)
		}
		if next := req.http.URL.RequestURI(); next != "/" && next != "/sign-out" {
			return req.redirect(withQuery("/sign-in", "next", next))
		}
		return req.redirect("/sign-in")
	})
}

func (req *request) query(name string) string {
	return strings.TrimSpace(req.http.URL.Query().Get(name))
}

// posted returns a field of the form that was posted.
func (req *request) posted(name string) string { return strings.TrimSpace(req.http.PostForm.Get(name)) }

// person returns the person's id in the path. Anything else names nobody.
func (req *request) person() subscriber.ID {
	id, _ := admin.ParsePersonID(req.http.PathValue("id"))
	return id
}

// id returns the number in the path. Anything else is 0, which names nothing.
func (req *request) id() int64 {
	id, _ := strconv.ParseInt(req.http.PathValue("id"), 10, 64)
	return id
}

// cursor is 0, the first page, unless the address names another.
func (req *request) cursor() int64 {
	cursor, _ := strconv.ParseInt(req.query("cursor"), 10, 64)
	return cursor
}

func (req *request) redirect(path string) error {
	http.Redirect(req.writer, req.http, path, http.StatusSeeOther)
	return nil
}

// download makes the reply a file to save.
func (req *request) download(contentType, name string) {
	req.writer.Header().Set("Content-Type", contentType)
	req.writer.Header().Set("Content-Disposition", fmt.Sprintf("attachment; filename=%q", name))
}

// pager holds the links under a list. Each is empty if there is no such page.
type pager struct{ First, Next string }

func (req *request) pager(next int64) (links pager) {
	query := req.http.URL.Query()
	if query.Del("cursor"); req.cursor() != 0 {
		links.First = req.http.URL.Path + "?" + query.Encode()
	}
	if query.Set("cursor", strconv.FormatInt(next, 10)); next != 0 {
		links.Next = req.http.URL.Path + "?" + query.Encode()
	}
	return links
}

func withQuery(path, name, value string) string {
	return path + "?" + url.Values{name: {value}}.Encode()
}

// localPath returns target if it is a page of ours, so that a crafted link can't lead elsewhere.
func localPath(target, fallback string) string {
	_, err := url.Parse(target) // refuses the control characters that browsers drop
	if err != nil || !strings.HasPrefix(target, "/") || strings.HasPrefix(target, "//") || strings.Contains(target, `\`) {
		return fallback
	}
	return target
}
