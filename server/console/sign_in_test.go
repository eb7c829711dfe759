package console_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"onekit/internal/sim/rigtest"
	"onekit/server/console"
)

func TestSigningInLeadsBackToThePageAskedFor(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	form := newTab(t, r.URL).get("/kits?stage=held").want(http.StatusOK, "Sign in")
	form.submit("token", r.Config.AdminToken).want(http.StatusBadRequest, "Give your name")
	refused := form.submit("name", "Tester", "token", "a guess").want(http.StatusForbidden, "not the admin token")
	if strings.Contains(refused.html, "a guess") {
		t.Error("the page repeats the token")
	}
	if in := refused.submit("token", r.Config.AdminToken).want(http.StatusOK, "Tester"); in.path != "/kits?stage=held" {
		t.Errorf("signing in led to %s", in.path)
	}
}

func TestTheCookieIsGuarded(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	tab := newTab(t, r.URL)
	tab.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	for _, scheme := range []string{"http", "https"} {
		reply := tab.request(http.MethodPost, "/sign-in", "name=Tester&token="+r.Config.AdminToken, "X-Forwarded-Proto", scheme)
		cookie, err := http.ParseSetCookie(reply.header.Get("Set-Cookie"))
		r.Must(err)
		if !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode || cookie.Secure != (scheme == "https") {
			t.Errorf("over %s the cookie is %s", scheme, cookie)
		}
	}
}

func TestGuessingStopsButSignsNobodyOut(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	in, form := signedIn(t, r), newTab(t, r.URL).get("/sign-in")
	for range 4 {
		form.submit("name", "Tester", "token", "a guess").want(http.StatusForbidden)
	}
	form.get("/sign-in?key=a.guess").want(http.StatusForbidden, "expired")
	form.submit("name", "Tester", "token", r.Config.AdminToken).want(http.StatusTooManyRequests)
	in.get("/").want(http.StatusOK, "Overview")
}

func TestALinkSignsIn(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	link := console.SignInURL(r.URL+"/", r.Config.AdminToken)
	if strings.Contains(link, r.Config.AdminToken) {
		t.Errorf("%s holds the token", link)
	}
	newTab(t, link).get("").want(http.StatusOK, "Overview")
}

func TestSigningOutEndsTheSessionItself(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	tab := signedIn(t, r)
	base, err := url.Parse(r.URL)
	r.Must(err)
	kept := tab.client.Jar.Cookies(base)
	tab.request(http.MethodPost, "/sign-out", "")
	tab.client.Jar.SetCookies(base, kept)
	tab.get("/").want(http.StatusOK, "Admin token")
}

func TestOnlyOurOwnSignedInFormsAct(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	tab := signedIn(t, r)
	newTab(t, r.URL).request(http.MethodPost, "/service/pause", "").want(http.StatusOK, "Admin token")
	tab.request(http.MethodPost, "/service/pause", "", "Sec-Fetch-Site", "same-site").want(http.StatusForbidden, "another site")
	tab.request(http.MethodPost, "/service/pause", "", "Origin", "https://example.com").want(http.StatusForbidden)
	tab.get("/service/pause").want(http.StatusOK)
	tab.get("/service").want(http.StatusOK, "Running")
}
