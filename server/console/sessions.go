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

// sessionStore decides who is signed in. Sessions are kept in memory only, so signing out, or a restart, ends them for good.
type sessionStore struct {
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

func newSessionStore(token string) *sessionStore {
	store := &sessionStore{token: token, seed: maphash.MakeSeed(), sessions: map[[sha256.Size]byte]*session{}}
	for i := range store.attempts {
		store.attempts[i] = rate.NewLimiter(rate.Every(attemptEvery), maxAttempts)
	}
	return store
}

// start opens a session if the key was right. An address with no attempts left is refused either way.
func (store *sessionStore) start(right bool, address, name string, now time.Time) (*session, error) {
	store.mu.Lock()
	defer store.mu.Unlock()
	attempts := store.attempts[maphash.String(store.seed, address)%uint64(len(store.attempts))]
	if attempts.TokensAt(now) < 1 {
		return nil, errTooManyAttempts
	}
	if !right || store.token == "" {
		attempts.AllowN(now, 1)
		return nil, errWrongKey
	}
	maps.DeleteFunc(store.sessions, func(_ [sha256.Size]byte, s *session) bool { return now.After(s.expires) })
	s := &session{id: rand.Text(), name: name, expires: now.Add(sessionLife)}
	store.sessions[digest(s.id)] = s
	return s, nil
}

func (store *sessionStore) find(id string, now time.Time) *session {
	store.mu.Lock()
	defer store.mu.Unlock()
	if s := store.sessions[digest(id)]; s != nil && now.Before(s.expires) {
		return s
	}
	return nil
}

func (store *sessionStore) end(s *session) {
	store.mu.Lock()
	defer store.mu.Unlock()
	delete(store.sessions, digest(s.id))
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

func (store *sessionStore) validLink(key string, now time.Time) bool {
	until, _, _ := strings.Cut(key, ".")
	expires, _ := strconv.ParseInt(until, 10, 64)
	return admin.SameSecret(key, linkKey(store.token, expires)) && now.Unix() < expires
}
