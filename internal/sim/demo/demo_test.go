package demo

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/internal/sim/shopsim"
	"onekit/tasso/tassosim"
)

func TestTheStoryKeepsEveryPromise(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	if err := Run(t.Context(), &out); err != nil {
		t.Fatalf("%v, after:\n%s", err, &out)
	}
	for _, want := range []string{"14 tests", "14 kits", "14 theirs", "13 swaps", "13 in turn", "Vitamin D Test is a kit of its own", "Requests that Tasso got for it: 1."} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the story lacks %q:\n%s", want, &out)
		}
	}
}

func TestLedgerCheckReportsBrokenPromises(t *testing.T) {
	t.Parallel()
	shop := shopsim.Start(time.Now)
	defer shop.Close()
	// Two kits of the wrong panel, and no swap.
	sale := shop.Checkout(shop.NewCustomer(), shopsim.Performance)
	patient := shop.Tasso.AddPatient(tassosim.Patient{})
	for range 2 {
		shop.Tasso.AddOrder(patient, shopsim.PanelProduct(shopsim.Energy, sale.Sex).Configuration)
	}
	var out strings.Builder
	if err := checkLedgers(shop, &out); !errors.Is(err, errBroken) || strings.Count(out.String(), "BROKEN") != 5 {
		t.Errorf("got %v, after:\n%s", err, &out)
	}
}

func TestLiveSignsInToAShopWithProblemsAndCleansUp(t *testing.T) {
	t.Parallel()
	ctx, stop := context.WithCancel(t.Context())
	printed, out := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		ended <- Live(ctx, out)
		out.Close()
	}()
	var link, details, database string
	for lines := bufio.NewScanner(printed); database == "" && lines.Scan(); {
		if line := strings.TrimSpace(lines.Text()); strings.HasPrefix(line, "http://") {
			link = line
		} else if strings.HasPrefix(line, "Details page") {
			details = line[strings.LastIndex(line, " ")+1:]
		} else if path, found := strings.CutPrefix(line, "Database"); found {
			database = strings.TrimSpace(path)
		}
	}
	go func() { _, _ = io.Copy(io.Discard, printed) }()

	overview, err := fetch(link)
	form, errDetails := fetch(details)
	stop()
	if !strings.Contains(form, "<form") {
		t.Errorf("the details page at %q is %q", details, form)
	}
	if err := errors.Join(err, errDetails, <-ended); err != nil {
		t.Fatal(err)
	}
	for _, kind := range []journal.Kind{journal.Unconfirmed, journal.NoSubscriber, journal.LikelyGift, journal.BadAddress, journal.KitTrouble, journal.ExtraKits} {
		if !strings.Contains(overview, "/runbook#"+string(kind)) {
			t.Errorf("no %s problem is open", kind)
		}
	}
	if strings.Contains(overview, "/runbook#"+string(journal.UnknownProduct)) {
		t.Error("the shop's bottle is an unknown product")
	}
	if _, err := os.Stat(filepath.Dir(database)); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the folder of %s is still there: %v", database, err)
	}
}

func fetch(link string) (string, error) {
	jar, _ := cookiejar.New(nil)
	response, err := (&http.Client{Jar: jar}).Get(link)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	return string(page), err
}
