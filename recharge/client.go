package recharge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"onekit/internal/loose"
	"onekit/internal/remote"
)

const (
	// DefaultURL is the address of Recharge's API.
	DefaultURL = "https://api.rechargeapps.com"
	// PageSize is the most that Recharge lists in one call.
	PageSize = 250

	vendor         = "recharge"
	apiVersion     = "2021-11"
	rateShare      = 0.9             // of the configured rate: 429s occur at exactly the drain rate
	rateLimitPause = 2 * time.Second // after a 429, which has no Retry-After
)

// ErrRateLimited marks a call that was not sent because of a recent 429. Its outcome is remote.TryAgain.
var ErrRateLimited = errors.New("not sent: the rate limit was reached a moment ago")

var errIncomplete = errors.New("the reply lacks what was asked for")

// Config holds the API token. An empty URL means DefaultURL.
type Config struct {
	remote.Options
	Token string
}

// Client calls Recharge, and stays within its leaky bucket, which the shop's
// other users of the token may be filling too.
type Client struct {
	remote      *remote.Client
	token       string
	slowLimiter *rate.Limiter // applies while the bucket is nearly full

	mu          sync.Mutex
	nearlyFull  bool
	pausedUntil time.Time
}

// New returns a client for one store.
func New(config Config) *Client {
	config.URL = cmp.Or(config.URL, DefaultURL)
	slowLimiter := cmp.Or(rate.Limit(min(config.Rate/2, 1)), rate.Inf)
	config.Rate *= rateShare
	return &Client{remote: remote.New(vendor, config.Options), token: config.Token, slowLimiter: rate.NewLimiter(slowLimiter, 1)}
}

// Close drops the idle connections.
func (c *Client) Close() { c.remote.Close() }

// call sends a request and hands a 2xx reply to use, whose error marks it as unreadable.
func call[T any](ctx context.Context, c *Client, request remote.Request, use func(T) error) error {
	if err := c.waitForRateLimit(ctx); err != nil {
		return &remote.Error{Vendor: vendor, Op: request.Op, Outcome: remote.TryAgain, Err: err}
	}
	request.Header = http.Header{"X-Recharge-Access-Token": {c.token}, "X-Recharge-Version": {apiVersion}}
	request.Read = func(reply remote.Reply) error {
		c.recordRateLimit(reply)
		if !reply.OK() {
			return replyError(reply)
		}
		var data T
		if err := loose.Decode(reply.Body, &data); err != nil {
			return err
		}
		if err := use(data); err != nil {
			return &remote.Error{Err: err, Words: errorMessage(reply.Body)}
		}
		return nil
	}
	return c.remote.Do(ctx, request)
}

func (c *Client) waitForRateLimit(ctx context.Context) error {
	c.mu.Lock()
	nearlyFull, pausedUntil := c.nearlyFull, c.pausedUntil
	c.mu.Unlock()
	switch left := pausedUntil.Sub(c.remote.Now()); {
	case left > 0 && left <= rateLimitPause: // more is left only if the clock was set back
		return ErrRateLimited
	case nearlyFull:
		return c.slowLimiter.Wait(ctx)
	default:
		return nil
	}
}

func (c *Client) recordRateLimit(reply remote.Reply) {
	var used, size int
	_, err := fmt.Sscanf(reply.Header.Get("X-Recharge-Limit"), "%d/%d", &used, &size)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.nearlyFull = err == nil && used >= size-size/5
	if reply.Status == http.StatusTooManyRequests {
		c.pausedUntil = c.remote.Now().Add(rateLimitPause)
	}
}

func replyError(reply remote.Reply) error {
	failure := &remote.Error{Words: errorMessage(reply.Body)}
	if reply.Status == http.StatusConflict { // another request is touching the same address
		failure.Outcome = remote.TryAgain
	}
	return failure
}

func errorMessage(body []byte) string {
	var wire struct {
		Error   json.RawMessage `json:"error"`
		Errors  json.RawMessage `json:"errors"`
		Warning json.RawMessage `json:"warning"`
	}
	_ = loose.Decode(body, &wire) // an unreadable body has no message
	const depth = 3
	return cmp.Or(flatten(wire.Error, depth), flatten(wire.Errors, depth), flatten(wire.Warning, depth))
}

// flatten turns a string, or lists and maps of them, into one line.
func flatten(raw json.RawMessage, depth int) string {
	var (
		list   []json.RawMessage
		fields map[string]json.RawMessage
		text   loose.Text
		parts  []string
	)
	switch {
	case depth > 0 && json.Unmarshal(raw, &list) == nil:
		for _, item := range list {
			parts = append(parts, flatten(item, depth-1))
		}
	case depth > 0 && json.Unmarshal(raw, &fields) == nil:
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			parts = append(parts, name+": "+flatten(fields[name], depth-1))
		}
	case json.Unmarshal(raw, &text) == nil:
		return string(text)
	}
	return strings.Join(parts, "; ")
}
