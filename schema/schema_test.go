package schema

import (
	"database/sql"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// sqlToken matches a comment, a string, a word or a sign.
var sqlToken = regexp.MustCompile(`--.*|'[^']*'|\w+|\S`)

// definitions returns the SQL of each table, index, trigger and view, without its comments and layout.
func definitions(t *testing.T, db *sql.DB) map[string]string {
	t.Helper()
	rows, err := db.QueryContext(t.Context(), "SELECT name, sql FROM sqlite_schema WHERE name NOT GLOB 'sqlite_*' AND name <> 'goose_db_version'")
	must(t, err)
	defer rows.Close()
	found := make(map[string]string)
	for rows.Next() {
		var name, text string
		must(t, rows.Scan(&name, &text))
		for _, token := range sqlToken.FindAllString(text, -1) {
			if !strings.HasPrefix(token, "--") {
				found[name] += token + " "
			}
		}
	}
	must(t, rows.Err())
	return found
}

func TestTheMigrationsLeadToTheSchemaFile(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("schema.sql")
	must(t, err)
	written, err := sql.Open("sqlite", tempPath(t))
	must(t, err)
	defer written.Close()
	_, err = written.ExecContext(t.Context(), string(text))
	must(t, err)

	migrated, err := sql.Open("sqlite", mustOpen(t, tempPath(t), Serve).Path())
	must(t, err)
	defer migrated.Close()
	if diff := cmp.Diff(definitions(t, written), definitions(t, migrated)); diff != "" {
		t.Errorf("(-schema.sql +the migrations):\n%s", diff)
	}
}
