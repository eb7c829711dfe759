package server_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server"
	"onekit/tasso/tassosim"
)

func scrapeMetrics(r *rigtest.Rig) string {
	r.T.Helper()
	status, text := r.Request(http.MethodGet, "/metrics", "")
	if status != http.StatusOK {
		r.T.Fatalf("/metrics was answered %d: %s", status, text)
	}
	return string(text)
}

func wantSamples(t *testing.T, scraped string, want map[string]float64) {
	t.Helper()
	got := make(map[string]string)
	for line := range strings.Lines(scraped) {
		series, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		got[strings.TrimPrefix(series, "onekit_")] = value
	}
	for series, value := range want {
		if number, err := strconv.ParseFloat(got[series], 64); err != nil || number != value {
			t.Errorf("%s is %q, want %v", series, got[series], value)
		}
	}
}

func TestMetricsCountWhatHappened(t *testing.T) {
	t.Parallel()
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	defer down.Close()
	r := rigtest.New(t, func(c *server.Config) {
		c.Notify.EventsURL, c.Notify.EventsSecret = down.URL, "whsec_"+strings.Repeat("A", 44)
	})
	r.Run(server.Poll, server.Sweep)
	sale := r.Checkout(r.NewSubscriber(), shopsim.Performance)
	r.Clock.Advance(10 * time.Second)
	r.Post(sale.Webhooks[0], sale.Webhooks[0], sale.Webhooks[1], r.SignShopify("products/update", []byte("{}")))
	forged := sale.Webhooks[0]
	forged.Body = []byte("{}")
	_, err := forged.Post(t.Context(), r.URL)
	r.Must(err)
	r.Clock.Advance(20 * time.Second)
	wantSamples(t, scrapeMetrics(r), map[string]float64{
		`webhook_answers_total{sender="shopify",status="200"}`:  3,
		`webhook_answers_total{sender="shopify",status="401"}`:  1,
		`webhook_answers_total{sender="recharge",status="200"}`: 1,
		`webhook_answers_total{sender="joy",status="503"}`:      0,
		`webhook_ack_seconds_count{sender="shopify"}`:           4,
		`webhook_bad_signatures_total{sender="shopify"}`:        1,
		`webhook_duplicates_total{sender="shopify"}`:            1,
		`webhook_ignored_topics_total{sender="shopify"}`:        1,
		`undispatched_deliveries`:                               2,
		`undispatched_deliveries_oldest_age_seconds`:            20,
		`last_success_age_seconds{task="poll"}`:                 30,
		`last_success_age_seconds{task="charge_sweep"}`:         30,
		`last_success_age_seconds{task="order_sweep"}`:          30,
	})

	r.Recharge.SetDown(true)
	r.Drain()
	r.Clock.Advance(time.Second)
	r.Tasso.SetStatus(r.WantOrders(1)[0].ID, "failed")
	r.Run(server.Poll)
	r.Did(r.Admin.Pause(t.Context(), rigtest.Tester))
	r.Clock.Advance(time.Minute)
	scraped := scrapeMetrics(r)
	wantSamples(t, scraped, map[string]float64{
		`undispatched_deliveries`:                  0,
		`kits{state="ordered"}`:                    1,
		`kits{state="held"}`:                       0,
		`payment_to_order_seconds_sum`:             30,
		`payment_to_order_seconds_bucket{le="15"}`: 0,
		`payment_to_order_seconds_bucket{le="60"}`: 1,
		`swaps_due`: 1,
		`vendor_calls_total{outcome="unknown",vendor="recharge"}`: 1,
		`vendor_calls_total{outcome="ok",vendor="tasso"}`:         float64(r.Tasso.Calls("") - r.Tasso.Calls(tassosim.OpToken)),
		`vendor_calls_total{outcome="refused",vendor="tasso"}`:    0,
		`open_problems{kind="kit_trouble"}`:                       1,
		`open_problems{kind="duplicate_kit"}`:                     0,
		`unsent_notifications`:                                    3,
		`unsent_notifications_oldest_age_seconds`:                 61,
		`paused_seconds`: 60,
	})
	rigtest.WantOmits(t, scraped, sale.Customer.Email, rigtest.Ref(sale), shopsim.Performance, "products/update")
}

func TestMetricsAgreeWithTheirDocsAndRules(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t, func(c *server.Config) { c.Backups.Every = time.Hour })
	r.Clock.Advance(time.Minute)
	scraped := scrapeMetrics(r)
	wantSamples(t, scraped, map[string]float64{`last_success_age_seconds{task="backup"}`: 60})

	names := regexp.MustCompile(`onekit_\w+`)
	page, err := os.ReadFile("../docs/metrics.md")
	r.Must(err)
	rules, err := os.ReadFile("../docs/alerts.yml")
	r.Must(err)
	rigtest.WantContains(t, scraped, names.FindAllString(string(page)+string(rules), -1)...)
	for _, name := range names.FindAllString(scraped, -1) {
		if family := regexp.MustCompile(`_(bucket|sum|count)$`).ReplaceAllString(name, ""); !strings.Contains(string(page), "`"+family+"`") {
			t.Fatalf("docs/metrics.md lacks %s", family)
		}
	}
}

func TestEveryMetricHasItsTypeAndPassesPromtool(t *testing.T) {
	t.Parallel()
	scraped := scrapeMetrics(rigtest.New(t))
	rigtest.WantContains(t, scraped, "# TYPE onekit_kits gauge", "# TYPE onekit_vendor_calls_total counter", "# TYPE onekit_webhook_ack_seconds histogram")
	for _, sample := range regexp.MustCompile(`(?m)^(\w+?)(_bucket|_sum|_count)?[{ ]`).FindAllStringSubmatch(scraped, -1) {
		if n := strings.Count(scraped, "# TYPE "+sample[1]+" "); n != 1 {
			t.Errorf("%s has %d TYPE lines", sample[1], n)
		}
	}
	if _, err := exec.LookPath("promtool"); err != nil {
		t.Skip("promtool is not installed")
	}
	check := exec.CommandContext(t.Context(), "promtool", "check", "metrics")
	check.Stdin = strings.NewReader(scraped)
	if output, err := check.CombinedOutput(); err != nil {
		t.Errorf("promtool check metrics: %v\n%s", err, output)
	}
}

func TestAlertRulesPassPromtool(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("promtool"); err != nil {
		t.Skip("promtool is not installed")
	}
	for _, args := range [][]string{{"check", "rules", "../docs/alerts.yml"}, {"test", "rules", "../docs/alerts_test.yml"}} {
		if output, err := exec.CommandContext(t.Context(), "promtool", args...).CombinedOutput(); err != nil {
			t.Errorf("promtool %v: %v\n%s", args, err, output)
		}
	}
}
