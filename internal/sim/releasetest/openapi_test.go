package releasetest

import (
	"encoding/json"
	"path"
	"slices"
	"strings"
	"testing"
	"time"
)

type (
	// openAPI is the released description of the API, and a record of what has been seen of it.
	openAPI struct {
		Paths      map[string]map[string]operation
		Components struct{ Schemas map[string]jsonSchema }

		t    *testing.T
		seen map[string]bool // by "Schema.field"
	}
	operation struct {
		Parameters  []struct{ Name, In string }
		RequestBody content
		Responses   map[string]content
	}
	content struct {
		Content map[string]struct{ Schema jsonSchema }
	}
	jsonSchema struct {
		Ref        string `json:"$ref"`
		Type       json.RawMessage
		Format     string
		OneOf      []jsonSchema // a type, or null
		Items      *jsonSchema
		Properties map[string]jsonSchema
	}
)

// schema returns nil for a body that is not JSON.
func (c content) schema() *jsonSchema {
	if body, ok := c.Content["application/json"]; ok {
		return &body.Schema
	}
	return nil
}

// omittedWhenEmpty reports whether the release left an empty field out. Its description does not say.
func omittedWhenEmpty(schema, field string) bool {
	return schema == "Address" || schema == "Contact" || field == "next_cursor" || slices.Contains([]string{
		"Status.paused_why", "Stage.status", "Entry.detail", "Entry.actor",
		"Kit.customer_id", "Kit.replaces", "KitDetail.customer_id", "KitDetail.replaces", "KitDetail.resend_token",
	}, schema+"."+field)
}

// check reports where a value departs from its released type. New fields are allowed. A reply must have every field.
func (api *openAPI) check(where string, schema jsonSchema, value json.RawMessage, reply bool) {
	api.t.Helper()
	null := string(value) == "null"
	var err error
	switch {
	case null && (schema.OneOf != nil || schema.Format == "date-time"):
	case null:
		api.t.Errorf("%s is null", where)
	case schema.OneOf != nil:
		api.check(where, schema.OneOf[0], value, reply)
	case schema.Ref != "":
		name, fields := path.Base(schema.Ref), decode[map[string]json.RawMessage](api.t, value)
		for field, schema := range api.Components.Schemas[name].Properties {
			if fields[field] != nil {
				api.seen[name+"."+field] = true
				api.check(where+"."+field, schema, fields[field], reply)
			} else if reply && !omittedWhenEmpty(name, field) {
				api.t.Errorf("%s lacks %s", where, field)
			}
		}
	case schema.Items != nil:
		for _, item := range decode[[]json.RawMessage](api.t, value) {
			api.check(where+"[]", *schema.Items, item, reply)
		}
	case schema.Format == "date-time":
		err = json.Unmarshal(value, new(time.Time))
	case string(schema.Type) == `"integer"`:
		err = json.Unmarshal(value, new(int64))
	case string(schema.Type) == `"boolean"`:
		err = json.Unmarshal(value, new(bool))
	default:
		err = json.Unmarshal(value, new(string))
	}
	if err != nil {
		api.t.Errorf("%s has another type: %v", where, err)
	}
}

// route returns the released path that a request's path matches.
func (api *openAPI) route(requested string) string {
	api.t.Helper()
	for template := range api.Paths {
		if slices.EqualFunc(strings.Split(template, "/"), strings.Split(requested, "/"), func(want, got string) bool {
			return want == got || strings.HasPrefix(want, "{")
		}) {
			return template
		}
	}
	api.t.Fatalf("the release had no route for %s", requested)
	return ""
}
