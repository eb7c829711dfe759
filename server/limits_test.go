package server_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/schema"
	"onekit/server"
	"onekit/tasso/tassosim"
)

func countRows(r *rigtest.Rig, table string) int {
	r.T.Helper()
	n, err := schema.Value[int](r.Admin.DB.Read(r.T.Context()), "SELECT count(*) FROM "+table)
	r.Must(err)
	return n
}

// answerTo hands a request straight to the handler. A length of -1 is an unknown one.
func answerTo(handler http.Handler, webhook shopsim.Webhook, body io.Reader, length int) int {
	request, reply := httptest.NewRequest(http.MethodPost, webhook.Path, body), httptest.NewRecorder()
	request.Header, request.ContentLength = webhook.Header, int64(length)
	handler.ServeHTTP(reply, request)
	return reply.Code
}

// ignoredWebhook is signed, so a 200 shows that every byte was read.
func ignoredWebhook(r *rigtest.Rig, size int) shopsim.Webhook {
	return r.SignShopify("products/update", bytes.Repeat([]byte("0123456"), size/7+1)[:size])
}

func TestBodiesAtEachBoundary(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	handler := r.Server.Handler()
	for _, size := range []int{0, 32<<10 - 1, 32 << 10, 32<<10 + 1, 256 << 10, 256<<10 + 1, inbox.MaxBody, inbox.MaxBody + 1} {
		webhook, want := ignoredWebhook(r, size), http.StatusOK
		if size > inbox.MaxBody {
			want = http.StatusRequestEntityTooLarge
		}
		for _, length := range []int{size, -1} {
			if got := answerTo(handler, webhook, bytes.NewReader(webhook.Body), length); got != want {
				t.Errorf("%d bytes with length %d are answered %d, want %d", size, length, got, want)
			}
		}
	}
}

func TestLargeBodiesWaitForRoomAndCrowdOutNoSmallerOne(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := rigtest.New(t)
		r.Close() // no network, so that the bubble's clock can move
		r.Stop()
		service, err := server.Open(t.Context(), r.Config)
		r.Must(err)
		defer service.Close()
		handler, large := service.Handler(), ignoredWebhook(r, 1<<20)
		stall, end := io.Pipe()
		var stalled sync.WaitGroup
		for _, length := range []int{-1, inbox.MaxBody} {
			stalled.Go(func() { answerTo(handler, large, io.MultiReader(bytes.NewReader(large.Body), stall), length) })
		}
		synctest.Wait()
		want := func(size, length, status int) {
			webhook := ignoredWebhook(r, size)
			if got := answerTo(handler, webhook, bytes.NewReader(webhook.Body), length); got != status {
				t.Errorf("%d bytes with length %d are answered %d, want %d", size, length, got, status)
			}
		}
		want(1<<20, 1<<20, http.StatusServiceUnavailable)
		want(100<<10, 100<<10, http.StatusOK)
		want(100<<10, -1, http.StatusOK)
		end.CloseWithError(io.ErrUnexpectedEOF)
		stalled.Wait()
		want(1<<20, -1, http.StatusOK)
	})
}

// The limits on time and bytes are tested in package listen. This is how intake answers a client that meets them.
func TestAWebhookThatStallsOrAnnouncesTooMuchIsNotStored(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	handler, webhook := r.Server.Handler(), r.RedactShop()
	for _, test := range []struct{ length, want int }{
		{100, http.StatusRequestTimeout}, {-1, http.StatusRequestTimeout}, {inbox.MaxBody + 1, http.StatusRequestEntityTooLarge},
	} {
		stalled := io.MultiReader(strings.NewReader("{"), iotest.ErrReader(os.ErrDeadlineExceeded))
		if got := answerTo(handler, webhook, stalled, test.length); got != test.want {
			t.Errorf("a stalled body of length %d is answered %d, want %d", test.length, got, test.want)
		}
	}
	if stored := countRows(r, "deliveries"); stored != 0 || r.Log.String() != "" {
		t.Errorf("%d deliveries were stored, or something was logged", stored)
	}
}

func TestANearMissIsNotRedirected(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t, func(c *server.Config) { c.AdminListen = "localhost:0" })
	listeners, err := r.Server.Listen()
	r.Must(err)
	r.RunInBackground(t.Context(), listeners)
	webhook := r.RedactShop()
	for _, webhook.Path = range []string{"/webhooks/shopify/", "/Webhooks/Shopify", "//webhooks/shopify"} {
		if status, err := webhook.Post(t.Context(), "http://"+listeners.Public.Addr().String()); status != http.StatusNotFound {
			t.Errorf("%s is answered %d, %v", webhook.Path, status, err)
		}
	}
}

func TestUnsignedPostsBetweenGoodOnesOpenOneProblemAnHour(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	handler, good := r.Server.Handler(), ignoredWebhook(r, 10)
	flood := func() {
		for range 20 {
			if status := answerTo(handler, good, strings.NewReader("{}"), 2); status != http.StatusUnauthorized {
				t.Fatalf("an unsigned post is answered %d", status)
			}
		}
	}
	for range 5 {
		flood()
		r.Post(good)
	}
	if problems, stored := countRows(r, "problems"), countRows(r, "deliveries"); problems != 1 || stored != 0 || r.Log.String() != "" {
		t.Errorf("%d problems and %d deliveries were stored, or something was logged", problems, stored)
	}
	r.Clock.Advance(time.Hour)
	flood()
	r.WantProblems(journal.BadSignatures)
}

func TestALongOutageAddsLittleHistory(t *testing.T) {
	t.Parallel()
	for _, op := range []string{tassosim.OpCreatePatient, tassosim.OpPlaceOrder} {
		r := rigtest.New(t)
		r.Drain()
		r.Tasso.FailNext(op, 1000, remotesim.Fault{Status: http.StatusTooManyRequests})
		r.Recharge.SetDown(true)
		r.Sell(r.Checkout(r.NewSubscriber(), shopsim.Performance))
		r.Live(20, 15*time.Minute)
		before := countRows(r, "history")
		r.Live(20, 15*time.Minute)
		if added := countRows(r, "history") - before; added > 5 || r.Tasso.Calls(op) < 40 {
			t.Errorf("the later half of %d tries added %d rows", r.Tasso.Calls(op), added)
		}
	}
}
