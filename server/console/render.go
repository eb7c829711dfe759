package console

import (
	"bytes"
	"errors"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"

	"onekit/server/admin"
)

var (
	errNoPage      = &admin.Error{Code: admin.NotFound, Message: "There is no page at this address."}
	errReadOnly    = &admin.Error{Code: admin.ReadOnly, Message: "This console shows a copy, and can change nothing."}
	errCrossOrigin = &admin.Error{Code: admin.ReadOnly, Message: "The request came from another site, so nothing was done."}
)

// parseTemplates gives each page its own copy of the layout and the parts. That is costly, so it waits until the page is first shown.
func (c *console) parseTemplates() map[string]func() *template.Template {
	names, _ := fs.Glob(files, "templates/*.html") // fails only for a bad pattern
	pages := make(map[string]func() *template.Template, len(names))
	for _, name := range names {
		pages[strings.TrimSuffix(path.Base(name), ".html")] = sync.OnceValue(func() *template.Template {
			return template.Must(template.New("").Funcs(c.functions()).ParseFS(files, "templates/shared/*.html", name))
		})
	}
	return pages
}

// layout is what surrounds every page.
type layout struct {
	admin.Summary
	Title    string
	SignedIn bool
	Operator string
	Sections []section
	Query    string
	Flash    string
	Page     any
}

type section struct {
	Name, Path, Icon string
	Current          bool
}

func sections(currentPath string) []section {
	all := []section{
		{Name: "Overview", Path: "/"}, {Name: "Problems", Path: "/problems"}, {Name: "Kits", Path: "/kits"},
		{Name: "Subscribers", Path: "/subscribers"}, {Name: "Catalog", Path: "/catalog"}, {Name: "Deliveries", Path: "/deliveries"},
		{Name: "Notifications", Path: "/notifications"}, {Name: "Service", Path: "/service"}, {Name: "Runbook", Path: "/runbook"},
	}
	for i, s := range all {
		all[i].Icon, all[i].Current = strings.ToLower(s.Name), currentPath == s.Path || strings.HasPrefix(currentPath, s.Path+"/")
	}
	return all
}

func (c *console) render(req *request, name, title string, page any) error {
	return c.renderAs(req, http.StatusOK, name, title, page)
}

func (c *console) renderAs(req *request, status int, name, title string, page any) (err error) {
	frame := layout{Title: title, Page: page}
	if req.session != nil {
		frame.SignedIn, frame.Operator, frame.Sections, frame.Query = true, req.session.name, sections(req.http.URL.Path), req.query("q")
		if frame.Summary, err = c.admin.Summary(req.ctx); err != nil {
			return err
		}
		if flash := req.session.flash.Swap(nil); flash != nil {
			frame.Flash = *flash
		}
	}
	// Buffered, so that a failure is a whole error page and not half of this one.
	var body bytes.Buffer
	if err := c.templates[name]().ExecuteTemplate(&body, "layout", frame); err != nil {
		return err
	}
	req.writer.Header().Set("Content-Type", "text/html; charset=utf-8")
	req.writer.WriteHeader(status)
	_, _ = body.WriteTo(req.writer) // the client has gone
	return nil
}

type errorPage struct{ Title, Message string }

// explainError is the one place where an error becomes a status and words for a person.
func (c *console) explainError(req *request, err error) (status int, message string) {
	if known, ok := errors.AsType[*admin.Error](err); ok {
		return known.HTTPStatus(), known.ForPage()
	}
	c.logFailure(req, err)
	return http.StatusInternalServerError, "Something failed in onekit. Its log says why."
}

// logFailure names the page by its pattern, since an address may hold a name or an email.
func (c *console) logFailure(req *request, err error) {
	if req.ctx.Err() == nil {
		c.log.Error("a console page failed", "page", req.http.Pattern, "error", err)
	}
}

func (c *console) renderError(req *request, err error) {
	status, message := c.explainError(req, err)
	page := errorPage{http.StatusText(status), message}
	if c.renderAs(req, status, "error", page.Title, page) != nil {
		http.Error(req.writer, message, status)
	}
}
