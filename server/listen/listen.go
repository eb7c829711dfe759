// Package listen serves HTTP within limits on what a client can make us hold, and keeps a TLS certificate current.
package listen

import (
	"bytes"
	"container/list"
	"context"
	"log"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/time/rate"
)

// The limits on a client. Senders give up after 5 s, so none of them needs longer.
const (
	headerTimeout  = 5 * time.Second
	bodyTimeout    = 10 * time.Second
	replyTimeout   = time.Minute
	idleTimeout    = time.Minute
	drainTimeout   = 15 * time.Second
	maxHeaderBytes = 4 << 10 // net/http allows 4 KiB more; small, since tiny fields take over 20 times their size once parsed
	maxConnections = 1200
)

// Serve answers on a listener, within the limits on a client, until ctx ends.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler, logger *slog.Logger) error {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       bodyTimeout,
		WriteTimeout:      replyTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ConnState:         (&connections{elements: make(map[net.Conn]*list.Element)}).track,
		ErrorLog:          log.New(errorLog{logger, rate.NewLimiter(rate.Every(time.Minute), 5)}, "", 0),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if server.Shutdown(draining) != nil {
		return server.Close() // what is still open has not been answered, so its sender will try again
	}
	return nil
}

// errorLog rate-limits net/http's log, since anyone can cause a line by failing a handshake. Panics are always logged.
type errorLog struct {
	log     *slog.Logger
	limiter *rate.Limiter
}

func (e errorLog) Write(line []byte) (int, error) {
	if bytes.HasPrefix(line, []byte("http: panic")) || e.limiter.Allow() {
		e.log.Warn(string(bytes.TrimSpace(line)))
	}
	return len(line), nil
}
