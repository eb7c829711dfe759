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

func (c *console) showSignIn(v *visit) error {
	page := signInPage{Next: localPath(v.query("next"), "/")}
	switch key := v.query("key"); {
	case v.session != nil:
		return v.redirect(page.Next)
	case key != "":
		return c.admit(v, c.gate.validLink(key, time.Now()), page, "That link has expired, or is not for this console.")
	default:
		return c.render(v, "sign_in", "Sign in", page)
	}
}

func (c *console) signIn(v *visit) error {
	if err := v.readForm(maxForm); err != nil {
		return err
	}
	page := signInPage{Name: strings.Join(strings.Fields(v.typed("name")), " "), Next: localPath(v.typed("next"), "/")}
	if page.Name == "" || utf8.RuneCountInString(page.Name) > maxName {
		page.Error = "Give your name, in at most " + strconv.Itoa(maxName) + " characters."
		return c.renderAs(v, http.StatusBadRequest, "sign_in", "Sign in", page)
	}
	return c.admit(v, admin.SameSecret(v.typed("token"), c.gate.token), page, "That is not the admin token.")
}

func (c *console) admit(v *visit, right bool, page signInPage, ifWrong string) error {
	address, _, _ := net.SplitHostPort(v.request.RemoteAddr)
	session, err := c.gate.admit(right, address, page.Name, time.Now())
	switch {
	case errors.Is(err, errTooManyAttempts):
		v.writer.Header().Set("Retry-After", strconv.Itoa(int(attemptEvery.Seconds())))
		page.Error = "Too many attempts. Wait a minute, then try again."
		return c.renderAs(v, http.StatusTooManyRequests, "sign_in", "Sign in", page)
	case err != nil:
		c.log.Warn("a sign-in to the console was refused")
		page.Error = ifWrong
		return c.renderAs(v, http.StatusForbidden, "sign_in", "Sign in", page)
	}
	v.setCookie(session.id, int(sessionLife.Seconds()))
	return v.redirect(page.Next)
}

func (c *console) signOut(v *visit) error {
	c.gate.end(v.session)
	v.setCookie("", -1)
	return v.redirect("/sign-in")
}

func (v *visit) setCookie(value string, maxAge int) {
	http.SetCookie(v.writer, &http.Cookie{
		Name: cookieName(v.request), Value: value, Path: "/", MaxAge: maxAge, HttpOnly: true,
		SameSite: http.SameSiteLaxMode, // so that a link in an alert opens signed in; no GET changes anything
		Secure:   v.request.TLS != nil || strings.HasPrefix(v.request.Header.Get("X-Forwarded-Proto"), "https"),
	})
}

// cookieName includes the port, since browsers don't: the service and a copy's console would sign each other out.
func cookieName(r *http.Request) string {
	_, port, _ := net.SplitHostPort(r.Host)
	return "onekit" + port
}
