package shopifysim

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
)

// This file is as much of GraphQL as the Admin API's simulation needs: one
// operation with one root field, and no aliases or fragments.

// field is a selected field. The fields of an input object count as arguments of their own.
type field struct {
	name      string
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
	return max(argument[int](f, "first"), 1) * each
}

var tokenPattern = regexp.MustCompile(`"[^"]*"|\$?\w+|[^\s,]`)

type parser struct {
	tokens    []string
	variables map[string]json.RawMessage
}

// parse returns a document's root field, with its variables filled in.
func parse(document string, variables map[string]json.RawMessage) (field, error) {
	tokens := tokenPattern.FindAllString(document, -1)
	start := slices.Index(tokens, "{")
	if start < 0 {
		return field{}, errors.New("the document selects nothing")
	}
	for _, token := range tokens[start:] {
		if token[0] == '$' && !slices.Contains(tokens[:start], token) {
			return field{}, errors.New("the variable " + token + " is not declared")
		}
	}
	p := parser{tokens[start+1:], variables}
	roots, closed := p.selection()
	if !closed || len(roots) != 1 || len(p.tokens) > 0 {
		return field{}, errors.New("the document is malformed, or has several root fields")
	}
	return roots[0], nil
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
		f := field{name: p.next()}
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

// execution writes the data of a reply. A field with an error is null, and the rest goes on.
type execution struct {
	data   []byte
	errors []apiError
}

func (e *execution) write(value any, selection []field) {
	switch value := value.(type) {
	case apiError:
		e.errors = append(e.errors, value)
		e.data = append(e.data, "null"...)
	case []object:
		e.writeEach('[', ']', len(value), func(i int) { e.write(value[i], selection) })
	case object:
		e.writeEach('{', '}', len(selection), func(i int) {
			e.data = append(append(e.data, encode(selection[i].name)...), ':')
			e.write(value(selection[i]), selection[i].selection)
		})
	default:
		e.data = append(e.data, encode(value)...)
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
