// Package remote is the HTTP call, rate limit and backoff that all clients share.
package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

const (
	// MaxReply is the largest reply that is read, in bytes.
	MaxReply = 16 << 20

	maxWords       = 400
	defaultTimeout = 30 * time.Second
)

// Options are what every client is given.
type Options struct {
	URL     string
	Rate    float64          // calls a second; 0 is unlimited
	Timeout time.Duration    // for one call; 30 s if 0
	Now     func() time.Time // time.Now if nil
	// Observe, if set, hears of every call that was tried. failure is nil after a good one.
	Observe func(vendor string, failure *Error)
}

// Client calls one vendor. It follows no redirect, because net/http would send
// a POST again on 307 and 308. A Fresh request is sent at most once; net/http
// may repeat a GET whose reused connection breaks.
type Client struct {
	vendor  string
	options Options
	limiter *rate.Limiter
	pooled  *http.Transport
	fresh   *http.Transport
}

// New returns a client whose errors name vendor.
func New(vendor string, options Options) *Client {
	options.Timeout = cmp.Or(options.Timeout, defaultTimeout)
	if options.Now == nil {
		options.Now = time.Now
	}
	// Over HTTP/2, net/http decides by itself which failed requests to send again.
	var onlyHTTP1 http.Protocols
	onlyHTTP1.SetHTTP1(true)
	return &Client{
		vendor:  vendor,
		options: options,
		limiter: rate.NewLimiter(cmp.Or(rate.Limit(options.Rate), rate.Inf), 1),
		pooled:  &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: 30 * time.Second},
		fresh:   &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, Protocols: &onlyHTTP1},
	}
}

// Now reads the injected clock.
func (c *Client) Now() time.Time { return c.options.Now() }

// Close drops the idle connections.
func (c *Client) Close() { c.pooled.CloseIdleConnections() }

// Request is one call.
type Request struct {
	Op     string // names the call in errors; holds no personal data
	Method string
	Path   string // escaped, and added to the client's URL
	Query  url.Values
	Header http.Header
	Body   []byte // JSON, unless Header says otherwise
	// Fresh asks for a new connection. One that died while idle looks like a
	// lost reply, which matters for a call that can't be repeated.
	Fresh bool
	// Read, if set, sees every complete reply. Returning nil leaves the verdict
	// to the status. An *Error is the verdict, with its empty fields filled in.
	// Any other error marks the reply as unreadable.
	Read func(Reply) error
}

// Reply is a complete answer.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// OK reports whether the status is 2xx.
func (r Reply) OK() bool { return outcomeOfStatus(r.Status) == OK }

// Do waits for the rate limit and sends the request once. Its error is an *Error.
func (c *Client) Do(ctx context.Context, request Request) error {
	if err := c.limiter.Wait(ctx); err != nil {
		return &Error{Vendor: c.vendor, Op: request.Op, Outcome: TryAgain, Err: err}
	}
	failure := c.exchange(ctx, request)
	if failure != nil {
		failure.Vendor, failure.Op = c.vendor, request.Op
	}
	// A call that we gave up on says nothing about the vendor.
	if c.options.Observe != nil && ctx.Err() == nil {
		c.options.Observe(c.vendor, failure)
	}
	if failure != nil {
		return failure
	}
	return nil
}

func (c *Client) exchange(ctx context.Context, request Request) *Error {
	ctx, cancel := context.WithTimeout(ctx, c.options.Timeout)
	defer cancel()

	// Until there is a connection, past DNS, dial and TLS, no byte can have left.
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	response, err := c.roundTrip(ctx, request)
	if err != nil {
		if connected.Load() {
			return &Error{Outcome: Unknown, Err: err}
		}
		return &Error{Outcome: TryAgain, Err: err}
	}
	defer response.Body.Close()

	reply := Reply{Status: response.StatusCode, Header: response.Header}
	reply.Body, err = io.ReadAll(io.LimitReader(response.Body, MaxReply+1))
	if len(reply.Body) > MaxReply {
		err = fmt.Errorf("the reply is over %d MiB", MaxReply>>20)
	}
	if err == nil && request.Read != nil {
		err = request.Read(reply)
	}
	return judge(reply, err)
}

func (c *Client) roundTrip(ctx context.Context, request Request) (*http.Response, error) {
	address := c.options.URL
	if request.Path != "" {
		address = strings.TrimSuffix(address, "/") + request.Path
	}
	if len(request.Query) > 0 {
		address += "?" + request.Query.Encode()
	}
	wire, err := http.NewRequestWithContext(ctx, request.Method, address, bytes.NewReader(request.Body))
	if err != nil {
		return nil, errors.New("the address is not a URL") // err would quote it, and it may be a secret
	}
	wire.Header.Set("User-Agent", "onekit")
	wire.Header.Set("Accept", "application/json")
	if request.Body != nil {
		wire.Header.Set("Content-Type", "application/json")
	}
	maps.Copy(wire.Header, request.Header)
	if request.Fresh {
		return c.fresh.RoundTrip(wire)
	}
	return c.pooled.RoundTrip(wire)
}

// judge turns a reply, and whatever went wrong in reading it, into a verdict.
func judge(reply Reply, err error) *Error {
	if err == nil && reply.OK() {
		return nil
	}
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		failure = &Error{Err: err}
	}
	failure.Status = reply.Status
	if reply.OK() {
		failure.Outcome = cmp.Or(failure.Outcome, Unknown)
	} else {
		failure.Outcome = cmp.Or(failure.Outcome, outcomeOfStatus(reply.Status))
		failure.Words = cmp.Or(failure.Words, string(reply.Body[:min(len(reply.Body), 4*maxWords)]))
	}
	words := []rune(strings.Join(strings.Fields(failure.Words), " "))
	failure.Words = string(words[:min(len(words), maxWords)])
	return failure
}
