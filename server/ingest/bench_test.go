package ingest_test

import (
	"testing"

	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
)

// BenchmarkDispatch works off a backlog of paid orders, each of which then waits for its charge.
func BenchmarkDispatch(b *testing.B) {
	r := rigtest.NewCaughtUp(b, rigtest.NoShopifyAdmin)
	sales := make([]shopsim.Sale, 200)
	for i := range sales {
		sales[i] = r.SellFirstKit()
	}
	var orders []shopsim.Webhook
	for i := range b.N {
		orders = append(orders, r.Renew(sales[i%len(sales)].SubscriptionID, shopsim.WithItem(shopsim.NonKit())).Webhooks[0])
	}
	r.Post(orders...)
	b.ResetTimer()
	r.Drain()
}
