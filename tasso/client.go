// Package tasso is a client for Tasso's kit-ordering API. A failed call is a
// [remote.Error], which says whether Tasso may have acted.
package tasso

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"onekit/internal/loose"
	"onekit/internal/remote"
)

const (
	vendor   = "tasso"
	pageSize = "50" // the most that Tasso allows
)

// Config says which project to order from, and as whom.
type Config struct {
	remote.Options
	Username, Secret, ProjectID string
	// Provider is left out of orders when it has no NPI.
	Provider Provider
	// ReferenceAttribute names the project's custom attribute that carries an
	// order's Reference, if it has one.
	ReferenceAttribute string
}

// Provider is the clinician who orders the kits of a diagnostic project.
type Provider struct{ NPI, FirstName, LastName string }

// Client calls Tasso. It is safe for concurrent use.
type Client struct {
	config Config
	remote *remote.Client
	tokens *tokenSource
}

// New returns a client. It makes no call.
func New(config Config) *Client {
	return &Client{config: config, remote: remote.New(vendor, config.Options), tokens: newTokenSource(config)}
}

// Close drops the idle connections.
func (c *Client) Close() { c.remote.Close() }

// send makes the call once, and drops a token that Tasso rejects.
func (c *Client) send(ctx context.Context, request remote.Request) error {
	token, err := c.tokens.get(ctx)
	if err != nil {
		// The request was not sent, so it is safe to retry however the token call failed.
		return &remote.Error{Vendor: vendor, Op: request.Op, Outcome: remote.TryAgain, Err: err}
	}
	request.Header = http.Header{"Authorization": {"Bearer " + token.text}}
	err = c.remote.Do(ctx, request)
	if tokenRejected(err) {
		token.rejected.Store(true)
	}
	return err
}

// call is send, with a second try on a new token.
func (c *Client) call(ctx context.Context, request remote.Request) error {
	err := c.send(ctx, request)
	if tokenRejected(err) {
		return c.send(ctx, request)
	}
	return err
}

// tokenRejected accepts 401 and 403, since it is not known which Tasso gives for an expired token.
func tokenRejected(err error) bool {
	status := remote.StatusOf(err)
	return status == http.StatusUnauthorized || status == http.StatusForbidden
}

// callByID calls the path of one thing in a collection.
func (c *Client) callByID(ctx context.Context, id string, request remote.Request) error {
	// Such a path would name the whole collection, or its parent.
	if strings.Trim(id, ".") == "" {
		return &remote.Error{Vendor: vendor, Op: request.Op, Outcome: remote.Refused, Err: errors.New("the id is empty")}
	}
	request.Path += "/" + url.PathEscape(id)
	return c.call(ctx, request)
}

// wire is the results of a reply. Loose decoding turns a bad field into an
// empty one, so each type checks its required fields.
type wire interface{ check() error }

// results reads the results of a 2xx reply into a value.
func results[W wire](into *W) func(remote.Reply) error {
	return func(reply remote.Reply) error {
		if !reply.OK() {
			return nil
		}
		var body struct {
			Results W `json:"results"`
		}
		if err := loose.Decode(reply.Body, &body); err != nil {
			return err
		}
		*into = body.Results
		return body.Results.check()
	}
}

type page[W wire] struct {
	Results  loose.List[W] `json:"results"`
	Metadata struct {
		NextCursor loose.Text `json:"nextCursor"`
	} `json:"responseMetadata"`
}

// read fails on an unreadable page or item. Skipping it would make an order that exists look absent.
func (p *page[W]) read(reply remote.Reply) error {
	if !reply.OK() {
		return nil
	}
	if err := loose.Decode(reply.Body, p); err != nil {
		return err
	}
	if !p.Results.Present {
		return errors.New("the reply's results are not a list")
	}
	for _, item := range p.Results.Items {
		if err := item.check(); err != nil {
			return err
		}
	}
	return nil
}

// listItem is an item of a collection.
type listItem interface {
	wire
	project() string
}

// list pages through the project's part of a collection.
func list[W listItem, T any](ctx context.Context, c *Client, op, path string, filter url.Values, convert func(W) T) iter.Seq2[[]T, error] {
	return remote.Pages(func(cursor string) ([]T, string, error) {
		query := url.Values{"projectId": {c.config.ProjectID}, "limit": {pageSize}}
		maps.Copy(query, filter)
		if cursor != "" {
			query.Set("cursor", cursor)
		}
		var got page[W]
		err := c.call(ctx, remote.Request{Op: op, Method: http.MethodGet, Path: path, Query: query, Read: got.read})
		if err != nil {
			return nil, "", err
		}
		items := make([]T, 0, len(got.Results.Items))
		for _, item := range got.Results.Items {
			if project := item.project(); project == "" || strings.EqualFold(project, c.config.ProjectID) {
				items = append(items, convert(item))
			}
		}
		return items, string(got.Metadata.NextCursor), nil
	})
}

func encode(body any) []byte {
	data, _ := json.Marshal(body) // requests are structs of strings, which can't fail
	return data
}

func require(value loose.Text, name string) error {
	if value == "" {
		return errors.New("the reply has no " + name)
	}
	return nil
}
