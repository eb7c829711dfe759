package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/julienschmidt/httprouter"

	"onekit/internal/subscriber"
	"onekit/server/admin"
)

const maxAPIBody = 64 << 10

// call is one API request, with the parameters that routes share already read.
type call struct {
	admin   *admin.Admin
	log     *slog.Logger
	ctx     context.Context
	writer  http.ResponseWriter
	request *http.Request
	by      admin.Operator
	id      int64
	person  subscriber.ID
	kit     string
	cursor  int64
}

// readParameters reads the operator, the path's ids and the cursor.
func (c *call) readParameters() (err error) {
	params := httprouter.ParamsFromContext(c.ctx)
	c.kit = params.ByName("kit")
	if c.by, err = admin.RemoteOperator("api", c.request.Header.Get("Onekit-Operator"), c.request.Header.Get("Onekit-Note")); err != nil {
		return err
	}
	if text := params.ByName("shopify_customer_id"); text != "" {
		if c.person, err = admin.ParsePersonID(text); err != nil {
			return err
		}
	}
	if text := params.ByName("id"); text != "" {
		if c.id, err = strconv.ParseInt(text, 10, 64); err != nil || c.id <= 0 {
			return admin.Invalidf("%q is not an id", text)
		}
	}
	if c.cursor, err = strconv.ParseInt(cmp.Or(c.query("cursor"), "0"), 10, 64); err != nil {
		return admin.Invalidf("cursor must be the next_cursor of the page before")
	}
	return nil
}

func (c *call) query(name string) string { return c.request.URL.Query().Get(name) }

func (c *call) withLongDeadline() context.Context {
	admin.ExtendDeadlines(c.writer)
	return c.ctx
}

// endpoint is a handler, and the types of the JSON that it takes and gives, if any.
type endpoint struct {
	serve   func(*call) error
	in, out reflect.Type
}

// query makes the endpoint of a route that takes no JSON.
func query[Out any](run func(*call) (Out, error)) endpoint {
	return endpoint{out: reflect.TypeFor[Out](), serve: func(c *call) error {
		out, err := run(c)
		if err == nil {
			writeJSON(c.writer, http.StatusOK, out)
		}
		return err
	}}
}

// action makes the endpoint of a route that takes JSON.
func action[In, Out any](run func(*call, In) (Out, error)) endpoint {
	made := query(func(c *call) (out Out, err error) {
		var in In
		if err := readJSON(c, &in); err != nil {
			return out, err
		}
		return run(c, in)
	})
	made.in = reflect.TypeFor[In]()
	return made
}

// readJSON reads the body, which may be empty. A misspelt field is refused, not dropped.
func readJSON[Pointer any](c *call, into Pointer) error {
	decoder := json.NewDecoder(http.MaxBytesReader(c.writer, c.request.Body, maxAPIBody))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return err
	}
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := mistyped.Field[strings.LastIndex(mistyped.Field, ".")+1:] // the rest may name a Go type
		return admin.Invalidf("%s can't be a JSON %s", cmp.Or(field, "the body"), mistyped.Value)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return admin.Invalidf("the body can't be read: %s", strings.TrimPrefix(err.Error(), "json: "))
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return admin.Invalidf("the body holds more than one JSON value")
	}
	return nil
}

func writeJSON[T any](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // the client has gone
}

// writeError is the one place where an error becomes a status.
func (c *call) writeError(err error) {
	status, reply := http.StatusInternalServerError, &admin.Error{Code: "internal", Message: "onekit failed; its log says why"}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		status, reply = http.StatusRequestEntityTooLarge, &admin.Error{Code: "too_large", Message: fmt.Sprintf("the body is over %d KiB", maxAPIBody>>10)}
	} else if known, ok := errors.AsType[*admin.Error](err); ok {
		status, reply = known.HTTPStatus(), known
	} else {
		c.log.Error("an API call failed", "error", err)
	}
	writeJSON(c.writer, status, errorReply{reply})
}

type errorReply struct {
	Error *admin.Error `json:"error"`
}

func refusal(status int, code admin.Code, message string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, status, errorReply{&admin.Error{Code: code, Message: message}})
	}
}
