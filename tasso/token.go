package tasso

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"onekit/internal/loose"
	"onekit/internal/remote"
)

const (
	// A token lasts 8 hours. The margin keeps one from expiring during a call.
	tokenRenewAfter     = 8*time.Hour - 15*time.Minute
	tokenCallsPerMinute = 20
)

// ErrNoToken is wrapped by the error of a call that was not sent because there was no token.
var ErrNoToken = errors.New("no token")

type token struct {
	text     string
	renewAt  time.Time
	rejected atomic.Bool
}

// tokenSource trades the credentials for a token, and shares it among all calls.
type tokenSource struct {
	remote      *remote.Client
	credentials []byte

	lock        chan struct{} // guards the fields below; a channel, so that waiting can be cancelled
	current     *token
	recentCalls []time.Time // within the last minute
}

func newTokenSource(config Config) *tokenSource {
	// Every 403 is followed by a new token. If those counted as good calls, an
	// account that may do nothing else would never look broken.
	if observe := config.Observe; observe != nil {
		config.Observe = func(vendor string, failure *remote.Error) {
			if failure != nil {
				observe(vendor, failure)
			}
		}
	}
	return &tokenSource{
		remote: remote.New(vendor, config.Options),
		credentials: encode(struct {
			Username string `json:"username"`
			Secret   string `json:"secret"`
		}{config.Username, config.Secret}),
		lock: make(chan struct{}, 1),
	}
}

func (t *tokenSource) get(ctx context.Context) (*token, error) {
	select {
	case t.lock <- struct{}{}:
		defer func() { <-t.lock }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	now := t.remote.Now()
	if t.current != nil && !t.current.rejected.Load() && now.Before(t.current.renewAt) {
		return t.current, nil
	}

	// Abs keeps a clock that was set back from blocking calls until it catches up.
	t.recentCalls = slices.DeleteFunc(t.recentCalls, func(at time.Time) bool { return now.Sub(at).Abs() >= time.Minute })
	if len(t.recentCalls) >= tokenCallsPerMinute {
		return nil, fmt.Errorf("%w: asked for %d within a minute", ErrNoToken, tokenCallsPerMinute)
	}

	var got wireToken
	err := t.remote.Do(ctx, remote.Request{
		Op: "get token", Method: http.MethodPost, Path: "/authTokens",
		Body: t.credentials, Fresh: true, Read: results(&got),
	})
	// Calls that fail in an outage are not counted, so that the cap does not delay recovery.
	if status := remote.StatusOf(err); err == nil || status != 0 && status < http.StatusInternalServerError {
		t.recentCalls = append(t.recentCalls, now)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoToken, err)
	}
	t.current = &token{text: string(got.IDToken), renewAt: now.Add(tokenRenewAfter)}
	return t.current, nil
}

type wireToken struct {
	IDToken loose.Text `json:"idToken"`
}

func (w wireToken) check() error { return require(w.IDToken, "token") }
