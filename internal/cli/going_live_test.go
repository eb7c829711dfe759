package cli_test

import (
	"bufio"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"onekit/internal/cli"
	"onekit/internal/sim/shopsim"
	"onekit/recharge/rechargesim"
	"onekit/server/admin"
	"onekit/server/doctor"
	"onekit/tasso/tassosim"
)

var (
	subscriberCount = flag.Int("subscribers", 200, "how many subscribers TestGoingLive takes over")
	binary          = flag.String("binary", "", "the onekit that TestGoingLive runs, in place of this process")
)

// newcomer is a terminal that runs only the commands that docs/going-live.md shows.
type newcomer struct {
	*terminal
	page string
}

func (n newcomer) exec(ctx context.Context, line string, stdout, stderr io.Writer) (code int) {
	command, _, _ := strings.Cut(strings.TrimSuffix(line, " --json"), " --note")
	n.says(n.page, "onekit "+command)
	if *binary == "" {
		return cli.Run(ctx, cli.Process{Args: strings.Fields(line), Getenv: func(string) string { return "" }, Stdout: stdout, Stderr: stderr})
	}
	process := exec.CommandContext(ctx, *binary, strings.Fields(line)...)
	process.Env, process.Stdout, process.Stderr = []string{}, stdout, stderr
	process.Cancel = func() error { return process.Process.Signal(os.Interrupt) }
	_ = process.Run() // the code says how it went
	return process.ProcessState.ExitCode()
}

func (n newcomer) types(line string) string {
	n.t.Helper()
	var stdout, stderr strings.Builder
	if code := n.exec(n.t.Context(), line, &stdout, &stderr); code != 0 {
		n.t.Fatalf("onekit %s exited with %d:\n%s%s", line, code, &stdout, &stderr)
	}
	return stdout.String()
}

func shown[T any](n newcomer, line string) (result T) {
	n.t.Helper()
	var stdout strings.Builder
	n.exec(n.t.Context(), line+" --json", &stdout, &stdout)
	if err := json.NewDecoder(strings.NewReader(stdout.String())).Decode(&result); err != nil {
		n.t.Fatalf("onekit %s printed %s", line, &stdout)
	}
	return result
}

// wantDoctor ends the test unless exactly these checks fail, apart from the machine's own disk.
func (n newcomer) wantDoctor(want ...string) {
	n.t.Helper()
	checks := slices.DeleteFunc(shown[[]doctor.Check](n, "doctor"), func(c doctor.Check) bool { return c.Verdict != doctor.Failed || c.Name == "disk" })
	if !slices.EqualFunc(checks, want, func(c doctor.Check, name string) bool { return c.Name == name }) {
		n.t.Fatalf("these checks failed: %+v; want %v", checks, want)
	}
}

// serve runs the service until the test ends, and returns its address.
func (n newcomer) serve() string {
	log, logged := io.Pipe()
	code := make(chan int, 1)
	go func() { code <- n.exec(n.t.Context(), "serve", io.Discard, logged); logged.Close() }()
	n.t.Cleanup(func() {
		if code := <-code; code != 0 {
			n.t.Errorf("the service exited with %d", code)
		}
	})
	for lines := bufio.NewScanner(log); lines.Scan(); {
		var entry struct{ Webhooks string }
		if json.Unmarshal(lines.Bytes(), &entry) == nil && entry.Webhooks != "" {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return "http://" + entry.Webhooks
		}
		n.t.Log(lines.Text())
	}
	n.t.Fatal("the service did not start")
	return ""
}

// watch runs `onekit status` until it shows what is awaited. The service keeps real time here.
func (n newcomer) watch(done func(admin.Status) bool) {
	n.t.Helper()
	patience := time.After(time.Minute + time.Duration(*subscriberCount)*100*time.Millisecond)
	for tick := time.Tick(100 * time.Millisecond); ; {
		status := shown[admin.Status](n, "status")
		if status.Undispatched.Count == 0 && done(status) {
			return
		}
		select {
		case <-tick:
		case <-patience:
			n.t.Fatalf("the status stays at %+v", status)
		}
	}
}

// member is a subscriber as the previous system knows them.
type member struct {
	shopsim.Customer
	subscription int64
	patient      string
	panels       []string
	first        int // the position that they began at
	bills        int
}

func (m *member) product(bill int) shopsim.Product {
	return shopsim.PanelProduct(m.panels[(m.first+bill)%len(m.panels)], m.Sex)
}

// previousSystem ships and swaps until the cut-over.
type previousSystem struct {
	*shopsim.Shop
	members []*member
	kits    string // its export
}

func (p *previousSystem) enrol() *member {
	n, panels := len(p.members), shopsim.Panels()
	if n%4 == 0 {
		slices.Reverse(panels)
	}
	m := &member{Customer: p.NewCustomer(), panels: panels, first: n % 3}
	m.subscription, m.patient = p.Subscribe(m.Customer, panels[m.first]), p.Tasso.AddPatient(tassosim.Patient{SubjectID: fmt.Sprint("legacy-", n)})
	p.members = append(p.members, m)
	return m
}

func (p *previousSystem) renew(m *member, status string) shopsim.Sale {
	sale := p.Renew(m.subscription)
	m.bills++
	kit := p.Tasso.AddOrder(m.patient, sale.Configuration)
	if p.Tasso.SetStatus(kit, status); status != "resultsReady" {
		p.kits += fmt.Sprintf("%d,%s\n", sale.OrderID, kit)
	}
	next := m.product(m.bills)
	p.Recharge.UpdateSubscription(m.subscription, func(s *rechargesim.Subscription) { s.Variant, s.SKU = next.Variant, next.SKU })
	return sale
}

func (p *previousSystem) subscribers() string {
	var csv strings.Builder
	csv.WriteString("shopify_customer_id,email,first_name,last_name,date_of_birth,sex,rotation_order,next_panel,cycle,recharge_subscription_id,tasso_patient_id\n")
	for _, m := range p.members {
		fmt.Fprintf(&csv, "%d,%s,%s,%s,%s,%s,%s,%s,2,%d,%s\n", m.ID, m.Email, m.FirstName, m.LastName, m.DateOfBirth, m.Sex,
			strings.Join(m.panels, "|"), m.product(m.bills).Panel, m.subscription, m.patient)
	}
	return csv.String()
}

// wantOneKitPerBill wants one kit of the right panel for each bill, and the next panel on each subscription.
func (p *previousSystem) wantOneKitPerBill(t *testing.T) {
	shipped := make(map[string][]string)
	for _, order := range p.Tasso.Orders() {
		shipped[order.PatientID] = append(shipped[order.PatientID], order.Configuration)
	}
	for _, m := range p.members {
		var want []string
		for bill := range m.bills {
			want = append(want, m.product(bill).Configuration)
		}
		if held, _ := p.Recharge.Subscription(m.subscription); !slices.Equal(shipped[m.patient], want) || held.SKU != m.product(m.bills).SKU {
			t.Fatalf("customer %d was shipped %v and holds %s; want %v and %s", m.ID, shipped[m.patient], held.SKU, want, m.product(m.bills).SKU)
		}
	}
	if orders, sales, patients := len(p.Tasso.Orders()), len(p.Sales()), len(p.Tasso.Patients()); orders != sales || patients != len(p.members) {
		t.Errorf("Tasso has %d orders for %d sales, and %d patients for %d people", orders, sales, patients, len(p.members))
	}
}

func TestGoingLive(t *testing.T) {
	n := newcomer{terminal: newTerminal(t)}
	n.page = n.read("../../docs/going-live.md")
	t.Chdir(t.TempDir())
	var daysAgo atomic.Int64
	old := &previousSystem{kits: "shopify_order_id,tasso_order_id\n"}
	old.Shop = shopsim.Start(func() time.Time { return time.Now().AddDate(0, 0, -int(daysAgo.Load())) })
	t.Cleanup(old.Close)
	daysAgo.Store(20)
	size := *subscriberCount
	if testing.Short() {
		size = 30
	}
	for i := range size {
		old.renew(old.enrol(), []string{"atLab", "resultsReady", "resultsReady"}[i%3])
	}
	tenth := len(old.members) / 10

	// Steps 1 to 4. A tenth renew after the export, which leaves it stale.
	n.types("init")
	set := func(name, value string) { n.write(".env", n.read(".env")+name+"='"+value+"'\n") }
	for name, value := range old.Env() {
		set(name, value)
	}
	for name, value := range map[string]string{
		"ONEKIT_PUBLIC_URL": "https://kits.example.com", "ONEKIT_LISTEN": "127.0.0.1:0", "ONEKIT_ADMIN_LISTEN": "127.0.0.1:0", "ONEKIT_LOG_FORMAT": "json",
		"TASSO_RATE": "100000", "RECHARGE_RATE": "100000", "TASSO_POLL_EVERY": fmt.Sprint(*subscriberCount, "ms"), "ONEKIT_RETRY_BASE": "100ms",
	} {
		set(name, value)
	}
	_, rows, _ := strings.Cut(shopsim.CatalogCSV(), "\n")
	n.write("catalog.csv", n.read("catalog.csv")+rows)
	n.write("subscribers.csv", old.subscribers())
	daysAgo.Store(1)
	for _, m := range old.members[:tenth] {
		old.renew(m, "inTransitToPatient")
	}
	daysAgo.Store(0)
	n.types("subscribers import subscribers.csv --dry-run")
	began := time.Now()
	n.says(n.types("subscribers import subscribers.csv"), fmt.Sprint(len(old.members), " added"))
	t.Logf("importing %d subscribers took %v", len(old.members), time.Since(began))
	n.wantDoctor("webhooks")

	// Step 5. While both systems run, another tenth renew and one person signs up.
	set("ONEKIT_SEND_AFTER", "0s") // the service keeps real time here
	set("ONEKIT_START_AT", time.Now().UTC().Format(time.RFC3339))
	n.types("pause --note cut-over")
	address := n.serve()
	deliver := func(sale shopsim.Sale) {
		for _, webhook := range sale.Webhooks {
			if status, err := webhook.Post(t.Context(), address); status != http.StatusOK {
				t.Fatalf("%s was answered %d, %v", webhook.Topic(), status, err)
			}
		}
	}
	n.types("webhooks sync")
	n.wantDoctor()
	n.watch(func(s admin.Status) bool { return s.LastDesyncSweep != 0 })
	for _, m := range append(slices.Clone(old.members[tenth:2*tenth]), old.enrol()) {
		deliver(old.renew(m, "pendingFulfillment"))
	}

	// Step 6. Another tenth renew while neither system ships.
	for _, m := range old.members[2*tenth : 3*tenth] {
		deliver(old.Renew(m.subscription))
		m.bills++
	}
	theirs := len(old.Tasso.Orders())
	n.write("kits.csv", old.kits)
	n.write("subscribers.csv", old.subscribers())
	n.types("kits import kits.csv")
	n.says(n.types("subscribers import subscribers.csv"), "1 added, 0 updated")
	n.types("kits list --stage waiting")
	n.watch(func(s admin.Status) bool { return s.UnsentKits.Count == tenth })
	if len(old.Tasso.Orders()) != theirs || len(old.Recharge.Swaps()) > 0 {
		t.Fatal("onekit ordered or swapped while it was paused")
	}
	n.types("resume --note cut-over")
	// Every kit is ordered and has a status from Tasso, and every swap is made.
	settled := func(s admin.Status) bool {
		for _, stage := range s.Stages {
			if stage.Kits > 0 && stage.Status == "" {
				return false
			}
		}
		return s.SwapsDue.Count == 0
	}
	n.watch(settled)
	old.wantOneKitPerBill(t)

	// Everyone's next renewal, and step 7.
	began = time.Now()
	for _, m := range old.members {
		deliver(old.Renew(m.subscription))
		m.bills++
	}
	n.watch(settled)
	t.Logf("%d renewals took %v; Tasso has %d orders, %d of them the previous system's", len(old.members), time.Since(began), len(old.Tasso.Orders()), theirs)
	old.wantOneKitPerBill(t)
	n.says(n.types("problems"), "No open problems")
	n.types("audit")
}
