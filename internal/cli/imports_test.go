package cli_test

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"onekit/internal/sim/shopsim"
	"onekit/server"
	"onekit/server/admin"
)

// newTerminalWithCatalog has no credentials and no database yet.
func newTerminalWithCatalog(t *testing.T) *terminal {
	s := newTerminal(t)
	s.env["ONEKIT_DB"], s.env["ONEKIT_CATALOG"] = filepath.Join(t.TempDir(), "onekit.db"), s.file("catalog.csv", shopsim.CatalogCSV())
	return s
}

const (
	exportHeader = "shopify_customer_id,email,first_name,last_name,phone,date_of_birth,sex,rotation_order,position,cycle,next_panel," +
		"recharge_subscription_id,tasso_patient_id\n"
	twoSubscribers = exportHeader +
		"gid://shopify/Customer/11,ada@example.com,Ada,O'Mock,'+12025550100,1985-03-24,female,performance|energy,1,2,energy,501,patient-1\n" +
		"gid://shopify/Customer/12,,Søren,Sample,,1971-11-02,male,,,,,,\n"
)

func TestFilesAsPeopleSaveThemImportAlike(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		"an export": twoSubscribers,
		"a spreadsheet's": "\uFEFFOur subscribers;;\r\n\r\nNotes;Customer ID;E-mail;FIRST NAME;Surname;Phone;DOB;Sex;Panels;Next panel;Cycle;Subscription ID;Patient ID\r\n" +
			"x;'11; ada@example.com ;Ada;O'Mock;+12025550100;24/03/1985;F;Performance, Energy;ENERGY;2.0;501;patient-1\r\n;;;\r\n" +
			";12;;Søren;Sample;;02/11/1971;m\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newTerminalWithCatalog(t)
			file := s.file("subscribers.csv", text)
			s.says(s.ok("subscribers", "import", file, "--dry-run"), "2 added", "dry run")
			if _, err := os.Stat(s.env["ONEKIT_DB"]); err == nil {
				t.Error("a dry run made a database")
			}
			s.says(s.ok("subscribers", "import", file), "2 added, 0 updated, 0 unchanged")
			history := s.ok("explain", 11)
			s.says(s.ok("subscribers", "import", file), "0 added, 0 updated, 2 unchanged")
			s.says(s.ok("subscribers", "import", s.file("more.csv", "customer id,sex\n12,F\n13,F\n"), "--dry-run"), "1 added, 1 updated")
			if got := s.ok("subscribers", "export"); got != twoSubscribers || s.ok("explain", 11) != history {
				t.Errorf("the history grew, or the export is\n%s", got)
			}
		})
	}
}

func TestShopifysExportFillsInContactsAndKeepsTheRest(t *testing.T) {
	t.Parallel()
	s := newTerminalWithCatalog(t)
	s.ok("subscribers", "import", s.file("ours.csv", twoSubscribers))
	s.stdin = "Customer ID,First Name,Last Name,Email,Accepts Email Marketing,Default Address Address1,Default Address Zip,Default Address Phone,Phone,Note,Tags\n" +
		"'11,Ada,Example,,yes,1 Sample Avenue,'02139,'+12025550199,,\"two\nlines\",\"a, b\"\n"
	s.says(s.ok("subscribers", "import", "-"), "1 updated", "Columns read: shopify_customer_id, email, first_name, last_name, phone.")
	if got, want := s.ok("subscribers", "export"), strings.Replace(twoSubscribers, "O'Mock", "Example", 1); got != want {
		t.Errorf("the export is\n%s", got)
	}
}

func TestAnImportNeverMovesARotationAndSaysSo(t *testing.T) {
	t.Parallel()
	s := newTerminalWithCatalog(t)
	file := s.file("ours.csv", twoSubscribers)
	s.ok("subscribers", "import", file)
	s.ok("subscribers", "set-next", 11, "performance")
	s.says(s.ok("subscribers", "import", file), "2 unchanged", "than the file's: 1", "set-next")
	s.says(s.ok("subscribers", "show", 11), "next is performance")
}

func TestABadFileImportsNothingAndEveryBadRowIsNamed(t *testing.T) {
	t.Parallel()
	s := newTerminalWithCatalog(t)
	text := "customer id,email,dob,sex,rotation,position,subscription id\n1,,,,energy,,501\n"
	var wants []any
	for i, bad := range [][2]string{
		{"8.2E+17", "shopify_customer_id: a spreadsheet shortened"},
		{"3,nobody", `email: "nobody"`},
		{"4,,3/4/85", `date_of_birth "3/4/85" has a two-digit year`},
		{"5,,03/04/1985", `date_of_birth "03/04/1985" could have the day or the month first`},
		{"6,,2999-01-01", "date_of_birth:"},
		{"7,,,x", "sex:"},
		{"8,,,,sleep", "rotation_order: the catalog has no panel"},
		{"9,,,,energy,1", "position: 1 is not from 0 to 0"},
		{"10,,,,energy,,501", "that Recharge subscription is another subscriber's"},
		{"1,,,F,energy,,501", "customer 1 is also on line 2"},
		{"12,,,,energy,longevity,0,502", "the row has 8 cells"},
		{"13,,,,,2", "position and next_panel need a rotation_order"},
		{",a@example.com", "shopify_customer_id: the id is empty"},
	} {
		text, wants = text+bad[0]+"\n", append(wants, fmt.Sprintf("\nline %d: %s", i+3, bad[1]))
	}
	message := s.fails("subscribers", "import", s.file("bad.csv", text))
	if s.says(message, wants...); strings.Count(message, "\nline ") != len(wants) || s.ok("subscribers", "export") != exportHeader {
		t.Errorf("a row was imported, or blamed twice:\n%s", message)
	}
}

func TestAnExportRunsNoFormulaAndImportsUnchanged(t *testing.T) {
	t.Parallel()
	from, to := newTerminalWithCatalog(t), newTerminalWithCatalog(t)
	for i, name := range []string{"=1+1", "+1", "-1", "@SUM(A1)", "'=1", "'t Hooft", `"Doc", Jr; =2`, "＝1"} {
		from.ok("subscribers", "set", 820982911946154000+i*1000, "--first-name="+name, "--last-name=\t"+name, "--phone", "+12025550100",
			"--rotation", "energy", "--subscription", 820982911946154000+i*1000)
	}
	export := from.ok("subscribers", "export")
	rows, err := csv.NewReader(strings.NewReader(export)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows {
		for _, cell := range row {
			if strings.TrimLeft(cell, "=+-@＝\t\r") != cell {
				t.Errorf("%q would run", cell)
			}
		}
	}
	file := from.file("export.csv", export)
	from.says(from.ok("subscribers", "import", file), "0 added, 0 updated, 8 unchanged")
	to.ok("subscribers", "import", file)
	if got, want := to.ok("subscribers", "--json"), from.ok("subscribers", "--json"); got != want {
		t.Errorf("a new database has\n%s\nwant\n%s", got, want)
	}
}

func TestImportedKitsAreFollowedAndNeverSent(t *testing.T) {
	t.Parallel()
	for _, webhooks := range []string{"before", "after", "never"} {
		t.Run("webhooks "+webhooks, func(t *testing.T) {
			t.Parallel()
			d := newFixture(t)
			buyer := d.NewSubscriber()
			if webhooks == "never" {
				d.Clock.Advance(-aDay)
			}
			sale := d.Checkout(buyer, shopsim.Performance)
			theirs := d.shipByHand(sale)
			d.Clock.Advance(aDay)
			d.ok("pause")
			if webhooks == "before" {
				d.Sell(sale)
			}
			file := d.file("kits.csv", fmt.Sprintf("Order ID;Tasso Order\r\n'%d;%s\r\n", sale.OrderID, theirs))
			d.says(d.ok("kits", "import", file, "--dry-run"), "1 added")
			d.says(d.ok("kits", "import", file), "1 added")
			d.ok("resume")
			if webhooks == "after" {
				d.Sell(sale)
			}
			d.Tasso.SetStatus(theirs, "atLab")
			d.Live(2, time.Hour)
			d.says(d.ok("kits", "import", file), "0 added, 0 updated, 1 unchanged")
			d.says(d.ok("kits", "retry", sale.OrderID), "Already done")
			d.Run(server.Sweep)

			d.WantOrders(1)
			if kits := asJSON[admin.Matches](d.terminal, "search", buyer.Email).Kits; len(kits) != 1 || kits[0].Status != "AT_LAB" {
				t.Errorf("the subscriber's kits are %+v", kits)
			}
			d.WantProblems()
			d.WantAudit()
		})
	}
}

func TestABadKitFileImportsNothing(t *testing.T) {
	t.Parallel()
	d := newFixture(t)
	sent := d.subscribed()
	text := fmt.Sprintf("shopify_order_id,tasso_order_id\n71,a\n71,b\n72,a\n73,\n#1042,c\n%s,d\n%d,e\n74,8.2E+17\n", sent.OrderName[1:], sent.OrderID)
	d.says(d.fails("kits", "import", d.file("kits.csv", text)),
		"line 3: order 71 is also on line 2", "line 4: Tasso order a is already kit 71", "line 5: tasso_order_id",
		"line 6: shopify_order_id: #1042 is an order's name", "line 7: shopify_order_id: "+sent.OrderName[1:]+" is an order's name",
		"line 8: kit ", "line 9: tasso_order_id")
	d.fails("kits", "show", 71)
}

func TestALongIDMayEndInZerosIfItsColumnWasNotRounded(t *testing.T) {
	t.Parallel()
	s := newTerminalWithCatalog(t)
	s.stdin = "order id,tasso id\n820982911946154000,a\n820982911946155000,b\n"
	s.says(s.fails("kits", "import", "-"), "line 2", "line 3", "looks rounded")
	s.stdin += "820982911946154508,c\n"
	s.says(s.ok("kits", "import", "-"), "3 added")
}
