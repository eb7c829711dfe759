// Package details serves the page where a buyer says who a held kit is for, or where it should go.
// The token in its address is all that guards it, so no address is ever logged.
package details

import (
	"bytes"
	"cmp"
	_ "embed" // for the page and its style sheet
	"errors"
	"html/template"
	"log/slog"
	"net/http"
	"net/mail"
	"net/url"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"onekit/fulfillment"
	"onekit/server/admin"
)

const (
	maxBody = 16 << 10
	// All requests share one limit, so that a flood can't crowd out webhooks.
	requestsPerSecond, requestBurst = 100, 200
	// Each kit has a limit too, since a post takes the one writer. Kits share linkBuckets of them, so memory is fixed.
	linkEvery, linkBurst, linkBuckets = 2 * time.Second, 30, 256
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed style.css
	styleCSS []byte
)

// Config is what the page works with.
type Config struct {
	Admin *admin.Admin
	Log   *slog.Logger
	// The shop's name is the one in EmailFrom, or else the host of PublicURL.
	EmailFrom, PublicURL string
}

type handler struct {
	Config
	shop     string
	template *template.Template
	overall  *rate.Limiter
	byKit    [linkBuckets]*rate.Limiter
}

// New returns the handler of everything under fulfillment.DetailsPath.
func New(config Config) http.Handler {
	h := &handler{Config: config, template: template.Must(template.New("").Parse(pageHTML)), overall: rate.NewLimiter(requestsPerSecond, requestBurst)}
	for i := range h.byKit {
		h.byKit[i] = rate.NewLimiter(rate.Every(linkEvery), linkBurst)
	}
	if from, err := mail.ParseAddress(config.EmailFrom); err == nil {
		h.shop = from.Name
	}
	if public, err := url.Parse(config.PublicURL); err == nil {
		h.shop = cmp.Or(h.shop, public.Hostname())
	}
	return h
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-Robots-Tag", "noindex, nofollow")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Security-Policy", "default-src 'none'; style-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
	token := strings.TrimPrefix(r.URL.Path, fulfillment.DetailsPath)
	if token == "style.css" {
		header.Set("Content-Type", "text/css; charset=utf-8")
		_, _ = w.Write(styleCSS)
		return
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	shown, err := h.respond(r, token)
	if err != nil {
		h.Log.Error("a details page failed", "error", err)
		shown = message(http.StatusInternalServerError, "Something went wrong on our side", "Please go back and try again in a few minutes.")
	}
	shown.Shop = h.shop
	var body bytes.Buffer
	if err := h.template.Execute(&body, shown); err != nil {
		h.Log.Error("a details page could not be drawn", "error", err)
		w.WriteHeader(http.StatusInternalServerError)
		return
	}
	switch shown.status {
	case http.StatusSeeOther:
		header.Set("Location", shown.Next) // relative, so that it holds under a proxy's prefix
	case http.StatusTooManyRequests:
		header.Set("Retry-After", "60")
	}
	header.Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(shown.status)
	_, _ = body.WriteTo(w)
}

func (h *handler) respond(r *http.Request, token string) (page, error) {
	busy, now := message(http.StatusTooManyRequests, "Please wait a minute", "This page has had too many visits just now. Try again shortly."), h.Admin.DB.Now().Time()
	if !h.overall.AllowN(now, 1) {
		return busy, nil
	}
	link, err := fulfillment.FindDetailsLink(h.Admin.DB.Read(r.Context()), token)
	switch {
	case link == nil:
		return message(http.StatusNotFound, "We can’t find this page", "Check that you have the whole link. If it still doesn’t work, please contact us."), err
	case !h.byKit[link.KitID%linkBuckets].AllowN(now, 1):
		return busy, nil
	case r.Method != http.MethodPost:
		return h.show(r, token)
	case r.ParseForm() != nil:
		return message(http.StatusRequestEntityTooLarge, "We couldn’t read that", "Please go back, shorten what you typed, and try again."), nil
	default:
		return h.answer(r, token)
	}
}

// show returns the link's question, or says that it has none.
func (h *handler) show(r *http.Request, token string) (page, error) {
	reader := h.Admin.DB.Read(r.Context())
	link, errLink := fulfillment.FindDetailsLink(reader, token)
	question, err := h.Admin.Question(r.Context(), link)
	switch {
	case question != nil:
		return page{status: http.StatusOK, Title: title(question), Question: question}, nil
	case link == nil || link.AnsweredAt == 0:
		return message(http.StatusGone, "This link no longer works", "If you are still waiting for your kit, please contact us."), cmp.Or(errLink, err)
	}
	next, err := link.Next(reader, h.Admin.DB.Now())
	if next != nil {
		return page{status: http.StatusGone, Title: "One more question", Text: "This one is answered, but your order needs one more thing.", Next: next.Token}, nil
	}
	// This reads the same whatever became of the kit, which may depend on what is on record.
	return page{status: http.StatusGone, Title: "Thank you", Text: "We have what we asked for. If we need anything else, we’ll be in touch.", Done: true}, err
}

// answer applies a post, and leads on to the next question. A repeated one changes nothing, and leads to the same place.
func (h *handler) answer(r *http.Request, token string) (page, error) {
	typed := r.PostForm.Get
	failure := h.Admin.AnswerQuestion(r.Context(), token, admin.Answer{
		Reason: fulfillment.Reason(typed("question")), Who: typed("who"),
		FirstName: typed("first_name"), LastName: typed("last_name"), DateOfBirth: typed("date_of_birth"), Sex: typed("sex"),
		Address: admin.Address{Line1: typed("line1"), Line2: typed("line2"), City: typed("city"), Province: typed("state"), ZIP: typed("zip")},
	})
	faults, _ := errors.AsType[admin.Faults](failure)
	if _, refused := errors.AsType[*admin.Error](failure); refused {
		return message(http.StatusConflict, "We can’t take this answer here", "Please contact us, and we’ll sort it out."), nil
	} else if failure != nil && faults == nil && !errors.Is(failure, admin.ErrNotAsked) {
		return page{}, failure
	}
	shown, err := h.show(r, token)
	shown.Typed, shown.Faults = r.PostForm, faults
	switch {
	case shown.Next != "":
		shown.status = http.StatusSeeOther
	case failure == nil:
		shown.status = http.StatusOK
	case faults != nil:
		shown.status = http.StatusUnprocessableEntity
	case shown.Question != nil:
		shown.status, shown.Text = http.StatusConflict, "Your order changed while this page was open, so nothing was saved. This is what we need now."
	}
	return shown, err
}
