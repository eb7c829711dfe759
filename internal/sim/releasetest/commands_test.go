package releasetest

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// script uses every command and flag of the released docs, on the released file. See expand for the braces.
const script = `
version
demo
init
webhooks sync
webhooks list
doctor
status
search customer9@example.com
explain {ordered.name}
explain customer9@example.com
explain service:onekit
problems
problems list --kind bad_address
kits list --stage waiting
kits show {replaced}-2
subscribers list
subscribers show {ordered.customer} --json
subscribers export
deliveries list --sender shopify --topic orders/paid --state done --cursor 100
deliveries show 100
notifications --unsent --channel events
notifications list --unsent
audit
audit --repair
backup copy.db
audit --db copy.db
backup --redact incident.db
explain --db incident.db {ordered.name}
pause --note cut-over
subscribers import subscribers.csv --dry-run
subscribers import subscribers.csv
kits import kits.csv
resume --note done
kits retry {test_order} --by support-desk
kits retry {order_refunded} --despite order_refunded
kits retry --reason tasso_refused
kits retry --sku BOTTLE
kits address {bad_address} --line1 Main --city Provo --state UT --zip 84604
kits assign {likely_gift} {unpaid.customer}
kits link {possible_duplicate} {possible_duplicate.candidate}
kits resend {unconfirmed_not_at_tasso} --yes
kits cancel {no_charge} --note refunded
kits replace {kit_trouble}
kits extra {extra_open}
kits extra {extra_open} --unit 3
subscribers set {no_subscriber.customer} --sex female --phone=
subscribers set {ambiguous_email.customer} --subscription 410999999
subscribers set-next {ordered.customer} energy
subscribers erase {cycle_two_cancelled.customer} --yes
problems resolve {problem} --note done
problems resolve --kind wrong_panel --note told
deliveries replay 100
notifications resend 1
notifications drop {unsent}
restore copy.db
`

var placeholder = regexp.MustCompile(`\{[a-z_.]+\}`)

// expand fills in {CASE} with a case's order id, and {CASE.name}, {CASE.customer} and {CASE.candidate}
// with its other values. {problem} is the id of an open problem, and {unsent} that of an unsent notification.
func (s *shop) expand(text string) string {
	s.T.Helper()
	released := s.reported()
	values := map[string]string{
		"problem": released.Problems[slices.IndexFunc(released.Problems, func(p problem) bool { return p.Kind == "webhook_restored" })].ID,
		"unsent":  released.Notifications[slices.IndexFunc(released.Notifications, func(n notification) bool { return n.DoneAt == "" })].ID,
	}
	for name, c := range s.Cases {
		values[name], values[name+".name"], values[name+".customer"], values[name+".candidate"] = c.Order, c.OrderName, c.Customer, c.Candidate
	}
	return placeholder.ReplaceAllStringFunc(text, func(match string) string {
		value := values[strings.Trim(match, "{}")]
		if value == "" {
			s.T.Fatalf("the manifest has no %s", match)
		}
		return value
	})
}

const (
	subscribersCSV = "shopify_customer_id,email,first_name,last_name,phone,date_of_birth,sex,rotation_order,position,cycle,next_panel,recharge_subscription_id,tasso_patient_id\n" +
		"7012345678902,imported@example.com,Sam,Sample,,1990-04-12,female,performance|longevity|energy,1,2,longevity,,\n"
	kitsCSV = "shopify_order_id,tasso_order_id\n5501234567890,order-555555\n"
)

// The test is not parallel, because the docs' commands name files in the working folder.
func TestTheReleasedCommandsStillRun(t *testing.T) {
	s := newShop(t)
	s.Start() // the first start gives the old orders their units
	s.Drain()
	s.Stop()
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("subscribers.csv", []byte(subscribersCSV), 0o600))
	must(t, os.WriteFile("kits.csv", []byte(kitsCSV), 0o600))
	maps.Copy(s.env, map[string]string{
		"ONEKIT_ADMIN_TOKEN": s.Config.AdminToken, "ONEKIT_LISTEN": "127.0.0.1:0", "ONEKIT_ADMIN_LISTEN": "127.0.0.1:0",
		"ONEKIT_PUBLIC_URL": "https://kits.example.com", "ONEKIT_BACKUP_EVERY": "0", "ONEKIT_LOG_FORMAT": "json",
		"TASSO_RATE": "10000", "RECHARGE_RATE": "10000",
		"GOMEMLIMIT": "off", // or serve would limit the memory of the other tests
	})

	for line := range strings.Lines(s.expand(strings.TrimSpace(script))) {
		if len(s.run(strings.Fields(line)...)) == 0 {
			t.Errorf("onekit %s printed nothing", line)
		}
	}
	s.wantConsole("console")
	s.whileRunning(`"webhooks":"([^"]+)"`, func(address string) { s.browse("http://" + address + "/healthz") }, "serve")
}

func TestTheScriptHasEveryReleasedCommandAndFlag(t *testing.T) {
	t.Parallel()
	command := regexp.MustCompile(`^(?:(?:kits|subscribers|problems|deliveries|notifications|webhooks) )?[a-z-]*`)
	flag := regexp.MustCompile(`--[a-z][a-z0-9-]*`)
	lines := append(strings.Split(script, "\n"), "console", "serve")
	for documented := range strings.Lines(string(pinned(t, "commands.txt"))) {
		name := strings.TrimRight(command.FindString(documented), " ")
		name, _, _ = strings.Cut(name, " --")
		for _, word := range append(flag.FindAllString(documented, -1), name) {
			if !slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line+" ", name+" ") && strings.Contains(line, word) }) {
				t.Errorf("the script lacks %s of: %s", word, documented)
			}
		}
	}
}

func TestTheReleasedSettingsAreStillKnown(t *testing.T) {
	t.Parallel()
	help := newShop(t).run("serve", "--help")
	for setting := range strings.FieldsSeq(string(pinned(t, "settings.txt"))) {
		if !regexp.MustCompile(`\b` + setting + `\b`).Match(help) {
			t.Errorf("onekit serve --help lacks %s", setting)
		}
	}
}
