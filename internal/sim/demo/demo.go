// Package demo runs the real service against the simulators, with no account or settings.
package demo

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"onekit/internal/sim/rig"
	"onekit/internal/sim/shopsim"
	"onekit/internal/subscriber"
	"onekit/server"
	"onekit/server/admin"
)

// setup is the service and its simulated shop.
type setup struct {
	shop    *shopsim.Shop
	config  server.Config
	server  *server.Server
	admin   *admin.Admin
	senders *http.Client
	url     string // where the shop's webhooks go
}

// withSetup opens a shop and a service on a new file, and removes them all once run returns.
func withSetup(ctx context.Context, now func() time.Time, adjust func(*server.Config), run func(*setup) error) (err error) {
	dir, err := os.MkdirTemp("", "onekit-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	s := &setup{shop: shopsim.Start(now), senders: &http.Client{Transport: &http.Transport{}}}
	defer s.shop.Close()
	s.config = rig.Config(s.shop, filepath.Join(dir, "onekit.db"), now)
	adjust(&s.config)
	if s.server, err = server.Open(ctx, s.config); err != nil {
		return err
	}
	s.admin = s.server.Admin()
	if err = rig.IgnoreNonKit(ctx, s.admin); err == nil {
		err = run(s)
	}
	return errors.Join(err, s.server.Close())
}

// whileServing runs the service as `onekit serve` does, until run returns.
func (s *setup) whileServing(ctx context.Context, run func(context.Context) error) error {
	listeners, err := s.server.Listen()
	if err != nil {
		return err
	}
	s.url = "http://" + listeners.Public.Addr().String()
	ctx, stop := context.WithCancel(ctx)
	served := make(chan error, 1)
	go func() {
		defer stop()
		served <- s.server.Run(ctx, listeners)
	}()
	err = run(ctx)
	// A connection that was dialled and never used would hold up the shutdown.
	s.senders.CloseIdleConnections()
	stop()
	return errors.Join(err, <-served)
}

// enrol does what the shop's app does when someone signs up.
func (s *setup) enrol(ctx context.Context, customer shopsim.Customer) error {
	_, err := s.admin.SetSubscriber(ctx, admin.Operator{Name: "the shop's app"}, subscriber.Holder(customer.ID), rig.Enrolment(customer))
	return err
}

func (s *setup) post(ctx context.Context, webhooks ...shopsim.Webhook) error {
	for _, webhook := range webhooks {
		status, err := webhook.PostWith(ctx, s.senders, s.url)
		if err != nil {
			return err
		}
		if status != http.StatusOK {
			return fmt.Errorf("%s was answered %d", webhook.Topic(), status)
		}
	}
	return nil
}
