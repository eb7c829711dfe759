package shopify

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"onekit/internal/loose"
	"onekit/internal/remote"
)

// APIVersion is the version of the Admin API that the queries are written for.
const APIVersion = "2026-10"

// tokenRenewMargin is how long before its end a token is replaced.
const tokenRenewMargin = 5 * time.Minute

// Config holds the shop's address as URL, and either a lasting AccessToken or client credentials.
type Config struct {
	remote.Options
	AccessToken, ClientID, ClientSecret string
}

// Client calls the Admin GraphQL API. It never asks for personal data.
type Client struct {
	remote *remote.Client
	config Config

	mu      sync.Mutex // held through a renewal, so that callers share one
	token   string
	renewAt time.Time
}

// New returns a client for one shop.
func New(config Config) *Client {
	return &Client{remote: remote.New("shopify", config.Options), config: config}
}

// Close drops the idle connections.
func (c *Client) Close() { c.remote.Close() }

// post sends a GraphQL request, and once more under a new token if Shopify has dropped the old one.
func (c *Client) post(ctx context.Context, op string, body []byte, read func(remote.Reply) error) error {
	var rejected string
	for {
		token, err := c.accessToken(ctx, rejected)
		if err != nil {
			return err
		}
		err = c.remote.Do(ctx, remote.Request{
			Op:     op,
			Method: http.MethodPost,
			Path:   "/admin/api/" + APIVersion + "/graphql.json",
			Header: http.Header{"X-Shopify-Access-Token": {token}},
			Body:   body,
			Read:   read,
		})
		if remote.StatusOf(err) != http.StatusUnauthorized || c.config.AccessToken != "" || rejected != "" {
			return err
		}
		rejected = token
	}
}

func (c *Client) accessToken(ctx context.Context, rejected string) (string, error) {
	if c.config.AccessToken != "" {
		return c.config.AccessToken, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.remote.Now()
	if c.token != rejected && now.Before(c.renewAt) {
		return c.token, nil
	}
	var grant struct {
		Token   loose.Text        `json:"access_token"`
		Seconds loose.OptionalInt `json:"expires_in"`
	}
	form := url.Values{
		"grant_type":    {"client_credentials"},
		"client_id":     {c.config.ClientID},
		"client_secret": {c.config.ClientSecret},
	}
	err := c.remote.Do(ctx, remote.Request{
		Op:     "get a token",
		Method: http.MethodPost,
		Path:   "/admin/oauth/access_token",
		Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}},
		Body:   []byte(form.Encode()),
		Read: func(reply remote.Reply) error {
			if reply.OK() && (loose.Decode(reply.Body, &grant) != nil || grant.Token == "") {
				return errors.New("the reply has no token")
			}
			return nil
		},
	})
	if failure, ok := errors.AsType[*remote.Error](err); ok {
		// The call that needed the token was not sent, so it is safe to retry however this one failed.
		notSent := *failure
		notSent.Outcome = remote.TryAgain
		return "", &notSent
	}
	life := time.Duration(grant.Seconds.Or(3600)) * time.Second
	c.token, c.renewAt = string(grant.Token), now.Add(life-min(tokenRenewMargin, life/2))
	return c.token, nil
}

// operation is a GraphQL document, and its name in errors.
type operation struct{ op, document string }

// variables are those of every operation.
type variables struct {
	ID          string           `json:"id,omitempty"`
	IDs         []string         `json:"ids,omitempty"`
	After       string           `json:"after,omitempty"`
	Search      string           `json:"search,omitempty"`
	Topic       string           `json:"topic,omitempty"`
	URI         string           `json:"uri,omitempty"`
	Fulfillment *fulfilmentInput `json:"fulfillment,omitempty"`
}

// response is the data of a reply. check fails if a required part is missing, which would otherwise read as empty.
type response interface{ check() error }

// partialResponse is a response that is still of use if the app's scopes deny some of its root fields.
type partialResponse interface{ optionalRoots() []string }

var errIncomplete = errors.New("the reply lacks what was asked for")

func call[T response](ctx context.Context, c *Client, operation operation, vars variables) (T, error) {
	var data T
	body, err := json.Marshal(struct {
		Query     string    `json:"query"`
		Variables variables `json:"variables"`
	}{operation.document, vars})
	if err != nil {
		return data, fmt.Errorf("shopify: %s: %w", operation.op, err)
	}
	err = c.post(ctx, operation.op, body, func(reply remote.Reply) error {
		if !reply.OK() {
			return nil
		}
		var outer envelope
		if err := loose.Decode(reply.Body, &outer); err != nil {
			return err
		}
		if partial, ok := any(data).(partialResponse); ok {
			outer.ignoreDenials(partial.optionalRoots())
		}
		if err := outer.failure(); err != nil {
			return err
		}
		if loose.Decode(outer.Data, &data) != nil {
			return errIncomplete
		}
		return data.check()
	})
	return data, err
}
