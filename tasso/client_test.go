package tasso_test

import (
	"errors"
	"iter"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"onekit/internal/remote"
	"onekit/internal/remote/remotesim"
	"onekit/tasso"
	"onekit/tasso/tassosim"
)

type fixture struct {
	*tasso.Client
	sim     *tassosim.Sim
	elapsed atomic.Int64
}

func newFixture(t *testing.T, changes ...func(*tasso.Config)) *fixture {
	f := new(fixture)
	f.sim = tassosim.New(f.now)
	f.sim.SetConfigurations("heart", "thyroid")
	server := httptest.NewServer(f.sim)
	t.Cleanup(server.Close)
	config := tasso.Config{
		Options:  remote.Options{URL: server.URL, Now: f.now},
		Username: tassosim.Username, Secret: tassosim.Secret, ProjectID: tassosim.ProjectID,
	}
	for _, change := range changes {
		change(&config)
	}
	f.Client = tasso.New(config)
	t.Cleanup(f.Close)
	return f
}

func (f *fixture) now() time.Time {
	return time.Date(2026, 3, 4, 12, 0, 0, 0, time.FixedZone("", 2*60*60)).Add(time.Duration(f.elapsed.Load()))
}

// ping makes a call that needs a token.
func (f *fixture) ping(t *testing.T) error {
	_, err := f.Project(t.Context())
	return err
}

func (f *fixture) advance(by time.Duration) { f.elapsed.Add(int64(by)) }

// kit returns an order that the simulator would accept.
func (f *fixture) kit() tasso.NewOrder {
	return tasso.NewOrder{PatientID: f.sim.AddPatient(tassosim.Patient{SubjectID: "shopify-1"}), Configuration: "heart"}
}

func collect[T any](pages iter.Seq2[[]T, error]) (all []T, err error) {
	for page, err := range pages {
		if err != nil {
			return nil, err
		}
		all = append(all, page...)
	}
	return all, nil
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestOneTokenServesAllCallsUntilNearItsEnd(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	var group sync.WaitGroup
	for range 20 {
		group.Go(func() { equal(t, "error", f.ping(t), nil) })
	}
	group.Wait()
	f.advance(7 * time.Hour)
	check(t, f.ping(t))
	equal(t, "tokens", f.sim.Calls(tassosim.OpToken), 1)
	f.advance(55 * time.Minute)
	check(t, f.ping(t))
	equal(t, "tokens", f.sim.Calls(tassosim.OpToken), 2)
	equal(t, "reads", f.sim.Calls(tassosim.OpProject), 22)
}

func TestExpiredTokenRepeatsAReadButNeverAnOrder(t *testing.T) {
	t.Parallel()
	for _, status := range []int{401, 403} {
		f := newFixture(t)
		f.sim.SetExpiredStatus(status)
		check(t, f.ping(t))
		f.sim.ExpireTokens()
		check(t, f.ping(t))

		f.sim.ExpireTokens()
		_, err := f.PlaceOrder(t.Context(), f.kit())
		equal(t, "outcome", remote.OutcomeOf(err), remote.TryAgain)
		equal(t, "requests", f.sim.Calls(tassosim.OpPlaceOrder), 1)
		_, err = f.PlaceOrder(t.Context(), f.kit())
		check(t, err)
		equal(t, "kits", len(f.sim.Orders()), 1)
	}
}

func TestCallWithoutATokenIsSafeToRetry(t *testing.T) {
	t.Parallel()
	for _, fault := range []remotesim.Fault{{Status: 400}, {Status: 401}, {Status: 404}, {Status: 500}, {Reset: true}, {Body: `{"results":{}}`}} {
		f := newFixture(t)
		f.sim.FailNext(tassosim.OpToken, 2, fault)
		_, placeErr := f.PlaceOrder(t.Context(), f.kit())
		_, listErr := collect(f.Orders(t.Context(), time.Time{}))
		for _, err := range []error{placeErr, listErr} {
			if remote.OutcomeOf(err) != remote.TryAgain || remote.StatusOf(err) != 0 || !errors.Is(err, tasso.ErrNoToken) {
				t.Errorf("%+v: %s, status %d: %v", fault, remote.OutcomeOf(err), remote.StatusOf(err), err)
			}
		}
		equal(t, "calls", f.sim.Calls(""), 2)
	}
}

func TestTokenCallsAreCappedEachMinute(t *testing.T) {
	t.Parallel()
	f := newFixture(t, func(c *tasso.Config) { c.Secret = "wrong" })
	for range 2 {
		for range 59 {
			equal(t, "outcome", remote.OutcomeOf(f.ping(t)), remote.TryAgain)
			f.advance(time.Second)
		}
		f.advance(time.Minute)
	}
	equal(t, "calls", f.sim.Calls(""), 40)
}

func TestAnOutageDoesNotUseUpTheTokenCalls(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sim.SetDown(true)
	for range 30 {
		equal(t, "outcome", remote.OutcomeOf(f.ping(t)), remote.TryAgain)
	}
	f.sim.SetDown(false)
	check(t, f.ping(t))
}

func TestForbiddenAccountNeverLooksHealthy(t *testing.T) {
	t.Parallel()
	var failed []bool
	f := newFixture(t, func(c *tasso.Config) {
		c.Observe = func(_ string, failure *remote.Error) { failed = append(failed, failure != nil) }
	})
	f.sim.FailNext(tassosim.OpProject, 9, remotesim.Fault{Status: 403})
	equal(t, "status", remote.StatusOf(f.ping(t)), 403)
	equal(t, "failures", failed, []bool{true, true})
}

func TestProject(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sim.SetDiagnostic(true)
	f.sim.SetRequiredFields("email", "dateOfBirth")
	got, err := f.Project(t.Context())
	check(t, err)
	equal(t, "project", got, tasso.Project{
		Purpose:        "diagnosticTesting",
		Configurations: []tasso.Configuration{{ID: "heart", Name: "Kit heart"}, {ID: "thyroid", Name: "Kit thyroid"}},
		RequiredFields: []string{"dateOfBirth", "email"},
	})
	f.sim.FailNext(tassosim.OpProject, 1, remotesim.Fault{Body: `{}`})
	equal(t, "outcome of an empty reply", remote.OutcomeOf(f.ping(t)), remote.Unknown)
}

func TestIDStaysInItsPathSegment(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for _, id := range []string{"", "..", "?projectId=" + tassosim.ProjectID, "../projects/" + tassosim.ProjectID} {
		_, err := f.Order(t.Context(), id)
		equal(t, "outcome for "+id, remote.OutcomeOf(err), remote.Refused)
	}
	equal(t, "other calls", f.sim.Calls(tassosim.OpListOrders)+f.sim.Calls(tassosim.OpProject), 0)
}
