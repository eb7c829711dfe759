package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"time"

	"golang.org/x/crypto/acme"
	"golang.org/x/crypto/acme/autocert"
	"golang.org/x/sync/errgroup"
)

// The limits on a client. Senders give up after 5 s, so none of them needs longer.
const (
	headerTimeout = 5 * time.Second
	bodyTimeout   = 10 * time.Second
	replyTimeout  = time.Minute
	idleTimeout   = time.Minute
	maxHeaders    = 12 << 10 // net/http allows 4 KiB more
	drainTimeout  = 15 * time.Second
)

// TLSConfig says how to serve HTTPS. Its zero value serves HTTP, for use behind a proxy.
type TLSConfig struct {
	Domain   string // get a certificate from Let's Encrypt
	CertFile string
	KeyFile  string
}

// Listeners are the bound addresses. Admin is Public when they are the same.
type Listeners struct{ Public, Admin net.Listener }

// Listen binds the addresses, so that a caller can learn the ports before Run.
func (s *Server) Listen() (Listeners, error) {
	secure, err := s.tlsConfig()
	if err != nil {
		return Listeners{}, err
	}
	public, err := net.Listen("tcp", s.config.Listen)
	if err != nil {
		return Listeners{}, fmt.Errorf("ONEKIT_LISTEN: %w", err)
	}
	if secure != nil {
		public = tls.NewListener(public, secure)
	}
	if s.config.AdminListen == s.config.Listen {
		return Listeners{public, public}, nil
	}
	private, err := net.Listen("tcp", s.config.AdminListen)
	if err != nil {
		return Listeners{}, errors.Join(fmt.Errorf("ONEKIT_ADMIN_LISTEN: %w", err), public.Close())
	}
	return Listeners{public, private}, nil
}

// tlsConfig offers no HTTP/2, which would buffer each connection's bodies outside the budget.
func (s *Server) tlsConfig() (*tls.Config, error) {
	switch files := s.config.TLS; {
	case files.Domain != "":
		manager := &autocert.Manager{
			Prompt:     autocert.AcceptTOS,
			HostPolicy: autocert.HostWhitelist(files.Domain),
			Cache:      autocert.DirCache(filepath.Join(filepath.Dir(s.config.DB), "certificates")),
		}
		return &tls.Config{GetCertificate: manager.GetCertificate, NextProtos: []string{"http/1.1", acme.ALPNProto}}, nil
	case files.CertFile != "":
		// Read for each handshake, so that a renewed certificate needs no restart.
		load := func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			pair, err := tls.LoadX509KeyPair(files.CertFile, files.KeyFile)
			return &pair, err
		}
		if _, err := load(nil); err != nil {
			return nil, fmt.Errorf("ONEKIT_TLS_CERT and ONEKIT_TLS_KEY: %w", err)
		}
		return &tls.Config{GetCertificate: load}, nil
	default:
		return nil, nil
	}
}

// Run serves and works until ctx ends. It then finishes the requests and the kit order that are in flight.
func (s *Server) Run(ctx context.Context, listeners Listeners) error {
	group, ctx := errgroup.WithContext(ctx)
	if listeners.Admin == listeners.Public {
		group.Go(func() error { return Serve(ctx, listeners.Public, s.Handler(), s.log) })
	} else {
		group.Go(func() error { return Serve(ctx, listeners.Public, s.publicRoutes(), s.log) })
		group.Go(func() error { return Serve(ctx, listeners.Admin, s.adminRoutes(), s.log) })
	}
	for _, w := range s.workers() {
		group.Go(func() error { s.loop(ctx, w); return nil })
	}
	group.Go(func() error { return schedule(ctx, s.jobs(), s.RunJob) })
	s.log.Info("serving", "webhooks", listeners.Public.Addr().String(), "admin", listeners.Admin.Addr().String())
	return group.Wait()
}

// Serve answers on a listener, within the limits on a client, until ctx ends.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       bodyTimeout,
		WriteTimeout:      replyTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaders,
		ConnState:         newConnections().track,
		ErrorLog:          clientErrorLog(log),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(fieldListener{listener, server.ErrorLog}) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if server.Shutdown(patience) != nil {
		return server.Close() // what is still open has not been answered, so its sender will try again
	}
	return nil
}
