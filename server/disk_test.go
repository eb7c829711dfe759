package server_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/schema"
	"onekit/tasso/tassosim"
)

// setDiskFull makes SQLite itself answer SQLITE_FULL, by a limit on the file's
// pages. Triggers stand in for the log, which needs room for any change to a kit or a send.
func setDiskFull(r *rigtest.Rig, full bool) error {
	return r.Admin.DB.Write(r.T.Context(), func(tx *schema.Tx) error {
		pages := 1 << 30
		for _, table := range []string{"kits", "sends"} {
			tx.Exec("DROP TRIGGER IF EXISTS needs_room_" + table)
			if full {
				tx.Exec(fmt.Sprintf("CREATE TRIGGER needs_room_%[1]s AFTER UPDATE ON %[1]s BEGIN INSERT INTO marks VALUES (hex(random()), 1, hex(zeroblob(1000000))); END", table))
				pages = 1 // which SQLite raises to the present size
			}
		}
		_, err := schema.Value[int](tx.Reader, fmt.Sprint("PRAGMA max_page_count = ", pages))
		return err
	})
}

func wantHealth(r *rigtest.Rig, want int) {
	r.T.Helper()
	if status, _ := r.Request(http.MethodGet, "/healthz", ""); status != want {
		r.T.Errorf("/healthz answers %d, want %d", status, want)
	}
}

func TestAFullDiskRefusesWebhooksAndLosesNothing(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	r.Post(r.Checkout(r.NewSubscriber(), shopsim.Performance).Webhooks...)
	sale := r.Checkout(r.NewSubscriber(), shopsim.Performance)
	r.Must(setDiskFull(r, true))

	var noise strings.Builder // too much to fit in a page that has room
	for range 1000 {
		noise.WriteString(rand.Text())
	}
	refused := r.SignShopify("orders/paid", fmt.Appendf(nil, `{"noise":%q,%s`, &noise, sale.Webhooks[0].Body[1:]))
	request, reply := httptest.NewRequest(http.MethodPost, refused.Path, bytes.NewReader(refused.Body)), httptest.NewRecorder()
	request.Header = refused.Header
	if r.Server.Handler().ServeHTTP(reply, request); reply.Code != http.StatusServiceUnavailable || reply.Header().Get("Retry-After") == "" {
		t.Errorf("a webhook is answered %d, with %v", reply.Code, reply.Header())
	}
	for range 3 {
		wantHealth(r, http.StatusServiceUnavailable)
		r.Clock.Advance(time.Minute)
		for range 10 {
			_, _ = r.Server.Step(t.Context()) // some writes fit and some don't
		}
	}
	r.WantOrders(0)

	r.Must(setDiskFull(r, false))
	wantHealth(r, http.StatusOK)
	r.Deliver(refused) // the failed store must not have made this a repeat
	r.Wait(time.Hour)
	r.WantOrders(2)
	r.WantProblems()
	r.WantAudit()
}

func TestAKitThatCouldNotBeRecordedIsLoggedAndWrittenLater(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	first, second := r.Checkout(r.NewSubscriber(), shopsim.Performance), r.Checkout(r.NewSubscriber(), shopsim.Energy)
	r.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{After: true, Reached: func() {
		if err := setDiskFull(r, true); err != nil {
			t.Error(err)
		}
	}})
	r.Post(append(first.Webhooks, second.Webhooks...)...)
	for range 3 {
		if r.Server.Drain(t.Context()) == nil {
			t.Fatal("the work goes on as if all were well")
		}
	}
	placed := r.WantOrders(1)[0]
	if _, line, _ := strings.Cut(r.Log.String(), "CRITICAL"); !strings.Contains(line, fmt.Sprintf("order_id=%d tasso_order_id=%s", first.OrderID, placed.ID)) {
		t.Error("no CRITICAL line has both ids")
	}
	wantHealth(r, http.StatusServiceUnavailable)

	r.Must(setDiskFull(r, false))
	r.Drain()
	if kit := r.Kit(first); kit.State != fulfillment.Ordered || kit.TassoOrderID != placed.ID {
		t.Errorf("the kit is %s, as %q", kit.State, kit.TassoOrderID)
	}
	r.WantOrders(2)
	wantHealth(r, http.StatusOK)
	r.WantProblems()
}
