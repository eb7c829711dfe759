package remote_test

import (
	"errors"
	"strconv"
	"testing"

	"onekit/internal/remote"
)

func TestPagesEndWellOrWithAnError(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		next      func(page int) (string, error)
		wantPages int
		wantErr   bool
	}{
		"ends":    {func(page int) (string, error) { return map[int]string{1: "a", 2: "b"}[page], nil }, 3, false},
		"loops":   {func(page int) (string, error) { return strconv.Itoa(page % 3), nil }, 4, true},
		"endless": {func(page int) (string, error) { return strconv.Itoa(page), nil }, remote.MaxPages, true},
		"fails":   {func(int) (string, error) { return "more", errors.New("down") }, 1, true},
	} {
		var pages int
		var sent string
		var last error
		for _, last = range remote.Pages(func(cursor string) (items []int, next string, err error) {
			if cursor != sent {
				t.Errorf("%s: cursor = %q, want %q", name, cursor, sent)
			}
			pages++
			sent, err = test.next(pages)
			return nil, sent, err
		}) {
			continue
		}
		if pages != test.wantPages || (last != nil) != test.wantErr {
			t.Errorf("%s: %d pages and %v, want %d pages", name, pages, last, test.wantPages)
		}
	}
}
