package cli

import (
	_ "embed"
	"strings"

	"github.com/alecthomas/kong"

	"onekit/server/admin"
)

//go:embed examples.txt
var examples string

// addExamples ends each command's help with the examples that use it.
func addExamples(parser *kong.Kong) error {
	lines := strings.Split(examples, "\n")
	for _, action := range admin.KitActions {
		for _, arguments := range action.Examples {
			lines = append(lines, "onekit kits "+action.Name+" "+arguments)
		}
	}
	for _, parent := range parser.Model.Children {
		for _, command := range append([]*kong.Node{parent}, parent.Children...) {
			own := []string{"Examples:\n"}
			for _, line := range lines {
				_, rest, ours := strings.Cut(line+" ", "onekit "+parent.Name+" ")
				if ours && (command == parent || strings.HasPrefix(rest, command.Name+" ") || command == parent.DefaultCmd && (rest == "" || rest[0] == '-')) {
					own = append(own, line)
				}
			}
			command.Detail = joinFilled("\n\n", command.Detail, strings.Join(own, "\n  "))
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
