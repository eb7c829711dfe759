package console

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"hash/maphash"
	"maps"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"onekit/server/admin"
)

const (
	sessionLife = 12 * time.Hour
	linkLife    = 15 * time.Minute

	// An address may be wrong this many times, and then once more for each attemptEvery.
	maxAttempts  = 5
	attemptEvery = time.Minute
)

var (
	errWrongKey        = errors.New("wrong key")
	errTooManyAttempts = errors.New("too many attempts")
)

// gate decides who is signed in. Sessions are kept in memory only, so signing out, or a restart, ends them for good.
type gate struct {
	token string
	seed  maphash.Seed

	mu       sync.Mutex
	sessions map[[sha256.Size]byte]*session // by the hash of the cookie, so that a look-up's time tells nothing
	// attempts is indexed by the hash of an address, which bounds it however many there are.
	attempts [256]*rate.Limiter
}

// session is one person who is signed in.
type session struct {
	id      string
	name    string
	expires time.Time
	flash   atomic.Pointer[string] // what their last action did, shown once
}

func newGate(token string) *gate {
	g := &gate{token: token, seed: maphash.MakeSeed(), sessions: map[[sha256.Size]byte]*session{}}
	for i := range g.attempts {
		g.attempts[i] = rate.NewLimiter(rate.Every(attemptEvery), maxAttempts)
	}
	return g
}

// admit starts a session if the proof was right. An address with no attempts left is not told whether it was.
func (g *gate) admit(right bool, address, name string, now time.Time) (*session, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	attempts := g.attempts[maphash.String(g.seed, address)%uint64(len(g.attempts))]
	if attempts.TokensAt(now) < 1 {
		return nil, errTooManyAttempts
	}
	if !right || g.token == "" {
		attempts.AllowN(now, 1)
		return nil, errWrongKey
	}
	maps.DeleteFunc(g.sessions, func(_ [sha256.Size]byte, s *session) bool { return now.After(s.expires) })
	s := &session{id: rand.Text(), name: name, expires: now.Add(sessionLife)}
	g.sessions[digest(s.id)] = s
	return s, nil
}

func (g *gate) find(id string, now time.Time) *session {
	g.mu.Lock()
	defer g.mu.Unlock()
	if s := g.sessions[digest(id)]; s != nil && now.Before(s.expires) {
		return s
	}
	return nil
}

func (g *gate) end(s *session) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.sessions, digest(s.id))
}

func digest(text string) [sha256.Size]byte { return sha256.Sum256([]byte(text)) }

// SignInURL returns a link that signs a person in for the next 15 minutes. It does not hold the token.
func SignInURL(baseURL, token string) string {
	return withQuery(strings.TrimSuffix(baseURL, "/")+"/sign-in", "key", linkKey(token, time.Now().Add(linkLife).Unix()))
}

func linkKey(token string, expires int64) string {
	until := strconv.FormatInt(expires, 10)
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte("onekit console sign-in until " + until))
	return until + "." + base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:18])
}

func (g *gate) validLink(key string, now time.Time) bool {
	until, _, _ := strings.Cut(key, ".")
	expires, _ := strconv.ParseInt(until, 10, 64)
	return admin.SameSecret(key, linkKey(g.token, expires)) && now.Unix() < expires
}
