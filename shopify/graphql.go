package shopify

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"onekit/internal/loose"
	"onekit/internal/remote"
)

const (
	maxThrottleWaits = 3 // for one page
	maxThrottleWait  = 15 * time.Second
)

// envelope is a GraphQL reply. Throttling and denial come in it, under HTTP 200.
type envelope struct {
	Data       json.RawMessage `json:"data"`
	Errors     []queryError    `json:"errors"`
	Extensions struct {
		Cost queryCost `json:"cost"`
	} `json:"extensions"`
}

type queryError struct {
	Message    loose.Text   `json:"message"`
	Path       []loose.Text `json:"path"`
	Extensions struct {
		Code loose.Text `json:"code"`
	} `json:"extensions"`
}

// ignoreDenials drops the errors that deny access to something under those root fields.
func (e *envelope) ignoreDenials(roots []string) {
	e.Errors = slices.DeleteFunc(e.Errors, func(item queryError) bool {
		return item.Extensions.Code == "ACCESS_DENIED" && len(item.Path) > 0 && slices.Contains(roots, string(item.Path[0]))
	})
}

func (e *envelope) failure() error {
	if len(e.Errors) == 0 {
		return nil
	}
	var codes, messages []string
	for _, item := range e.Errors {
		codes = append(codes, string(item.Extensions.Code))
		if !slices.Contains(messages, string(item.Message)) && len(messages) < 5 {
			messages = append(messages, string(item.Message))
		}
	}
	failure := &remote.Error{Words: strings.Join(messages, "; ")}
	switch {
	case slices.Contains(codes, "ACCESS_DENIED"):
		failure.Outcome, failure.Err = remote.TryAgain, errors.New("access denied")
	case slices.Contains(codes, "THROTTLED"):
		failure.Outcome, failure.Err = remote.TryAgain, throttleError{e.Extensions.Cost.wait()}
	case e.Data == nil && !slices.Contains(codes, "INTERNAL_SERVER_ERROR"):
		// GraphQL leaves out data only when it has not begun to execute.
		failure.Outcome, failure.Err = remote.Refused, errors.New("the request was refused")
	default:
		failure.Outcome, failure.Err = remote.Unknown, errors.New("the request failed")
	}
	return failure
}

type queryCost struct {
	Requested float64 `json:"requestedQueryCost"`
	Status    struct {
		Available   float64 `json:"currentlyAvailable"`
		RestoreRate float64 `json:"restoreRate"`
	} `json:"throttleStatus"`
}

// wait is how long the missing points take to come back.
func (c queryCost) wait() time.Duration {
	missing := c.Requested - c.Status.Available
	if missing <= 0 || c.Status.RestoreRate <= 0 {
		return time.Second
	}
	return time.Duration(min(missing/c.Status.RestoreRate, time.Hour.Seconds()) * float64(time.Second))
}

type throttleError struct{ wait time.Duration }

func (throttleError) Error() string { return "throttled" }

// callWithThrottleRetry waits and retries after a short throttle. A long listing always drains the
// bucket, and would never end if each throttle sent it back to its first page.
func callWithThrottleRetry[T response](ctx context.Context, c *Client, operation operation, vars variables) (T, error) {
	for waits := 0; ; waits++ {
		data, err := call[T](ctx, c, operation, vars)
		throttle, ok := errors.AsType[throttleError](err)
		if !ok || waits == maxThrottleWaits || throttle.wait > maxThrottleWait {
			return data, err
		}
		select {
		case <-time.After(throttle.wait):
		case <-ctx.Done():
			return data, err
		}
	}
}

// connection is one page of a GraphQL list.
type connection[T any] struct {
	Nodes    []T `json:"nodes"`
	PageInfo struct {
		HasNextPage loose.Bool `json:"hasNextPage"`
		EndCursor   loose.Text `json:"endCursor"`
	} `json:"pageInfo"`
}

func (c connection[T]) check() error {
	if c.Nodes == nil || c.PageInfo.HasNextPage && c.PageInfo.EndCursor == "" {
		return errIncomplete
	}
	return nil
}

func (c connection[T]) next() string {
	if c.PageInfo.HasNextPage {
		return string(c.PageInfo.EndCursor)
	}
	return ""
}

// all returns the nodes of this page and of those that follow it.
func (c connection[T]) all(fetch func(after string) (connection[T], error)) ([]T, error) {
	var nodes []T
	for page, err := range remote.Pages(func(after string) ([]T, string, error) {
		if after == "" {
			return c.Nodes, c.next(), nil
		}
		later, err := fetch(after)
		return later.Nodes, later.next(), err
	}) {
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, page...)
	}
	return nodes, nil
}

// node is an object of which only the number in its gid is used.
type node struct {
	ID loose.Int `json:"id"`
}

// userErrors are a mutation's reasons for doing nothing.
type userErrors []struct {
	Message loose.Text `json:"message"`
}

func (u userErrors) messages() string {
	var messages []string
	for _, item := range u {
		messages = append(messages, string(item.Message))
	}
	return strings.Join(messages, "; ")
}

// checkCreated returns an error unless the mutation created something.
func (u userErrors) checkCreated(created node) error {
	switch {
	case len(u) > 0:
		return &remote.Error{Outcome: remote.Refused, Words: u.messages(), Err: errors.New("the change was refused")}
	case created.ID == 0:
		return errIncomplete
	default:
		return nil
	}
}
