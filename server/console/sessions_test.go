package console

import (
	"errors"
	"testing"
	"time"
)

var noon = time.Date(2027, time.March, 1, 12, 0, 0, 0, time.UTC)

func TestASessionEnds(t *testing.T) {
	t.Parallel()
	g := newSessionStore("token")
	s, err := g.start(true, "192.0.2.1", "Tester", noon)
	if err != nil || g.find(s.id, noon.Add(sessionLife-time.Second)) != s {
		t.Fatalf("the session did not last: %v", err)
	}
	if g.find(s.id, noon.Add(sessionLife)) != nil || g.find("", noon) != nil {
		t.Error("an old or empty cookie is signed in")
	}
}

func TestSignInAttemptsRefill(t *testing.T) {
	t.Parallel()
	g := newSessionStore("token")
	for range maxAttempts {
		if _, err := g.start(false, "192.0.2.1", "", noon); !errors.Is(err, errWrongKey) {
			t.Fatal(err)
		}
	}
	if _, err := g.start(true, "192.0.2.1", "", noon); !errors.Is(err, errTooManyAttempts) {
		t.Errorf("with no attempts left, got %v", err)
	}
	if _, err := g.start(true, "192.0.2.1", "", noon.Add(attemptEvery+time.Second)); err != nil {
		t.Errorf("after the wait, got %v", err)
	}
}

func TestAnEmptyTokenSignsNobodyIn(t *testing.T) {
	t.Parallel()
	if _, err := newSessionStore("").start(true, "192.0.2.1", "", noon); err == nil {
		t.Error("it admitted someone")
	}
}

func TestALinkIsGoodOnlyForItsTokenAndItsTime(t *testing.T) {
	t.Parallel()
	key := linkKey("token", noon.Unix())
	early := noon.Add(-time.Second)
	if !newSessionStore("token").validLink(key, early) {
		t.Error("a good link is refused")
	}
	if newSessionStore("token").validLink(key, noon) || newSessionStore("other").validLink(key, early) || newSessionStore("token").validLink("9"+key, early) {
		t.Error("an expired, foreign or lengthened link is accepted")
	}
}

func TestOnlyOurOwnPagesAreLocal(t *testing.T) {
	t.Parallel()
	for target, want := range map[string]string{
		"/kits?stage=held": "/kits?stage=held", "": "/", "kits": "/", "https://example.com": "/",
		"//example.com": "/", `/\example.com`: "/", "/\t/example.com": "/",
	} {
		if got := localPath(target, "/"); got != want {
			t.Errorf("%q leads to %q, want %q", target, got, want)
		}
	}
}
