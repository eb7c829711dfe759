package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"maps"
	"net/http"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"onekit/internal/journal"
	"onekit/schema"
	"onekit/server/admin"
)

var updateOpenAPI = flag.Bool("update", false, "rewrite docs/openapi.json from the routes")

// summaries says what each route does, and after a "|", which query parameters it takes.
var summaries = map[string]string{
	"GET /api/status":        "The service on one screen",
	"GET /api/trends":        "Kits ordered each day, and renewals due by panel",
	"GET /api/search":        "Find subscribers and kits|q",
	"GET /api/explain":       "All that is known of an order, a charge or a person|q",
	"GET /api/audit":         "Check the file's integrity and the promises",
	"POST /api/audit/repair": "Queue the notifications that are owed and missing",
	"POST /api/pause":        "Stop all changes to the outside",
	"POST /api/resume":       "End a pause",

	"GET /api/subscribers":                                   "List subscribers|cursor",
	"GET /api/subscribers/:shopify_customer_id":              "One subscriber",
	"PUT /api/subscribers/:shopify_customer_id":              "Add or change a subscriber; a field left out keeps its value",
	"DELETE /api/subscribers/:shopify_customer_id":           "Erase a person for good",
	"GET /api/subscribers/:shopify_customer_id/detail":       "All about one person",
	"PUT /api/subscribers/:shopify_customer_id/next_panel":   "Move a rotation, and swap its subscription",
	"POST /api/subscribers/:shopify_customer_id/people":      "Add another person to the account, under the next free number",
	"POST /api/subscribers/:shopify_customer_id/forget_name": "Forget a name on a parcel that was said to be theirs",
	"POST /api/imports/subscribers":                          "Import subscribers from CSV: all rows or none|dry_run",
	"POST /api/imports/kits":                                 "Import the previous system's kits from CSV: all rows or none|dry_run",
	"GET /api/exports/subscribers":                           "All subscribers as CSV",

	"GET /api/orders":           "List kits, the newest first|stage cursor",
	"GET /api/orders/:kit":      "An order's kit, and its history",
	"POST /api/retries":         "Retry all kits that match a reason or a SKU",
	"GET /api/unlisted":         "The unconfirmed kits that Tasso's listing still lacks",
	"POST /api/unlisted/resend": "Resend those kits, and skip any that has changed",

	"GET /api/catalog":         "The catalog in force, and the products that it lacks",
	"POST /api/catalog/ignore": "Mark products as no kits",

	"GET /api/problems":          "List the open or the snoozed problems, oldest first|kind snoozed cursor",
	"POST /api/problems/resolve": "Close problems by id or by kind, or snooze those whose cause stands; needs Onekit-Note",

	"GET /api/deliveries":             "List deliveries, the newest first|sender topic state cursor",
	"GET /api/deliveries/:id":         "One delivery, and its body",
	"POST /api/deliveries/:id/replay": "Dispatch a delivery again",

	"GET /api/notifications":             "List notifications, the newest first|channel unsent cursor",
	"POST /api/notifications/:id/resend": "Send one notification again",
	"POST /api/notifications/:id/drop":   "Give up on one notification",
}

var parameterTexts = map[string]string{
	"shopify_customer_id": "Shopify's customer id, as a number or a gid. CUSTOMER-N is another person on that account",
	"kit":                 "Shopify's order id or name. An order's second kit is ID-2",
	"q":                   "An email, a name, or any id",
	"cursor":              "The next_cursor of the page before",
	"dry_run":             "true checks and counts every row, and changes nothing",
	"stage":               "A state such as held, or a Tasso status such as AT_LAB",
	"snoozed":             "true lists the snoozed ones, in place of the open ones",
	"unsent":              "true lists only those that wait",
	"Onekit-Operator":     "Who, for the history",
	"Onekit-Note":         "Why, for the history",
}

type (
	jsonSchema struct {
		Ref         string                 `json:"$ref,omitempty"`
		Type        any                    `json:"type,omitempty"` // a name, or several
		Format      string                 `json:"format,omitempty"`
		Description string                 `json:"description,omitempty"`
		Enum        []journal.Kind         `json:"enum,omitempty"`
		OneOf       []*jsonSchema          `json:"oneOf,omitempty"`
		Items       *jsonSchema            `json:"items,omitempty"`
		Properties  map[string]*jsonSchema `json:"properties,omitempty"`
	}
	openAPIParameter struct {
		Name        string     `json:"name"`
		In          string     `json:"in"`
		Required    bool       `json:"required,omitempty"`
		Description string     `json:"description,omitempty"`
		Schema      jsonSchema `json:"schema"`
	}
	openAPIBody struct {
		Description string                            `json:"description,omitempty"`
		Content     map[string]map[string]*jsonSchema `json:"content"`
	}
	openAPIOperation struct {
		Summary     string                  `json:"summary"`
		Parameters  []openAPIParameter      `json:"parameters,omitempty"`
		RequestBody *openAPIBody            `json:"requestBody,omitempty"`
		Responses   map[string]*openAPIBody `json:"responses"`
	}
	// schemas are the named types, as encoding/json writes them.
	schemas map[string]*jsonSchema
)

func (all schemas) of(t reflect.Type) *jsonSchema {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[schema.Time]():
		return &jsonSchema{Type: []string{"string", "null"}, Format: "date-time"}
	case t == reflect.TypeFor[journal.Kind]():
		all["ProblemKind"] = &jsonSchema{Type: "string", Enum: journal.Kinds()}
		return &jsonSchema{Ref: "#/components/schemas/ProblemKind"}
	case kind == reflect.String || t == reflect.TypeFor[admin.ID]() || t == reflect.TypeFor[journal.Message]():
		return &jsonSchema{Type: "string"}
	case kind == reflect.Bool:
		return &jsonSchema{Type: "boolean"}
	case kind == reflect.Int || kind == reflect.Int64:
		return &jsonSchema{Type: "integer"}
	case kind == reflect.Slice:
		return &jsonSchema{Type: "array", Items: all.of(t.Elem())}
	case kind == reflect.Pointer:
		return &jsonSchema{OneOf: []*jsonSchema{all.of(t.Elem()), {Type: "null"}}}
	}
	name := strings.ToUpper(t.Name()[:1]) + t.Name()[1:]
	if strings.HasSuffix(t.PkgPath(), "/inbox") && name == "Delivery" {
		name = "DeliverySummary"
	}
	object := &jsonSchema{Type: "object", Properties: make(map[string]*jsonSchema)}
	for _, field := range reflect.VisibleFields(t) {
		key, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case key == "" || key == "-":
		case strings.Contains(options, "string"):
			object.Properties[key] = &jsonSchema{Type: "string"}
		default:
			object.Properties[key] = all.of(field.Type)
			if strings.HasSuffix(name, "Request") && name != "SubscriberRequest" && name != "PersonRequest" { // whose help is about flags
				object.Properties[key].Description = field.Tag.Get("help")
			}
		}
	}
	all[name] = object
	return &jsonSchema{Ref: "#/components/schemas/" + name}
}

func (all schemas) body(description string, t reflect.Type) *openAPIBody {
	if t == nil {
		return &openAPIBody{description, map[string]map[string]*jsonSchema{"text/csv": {"schema": {Type: "string"}}}}
	}
	return &openAPIBody{description, map[string]map[string]*jsonSchema{"application/json": {"schema": all.of(t)}}}
}

func inJSON(field reflect.StructField) bool {
	return field.Tag.Get("json") != "" && field.Tag.Get("json") != "-"
}

var pathParameter = regexp.MustCompile(`:(\w+)`)

func (all schemas) operation(r route, described string) openAPIOperation {
	summary, queried, _ := strings.Cut(described, "|")
	operation := openAPIOperation{Summary: summary, Responses: map[string]*openAPIBody{
		"200": all.body("Done", r.out), "default": all.body("Refused or failed", reflect.TypeFor[errorReply]()),
	}}
	add := func(in string, names ...string) {
		for _, name := range names {
			operation.Parameters = append(operation.Parameters, openAPIParameter{name, in, in == "path", parameterTexts[name], jsonSchema{Type: "string"}})
		}
	}
	for _, match := range pathParameter.FindAllStringSubmatch(r.Path, -1) {
		add("path", match[1])
	}
	add("query", strings.Fields(queried)...)
	if r.Method != http.MethodGet {
		add("header", "Onekit-Operator", "Onekit-Note")
		if r.in == nil || slices.ContainsFunc(reflect.VisibleFields(r.in), inJSON) {
			operation.RequestBody = all.body("", r.in)
		}
	}
	return operation
}

func TestOpenAPIMatchesTheRoutes(t *testing.T) {
	t.Parallel()
	routes, types := routes(nil), schemas{}
	summaries := maps.Clone(summaries)
	for _, action := range admin.KitActions {
		summaries["POST /api/orders/:kit/"+action.Name] = action.Summary
	}
	if len(routes) != len(summaries) {
		t.Errorf("there are %d routes and %d summaries", len(routes), len(summaries))
	}
	paths := make(map[string]map[string]openAPIOperation)
	for _, r := range routes {
		described := summaries[r.Method+" "+r.Path]
		if described == "" {
			t.Errorf("%s %s has no summary", r.Method, r.Path)
		}
		path := pathParameter.ReplaceAllString(r.Path, "{$1}")
		if paths[path] == nil {
			paths[path] = make(map[string]openAPIOperation)
		}
		paths[path][strings.ToLower(r.Method)] = types.operation(r, described)
	}
	pathsText, errPaths := json.Marshal(paths)
	typesText, errTypes := json.Marshal(types)
	var want bytes.Buffer
	err := json.Indent(&want, []byte(`{"openapi": "3.1.0",
		"info": {"title": "onekit", "version": "1", "description": "Written from the routes by a test. api.md explains the conventions."},
		"servers": [{"url": "http://127.0.0.1:8081"}], "security": [{"adminToken": []}], "paths": `+string(pathsText)+`,
		"components": {"securitySchemes": {"adminToken": {"type": "http", "scheme": "bearer"}}, "schemas": `+string(typesText)+"}}\n"), "", "  ")
	if err := cmp.Or(errPaths, errTypes, err); err != nil {
		t.Fatal(err)
	}

	const file = "../../docs/openapi.json"
	if *updateOpenAPI {
		if err := os.WriteFile(file, want.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(file); !bytes.Equal(got, want.Bytes()) {
		t.Errorf("%s is out of date (%v); run `go test ./server/api -run OpenAPI -update`", file, err)
	}
}
