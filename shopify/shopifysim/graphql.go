package shopifysim

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
)

// This file is as much of GraphQL as the Admin API's simulation needs: one
// operation, with aliases and inline fragments. A fragment always applies.

// field is a selected field. The fields of an input object count as arguments of their own.
type field struct {
	name      string
	alias     string
	arguments map[string]json.RawMessage
	selection []field
}

// argument reads one of a field's arguments, which is zero if it is absent or of another type.
func argument[T any](f field, name string) T {
	var value T
	_ = json.Unmarshal(f.arguments[name], &value)
	return value
}

// cost follows Shopify's rule: 1 for an object, 2 for a connection, and each times the number asked for.
func (f field) cost() int {
	if f.selection == nil || f.name == "pageInfo" {
		return 0
	}
	each := 1
	for _, child := range f.selection {
		if child.name == "nodes" {
			return 2 + argument[int](f, "first")*child.cost()
		}
		each += child.cost()
	}
	return max(argument[int](f, "first"), len(argument[[]string](f, "ids")), 1) * each
}

var tokenPattern = regexp.MustCompile(`"[^"]*"|\.{3}|\$?\w+|[^\s,]`)

type parser struct {
	tokens    []string
	variables map[string]json.RawMessage
}

// parse returns a document's root fields, with its variables filled in.
func parse(document string, variables map[string]json.RawMessage) ([]field, error) {
	tokens := tokenPattern.FindAllString(document, -1)
	start := slices.Index(tokens, "{")
	if start < 0 {
		return nil, errors.New("the document selects nothing")
	}
	for _, token := range tokens[start:] {
		if token[0] == '$' && !slices.Contains(tokens[:start], token) {
			return nil, errors.New("the variable " + token + " is not declared")
		}
	}
	p := parser{tokens[start+1:], variables}
	roots, closed := p.selection()
	if !closed || len(roots) == 0 || len(p.tokens) > 0 {
		return nil, errors.New("the document is malformed")
	}
	return roots, nil
}

func (p *parser) next() string {
	if len(p.tokens) == 0 {
		return ""
	}
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	return token
}

func (p *parser) take(token string) bool {
	return len(p.tokens) > 0 && p.tokens[0] == token && p.next() != ""
}

func (p *parser) selection() (fields []field, closed bool) {
	for len(p.tokens) > 0 {
		if p.take("}") {
			return fields, true
		}
		if p.take("...") && p.take("on") && p.next() != "" && p.take("{") {
			fragment, _ := p.selection()
			fields = append(fields, fragment...)
			continue
		}
		f := field{name: p.next()}
		if p.take(":") {
			f.alias, f.name = f.name, p.next()
		}
		if p.take("(") {
			f.arguments = p.arguments()
		}
		if p.take("{") {
			f.selection, _ = p.selection() // the outermost call finds the missing brace too
		}
		fields = append(fields, f)
	}
	return nil, false
}

func (p *parser) arguments() map[string]json.RawMessage {
	arguments := make(map[string]json.RawMessage)
	for name := p.next(); name != ")" && name != ""; name = p.next() {
		if !p.take(":") || p.take("{") {
			continue
		}
		switch value := p.next(); {
		case strings.HasPrefix(value, "$"):
			arguments[name] = p.variables[value[1:]]
		case json.Valid([]byte(value)):
			arguments[name] = json.RawMessage(value)
		default: // an enum
			arguments[name] = encode(value)
		}
	}
	return arguments
}

// object resolves a field to a scalar, an object, a []object, nil or an apiError.
type object func(field) any

// apiError is an entry of a reply's errors.
type apiError struct {
	Message    string `json:"message"`
	Path       []any  `json:"path,omitempty"` // keys and indexes
	Extensions struct {
		Code string `json:"code"`
	} `json:"extensions"`
}

func newError(code, message string) apiError {
	f := apiError{Message: message}
	f.Extensions.Code = code
	return f
}

func denied(f field, needs string) apiError {
	return newError("ACCESS_DENIED", "Access denied for "+f.name+" field. Required access: "+needs+".")
}

// unknown answers a field that is not simulated. Those that hold personal data are denied.
func unknown(f field) apiError {
	personal := []string{
		"email", "phone", "firstName", "lastName", "displayName", "defaultEmailAddress", "defaultPhoneNumber",
		"shippingAddress", "billingAddress", "displayAddress", "defaultAddress", "addresses", "destination",
	}
	if slices.Contains(personal, f.name) {
		return denied(f, "protected customer fields")
	}
	return newError("undefinedField", "Field '"+f.name+"' doesn't exist")
}

// execution writes the data of a reply. A field with an error is null, and the
// rest goes on. If the schema lets the field have no null, its object is null instead.
type execution struct {
	data   []byte
	errors []apiError
	path   []any
}

// nonNull holds the fields that can be denied and can't be null.
var nonNull = []string{"fulfillmentOrders"}

func (e *execution) write(value any, selection []field) {
	switch value := value.(type) {
	case apiError:
		value.Path = slices.Clone(e.path)
		e.errors = append(e.errors, value)
		e.data = append(e.data, "null"...)
	case []object:
		e.writeEach('[', ']', len(value), func(i int) { e.writeAt(i, value[i], selection) })
	case object:
		e.writeObject(value, selection)
	default:
		e.data = append(e.data, encode(value)...)
	}
}

func (e *execution) writeAt(step, value any, selection []field) {
	e.path = append(e.path, step)
	e.write(value, selection)
	e.path = e.path[:len(e.path)-1]
}

func (e *execution) writeObject(resolve object, selection []field) {
	start, null := len(e.data), resolve == nil
	if !null {
		e.writeEach('{', '}', len(selection), func(i int) {
			f := selection[i]
			key, value := cmp.Or(f.alias, f.name), resolve(f)
			e.data = append(append(e.data, encode(key)...), ':')
			e.writeAt(key, value, f.selection)
			_, failed := value.(apiError)
			null = null || failed && slices.Contains(nonNull, f.name)
		})
	}
	if null {
		e.data = append(e.data[:start], "null"...)
	}
}

func (e *execution) writeEach(opening, closing byte, n int, item func(int)) {
	e.data = append(e.data, opening)
	for i := range n {
		if i > 0 {
			e.data = append(e.data, ',')
		}
		item(i)
	}
	e.data = append(e.data, closing)
}

// property is a field whose value is known beforehand.
type property struct {
	name  string
	value any
}

// record is an object of such fields.
func record(properties ...property) object {
	return func(f field) any {
		for _, p := range properties {
			if p.name == f.name {
				return p.value
			}
		}
		return unknown(f)
	}
}

// connection returns the page of items that f asks for. They start at its
// cursor, and cursorOf names the item at an index, which starts the next page.
func connection[T any](f field, items []T, node func(T) object, cursorOf func(int) string) any {
	first := argument[int](f, "first")
	if first < 1 || first > 250 {
		return newError("BAD_REQUEST", "first must be between 1 and 250")
	}
	nodes := make([]object, min(first, len(items)))
	for i := range nodes {
		nodes[i] = node(items[i])
	}
	more, cursor := len(items) > first, "end"
	if more {
		cursor = cursorOf(first)
	}
	return record(property{"nodes", nodes}, property{"pageInfo", record(property{"hasNextPage", more}, property{"endCursor", cursor})})
}
