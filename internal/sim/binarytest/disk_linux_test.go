package binarytest

import (
	"net/http"
	"testing"

	"golang.org/x/sys/unix"

	"onekit/internal/sim/shopsim"
)

// limitFiles makes the kernel refuse the service's writes past a size, as a full disk does.
func (s *service) limitFiles(size uint64) {
	s.t.Helper()
	var limit unix.Rlimit
	s.must(unix.Prlimit(s.process.Process.Pid, unix.RLIMIT_FSIZE, nil, &limit))
	limit.Cur = min(size, limit.Max)
	s.must(unix.Prlimit(s.process.Process.Pid, unix.RLIMIT_FSIZE, &limit, nil))
}

func (s *service) health() int {
	s.t.Helper()
	response, err := http.Get(s.url + "/healthz")
	s.must(err)
	defer response.Body.Close()
	return response.StatusCode
}

func TestRefusedWritesLoseNothingAndNeedNoRestart(t *testing.T) {
	t.Parallel()
	s := newSite(t).serve()
	var webhooks []shopsim.Webhook
	for range 10 {
		webhooks = append(webhooks, s.Checkout(s.newSubscriber(), shopsim.Performance).Webhooks...)
	}
	s.post(webhooks[:15]...)
	s.limitFiles(0)
	if status, err := webhooks[15].Post(t.Context(), s.url); status != http.StatusServiceUnavailable || s.health() != http.StatusServiceUnavailable {
		t.Fatalf("a webhook is answered %d, %v, and /healthz %d", status, err, s.health())
	}

	s.limitFiles(unix.RLIM_INFINITY)
	s.await("/healthz to recover", func() bool { return s.health() == http.StatusOK })
	s.post(webhooks[15:]...)
	for _, sale := range s.Sales() {
		s.await("a kit", func() bool { return s.kit(sale).State == "ordered" })
	}
	if s.wantStored(webhooks); len(s.Tasso.Orders()) != 10 {
		t.Errorf("Tasso has %d orders, want 10", len(s.Tasso.Orders()))
	}
	s.run("audit")
}
