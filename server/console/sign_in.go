package console

import (
	"errors"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"onekit/server/admin"
)

const maxName = 60 // characters

type signInPage struct{ Name, Next, Error string }

func (c *console) showSignIn(req *request) error {
	page := signInPage{Next: localPath(req.query("next"), "/")}
	switch key := req.query("key"); {
	case req.session != nil:
		return req.redirect(page.Next)
	case key != "":
		return c.startSession(req, c.sessions.validLink(key, time.Now()), page, "That link has expired, or is not for this console.")
	default:
		return c.render(req, "sign_in", "Sign in", page)
	}
}

func (c *console) signIn(req *request) error {
	if err := req.readForm(maxForm); err != nil {
		return err
	}
	page := signInPage{Name: strings.Join(strings.Fields(req.posted("name")), " "), Next: localPath(req.posted("next"), "/")}
	if page.Name == "" || utf8.RuneCountInString(page.Name) > maxName {
		page.Error = "Give your name, in at most " + strconv.Itoa(maxName) + " characters."
		return c.renderAs(req, http.StatusBadRequest, "sign_in", "Sign in", page)
	}
	return c.startSession(req, admin.SameSecret(req.posted("token"), c.sessions.token), page, "That is not the admin token.")
}

func (c *console) startSession(req *request, right bool, page signInPage, ifWrong string) error {
	address, _, _ := net.SplitHostPort(req.http.RemoteAddr)
	session, err := c.sessions.start(right, address, page.Name, time.Now())
	switch {
	case errors.Is(err, errTooManyAttempts):
		req.writer.Header().Set("Retry-After", strconv.Itoa(int(attemptEvery.Seconds())))
		page.Error = "Too many attempts. Wait a minute, then try again."
		return c.renderAs(req, http.StatusTooManyRequests, "sign_in", "Sign in", page)
	case err != nil:
		c.log.Warn("a sign-in to the console was refused")
		page.Error = ifWrong
		return c.renderAs(req, http.StatusForbidden, "sign_in", "Sign in", page)
	}
	req.setCookie(session.id, int(sessionLife.Seconds()))
	return req.redirect(page.Next)
}

func (c *console) signOut(req *request) error {
	c.sessions.end(req.session)
	req.setCookie("", -1)
	return req.redirect("/sign-in")
}

func (req *request) setCookie(value string, maxAge int) {
	http.SetCookie(req.writer, &http.Cookie{
		Name: cookieName(req.http), Value: value, Path: "/", MaxAge: maxAge, HttpOnly: true,
		SameSite: http.SameSiteLaxMode, // so that a link in an alert opens signed in; no GET changes anything
		Secure:   req.http.TLS != nil || strings.HasPrefix(req.http.Header.Get("X-Forwarded-Proto"), "https"),
	})
}

// cookieName includes the port, since browsers don't: the service and a copy's console would sign each other out.
func cookieName(r *http.Request) string {
	_, port, _ := net.SplitHostPort(r.Host)
	return "onekit" + port
}
