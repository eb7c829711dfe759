package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/joho/godotenv"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const dotenvFile = ".env"

// sources are where settings come from: the environment, then .env.
type sources struct {
	getenv func(string) string
	dotenv map[string]string
	// err says why .env can't be read. That stops only a command that has consulted
	// it, so a person who may not read the secrets can still give --db.
	err       error
	consulted bool
}

func newSources(getenv func(string) string) *sources {
	s := &sources{getenv: getenv}
	s.dotenv, s.err = readDotenv()
	return s
}

// resolve gives a flag that has a `setting` tag its value. An empty value counts as unset.
func (s *sources) resolve(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	name := flag.Tag.Get("setting")
	if name == "" {
		return nil, nil
	}
	value := strings.TrimSpace(s.getenv(name))
	if value == "" {
		value, s.consulted = strings.TrimSpace(s.dotenv[name]), true
	}
	if value == "" {
		return nil, nil
	}
	return value, nil
}

var likeASetting = regexp.MustCompile(`^(?i:ONEKIT|TASSO|SHOPIFY|RECHARGE|JOY)_\w+$`)

// unknown returns the names in .env that look like settings and belong to none of the flags.
func (s *sources) unknown(flags []*kong.Flag) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.dotenv)), func(name string) bool {
		return !likeASetting.MatchString(name) || slices.ContainsFunc(flags, func(flag *kong.Flag) bool { return flag.Tag.Get("setting") == name })
	})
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
