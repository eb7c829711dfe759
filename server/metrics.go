package server

import (
	"fmt"
	"io"
	"net/http"
	"time"

	vm "github.com/VictoriaMetrics/metrics"

	"onekit/fulfillment"
	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/remote"
	"onekit/schema"
	"onekit/server/admin"
	"onekit/server/webhook"
)

// metrics counts what this process has done. What the file holds is read at each scrape.
// Every label comes from a fixed list, so none can carry a sender's text.
type metrics struct {
	set            *vm.Set
	paymentToOrder *vm.PrometheusHistogram
}

func newMetrics() *metrics {
	set := vm.NewSet()
	// A counter that appears with its first failure has no increase for a rule to see.
	for _, vendor := range []string{"tasso", "recharge", "shopify"} {
		for _, outcome := range []remote.Outcome{remote.OK, remote.Refused, remote.TryAgain, remote.Unknown} {
			set.NewCounter(vendorCalls(vendor, outcome))
		}
	}
	return &metrics{set, set.NewPrometheusHistogramExt("onekit_payment_to_order_seconds", []float64{1, 5, 15, 60, 300, 900, 1800, 3600, 4 * 3600, 24 * 3600})}
}

func (m *metrics) kitOrdered(sincePayment time.Duration) {
	m.paymentToOrder.Update(sincePayment.Seconds())
}

func (m *metrics) vendorCall(vendor string, outcome remote.Outcome) {
	m.set.GetOrCreateCounter(vendorCalls(vendor, outcome)).Inc()
}

func vendorCalls(vendor string, outcome remote.Outcome) string {
	return fmt.Sprintf("onekit_vendor_calls_total{vendor=%q,outcome=%q}", vendor, outcome)
}

// webhookMetrics are one sender's, made ahead so that intake formats no names.
type webhookMetrics struct {
	ack                                *vm.PrometheusHistogram
	answers                            map[int]*vm.Counter
	badSignatures, duplicates, ignored *vm.Counter
}

func (m *metrics) webhooks(sender inbox.Sender) *webhookMetrics {
	named := func(name string) string { return fmt.Sprintf("onekit_webhook_%s{sender=%q}", name, sender) }
	counters := &webhookMetrics{
		ack:           m.set.GetOrCreatePrometheusHistogramExt(named("ack_seconds"), []float64{.001, .005, .01, .05, .1, .5, 1, 2.5, 5}),
		answers:       make(map[int]*vm.Counter),
		badSignatures: m.set.GetOrCreateCounter(named("bad_signatures_total")),
		duplicates:    m.set.GetOrCreateCounter(named("duplicates_total")),
		ignored:       m.set.GetOrCreateCounter(named("ignored_topics_total")),
	}
	for _, status := range []int{http.StatusOK, http.StatusUnauthorized, http.StatusRequestTimeout, http.StatusRequestEntityTooLarge, http.StatusServiceUnavailable} {
		counters.answers[status] = m.set.GetOrCreateCounter(fmt.Sprintf(`onekit_webhook_answers_total{sender=%q,status="%d"}`, sender, status))
	}
	return counters
}

func (w *webhookMetrics) answered(answer webhook.Answer) {
	w.answers[answer.Status].Inc()
	w.ack.UpdateDuration(answer.Began)
	switch {
	case answer.Status == http.StatusUnauthorized:
		w.badSignatures.Inc()
	case answer.Ignored:
		w.ignored.Inc()
	case answer.Repeat:
		w.duplicates.Inc()
	}
}

func (s *Server) serveMetrics(w http.ResponseWriter, r *http.Request) {
	status, err := s.admin.Status(r.Context())
	if err != nil {
		s.log.Error("reading the metrics failed", "error", err)
		http.Error(w, "onekit failed; its log says why", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	s.metrics.set.WritePrometheus(w)
	s.writeGauges(w, status)
}

func (s *Server) writeGauges(w io.Writer, status admin.Status) {
	gauge := func(value float64, name string, labels ...any) {
		vm.WriteGaugeFloat64(w, "onekit_"+fmt.Sprintf(name, labels...), value)
	}
	age := func(since schema.Time) float64 {
		if since == 0 {
			return 0
		}
		return max(status.Now.Sub(since).Seconds(), 0)
	}
	gauge(age(status.PausedAt), "paused_seconds")
	backlog := func(name string, waiting inbox.Backlog) {
		gauge(float64(waiting.Count), "%s", name)
		gauge(age(waiting.Oldest), "%s_oldest_age_seconds", name)
	}
	backlog("undispatched_deliveries", status.Undispatched)
	backlog("waiting_kits", status.UnsentKits)
	backlog("swaps_due", status.SwapsDue)
	backlog("unsent_notifications", status.Unnotified)

	kits := make(map[fulfillment.State]int)
	for _, stage := range status.Stages {
		kits[stage.State] += stage.Kits
	}
	for _, state := range fulfillment.States() {
		gauge(float64(kits[state]), "kits{state=%q}", state)
	}
	open := make(map[journal.Kind]int)
	for _, count := range status.Problems {
		open[count.Kind] = count.Open
	}
	for _, kind := range journal.Kinds() {
		gauge(float64(open[kind]), "open_problems{kind=%q}", kind)
	}

	for _, job := range []struct {
		name string
		on   bool
		last schema.Time
	}{
		{"poll", true, status.LastPoll},
		{"charge_sweep", s.vendors.Recharge != nil, status.LastChargeSweep},
		{"desync_sweep", s.vendors.Recharge != nil, status.LastDesyncSweep},
		{"order_sweep", s.vendors.Shopify != nil, status.LastOrderSweep},
		{"backup", s.config.Backups.Every > 0, status.LastBackup},
	} {
		if job.last == 0 {
			job.last = s.startedAt // so that one which never succeeds still grows old
		}
		if job.on {
			gauge(age(job.last), "last_success_age_seconds{task=%q}", job.name)
		}
	}
}
