package admin_test

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"onekit/fulfillment"
	"onekit/internal/cli"
	"onekit/internal/journal"
	"onekit/server/admin"
)

var (
	command = regexp.MustCompile("`onekit ([^`]*)`")
	flag    = regexp.MustCompile(`--[a-z]\S*`)
)

// wantNoCommand also finds markup or a format that was left over.
func wantNoCommand(t *testing.T, page string) {
	t.Helper()
	if regexp.MustCompile("`onekit |--[a-z]|%!|\\{[A-Z]*\\}|<[^>]*\\|").MatchString(page) {
		t.Errorf("a page would show %q", page)
	}
}

// wantRealCommands checks the subcommands and flags of each command in a text against the command line's help.
func wantRealCommands(t *testing.T, text string) {
	t.Helper()
	for _, match := range command.FindAllStringSubmatch(text, -1) {
		words := strings.Fields(regexp.MustCompile(`^([a-z][a-z-]* )+`).FindString(match[1] + " "))
		var help bytes.Buffer
		cli.Run(t.Context(), cli.Process{Args: append(words, "--help"), Getenv: func(string) string { return "" }, Stdout: &help, Stderr: &help})
		for _, want := range append(flag.FindAllString(match[1], -1), "Usage: onekit "+strings.Join(words, " ")+" ") {
			if len(words) == 0 || !strings.Contains(help.String(), want) {
				t.Errorf("%s: the help lacks %q:\n%s", match[0], want, &help)
			}
		}
	}
}

func TestEveryKindHasAdviceThatNamesRealCommandsAndNoneOnAPage(t *testing.T) {
	t.Parallel()
	for _, info := range journal.KindTable() {
		advice := info.Kind.Advice(journal.Order(1042))
		if info.Title == "" || info.Meaning == "" || advice.Text == "" || advice.Page == "" {
			t.Errorf("the entry of %s is incomplete", info.Kind)
		}
		for _, message := range append(info.Runbook(), advice) {
			wantRealCommands(t, message.Text)
			wantNoCommand(t, message.Page)
		}
		if info.Event != strings.Contains(advice.Text+info.Notes, "resolve this problem") {
			t.Errorf("the advice of %s must say to resolve it only if that closes it", info.Kind)
		}
		if held := fulfillment.Reason(info.Kind).Text() != ""; held && strings.Contains(strings.ReplaceAll(info.Next, "{KIT}", ""), "{") {
			t.Errorf("the subject of %s is a kit, and its advice takes it for something else", info.Kind)
		}
		for _, step := range info.Steps {
			if _, isAction := admin.FindKitAction(step); isAction && !strings.Contains(advice.Text, "`onekit kits "+step+" 1042") {
				t.Errorf("%s has a button for %s, and its next step does not name that command", info.Kind, step)
			}
		}
	}
}

func TestEveryActionHasRealExamplesAndALineInTheManual(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../docs/commands.md")
	for _, action := range admin.KitActions {
		if !bytes.Contains(manual, []byte("| `kits "+action.Name+" KIT")) || len(action.Examples) == 0 {
			t.Errorf("%s has no example, or no line in docs/commands.md (%v)", action.Name, err)
		}
		for _, example := range action.Examples {
			wantRealCommands(t, "`onekit kits "+action.Name+" "+example+"`")
		}
	}
}

// The source is read so that a rare refusal is checked as well as a common one.
func TestNoMessageThatCanReachAPageNamesACommandThere(t *testing.T) {
	t.Parallel()
	var withCommands int
	for _, folder := range []string{".", "../console", "../ingest", "../privacy", "../../fulfillment", "../../rotation"} {
		names, _ := filepath.Glob(folder + "/*.go")
		for _, name := range names {
			file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
			if err != nil {
				t.Fatal(err)
			}
			for node := range ast.Preorder(file) {
				if literal, ok := node.(*ast.BasicLit); ok && command.MatchString(literal.Value) && !strings.HasSuffix(name, "_test.go") {
					format, _ := strconv.Unquote(literal.Value)
					message := journal.Messagef(format)
					withCommands++
					wantRealCommands(t, message.Text)
					wantNoCommand(t, message.Page)
					if verbs := strings.Count(message.Page, "%"); verbs > 0 && verbs != strings.Count(message.Text, "%") && !strings.Contains(message.Page, "%[") {
						t.Errorf("%s: %s must number its arguments", name, literal.Value)
					}
				}
			}
		}
	}
	if withCommands == 0 {
		t.Error("no message names a command at all")
	}
}
