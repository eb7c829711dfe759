package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/joho/godotenv"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const dotenvFile = ".env"

// settingsResolver gives each flag that has a `setting` tag its value from the
// environment, then from .env. An empty value counts as unset.
func settingsResolver(getenv func(string) string) (kong.Resolver, error) {
	dotenv, err := readDotenv()
	return kong.ResolverFunc(func(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
		name := flag.Tag.Get("setting")
		if value := cmp.Or(strings.TrimSpace(getenv(name)), strings.TrimSpace(dotenv[name])); name != "" && value != "" {
			return value, nil
		}
		return nil, nil
	}), err
}

func readDotenv() (map[string]string, error) {
	file, err := os.Open(dotenvFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	values, err := godotenv.Parse(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		// The parser's own message quotes the rest of the file, secrets and all.
		return nil, fmt.Errorf("%s can't be read: each line must be NAME=value or a # comment, and each quote must be closed", dotenvFile)
	}
	return values, nil
}

func describeFlag(value *kong.Value) string {
	if name := value.Tag.Get("setting"); name != "" {
		return value.Help + " ($" + name + ")"
	}
	return value.Help
}
