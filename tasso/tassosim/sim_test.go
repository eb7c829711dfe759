package tassosim_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"onekit/tasso/tassosim"
)

// The client's tests cover the rest. These cover cases that a correct client never reaches.

const listing = "/orders?projectId=" + tassosim.ProjectID

// signIn returns a function that makes a GET with one token.
func signIn(tb testing.TB, sim *tassosim.Sim) func(path string) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	sim.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, "/authTokens",
		strings.NewReader(`{"username":"`+tassosim.Username+`","secret":"`+tassosim.Secret+`"}`)))
	var body struct{ Results struct{ IDToken string } }
	if err := json.Unmarshal(reply.Body.Bytes(), &body); err != nil {
		tb.Fatal(err)
	}
	return func(path string) *httptest.ResponseRecorder {
		request, reply := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+body.Results.IDToken)
		sim.ServeHTTP(reply, request)
		return reply
	}
}

func TestTokenLastsEightHours(t *testing.T) {
	t.Parallel()
	now := time.Date(2026, 3, 4, 0, 0, 0, 0, time.UTC)
	get := signIn(t, tassosim.New(func() time.Time { return now }))
	now = now.Add(8*time.Hour - time.Second)
	before := get(listing).Code
	now = now.Add(time.Second)
	if after := get(listing).Code; before != http.StatusOK || after != http.StatusUnauthorized {
		t.Errorf("HTTP %d before the end and %d at it", before, after)
	}
}

func TestListingHoldsCallersToTheContract(t *testing.T) {
	t.Parallel()
	sim := tassosim.New(func() time.Time { return time.Date(2026, 3, 4, 0, 0, 0, 0, time.UTC) })
	id := sim.AddOrder(sim.AddPatient(tassosim.Patient{}), "heart")
	sim.SetStatus(id, "cancelled")
	get := signIn(t, sim)
	for query, want := range map[string]string{
		"":                       `"results":[]`,
		"&includeCancelled=true": id,
		"&includeCancelled=true&ordersUpdatedSince=2026-03-04T00:00:00Z": `"results":[]`,
		"&ordersUpdatedSince=yesterday":                                  "ISO 8601",
		"&limit=51":                                                      "1 to 50",
	} {
		if got := get(listing + query).Body.String(); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", query, got, want)
		}
	}
}

func BenchmarkListNewestOf200000Orders(b *testing.B) {
	now := time.Date(2026, 3, 4, 0, 0, 0, 0, time.UTC)
	sim := tassosim.New(func() time.Time { return now })
	patient := sim.AddPatient(tassosim.Patient{})
	for range 200_000 {
		now = now.Add(time.Second)
		sim.AddOrder(patient, "heart")
	}
	get := signIn(b, sim)
	for b.Loop() {
		if got := strings.Count(get(listing+"&ordersUpdatedSince="+now.Add(-50*time.Second).Format(time.RFC3339)).Body.String(), `"orderId"`); got != 50 {
			b.Fatalf("%d orders, want 50", got)
		}
	}
}
