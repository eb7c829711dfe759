package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/remote"
	"onekit/schema"
	"onekit/server/admin"
	"onekit/server/webhook"
)

// How many failures in a row make a problem.
const (
	vendorDownAfter    = 5
	jobFailingAfter    = 5
	badSignaturesAfter = 10
)

// streaks counts failures in a row, by subject. It writes to the file only when a streak begins, becomes a problem or ends.
type streaks struct{ bySubject sync.Map }

type streak struct {
	sync.Mutex
	failures int
	reported bool // its problem has been opened
	cleared  bool // the file is known to show it as well; not so at start
}

func (s *streaks) of(subject journal.Subject) *streak {
	found, ok := s.bySubject.Load(subject)
	if !ok {
		found, _ = s.bySubject.LoadOrStore(subject, &streak{})
	}
	return found.(*streak)
}

// failed counts a failure, and opens the problem once there have been enough. It returns how many there have been.
func (s *Server) failed(problem journal.Problem, after int) int {
	run := s.streaks.of(problem.Subject)
	run.Lock()
	defer run.Unlock()
	if run.failures++; run.failures >= after && !run.reported {
		run.cleared = false
		run.reported = s.writeHealth(func(tx *schema.Tx) { journal.SetFailing(tx, true, problem) })
	}
	return run.failures
}

// succeeded ends a streak and closes its problem. It reports whether that is news.
func (s *Server) succeeded(subject journal.Subject, kind journal.Kind) (news bool) {
	run := s.streaks.of(subject)
	run.Lock()
	defer run.Unlock()
	news = run.failures > 0 || !run.cleared
	if !run.cleared {
		last, err := journal.OutageOf(s.db.Read(context.Background()), subject)
		run.cleared = err == nil && (!last.Ongoing || s.writeHealth(func(tx *schema.Tx) { journal.SetFailing(tx, false, journal.Problem{Kind: kind, Subject: subject}) }))
	}
	run.failures, run.reported = 0, false
	return news
}

// writeHealth reports whether the write succeeded. If not, the next failure or success tries again.
func (s *Server) writeHealth(write func(*schema.Tx)) bool {
	err := s.db.Write(context.Background(), func(tx *schema.Tx) error { write(tx); return nil })
	if err != nil {
		s.log.Error("recording the service's health failed", "error", err)
	}
	return err == nil
}

// observeCall hears of every call to a vendor.
func (s *Server) observeCall(vendor string, failure *remote.Error) {
	outcome := remote.OK
	if failure != nil {
		outcome = failure.Outcome
	}
	s.metrics.vendorCall(vendor, outcome)
	note := func(text string) {
		s.writeHealth(func(tx *schema.Tx) { admin.VendorMark(vendor).Set(tx, tx.Now, text) })
	}
	// A refusal or a conflict is about one request, and shows that the vendor is there.
	if outcome == remote.OK || outcome == remote.Refused || failure.Status == http.StatusConflict {
		if s.succeeded(journal.Vendor(vendor), journal.VendorDown) {
			note("")
		}
		return
	}
	// The vendor's words are left out: they may be about a person, and this problem is not.
	problem := journal.Problem{Kind: journal.VendorDown, Subject: journal.Vendor(vendor),
		Cause: fmt.Sprintf("%d calls to %s failed in a row, and everything that needs it waits", vendorDownAfter, vendor), Private: failure.Error()}
	if s.failed(problem, vendorDownAfter) == 1 {
		note(failure.Error())
	}
}

// supervise runs a worker's pass or a job. A panic, or a run of failures, is a problem and not an exit.
func (s *Server) supervise(ctx context.Context, name string, work func() error) error {
	subject := journal.Named("job", name)
	err := schema.Safely(work)
	if ctx.Err() != nil {
		return err // it was cut short by a shutdown
	}
	if err == nil {
		s.succeeded(subject, journal.JobFailing)
		return nil
	}
	s.log.Error("a background job failed", "job", name, "error", err)
	after := jobFailingAfter
	if _, panicked := errors.AsType[*schema.PanicError](err); panicked {
		after = 1
	} else if vendor, _ := journal.OutageOf(s.db.Read(ctx), journal.Vendor(remote.VendorOf(err))); vendor.Ongoing {
		return err // the vendor's one problem stands for this
	}
	s.failed(journal.Problem{Kind: journal.JobFailing, Subject: subject, Cause: "the " + name + " job is failing", Private: err.Error()}, after)
	return err
}

const healthProbe schema.Mark = "health_probe"

// canStore reports whether a webhook could be stored now. It writes only to learn if a failure has passed.
func (s *Server) canStore(ctx context.Context) bool {
	if s.db.Failing() {
		_ = s.db.WriteFirst(ctx, func(tx *schema.Tx) error { healthProbe.Set(tx, tx.Now, ""); return nil })
	}
	return !s.db.Failing()
}

func (s *Server) healthz(w http.ResponseWriter, r *http.Request) {
	if !s.canStore(r.Context()) {
		http.Error(w, "the database can't be written", http.StatusServiceUnavailable)
		return
	}
	_, _ = w.Write([]byte("ok\n"))
}

// signatureProblemEvery keeps anonymous posts, between a sender's good ones, from opening problem after problem.
const signatureProblemEvery = time.Hour

// webhookObserver returns what hears of each answer to one sender.
func (s *Server) webhookObserver(sender inbox.Sender) func(webhook.Answer) {
	count, subject := s.metrics.webhookCounter(sender), journal.Named("sender", string(sender))
	problem := journal.Problem{Kind: journal.BadSignatures, Subject: subject,
		Cause: fmt.Sprintf("%d posts in a row to /webhooks/%s had no valid signature", badSignaturesAfter, sender)}
	var reportedAt atomic.Int64
	return func(answer webhook.Answer) {
		count(answer)
		if answer.Verified {
			s.succeeded(subject, journal.BadSignatures)
		} else if now := s.db.Now(); answer.Status == http.StatusUnauthorized && now.Sub(schema.Time(reportedAt.Load())) >= signatureProblemEvery &&
			s.failed(problem, badSignaturesAfter) >= badSignaturesAfter {
			reportedAt.Store(int64(now))
		}
	}
}

// heartbeat pings the monitor, unless onekit can't do its work or can't tell anyone of a problem. The monitor then raises the alarm.
func (s *Server) heartbeat(ctx context.Context) error {
	if !s.canStore(ctx) {
		return nil
	}
	for _, vital := range []journal.Subject{
		journal.Named("job", "dispatch"), journal.Named("job", "kits"), journal.Named("job", "reconcile"), journal.AlertHook.Subject(), journal.AlertEmail.Subject(),
	} {
		if last, err := journal.OutageOf(s.db.Read(ctx), vital); last.Ongoing || err != nil {
			return err
		}
	}
	return s.notifier.Monitor.Ping(ctx)
}
