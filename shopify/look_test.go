package shopify_test

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"onekit/internal/remote"
	"onekit/internal/remote/remotesim"
	"onekit/shopify"
	"onekit/shopify/shopifysim"
)

const day = 24 * time.Hour

// look returns the look at one order, without its id and body.
func (s *store) look(t *testing.T, id int64) shopify.Look {
	t.Helper()
	looks, err := s.client.Look(t.Context(), []int64{id})
	same(t, err, nil)
	same(t, len(looks), 1)
	same(t, looks[0].OrderID, id)
	looks[0].OrderID, looks[0].Body = 0, nil
	return looks[0]
}

func TestLookGivesTheBytesOfTheListing(t *testing.T) {
	s := openStore(t, "")
	ids := []int64{s.Place(kitOrder()).ID, s.Place(shopifysim.Order{Lines: make([]shopifysim.Line, 9)}).ID, s.Place(kitOrder()).ID}
	s.SetTags(ids[1], "hold", "VIP buyer")
	s.RefundMoney(ids[2], 500)
	s.Cancel(ids[2])
	looks, err := s.client.Look(t.Context(), ids)
	same(t, err, nil)
	var want []shopify.Look
	for page, err := range s.client.Orders(t.Context(), start) {
		same(t, err, nil)
		for i, body := range page {
			want = append(want, shopify.Look{OrderID: ids[i], Body: body})
		}
	}
	same(t, looks, want)
	order, _ := shopify.ParseOrder(looks[1].Body)
	same(t, order.Tags, []string{"hold", "VIP buyer"})
}

func TestLookTakesOneCallForLookSizeOrders(t *testing.T) {
	s := openStore(t, "")
	var ids []int64
	for range 2 * shopify.LookSize {
		ids = append(ids, s.Place(kitOrder()).ID)
	}
	for _, ids := range [][]int64{nil, ids} {
		looks, err := s.client.Look(t.Context(), ids)
		same(t, err, nil)
		same(t, len(looks), len(ids))
		same(t, s.Calls(shopifysim.OpLook), len(ids)/shopify.LookSize)
	}
	same(t, s.Calls(shopifysim.OpOrder), 0)
}

func TestLookLeavesOutOrdersThatAreNotShown(t *testing.T) {
	s := openStore(t, "")
	old := s.Place(kitOrder()).ID
	s.advance(61 * day)
	recent := s.HoldFulfilment(s.Place(kitOrder()).ID).ID
	looks, err := s.client.Look(t.Context(), []int64{old, 404, recent})
	same(t, err, nil)
	same(t, len(looks), 1)
	same(t, looks[0].OrderID == recent && looks[0].OnHold, true)
}

func TestLookSeesAHoldAndAHighRisk(t *testing.T) {
	s := openStore(t, "")
	id := s.Place(kitOrder()).ID
	s.HoldFulfilment(id)
	same(t, s.look(t, id), shopify.Look{OnHold: true})
	s.ReleaseFulfilment(id)
	s.SetHighRisk(id, true)
	same(t, s.look(t, id), shopify.Look{HighRisk: true})
	s.SetHighRisk(id, false)
	same(t, s.look(t, id), shopify.Look{})
}

func TestScheduledUnitsOpenByTheClock(t *testing.T) {
	s := openStore(t, "")
	id := s.Place(shopifysim.Order{Lines: []shopifysim.Line{{ID: 11, Quantity: 3}, {ID: 12}}}).ID
	first, second := start.Add(10*day), start.Add(20*day)
	s.ScheduleLine(id, 11, second, first, second)
	want := []shopify.LineDate{
		{LineID: 12, Quantity: 1, At: start},
		{LineID: 11, Quantity: 1, At: first, Scheduled: true},
		{LineID: 11, Quantity: 2, At: second, Scheduled: true},
	}
	for i := range 2 {
		same(t, s.look(t, id).Dates, want)
		tracking := shopify.Tracking{OrderID: id, LineID: 11, Number: strconv.Itoa(9400 + i)}
		_, err := s.client.Fulfil(t.Context(), tracking)
		same(t, errors.Is(err, shopify.ErrNoFulfilmentOrder), true)
		s.advance(10 * day)
		done, err := s.client.Fulfil(t.Context(), tracking)
		same(t, done && err == nil, true)
		want[i+1].Scheduled = false
	}
	same(t, s.look(t, id).Dates, want)
}

func TestOneDateCountsOnlyWhileItIsScheduled(t *testing.T) {
	s := openStore(t, "")
	id := s.Place(shopifysim.Order{Lines: []shopifysim.Line{{ID: 11}}}).ID
	s.ScheduleLine(id, 11, start.Add(day))
	same(t, s.look(t, id).Dates, []shopify.LineDate{{LineID: 11, Quantity: 1, At: start.Add(day), Scheduled: true}})
	s.advance(day)
	same(t, s.look(t, id), shopify.Look{})
}

func TestLongSchedulesArePaged(t *testing.T) {
	s := openStore(t, "")
	id := s.Place(shopifysim.Order{Lines: append(make([]shopifysim.Line, 8), shopifysim.Line{ID: 11, Quantity: 24})}).ID
	var dates []time.Time
	for month := range 24 {
		dates = append(dates, start.AddDate(0, month+1, 0))
	}
	s.ScheduleLine(id, 11, dates...)
	got := s.look(t, id).Dates
	same(t, len(got), 8+24)
	same(t, got[len(got)-1], shopify.LineDate{LineID: 11, Quantity: 1, At: dates[23], Scheduled: true})
}

func TestCancelledAndUndatedFulfilmentOrdersHaveNoDates(t *testing.T) {
	s := openStore(t, "")
	id := s.Place(shopifysim.Order{Lines: []shopifysim.Line{{ID: 11}}}).ID
	s.ScheduleLine(id, 11, start.Add(day))
	const lines = `"lineItems":{"nodes":[{"totalQuantity":1,"lineItem":{"id":"gid://shopify/LineItem/11"}}]}`
	s.FailNext(shopifysim.OpOrder, 1, remotesim.Fault{Body: `{"data":{"order":{"fulfillmentOrders":{"nodes":[
		{"status":"CANCELLED","fulfillAt":"2027-03-05T12:00:00Z",` + lines + `},
		{"status":"ON_HOLD","fulfillAt":null,` + lines + `},
		{"status":"SCHEDULED","fulfillAt":"2027-03-02T12:00:00Z",` + lines + `}]}}}}`})
	same(t, s.look(t, id), shopify.Look{OnHold: true, Dates: []shopify.LineDate{{LineID: 11, Quantity: 1, At: start.Add(day), Scheduled: true}}})
}

func TestLookNeedsOnlyTheScopesOfOrders(t *testing.T) {
	s := openStore(t, "")
	id := s.HoldFulfilment(s.Place(kitOrder()).ID).ID
	s.SetHighRisk(id, true)
	s.SetScopes(slices.Concat(shopify.OrderScopes(), shopify.LookScopes())...)
	same(t, s.look(t, id), shopify.Look{OnHold: true, HighRisk: true})
	s.SetScopes(shopify.OrderScopes()...)
	same(t, s.look(t, id), shopify.Look{HighRisk: true, HoldsHidden: true})
	same(t, s.Calls(shopifysim.OpLook), 2)

	for i, missing := range shopify.OrderScopes() {
		s.SetScopes(slices.Delete(shopify.OrderScopes(), i, i+1)...)
		_, err := s.client.Look(t.Context(), []int64{id})
		same(t, remote.OutcomeOf(err), remote.TryAgain)
		same(t, strings.Contains(remote.Explain(err), missing), true)
	}
}

func TestOnlyADenialExcusesAMissingPartOfALook(t *testing.T) {
	s := openStore(t, "")
	const noRisk = `{"errors":[{"path":["risks",0,"risk"],"extensions":{"code":%q}}],"data":{"orders":[{"legacyResourceId":"1"}],
		"risks":[null],"fulfilments":[{"fulfillmentOrders":{"nodes":[{"status":"ON_HOLD"}]}}]}}`
	s.FailNext(shopifysim.OpLook, 1, remotesim.Fault{Body: fmt.Sprintf(noRisk, "ACCESS_DENIED")})
	same(t, s.look(t, 1), shopify.Look{OnHold: true})

	for _, body := range []string{
		fmt.Sprintf(noRisk, "INTERNAL_SERVER_ERROR"), `{"data":null}`, `{"data":{"orders":[]}}`,
		`{"data":{"orders":[{"legacyResourceId":"1"}]}}`, `{"data":{"orders":[{}],"risks":[{}],"fulfilments":[{}]}}`,
	} {
		s.FailNext(shopifysim.OpLook, 1, remotesim.Fault{Body: body})
		_, err := s.client.Look(t.Context(), []int64{1})
		same(t, remote.OutcomeOf(err), remote.Unknown)
	}
}
