package server

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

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
	registry       *prometheus.Registry
	paymentToOrder prometheus.Histogram
	ack            *prometheus.HistogramVec

	vendorCalls, answers, badSignatures, duplicates, ignored *prometheus.CounterVec
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	add := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: "onekit_" + name, Help: help}, labels)
	}
	m := &metrics{
		registry: registry,
		paymentToOrder: add.NewHistogram(prometheus.HistogramOpts{Name: "onekit_payment_to_order_seconds",
			Help: "Time from payment until Tasso accepts the kit.", Buckets: []float64{1, 5, 15, 60, 300, 900, 1800, 3600, 4 * 3600, 24 * 3600}}),
		ack: add.NewHistogramVec(prometheus.HistogramOpts{Name: "onekit_webhook_ack_seconds",
			Help: "Time from a webhook's headers to its answer.", Buckets: []float64{.001, .005, .01, .05, .1, .5, 1, 2.5, 5}}, []string{"sender"}),
		vendorCalls:   counter("vendor_calls_total", "Calls to vendors.", "vendor", "outcome"),
		answers:       counter("webhook_answers_total", "Answers to webhooks.", "sender", "status"),
		badSignatures: counter("webhook_bad_signatures_total", "Posts with a bad or missing signature.", "sender"),
		duplicates:    counter("webhook_duplicates_total", "Deliveries that were stored already.", "sender"),
		ignored:       counter("webhook_ignored_topics_total", "Signed deliveries of a topic that onekit does not use.", "sender"),
	}
	// Each series starts at zero, because a rule sees no increase in one that appears with its first failure.
	for _, vendor := range []string{"tasso", "recharge", "shopify"} {
		for _, outcome := range []remote.Outcome{remote.OK, remote.Refused, remote.TryAgain, remote.Unknown} {
			m.vendorCalls.WithLabelValues(vendor, string(outcome))
		}
	}
	return m
}

func (m *metrics) kitOrdered(sincePayment time.Duration) {
	m.paymentToOrder.Observe(sincePayment.Seconds())
}

func (m *metrics) vendorCall(vendor string, outcome remote.Outcome) {
	m.vendorCalls.WithLabelValues(vendor, string(outcome)).Inc()
}

// webhookCounter starts a sender's series at zero, and returns a function that counts an answer to it.
func (m *metrics) webhookCounter(from inbox.Sender) func(webhook.Answer) {
	sender, answers := string(from), make(map[int]prometheus.Counter)
	for _, status := range []int{http.StatusOK, http.StatusUnauthorized, http.StatusRequestTimeout, http.StatusRequestEntityTooLarge, http.StatusServiceUnavailable} {
		answers[status] = m.answers.WithLabelValues(sender, strconv.Itoa(status))
	}
	ack, badSignatures := m.ack.WithLabelValues(sender), m.badSignatures.WithLabelValues(sender)
	duplicates, ignored := m.duplicates.WithLabelValues(sender), m.ignored.WithLabelValues(sender)
	return func(answer webhook.Answer) {
		answers[answer.Status].Inc()
		ack.Observe(time.Since(answer.Began).Seconds())
		switch {
		case answer.Status == http.StatusUnauthorized:
			badSignatures.Inc()
		case answer.Ignored:
			ignored.Inc()
		case answer.Repeat:
			duplicates.Inc()
		}
	}
}

func (s *Server) serveMetrics(w http.ResponseWriter, r *http.Request) {
	status, err := s.admin.Status(r.Context())
	if err != nil {
		s.log.Error("reading the metrics failed", "error", err)
		http.Error(w, "onekit failed; its log says why", http.StatusInternalServerError)
		return
	}
	promhttp.HandlerFor(prometheus.Gatherers{s.metrics.registry, s.gauges(status)}, promhttp.HandlerOpts{}).ServeHTTP(w, r)
}

// gauges returns what the file holds, for one scrape.
func (s *Server) gauges(status admin.Status) *prometheus.Registry {
	registry := prometheus.NewRegistry()
	gauge := func(name, help string, labels prometheus.Labels, value float64) {
		promauto.With(registry).NewGauge(prometheus.GaugeOpts{Name: "onekit_" + name, Help: help, ConstLabels: labels}).Set(value)
	}
	age := func(since schema.Time) float64 {
		if since == 0 {
			return 0
		}
		return max(status.Now.Sub(since).Seconds(), 0)
	}
	gauge("paused_seconds", "How long the service has been paused.", nil, age(status.PausedAt))
	backlog := func(name, help string, waiting inbox.Backlog) {
		gauge(name, help, nil, float64(waiting.Count))
		gauge(name+"_oldest_age_seconds", "Age of the oldest that onekit_"+name+" counts.", nil, age(waiting.Oldest))
	}
	backlog("undispatched_deliveries", "Deliveries that are stored and not yet acted on.", status.Undispatched)
	backlog("waiting_kits", "Kits that wait to be sent.", status.UnsentKits)
	backlog("swaps_due", "Subscriptions that wait to be set to their next panel.", status.SwapsDue)
	backlog("unsent_notifications", "Notifications that wait to be sent.", status.Unnotified)

	kits := make(map[fulfillment.State]int)
	for _, stage := range status.Stages {
		kits[stage.State] += stage.Kits
	}
	for _, state := range fulfillment.States() {
		gauge("kits", "Kits in each state.", prometheus.Labels{"state": string(state)}, float64(kits[state]))
	}
	problems := make(map[journal.Kind]journal.KindCount)
	for _, count := range status.Problems {
		problems[count.Kind] = count
	}
	for _, kind := range journal.Kinds() {
		gauge("open_problems", "Open problems that are not snoozed.", prometheus.Labels{"kind": string(kind)}, float64(problems[kind].Open))
		gauge("snoozed_problems", "Problems that were resolved with their cause still standing.", prometheus.Labels{"kind": string(kind)}, float64(problems[kind].Snoozed))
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
			gauge("last_success_age_seconds", "Time since a task last succeeded.", prometheus.Labels{"task": job.name}, age(job.last))
		}
	}
	return registry
}
