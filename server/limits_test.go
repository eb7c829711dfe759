package server_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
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

// pipeListener connects clients in memory, so that synctest's clock governs the deadlines.
type pipeListener chan net.Conn

func (l pipeListener) Addr() net.Addr { return &net.UnixAddr{Name: "pipe"} }
func (l pipeListener) Close() error   { close(l); return nil }

func (l pipeListener) Accept() (net.Conn, error) {
	if conn, open := <-l; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

// send connects and writes text, and returns a function that reads until the server hangs up.
func (l pipeListener) send(text string) (reply func() string) {
	client, accepted := net.Pipe()
	l <- accepted
	go func() { _, _ = io.WriteString(client, text) }()
	return func() string {
		defer client.Close()
		all, _ := io.ReadAll(client)
		return string(all)
	}
}

func serveInBubble(t *testing.T, test func(*testing.T, pipeListener)) {
	r := rigtest.New(t)
	handler := r.Server.Handler()
	synctest.Test(t, func(t *testing.T) {
		listener, ended := make(pipeListener), make(chan error)
		ctx, cancel := context.WithCancel(t.Context())
		go func() { ended <- server.Serve(ctx, listener, handler, r.Config.Log) }()
		test(t, listener)
		if cancel(); <-ended != nil {
			t.Error("serving ended badly")
		}
	})
	if stored := countRows(r, "deliveries"); stored != 0 || r.Log.String() != "" {
		t.Errorf("%d deliveries were stored, or something was logged", stored)
	}
}

const postHead = "POST /webhooks/shopify HTTP/1.1\r\nHost: onekit\r\n"

func TestClientsThatStallOrOverstepAreCutOff(t *testing.T) {
	t.Parallel()
	serveInBubble(t, func(t *testing.T, listener pipeListener) {
		for _, client := range []struct {
			name, sends, gets string
			after             time.Duration
		}{
			{"silent", "", "", 5 * time.Second},
			{"in headers", postHead, "", 5 * time.Second},
			{"mid-body", postHead + "Content-Length: 100\r\n\r\n{", "HTTP/1.1 408", 10 * time.Second},
			{"mid-chunk", postHead + "Transfer-Encoding: chunked\r\n\r\nff\r\n{", "HTTP/1.1 408", 10 * time.Second},
			{"idle", "GET /healthz HTTP/1.1\r\nHost: onekit\r\n\r\n", "HTTP/1.1 200", time.Minute},
			{"long headers", postHead + "X: " + strings.Repeat("x", 16<<10) + "\r\n\r\n", "HTTP/1.1 431", 0},
			{"100 fields and many lines of body", postHead + strings.Repeat("X:\r\n", 98) + "Content-Length: 500\r\n\r\n" + strings.Repeat("x\n", 250), "HTTP/1.1 401", time.Minute},
			{"101 fields", postHead + strings.Repeat("X:\r\n", 100) + "\r\n", "HTTP/1.1 400", 0},
			{"announces too much", fmt.Sprintf("%sContent-Length: %d\r\n\r\n", postHead, inbox.MaxBody+1), "HTTP/1.1 413", 0},
		} {
			began := time.Now()
			if got, took := listener.send(client.sends)(), time.Since(began).Truncate(time.Second); !strings.HasPrefix(got, client.gets) || took != client.after {
				t.Errorf("%s: got %q after %s, want %q after %s", client.name, got, took, client.gets, client.after)
			}
		}
	})
}

func TestFieldsAreCountedForEachRequestOfAConnection(t *testing.T) {
	t.Parallel()
	serveInBubble(t, func(t *testing.T, listener pipeListener) {
		client, accepted := net.Pipe()
		defer client.Close()
		listener <- accepted
		for _, fields := range []int{90, 90, 110} {
			_, _ = io.WriteString(client, "HEAD /healthz HTTP/1.1\r\nHost: onekit\r\n"+strings.Repeat("X:\r\n", fields)+"\r\n")
			reply := make([]byte, 1000)
			if n, err := client.Read(reply); strings.HasPrefix(string(reply), "HTTP/1.1 200") != (fields < 100) {
				t.Errorf("%d fields get %q, %v", fields, reply[:n], err)
			}
			synctest.Wait()
		}
	})
}

func TestANewConnectionDisplacesTheOldestStalledOne(t *testing.T) {
	t.Parallel()
	serveInBubble(t, func(t *testing.T, listener pipeListener) {
		began, oldest := time.Now(), listener.send("")
		for range 1199 {
			defer listener.send("")()
		}
		got := listener.send("GET /healthz HTTP/1.1\r\nHost: onekit\r\nConnection: close\r\n\r\n")()
		if oldest(); !strings.HasPrefix(got, "HTTP/1.1 200") || time.Since(began) != 0 {
			t.Errorf("the new client got %q, and the oldest was dropped after %s", got, time.Since(began))
		}
	})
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
