package recipe

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"onekit/internal/journal"
	"onekit/internal/shopsim"
)

func (s *story) write(name string, data []byte) {
	if strings.HasSuffix(name, ".gz") {
		var packed bytes.Buffer
		writer, err := gzip.NewWriterLevel(&packed, gzip.BestCompression)
		s.Must(err)
		_, err = writer.Write(data)
		s.Must(err)
		s.Must(writer.Close())
		data = packed.Bytes()
	}
	s.Must(os.WriteFile(filepath.Join(*out, name), data, 0o644))
}

func (s *story) writeJSON(name string, value any) {
	data, err := json.MarshalIndent(value, "", "  ")
	s.Must(err)
	s.write(name, append(data, '\n'))
}

func (s *story) read(path string) []byte {
	data, err := os.ReadFile(path)
	s.Must(err)
	return data
}

func (s *story) column(query string, args ...any) (values []string) {
	db := s.openFile()
	defer db.Close()
	rows, err := db.Query(query, args...)
	s.Must(err)
	defer rows.Close()
	for rows.Next() {
		var value string
		s.Must(rows.Scan(&value))
		values = append(values, value)
	}
	s.Must(rows.Err())
	return values
}

func (s *story) save() {
	s.run("deliveries", "replay", s.column("SELECT max(id) FROM deliveries WHERE subject = 'order:' || ?", s.cases["ordered"].Order)[0])
	s.run("audit")
	s.run("backup", "backup.db")
	s.write("backup.sqlite.gz", s.read(filepath.Join(s.dir, "backup.db")))
	s.write("shop.sqlite.gz", s.read(s.Config.DB)) // the replay was the last writer, and emptied the log
	s.write("catalog.csv", []byte(shopsim.CatalogCSV()))

	s.writeJSON("manifest.json", map[string]any{
		"saved_at": time.Now().UTC(), "start_at": s.Config.StartAt, "tasso_url": s.TassoURL, "unverifiable_address": unverifiable,
		"cases": s.cases, "holds": s.coverage(),
	})
	s.writeJSON("vendors.json.gz", map[string]any{
		"tasso_patients": s.Tasso.Patients(), "tasso_orders": s.Tasso.Orders(), "shopify_orders": s.Shopify.Orders(),
		"recharge_subscriptions": s.Recharge.Subscriptions(), "recharge_charges": s.Recharge.Charges(),
	})
	s.writeJSON("reported.json.gz", map[string]any{
		"subscribers": s.list("subscribers"), "kits": s.list("kits"), "problems": s.list("problems"),
		"deliveries": s.list("deliveries"), "notifications": s.list("notifications"), "history": s.history(),
	})
	s.saveDocs()
}

// coverage lists the values that the file holds, and fails if it lacks one that the release has.
func (s *story) coverage() map[string][]string {
	var kinds []string
	for _, kind := range journal.Kinds() {
		kinds = append(kinds, string(kind))
	}
	holds := make(map[string][]string)
	for _, set := range []struct {
		name, query string
		want        []string
	}{
		{"kit_states", "state FROM kits", strings.Fields("waiting sending unconfirmed ordered held skipped cancelled")},
		{"kit_reasons", "reason FROM kits WHERE reason <> ''", strings.Fields(`awaiting_charge awaiting_order awaiting_listing behind_earlier_kit
			tasso_unavailable internal_error reply_lost interrupted no_subscriber no_charge bad_address likely_gift catalog_conflict tasso_refused
			possible_duplicate test_order before_start no_kit_line line_removed erased order_cancelled order_refunded line_refunded by_operator`)},
		{"rotation_outcomes", "outcome FROM processed_charges", strings.Fields(`advanced wrong_panel no_panel second_subscription no_rotation
			ambiguous_email superseded taken_back before_start`)},
		{"delivery_states", "state FROM deliveries", strings.Fields("pending done ignored unreadable")},
		{"channels_with_unsent", "channel FROM notifications WHERE done_at IS NULL", strings.Fields("alert_hook alert_email events customer_email shopify_tracking")},
		{"problem_kinds", "kind FROM problems", kinds},
		{"problem_kinds_only_closed", "kind FROM problems EXCEPT SELECT kind FROM problems WHERE closed_at IS NULL", nil},
	} {
		holds[set.name] = s.column("SELECT DISTINCT " + set.query + " ORDER BY 1")
		for _, value := range set.want {
			if !slices.Contains(holds[set.name], value) {
				s.T.Errorf("%s lacks %s", set.name, value)
			}
		}
	}
	return holds
}

// list returns every page of one of the binary's listings.
func (s *story) list(noun string) (all []json.RawMessage) {
	for cursor := "0"; cursor != ""; {
		var page map[string]json.RawMessage
		var items []json.RawMessage
		s.Must(json.Unmarshal(s.run(noun, "list", "--json", "--cursor", cursor), &page))
		s.Must(json.Unmarshal(page[noun], &items))
		all, cursor = append(all, items...), strings.Trim(string(page["next_cursor"]), `"`)
	}
	return all
}

// history returns each history row as the binary's explain shows it, by subject.
func (s *story) history() map[string][]map[string]string {
	all := make(map[string][]map[string]string)
	for _, subject := range s.column("SELECT DISTINCT subject FROM history") {
		var explained struct{ Timeline []map[string]string }
		s.Must(json.Unmarshal(s.run("explain", subject, "--json"), &explained))
		// A timeline also has deliveries, and the rows of related subjects.
		events := s.column("SELECT event FROM history WHERE subject = ?", subject)
		all[subject] = slices.DeleteFunc(explained.Timeline, func(entry map[string]string) bool {
			return entry["subject"] != subject || !slices.Contains(events, entry["event"])
		})
		if len(all[subject]) != len(events) {
			s.T.Errorf("explain shows %d of the %d history rows of %s", len(all[subject]), len(events), subject)
		}
	}
	return all
}

// saveDocs keeps the API's description, and every command and setting that the docs show.
func (s *story) saveDocs() {
	s.write("openapi.json.gz", s.read("../../docs/openapi.json"))
	pages, err := filepath.Glob("../../docs/*.md")
	s.Must(err)
	var commands, settings []string
	find := func(into *[]string, pattern, text string) {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
			*into = append(*into, strings.Join(strings.Fields(match[1]), " "))
		}
	}
	for _, page := range append(pages, "../../README.md") {
		text := string(s.read(page))
		find(&commands, "`onekit ([a-z][^`]*)`", text)
		blocks := regexp.MustCompile("(?s)```sh\n.*?```").FindAllString(text, -1)
		find(&commands, `(?m)^ *(?:onekit|go run \.) ([a-z].*?)(?: +#.*| > .*)?$`, strings.Join(blocks, "\n"))
		switch filepath.Base(page) {
		case "commands.md":
			var cells []string
			find(&cells, "(?m)^\\| (`.*?) \\|", text)
			find(&commands, "`([a-z][^`]*)`", strings.Join(cells, "\n"))
		case "settings.md":
			find(&settings, "`((?:ONEKIT|TASSO|SHOPIFY|RECHARGE|JOY)_[A-Z_]+)`", text)
		}
	}
	for name, lines := range map[string][]string{"commands.txt": commands, "settings.txt": settings} {
		slices.Sort(lines)
		s.write(name, []byte(strings.Join(slices.Compact(lines), "\n")+"\n"))
	}
}
