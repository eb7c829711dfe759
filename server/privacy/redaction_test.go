package privacy_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/schema"
	"onekit/server"
	"onekit/server/privacy"
)

func TestLogsMetricsAlertsAndARedactedCopyHoldNothingPersonal(t *testing.T) {
	t.Parallel()
	var alerts rigtest.Log
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(&alerts, r.Body) }))
	defer hook.Close()
	r := rigtest.New(t, func(c *server.Config) { c.Notify.AlertURL = hook.URL + "/hook-secret" })
	customer := markedCustomer(r)
	_, tracking := storeEverywhere(r, customer)
	unenrolled := r.Sell(r.Checkout(markedCustomer(r), shopsim.Energy))
	quote := func(remotesim.Call) remotesim.Fault {
		return remotesim.Fault{Status: 500, Body: fmt.Sprintf(`{"message":%[1]q,"errors":%[1]q}`, customer.Email)}
	}
	r.Tasso.Intercept(quote)
	r.Recharge.Intercept(quote)
	r.Shopify.Intercept(quote)
	r.Enrol(unenrolled.Customer)
	r.Live(8, time.Hour)

	_, metrics := r.Request(http.MethodGet, "/metrics", "")
	if !strings.Contains(alerts.String(), "tasso") || !strings.Contains(r.Log.String(), "HTTP 500") || !bytes.Contains(metrics, []byte("vendor_calls")) {
		t.Fatalf("there is too little output for a search to prove anything; the alerts are %s", &alerts)
	}
	redacted := filepath.Join(t.TempDir(), "redacted.db")
	r.Must(schema.Backup(t.Context(), r.Config.DB, redacted, schema.BackupOptions{Now: r.Admin.DB.Now(), Redact: privacy.Redact}))
	raw, err := os.ReadFile(redacted)
	r.Must(err)
	secrets := []string{tracking, r.Config.AdminToken, "hook-secret"}
	for name, value := range r.Env() {
		if strings.HasSuffix(name, "_SECRET") || strings.HasSuffix(name, "_TOKEN") {
			secrets = append(secrets, value)
		}
	}
	for where, text := range map[string]string{"the log": r.Log.String(), "/metrics": string(metrics), "an alert": alerts.String(), "the redacted copy": string(raw)} {
		wantUnmarked(r, where, []byte(text), secrets...)
	}
	wantUnmarked(r, "an alert", []byte(alerts.String()), shopsim.Panels()...)

	copied := r.OpenAuditedCopy(redacted)
	if story, err := copied.Explain(t.Context(), rigtest.Ref(unenrolled)); err != nil || len(story.Timeline) == 0 {
		t.Errorf("the redacted copy explains %+v, %v", story, err)
	}
	if bodies, _ := schema.Value[int](copied.DB.Read(t.Context()), "SELECT count(*) FROM delivery_bodies"); bodies != 0 {
		t.Errorf("the redacted copy has %d bodies", bodies)
	}
	config := r.Config
	config.DB = redacted
	if _, err := server.Open(t.Context(), config); err == nil || !strings.Contains(err.Error(), "redacted") {
		t.Errorf("serving the redacted copy gives %v", err)
	}
}
