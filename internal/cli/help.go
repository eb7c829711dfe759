package cli

import (
	"strings"

	"github.com/alecthomas/kong"
)

const examplesHeading = "Examples:"

// examples formats a command's examples for its help.
func examples(lines ...string) string {
	return examplesHeading + "\n\n  " + strings.Join(lines, "\n  ")
}

// shareExamples shows each subcommand those of its parent's examples that use it.
func shareExamples(parser *kong.Kong) error {
	for _, parent := range parser.Model.Children {
		for _, child := range parent.Children {
			var own []string
			for line := range strings.Lines(parent.Detail) {
				line = strings.TrimSpace(line)
				rest, ours := strings.CutPrefix(line+" ", "onekit "+parent.Name+" ")
				if ours && (strings.HasPrefix(rest, child.Name+" ") || child == parent.DefaultCmd && (rest == "" || rest[0] == '-')) {
					own = append(own, line)
				}
			}
			if len(own) > 0 && !strings.Contains(child.Detail, examplesHeading) {
				child.Detail = joinFilled("\n\n", child.Detail, examples(own...))
			}
		}
	}
	return nil
}

func describeFlag(value *kong.Value) string {
	if name := value.Tag.Get("setting"); name != "" {
		return value.Help + " ($" + name + ")"
	}
	return value.Help
}
