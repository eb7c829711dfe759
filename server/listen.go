package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"path/filepath"

	"golang.org/x/crypto/acme"
	"golang.org/x/crypto/acme/autocert"
	"golang.org/x/sync/errgroup"

	"onekit/server/listen"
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
		certificate, err := listen.LoadCertificate(files.CertFile, files.KeyFile, s.log)
		if err != nil {
			return nil, fmt.Errorf("ONEKIT_TLS_CERT and ONEKIT_TLS_KEY: %w", err)
		}
		return &tls.Config{GetCertificate: certificate.Get}, nil
	default:
		return nil, nil
	}
}

// Run serves and works until ctx ends. It then finishes the requests and the kit order that are in flight.
func (s *Server) Run(ctx context.Context, listeners Listeners) error {
	group, ctx := errgroup.WithContext(ctx)
	if listeners.Admin == listeners.Public {
		group.Go(func() error { return listen.Serve(ctx, listeners.Public, s.Handler(), s.log) })
	} else {
		group.Go(func() error { return listen.Serve(ctx, listeners.Public, s.publicRoutes(), s.log) })
		group.Go(func() error { return listen.Serve(ctx, listeners.Admin, s.adminRoutes(), s.log) })
	}
	for _, w := range s.workers() {
		group.Go(func() error { s.loop(ctx, w); return nil })
	}
	group.Go(func() error { return schedule(ctx, s.jobs(), s.RunJob) })
	s.log.Info("serving", "webhooks", listeners.Public.Addr().String(), "admin", listeners.Admin.Addr().String())
	return group.Wait()
}
