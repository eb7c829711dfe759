package server

import (
	"context"
	"errors"
	"time"

	"onekit/internal/journal"
)

// worker does what rows say is due. Its pass does a little and reports whether there may be more.
type worker struct {
	name string
	pass func(context.Context) (more bool, err error)
	// A running service calls pace before each pass, and is woken by wake as well as by commits. Either may be nil.
	pace func(context.Context)
	wake <-chan struct{}
}

func (s *Server) workers() []worker {
	all := []worker{
		{name: "dispatch", pass: s.ingest.Dispatch, pace: s.intake.Burst.Yield, wake: s.intake.Arrived},
		{name: "reconcile", pass: s.kits.ReconcileDue, pace: s.intake.Burst.Yield},
		{name: "problems", pass: func(ctx context.Context) (bool, error) { return journal.RaiseDue(ctx, s.db) }},
	}
	if s.vendors.Recharge != nil {
		all = append(all, worker{name: "lookups", pass: s.ingest.LookUpCharges}, worker{name: "swaps", pass: s.ingest.Swap})
	}
	all = append(all, worker{name: "links", pass: s.kits.CheckLinks}, worker{name: "kits", pass: s.kits.SendNext})
	for _, sender := range s.notifier.Senders {
		all = append(all, worker{name: string(sender.Channel), pass: sender.Pass})
	}
	return all
}

// loop runs a worker until ctx ends. It wakes after each commit, and on a tick
// for what falls due and for what a command wrote from another process.
func (s *Server) loop(ctx context.Context, w worker) {
	committed := s.db.Watch()
	tick := time.NewTicker(min(time.Second, s.config.RetryBase))
	defer tick.Stop()
	for ctx.Err() == nil {
		if w.pace != nil {
			w.pace(ctx)
		}
		more, err := s.runPass(ctx, w)
		switch {
		case err != nil:
			// Not on a commit: reporting the failure is one.
			select {
			case <-ctx.Done():
			case <-time.After(time.Second):
			}
		case !more:
			select {
			case <-ctx.Done():
			case <-committed:
			case <-w.wake:
			case <-tick.C:
			}
		}
	}
}

func (s *Server) runPass(ctx context.Context, w worker) (more bool, err error) {
	err = s.supervise(ctx, w.name, func() (err error) { more, err = w.pass(ctx); return err })
	return more, err
}

// Step runs one pass of each worker, and reports whether any may have more to do.
func (s *Server) Step(ctx context.Context) (more bool, err error) {
	for _, w := range s.workers() {
		busy, failure := s.runPass(ctx, w)
		more, err = more || busy, errors.Join(err, failure)
	}
	return more, err
}

// Drain does all the work that is due now, one pass at a time. With an injected clock it takes the place of Run.
func (s *Server) Drain(ctx context.Context) error {
	for {
		if more, err := s.Step(ctx); err != nil || !more {
			return err
		}
	}
}
