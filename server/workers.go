package server

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-co-op/gocron/v2"
	"golang.org/x/sync/semaphore"
)

// worker does what rows say is due. Its pass does a little and reports whether there may be more.
type worker struct {
	name string
	pass func(context.Context) (more bool, err error)
}

func (s *Server) workers() []worker {
	all := []worker{{"dispatch", s.dispatch}, {"charge claims", s.claimForCharges}}
	if s.vendors.Recharge != nil {
		all = append(all, worker{"lookups", s.lookUpCharges}, worker{"swaps", s.swap})
	}
	return slices.Concat(all, []worker{{"kits", s.kits.SendNext}, {"watch", s.kits.Watch}}, s.notifier.workers())
}

// loop runs a worker until ctx ends. It wakes after each commit, and on a tick
// for what falls due and for what a command wrote from another process.
func (s *Server) loop(ctx context.Context, w worker) {
	wake := s.db.Watch()
	var arrived chan struct{}
	if w.name == "dispatch" {
		arrived, w.pass = s.intake.arrived, s.dispatchPaced
	}
	tick := time.NewTicker(min(time.Second, s.config.RetryBase))
	defer tick.Stop()
	for ctx.Err() == nil {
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
			case <-wake:
			case <-arrived:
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

// JobName names a periodic job.
type JobName string

// The periodic jobs.
const (
	Poll   JobName = "poll"
	Sweep  JobName = "sweep"
	Backup JobName = "backup"
	Upkeep JobName = "upkeep"
	Scrub  JobName = "scrub"
)

// job runs at start and then at an interval.
type job struct {
	name  JobName
	every time.Duration
	run   func(context.Context) error
}

func (s *Server) jobs() []job {
	return append([]job{
		{Poll, s.config.PollEvery, s.kits.Poll},
		{Sweep, s.config.SweepEvery, s.sweep},
		{Backup, s.config.Backups.checkEvery(), s.backUp},
		{Upkeep, time.Hour, s.upkeep},
		{Scrub, time.Minute, s.scrub},
	}, s.notifier.jobs()...)
}

// RunJob runs a periodic job once, now.
func (s *Server) RunJob(ctx context.Context, name JobName) error {
	for _, j := range s.jobs() {
		if j.name == name {
			return s.supervise(ctx, string(name), func() error { return j.run(ctx) })
		}
	}
	return fmt.Errorf("there is no job %q", name)
}

// schedule runs the periodic jobs until ctx ends, and waits for those that are running.
func schedule(ctx context.Context, jobs []job, run func(context.Context, JobName) error) error {
	scheduler, err := gocron.NewScheduler()
	if err != nil {
		return err
	}
	// gocron gives up waiting after 10 s, and the file must not close under a job.
	idle := semaphore.NewWeighted(int64(len(jobs)))
	for _, j := range jobs {
		task := func() {
			if idle.TryAcquire(1) {
				defer idle.Release(1)
				_ = run(ctx, j.name) // it has reported its own failure
			}
		}
		_, err := scheduler.NewJob(gocron.DurationJob(j.every), gocron.NewTask(task),
			gocron.WithSingletonMode(gocron.LimitModeReschedule), gocron.WithStartAt(gocron.WithStartImmediately()))
		if err != nil {
			return errors.Join(err, scheduler.Shutdown())
		}
	}
	scheduler.Start()
	<-ctx.Done()
	return errors.Join(idle.Acquire(context.WithoutCancel(ctx), int64(len(jobs))), scheduler.Shutdown())
}
