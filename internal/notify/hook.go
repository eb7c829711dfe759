package notify

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"onekit/internal/remote"
)

// sendTimeout is how long a receiver or a mail server has to answer.
const sendTimeout = 15 * time.Second

// Hook is an HTTP address that we call. Its path may be a secret, so no error quotes it.
type Hook struct{ client *remote.Client }

// NewHook checks an address. Errors use name in its place.
func NewHook(name, address string) (*Hook, error) {
	if err := CheckURL(address); err != nil {
		return nil, err
	}
	return &Hook{remote.New(name, remote.Options{URL: address, Timeout: sendTimeout})}, nil
}

// CheckURL refuses what is not a plain web address.
func CheckURL(address string) error {
	parsed, err := url.Parse(address)
	switch {
	case err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https":
		return errors.New("must be an http:// or https:// address")
	case parsed.User != nil:
		return errors.New("must not hold a user name or a password")
	default:
		return nil
	}
}

// Ping tells a monitor that we are alive.
func (h *Hook) Ping(ctx context.Context) error {
	return h.client.Do(ctx, remote.Request{Op: "ping", Method: http.MethodGet, Fresh: true})
}

// post uses a new connection, because one that died while idle looks like a lost reply, and the retry like a repeat.
func (h *Hook) post(ctx context.Context, header http.Header, body []byte) error {
	return h.client.Do(ctx, remote.Request{Op: "post", Method: http.MethodPost, Header: header, Body: body, Fresh: true, Read: retryIfMissing})
}

// retryIfMissing treats a wrong or removed address as an outage of the receiver, not as the refusal of one message.
func retryIfMissing(reply remote.Reply) error {
	switch reply.Status {
	case http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusGone:
		return &remote.Error{Outcome: remote.TryAgain}
	default:
		return nil
	}
}
