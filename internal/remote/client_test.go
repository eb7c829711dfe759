package remote_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"onekit/internal/remote"
	"onekit/internal/remote/remotesim"
)

// vendor counts what it is asked, what it does, and over how many connections.
type vendor struct {
	remotesim.Faults
	url                  string
	effects, connections atomic.Int64
}

func newVendor(t *testing.T) *vendor {
	v := new(vendor)
	server := httptest.NewUnstartedServer(v.Wrap("op", func(w http.ResponseWriter, _ *http.Request) {
		v.effects.Add(1)
		remotesim.JSON(w, http.StatusOK, "done")
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			v.connections.Add(1)
		}
	}
	server.Start()
	t.Cleanup(server.Close)
	v.url = server.URL
	return v
}

func newClient(t *testing.T, options remote.Options) *remote.Client {
	client := remote.New("vendor", options)
	t.Cleanup(client.Close)
	return client
}

func post() remote.Request {
	return remote.Request{Op: "op", Method: http.MethodPost, Path: "/things", Body: []byte("{}")}
}

func wantOutcome(t *testing.T, err error, want remote.Outcome) {
	t.Helper()
	if got := remote.OutcomeOf(err); got != want {
		t.Fatalf("outcome = %s (%v), want %s", got, err, want)
	}
}

func TestEachStatusHasAnOutcomeAndIsSentOnce(t *testing.T) {
	t.Parallel()
	for want, statuses := range map[remote.Outcome][]int{
		remote.OK:       {200, 201, 204},
		remote.Refused:  {400, 404, 409, 422},
		remote.TryAgain: {401, 403, 429},
		remote.Unknown:  {301, 302, 303, 307, 308, 408, 500, 502, 503, 504},
	} {
		for _, status := range statuses {
			v := newVendor(t)
			v.FailNext("op", 1, remotesim.Fault{Status: status, Redirect: "/elsewhere"})
			err := newClient(t, remote.Options{URL: v.url}).Do(t.Context(), post())
			if got := remote.OutcomeOf(err); got != want || v.Calls("") != 1 || err != nil && remote.StatusOf(err) != status {
				t.Errorf("HTTP %d: %s (%v) after %d calls, want %s after 1", status, got, err, v.Calls(""), want)
			}
		}
	}
}

func TestFreshRequestsShareNoConnection(t *testing.T) {
	t.Parallel()
	v := newVendor(t)
	client, request := newClient(t, remote.Options{URL: v.url}), post()
	wantOutcome(t, client.Do(t.Context(), request), remote.OK) // leaves an idle connection
	request.Fresh = true
	for range 3 {
		wantOutcome(t, client.Do(t.Context(), request), remote.OK)
	}
	if got := v.connections.Load(); got != 4 {
		t.Errorf("%d connections, want 4", got)
	}
}

func TestLostReplyIsUnknownAndNotRepeated(t *testing.T) {
	t.Parallel()
	for _, fresh := range []bool{false, true} {
		v := newVendor(t)
		client, request := newClient(t, remote.Options{URL: v.url}), post()
		request.Fresh = fresh
		wantOutcome(t, client.Do(t.Context(), request), remote.OK)
		v.FailNext("op", 1, remotesim.Fault{After: true, Reset: true})
		wantOutcome(t, client.Do(t.Context(), request), remote.Unknown)
		if got := v.effects.Load(); got != 2 {
			t.Errorf("fresh %t: %d effects of 2 requests", fresh, got)
		}
	}
}

func TestTimeoutIsUnknown(t *testing.T) {
	t.Parallel()
	v := newVendor(t)
	v.Intercept(func(remotesim.Call) remotesim.Fault { return remotesim.Fault{Hang: t.Context().Done()} })
	// On a busy machine a short timeout can end before the request is sent.
	for timeout := 20 * time.Millisecond; ; timeout *= 2 {
		before := v.Calls("")
		err := newClient(t, remote.Options{URL: v.url, Timeout: timeout}).Do(t.Context(), post())
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("err = %v, want a timeout", err)
		}
		if v.Calls("") > before {
			wantOutcome(t, err, remote.Unknown)
			return
		}
	}
}

func TestFailedDialIsTryAgain(t *testing.T) {
	t.Parallel()
	// The near end of a connection is a port that is ours and has no listener.
	conn, err := net.Dial("tcp", strings.TrimPrefix(newVendor(t).url, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	client := newClient(t, remote.Options{URL: "http://" + conn.LocalAddr().String()})
	wantOutcome(t, client.Do(t.Context(), post()), remote.TryAgain)
}

func TestFailedHandshakeIsTryAgainAndFreshOffersNoHTTP2(t *testing.T) {
	t.Parallel()
	offered := make(chan []string, 1)
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		offered <- hello.SupportedProtos
		return nil, nil
	}}
	server.StartTLS() // with a certificate that the client doesn't trust
	defer server.Close()
	request := post()
	request.Fresh = true
	wantOutcome(t, newClient(t, remote.Options{URL: server.URL}).Do(t.Context(), request), remote.TryAgain)
	if protocols := <-offered; slices.Contains(protocols, "h2") {
		t.Errorf("offered %v", protocols)
	}
}

func TestReplySizeIsLimited(t *testing.T) {
	t.Parallel()
	v := newVendor(t)
	client, body := newClient(t, remote.Options{URL: v.url}), strings.Repeat(" ", remote.MaxReply+1)
	v.FailNext("op", 1, remotesim.Fault{Body: body[1:]})
	wantOutcome(t, client.Do(t.Context(), post()), remote.OK)
	v.FailNext("op", 1, remotesim.Fault{Body: body})
	wantOutcome(t, client.Do(t.Context(), post()), remote.Unknown)
}

func TestReadDecidesAboutGoodStatus(t *testing.T) {
	t.Parallel()
	client, request := newClient(t, remote.Options{URL: newVendor(t).url}), post()
	request.Read = func(remote.Reply) error { return errors.New("unreadable") }
	wantOutcome(t, client.Do(t.Context(), request), remote.Unknown)
	request.Read = func(remote.Reply) error { return &remote.Error{Outcome: remote.Refused} }
	wantOutcome(t, client.Do(t.Context(), request), remote.Refused)
}

func TestVendorsWordsStayOutOfTheErrorText(t *testing.T) {
	t.Parallel()
	v := newVendor(t)
	v.FailNext("op", 1, remotesim.Fault{Status: 400, Body: "no such place:\n 1 Test Way" + strings.Repeat("!", 5000)})
	err := newClient(t, remote.Options{URL: v.url}).Do(t.Context(), post())
	wantOutcome(t, err, remote.Refused)
	if err.Error() != "vendor: op: HTTP 400" {
		t.Errorf("Error() = %q", err)
	}
	if got := remote.Explain(err); !strings.Contains(got, "no such place: 1 Test Way") || len(got) > 500 {
		t.Errorf("Explain() = %q", got)
	}
}

func TestObserveHearsAllButAbandonedCalls(t *testing.T) {
	t.Parallel()
	v := newVendor(t)
	var failed []bool
	client := newClient(t, remote.Options{URL: v.url, Observe: func(_ string, failure *remote.Error) {
		failed = append(failed, failure != nil)
	}})
	wantOutcome(t, client.Do(t.Context(), post()), remote.OK)
	v.SetDown(true)
	wantOutcome(t, client.Do(t.Context(), post()), remote.Unknown)
	v.SetDown(false)

	ctx, cancel := context.WithCancel(t.Context())
	v.FailNext("op", 1, remotesim.Fault{Reached: cancel, Hang: t.Context().Done()})
	wantOutcome(t, client.Do(ctx, post()), remote.Unknown)
	wantOutcome(t, client.Do(ctx, post()), remote.TryAgain) // never sent
	if !slices.Equal(failed, []bool{false, true}) || v.effects.Load() != 1 {
		t.Errorf("heard of failures %v, with %d effects", failed, v.effects.Load())
	}
}
