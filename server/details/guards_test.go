package details_test

import (
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/internal/subscriber"
	"onekit/schema"
	"onekit/server/privacy"
)

func (r rig) heldGift() (shopsim.Sale, page) {
	sale := r.gift(r.NewSubscriber(), r.NewCustomer())
	return sale, r.open(sale, 1, fulfillment.LikelyGift)
}

func TestOneOfRacingAnswersCounts(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	sale, form := r.heldGift()
	people, statuses := make([]shopsim.Customer, 8), make([]int, 8)
	var posts sync.WaitGroup
	for i := range people {
		people[i] = r.NewCustomer()
		posts.Go(func() { statuses[i] = r.submit(form, details("other", people[i])).status })
	}
	posts.Wait()
	r.Drain()
	if sorted := slices.Sorted(slices.Values(statuses)); sorted[0] != http.StatusOK || sorted[1] != http.StatusGone || sorted[7] != http.StatusGone || len(r.account(sale.Customer)) != 2 {
		t.Fatalf("the posts got %v, and left %v", statuses, r.account(sale.Customer))
	}
	r.wantFor(r.WantOrders(1)[0], sale.Customer, "-2", people[slices.Index(statuses, http.StatusOK)])
}

func TestLinkEnds(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(rig, shopsim.Sale){
		"after 30 days":       func(r rig, _ shopsim.Sale) { r.Wait(30 * rigtest.Day) },
		"with a cancellation": func(r rig, sale shopsim.Sale) { r.Sell(r.CancelOrder(sale.OrderID)) },
		"with a hold": func(r rig, sale shopsim.Sale) {
			r.Request(http.MethodPost, "/api/orders/"+rigtest.Ref(sale)+"/hold", "{}")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			sale, form := r.heldGift()
			end(r, sale)
			rigtest.WantOmits(t, r.want(r.get(form.url), http.StatusGone).body, "<form", sale.OrderName)
			r.want(r.submit(form, "who=me"), http.StatusGone)
			r.Drain()
			r.WantOrders(0)
		})
	}
}

func TestAnsweredLinkHasNoSayOverALaterHold(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Did(r.Admin.Pause(t.Context(), rigtest.Tester))
	sale, form := r.heldGift()
	r.finish(form, "who=me")
	r.Sell(r.ChangeAddress(sale.OrderID, shopsim.Address{Line1: "7 Way", City: "Provo", State: "UT", ZIP: "846"}))
	later := r.open(sale, 1, fulfillment.BadAddress)
	rigtest.WantOmits(t, r.want(r.get(form.url), http.StatusGone).body, path.Base(later.url))
}

func TestEveryReplyIsPrivateAndLimited(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	_, other := r.heldGift()
	_, form := r.heldGift()
	replies := []page{form, r.want(r.get(form.url+"A"), http.StatusNotFound), r.want(r.submit(form, "who=me&x="+strings.Repeat("a", 16<<10)), http.StatusRequestEntityTooLarge)}
	for range 28 {
		r.want(r.get(form.url), http.StatusOK)
	}
	for _, reply := range append(replies, r.want(r.submit(form, "who=me"), http.StatusTooManyRequests)) {
		rigtest.WantContains(t, fmt.Sprint(reply.header), "Cache-Control:[no-store]", "Referrer-Policy:[no-referrer]", "X-Robots-Tag:[noindex", "default-src 'none'", "frame-ancestors 'none'")
	}
	r.want(r.get(other.url), http.StatusOK)
	for range 200 {
		r.get(form.url + "A")
	}
	r.want(r.get(other.url), http.StatusTooManyRequests)
	r.Wait(time.Minute)
	r.finish(form, "who=me")
}

func TestFailedAnswerKeepsTheLinkAndTheTokenIsKeptNowhereElse(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	sale, form := r.heldGift()
	allow := r.RefuseWrites("UPDATE ON kits")
	r.want(r.submit(form, details("other", r.NewCustomer())), http.StatusInternalServerError)
	allow()
	r.want(r.get(form.url), http.StatusOK)
	if people := r.account(sale.Customer); len(people) != 1 {
		t.Errorf("a failed answer left %v", people)
	}

	redacted := filepath.Join(t.TempDir(), "redacted.db")
	r.Must(schema.Backup(t.Context(), r.Config.DB, redacted, schema.BackupOptions{Now: r.Admin.DB.Now(), Redact: privacy.Redact}))
	copied, err := os.ReadFile(redacted)
	r.Must(err)
	_, metrics := r.Request(http.MethodGet, "/metrics", "")
	rigtest.WantContains(t, r.Log.String(), "a details page failed")
	if strings.Contains(fmt.Sprint(string(copied), string(metrics), r.Log, r.Kit(sale).History, r.Problems()), path.Base(form.url)) {
		t.Error("the token is in a redacted copy, the metrics, the log, the history or a problem")
	}
	r.Did(r.Admin.EraseSubscriber(t.Context(), rigtest.Tester, subscriber.Holder(sale.Customer.ID)))
	r.want(r.get(form.url), http.StatusNotFound)
}
