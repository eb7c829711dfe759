package cli_test

import (
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"onekit/internal/sim/shopsim"
	"onekit/server/admin"
)

// fingerprint changes if the file's bytes or time do.
func (s *terminal) fingerprint(path string) string {
	s.t.Helper()
	file, err := os.Stat(path)
	if err != nil {
		s.t.Fatal(err)
	}
	return fmt.Sprintf("%x %v", sha256.Sum256([]byte(s.read(path))), file.ModTime())
}

func TestExplainGivesTheSameTimelineByEveryName(t *testing.T) {
	t.Parallel()
	d := newFixture(t)
	other, sale := d.subscribed(), d.subscribed(abroad())
	d.Deliver(d.Repeat(sale.Webhooks[0]))
	d.ok(append([]any{"kits", "address", sale.OrderName, "--note", "they moved"}, provo()...)...)
	d.Drain()
	d.tassoReports("inTransitToPatient")
	kit := d.lastKit()
	for _, name := range []any{
		sale.OrderID, sale.OrderName, sale.OrderName[1:], fmt.Sprint("gid://shopify/Order/", sale.OrderID), fmt.Sprint("order:", sale.OrderID),
		sale.ChargeID, kit.ID, kit.TrackingNumber, strings.ToUpper(sale.Customer.Email), sale.Customer.ID, sale.SubscriptionID,
	} {
		explanation := d.ok("explain", name)
		if strings.Contains(explanation, other.OrderName) {
			t.Errorf("the explanation of %v has another order:\n%s", name, explanation)
		}
		_, timeline, _ := strings.Cut(explanation, "EVENT")
		for _, entry := range []string{"received 2 times", "outside the US", "they moved (by pat)", "POST /orders", kit.ID, "inTransitToPatient", "NEXT", "follows it"} {
			var found bool
			if _, timeline, found = strings.Cut(timeline, entry); !found {
				t.Fatalf("the explanation of %v lacks %q in its place:\n%s", name, entry, explanation)
			}
		}
		d.says(explanation, sale.Customer.Email, "next is longevity", "now holds longevity")
		d.says(d.ok("search", name), kit.TrackingNumber)
	}
	d.says(d.ok("search", sale.Customer.FirstName, sale.Customer.LastName), kit.TrackingNumber)
}

func TestReadingNeedsOnlyTheFileAndNeverWritesToIt(t *testing.T) {
	t.Parallel()
	d := newFixture(t)
	sale := d.subscribed()
	d.subscribed(abroad())
	bare := newTerminal(t)
	readAll := func(path string) {
		t.Helper()
		bare.says(bare.ok("explain", sale.OrderName, "--db", path), d.lastKit().ID)
		for _, command := range [][]any{
			{"status"}, {"problems"}, {"audit"}, {"kits"}, {"kits", "show", sale.OrderName}, {"explain", sale.Customer.Email}, {"search", "example"},
			{"subscribers"}, {"subscribers", "show", sale.Customer.ID}, {"subscribers", "export"}, {"deliveries"}, {"deliveries", "show", 1},
			{"notifications"}, {"version"},
		} {
			command = append(command, "--db", path)
			if text, data := bare.ok(command...), bare.ok(append(command, "--json")...); json.Valid([]byte(text)) || !json.Valid([]byte(data)) {
				t.Errorf("%v printed\n%s\nand with --json\n%s", command, text, data)
			}
		}
	}
	readAll(d.Config.DB) // a live file, whose bytes the service may change
	backup := filepath.Join(t.TempDir(), "backup.db")
	d.ok("backup", backup)
	d.Stop()
	plain, locked := d.file("plain.db", d.read(d.Config.DB)), d.file("locked.db", d.read(d.Config.DB))
	d.Must(os.Chmod(locked, 0o400))
	d.Must(os.Chmod(filepath.Dir(locked), 0o500))
	t.Cleanup(func() { d.Must(os.Chmod(filepath.Dir(locked), 0o700)) })

	for _, path := range []string{backup, plain, locked, d.Config.DB} {
		before := d.fingerprint(path)
		if readAll(path); d.fingerprint(path) != before {
			t.Errorf("reading changed\n%s\nto\n%s", before, d.fingerprint(path))
		}
		if beside, _ := filepath.Glob(path + "-*"); len(beside) > 0 && path != d.Config.DB {
			t.Errorf("reading a copy left %v", beside)
		}
	}
}

func TestAuditFailsOnAFileBrokenForEachCheck(t *testing.T) {
	t.Parallel()
	d := newFixture(t)
	d.subscribed()
	d.tassoReports("inTransitToPatient")
	d.Sell(d.Renew(d.subscribed().SubscriptionID))
	d.Sell(d.Checkout(d.NewSubscriber(), shopsim.Energy, abroad()))
	d.Deliver(d.SignShopify("orders/paid", []byte("{cut off")))
	d.Stop()
	sound := d.read(d.Config.DB)
	const unindex = `PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = replace(sql, '(email_key)', '(phone)') WHERE name = 'subscribers_email'`
	breaks := map[string][]string{
		"the file is intact":        {unindex},
		"every row's parent exists": {"DELETE FROM subscribers"},
		"every delivery is acted on or shown": {
			"DELETE FROM problems WHERE kind = 'delivery_unreadable'",
			"UPDATE deliveries SET state = 'pending', due_at = 1 WHERE id = 1; DELETE FROM delivery_bodies WHERE id = 1",
		},
		"every paid unit is accounted for": {
			"DELETE FROM kits WHERE state = 'held'",
			"DELETE FROM orders; UPDATE charges SET claim_at = NULL; DELETE FROM kits WHERE state = 'held'",
		},
		"every kit that is owed is on its way or under a problem": {
			"DELETE FROM problems WHERE kind = 'bad_address'",
			"UPDATE kits SET state = 'cancelled', reason = 'by_operator' WHERE state = 'held'",
		},
		"every further send was allowed by a person": {
			"INSERT INTO sends (kit_id, permit, authorised_by, run_id, at, outcome) SELECT kit_id, 1, 'nobody', run_id, at, 'reply_lost' FROM sends",
		},
		"every paid charge is recorded": {"DELETE FROM processed_charges WHERE panel = 'energy'"},
		"rotation steps match charges": {
			"UPDATE rotations SET steps = steps + 1",
			"UPDATE rotations SET position = 0, next_panel = 'performance'",
		},
		"no Tasso order belongs to two kits": {
			"DROP INDEX kits_tasso_order; UPDATE kits SET tasso_order_id = 'order-000001' WHERE state = 'ordered'",
			"UPDATE tasso_orders SET kit_id = 1",
		},
		"every notification that is owed is sent or queued": {"DELETE FROM notifications"},
	}
	for _, finding := range asJSON[admin.Audit](d.terminal, "audit").Findings {
		if finding.Breaches > 0 || len(breaks[finding.Check]) == 0 {
			t.Errorf("%+v fails on a sound file, or has no break to test it", finding)
		}
		for _, statement := range breaks[finding.Check] {
			broken := d.file("broken.db", sound)
			d.sqlOn(broken, statement)
			d.says(d.fails("audit", "--db", broken), "BREACH  "+finding.Check)
		}
	}
	d.fails("audit", "--db", d.file("cut.db", sound[:len(sound)/2]))
}

func TestViewsGiveReadableTimes(t *testing.T) {
	t.Parallel()
	d := newFixture(t)
	sale := d.subscribed()
	d.subscribed(abroad())
	db, err := sql.Open("sqlite", "file:"+d.Config.DB+"?mode=ro")
	d.Must(err)
	defer db.Close()
	at := func(seconds int) string {
		return sale.PaidAt.Add(time.Duration(seconds) * time.Second).Format(time.DateTime)
	}
	for query, want := range map[string][]string{
		"SELECT concat_ws('|', order_name, state, paid, ordered) FROM v_kits":         {sale.OrderName, "ordered", at(0), at(1)},
		"SELECT concat_ws('|', panel, outcome, processed) FROM v_charges":             {"performance", "advanced", at(0)},
		"SELECT concat_ws('|', sender, topic, state, received) FROM v_deliveries":     {"shopify", "orders/paid", "done", at(1)},
		"SELECT concat_ws('|', event, at) FROM v_history WHERE event = 'kit.ordered'": {"kit.ordered", at(1) + ".000"},
		"SELECT concat_ws('|', kind, opened, closed) FROM v_problems":                 {"bad_address", at(2)},
	} {
		var row string
		if d.Must(db.QueryRow(query + " LIMIT 1").Scan(&row)); !slices.Equal(strings.Split(row, "|"), want) {
			t.Errorf("%s gives %s, want %q", query, row, want)
		}
	}
}
