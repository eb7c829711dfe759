package server

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-co-op/gocron/v2"
	"golang.org/x/sync/semaphore"

	"onekit/schema"
	"onekit/server/privacy"
)

// JobName names a periodic job.
type JobName string

// The periodic jobs.
const (
	Poll    JobName = "poll"
	Sweep   JobName = "sweep"
	Catalog JobName = "catalog"
	Backup  JobName = "backup"
	Upkeep  JobName = "upkeep"
	Scrub   JobName = "scrub"
	// Heartbeat pings ONEKIT_HEARTBEAT_URL, and exists only if that is set.
	Heartbeat JobName = "heartbeat"
)

// job runs at start and then at an interval.
type job struct {
	name  JobName
	every time.Duration
	run   func(context.Context) error
}

func (s *Server) jobs() []job {
	all := []job{
		{Poll, s.config.PollEvery, s.kits.Poll},
		{Sweep, s.config.SweepEvery, s.ingest.Sweep},
		{Catalog, 2 * time.Second, s.ingest.ReloadCatalog},
		{Backup, s.backups.CheckEvery(), s.backups.Run},
		{Upkeep, time.Hour, func(ctx context.Context) error {
			return errors.Join(s.backups.CheckAge(ctx), privacy.Prune(ctx, s.db, s.intake.Burst.Yield))
		}},
		{Scrub, time.Minute, func(ctx context.Context) error {
			return privacy.Scrub(ctx, s.db, s.log, schema.At(s.intake.Burst.Last()))
		}},
	}
	if s.notifier.Monitor != nil {
		all = append(all, job{Heartbeat, time.Minute, s.heartbeat})
	}
	return all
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
