package notify

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestBadTemplateIsRefusedAtStart(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ file, text, want string }{
		{"shipped.txt", "Hello\n\nText", `shipped.txt must have "Subject: ..."`},
		{"shipped.txt", "Subject: Hello\n\n", `shipped.txt must have "Subject: ..."`},
		{"shipped.txt", "Subject: Hello\n\n{{if}}", "shipped.txt:3"},
		{"ordered.txt", "Subject: Hello\n\n{{.Panel}}", "Panel"},
		{"ordered.txt", "Subject: Hello\n\n{{if .Carrier}}{{.Number}}{{end}}", "Number"},
		{"shiped.txt", "Subject: Hello\n\nText", "has none of"},
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, test.file), []byte(test.text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := LoadTemplates(dir); !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%q gave %v, want %q", test.text, err, test.want)
		}
	}
}

func TestFieldCannotAddAHeader(t *testing.T) {
	t.Parallel()
	parsed, err := parseTemplate("ordered.txt", "Subject: Hello {{.FirstName}}\n\nText")
	if err != nil {
		t.Fatal(err)
	}
	subject, body, err := parsed.render(templateFields{FirstName: "Ada\r\nCc: bo@example.com\n\nMore"})
	if subject != "Hello Ada Cc: bo@example.com More" || body != "Text\n" || err != nil {
		t.Errorf("got %q, %q, %v", subject, body, err)
	}
}
