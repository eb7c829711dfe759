package journal

import (
	"fmt"
	"regexp"
	"strings"
)

// Message is one text in two wordings. The command line, the API and alerts name
// the command to run. A page has a button for that, and never shows a command.
type Message struct{ Text, Page string }

var wordings = regexp.MustCompile(`<([^<|>]*)\|([^<|>]*)>`)

// Messagef formats a message. In the format, and never in the arguments, <a|b> is a in Text and b in Page.
// If Page uses only some of the arguments, the format must number them, as in %[1]d.
func Messagef(format string, args ...any) Message {
	render := func(wording string) string {
		chosen := wordings.ReplaceAllString(format, wording)
		if len(args) == 0 || !strings.Contains(chosen, "%") {
			return chosen
		}
		return fmt.Sprintf(chosen, args...)
	}
	return Message{render("$1"), render("$2")}
}

func (m Message) String() string { return m.Text }

// MarshalText gives JSON the wording that names commands.
func (m Message) MarshalText() ([]byte, error) { return []byte(m.Text), nil }

// UnmarshalText reads what MarshalText wrote.
func (m *Message) UnmarshalText(text []byte) error {
	m.Text = string(text)
	return nil
}
