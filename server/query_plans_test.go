package server_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"modernc.org/sqlite"

	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server"
	"onekit/tasso/tassosim"
)

// queryLog is a connector that notes each statement. Its connections offer only Prepare, so none gets past it.
type queryLog struct {
	driver.Connector
	queries *sync.Map
}

func (l queryLog) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := l.Connector.Connect(ctx)
	return loggedConn{conn, l.queries}, err
}

type loggedConn struct {
	driver.Conn
	queries *sync.Map
}

func (c loggedConn) Prepare(query string) (driver.Stmt, error) {
	c.queries.Store(query, true)
	return c.Conn.Prepare(query)
}

// walkHotPaths does what a shop does all day, and what its operators look at.
func walkHotPaths(r *rigtest.Rig) {
	customer := r.NewSubscriber()
	sale := r.Sell(r.Checkout(customer, shopsim.Performance))
	r.Deliver(sale.Webhooks...)
	r.Tasso.SetStatus(r.WantOrders(1)[0].ID, "inTransitToPatient")
	r.Live(1, time.Hour)
	r.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{Status: http.StatusBadGateway})
	r.Sell(r.Renew(sale.SubscriptionID))
	r.Deliver(r.Checkout(r.NewSubscriber(), shopsim.Energy).Webhooks[0])
	r.Wait(time.Minute)
	r.Checkout(r.NewSubscriber(), shopsim.Energy) // every webhook is lost
	r.Deliver(r.Refund(r.Sell(r.Checkout(r.NewCustomer(), shopsim.Energy)).OrderID).Webhooks...)
	r.Deliver(r.JoyPaid(r.Buy(customer, shopsim.NonKit()).OrderID, "7", 1), r.CancelSubscription(sale.SubscriptionID))
	r.Live(3, time.Hour)
	r.Live(1, 100*24*time.Hour)
	r.Run(server.Upkeep, server.Scrub, server.Backup)

	for path := range strings.FieldsSeq(fmt.Sprintf(`/metrics /api/status /api/trends /api/problems /api/subscribers /api/subscribers/%[1]d/detail
		/api/orders /api/orders?stage=held /api/orders?stage=AT_LAB /api/orders/%[2]d /api/deliveries /api/deliveries?state=pending /api/deliveries?state=ignored
		/api/notifications /api/notifications?unsent=true /api/search?q=%[2]d /api/search?q=two+words /api/search?q=%[3]s /api/explain?q=%[3]s`,
		customer.ID, sale.OrderID, url.QueryEscape(customer.Email))) {
		if status, body := r.Request(http.MethodGet, path, ""); status != http.StatusOK {
			r.T.Fatalf("GET %s was answered %d: %s", path, status, body)
		}
	}
}

func TestNoHotQueryScansAWholeTable(t *testing.T) {
	t.Parallel()
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	var queries sync.Map
	r := rigtest.New(t, func(config *server.Config) {
		config.Notify.AlertURL, config.Notify.EventsURL = receiver.URL, receiver.URL
		config.Notify.EventsSecret = "whsec_" + strings.Repeat("A", 44)
		config.Connector = func(dsn string) (driver.Connector, error) {
			connector, err := sqlite.NewConnector(dsn)
			return queryLog{connector, &queries}, err
		}
	})
	queries.Clear() // the migrations are no hot path
	r.Restart()
	walkHotPaths(r)

	db, err := sql.Open("sqlite", "file:"+r.Config.DB+"?mode=ro")
	r.Must(err)
	defer db.Close()
	column := func(query string, args ...any) (values []string) {
		rows, err := db.QueryContext(t.Context(), query, args...)
		r.Must(err)
		defer rows.Close()
		for names, _ := rows.Columns(); rows.Next(); {
			var value string // the last column
			r.Must(rows.Scan(append(slices.Repeat([]any{new(any)}, len(names)-1), &value)...))
			values = append(values, value)
		}
		r.Must(rows.Err())
		return values
	}
	// A partial index holds only work that waits, or one row for each live subscription.
	partial := column("SELECT name FROM sqlite_schema WHERE type = 'index' AND sql LIKE '% WHERE %' AND name NOT IN " +
		"('kits_customer', 'kits_tasso_order', 'orders_name', 'orders_customer', 'charges_order', 'deliveries_subject', 'patients_customer', " +
		"'tasso_orders_tracking', 'processed_charges_customer', 'rotations_subscription')")
	// These tables have a row for each channel, stage, product, start or erasure (e), and not for each order.
	bounded := regexp.MustCompile(`^SCAN (CONSTANT ROW|\(subquery-\d+\)|\S+ VIRTUAL TABLE.*|span|channels|c|e|kit_stages|catalog|catalog_history|other_products|runs|sqlite_schema)$`)

	var checked int
	for key := range queries.Range {
		query := strings.TrimSpace(key.(string))
		if !regexp.MustCompile(`^(SELECT|WITH|INSERT|REPLACE|UPDATE|DELETE)\b`).MatchString(query) || strings.Contains(query, "goose_db_version") {
			continue
		}
		checked++
		plan := column("EXPLAIN QUERY PLAN "+query, make([]any, 40)...)
		for _, step := range plan {
			// This reads a subquery's result. The subquery's own steps are checked too.
			if name, ok := strings.CutPrefix(step, "SCAN "); ok && slices.Contains(plan, "CO-ROUTINE "+name) {
				continue
			}
			_, index, _ := strings.Cut(step, " INDEX ")
			scans := strings.HasPrefix(step, "SCAN ") && !bounded.MatchString(step) && !slices.Contains(partial, index)
			// Walking an index of every row, from a bound that excludes only NULL, is a scan too.
			unbounded := strings.HasSuffix(step, "_id>?)") && !strings.Contains(query, "LIMIT")
			if scans || unbounded || strings.Contains(step, "AUTOMATIC") {
				t.Errorf("%s\n\tin %s", step, query)
			}
		}
	}
	if checked < 100 {
		t.Errorf("only %d queries were seen", checked)
	}
}
