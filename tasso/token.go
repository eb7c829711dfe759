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
	// A token lasts 8 hours. The margin keeps one from expiring under a call.
	tokenUse            = 8*time.Hour - 15*time.Minute
	tokenCallsPerMinute = 20
)

// ErrNoToken is behind the error of a call that was not sent for want of a token.
var ErrNoToken = errors.New("no token")

type token struct {
	text     string
	renewAt  time.Time
	rejected atomic.Bool
}

// tokens trades the credentials for a token, and shares it among all calls.
type tokens struct {
	remote      *remote.Client
	credentials []byte

	turn    chan struct{} // a lock on the rest, which a waiting caller can give up on
	current *token
	asked   []time.Time // the calls of the last minute
}

func newTokens(config Config) *tokens {
	// Every 403 is followed by a new token. If those counted as good calls, an
	// account that may do nothing else would never look broken.
	if observe := config.Observe; observe != nil {
		config.Observe = func(vendor string, failure *remote.Error) {
			if failure != nil {
				observe(vendor, failure)
			}
		}
	}
	return &tokens{
		remote: remote.New(vendor, config.Options),
		credentials: encode(struct {
			Username string `json:"username"`
			Secret   string `json:"secret"`
		}{config.Username, config.Secret}),
		turn: make(chan struct{}, 1),
	}
}

func (t *tokens) get(ctx context.Context) (*token, error) {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	now := t.remote.Now()
	if t.current != nil && !t.current.rejected.Load() && now.Before(t.current.renewAt) {
		return t.current, nil
	}

	// Abs keeps a clock that was set back from blocking calls until it catches up.
	t.asked = slices.DeleteFunc(t.asked, func(at time.Time) bool { return now.Sub(at).Abs() >= time.Minute })
	if len(t.asked) >= tokenCallsPerMinute {
		return nil, fmt.Errorf("%w: asked for %d within a minute", ErrNoToken, tokenCallsPerMinute)
	}

	var got wireToken
	err := t.remote.Do(ctx, remote.Request{
		Op: "get token", Method: http.MethodPost, Path: "/authTokens",
		Body: t.credentials, Fresh: true, Read: results(&got),
	})
	// A call that an outage swallowed is not counted, or recovery would wait out the minute.
	if status := remote.StatusOf(err); err == nil || status != 0 && status < http.StatusInternalServerError {
		t.asked = append(t.asked, now)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoToken, err)
	}
	t.current = &token{text: string(got.IDToken), renewAt: now.Add(tokenUse)}
	return t.current, nil
}

type wireToken struct {
	IDToken loose.Text `json:"idToken"`
}

func (w wireToken) check() error { return require(w.IDToken, "token") }
