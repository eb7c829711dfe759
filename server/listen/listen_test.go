package listen_test

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"onekit/server/listen"
)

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

// serveInBubble serves a handler that reads the body, and answers 408 if it can't.
func serveInBubble(t *testing.T, test func(*testing.T, pipeListener)) {
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := io.Copy(io.Discard, r.Body); err != nil {
			w.WriteHeader(http.StatusRequestTimeout)
		}
	})
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		listener, ended := make(pipeListener), make(chan error)
		ctx, cancel := context.WithCancel(t.Context())
		go func() { ended <- listen.Serve(ctx, listener, handler, slog.New(slog.NewTextHandler(&log, nil))) }()
		test(t, listener)
		cancel()
		if err := <-ended; err != nil || log.Len() > 0 {
			t.Errorf("serving ended with %v, and logged %q", err, log.String())
		}
	})
}

func TestClientsThatStallOrSendTooMuchAreCutOff(t *testing.T) {
	t.Parallel()
	const head = "POST / HTTP/1.1\r\nHost: onekit\r\n"
	serveInBubble(t, func(t *testing.T, listener pipeListener) {
		for _, client := range []struct {
			name, sends, gets string
			after             time.Duration
		}{
			{"silent", "", "", 5 * time.Second},
			{"in headers", head, "", 5 * time.Second},
			{"mid-body", head + "Content-Length: 100\r\n\r\n{", "HTTP/1.1 408", 10 * time.Second},
			{"mid-chunk", head + "Transfer-Encoding: chunked\r\n\r\nff\r\n{", "HTTP/1.1 408", 10 * time.Second},
			{"idle", head + "\r\n", "HTTP/1.1 200", time.Minute},
			{"headers just within the limit", head + "X: " + strings.Repeat("x", 8100) + "\r\n\r\n", "HTTP/1.1 200", time.Minute},
			{"long headers", head + "X: " + strings.Repeat("x", 8<<10) + "\r\n\r\n", "HTTP/1.1 431", 0},
		} {
			began := time.Now()
			if got, took := listener.send(client.sends)(), time.Since(began).Truncate(time.Second); !strings.HasPrefix(got, client.gets) || took != client.after {
				t.Errorf("%s: got %q after %s, want %q after %s", client.name, got, took, client.gets, client.after)
			}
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
		got := listener.send("GET / HTTP/1.1\r\nHost: onekit\r\nConnection: close\r\n\r\n")()
		if oldest(); !strings.HasPrefix(got, "HTTP/1.1 200") || time.Since(began) != 0 {
			t.Errorf("the new client got %q, and the oldest was dropped after %s", got, time.Since(began))
		}
	})
}
