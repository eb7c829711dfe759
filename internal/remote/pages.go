package remote

import (
	"errors"
	"fmt"
	"iter"
)

// MaxPages is the longest listing that is followed.
const MaxPages = 50_000

// Pages follows a cursor from the empty one until fetch returns none. A
// listing that loops or never ends yields an error, so that it can't pass for
// a complete one.
func Pages[T any](fetch func(cursor string) (items []T, next string, err error)) iter.Seq2[[]T, error] {
	return func(yield func([]T, error) bool) {
		seen := make(map[string]bool)
		for cursor := ""; ; {
			items, next, err := fetch(cursor)
			if !yield(items, err) || err != nil || next == "" {
				return
			}
			if seen[next] {
				yield(nil, errors.New("the listing's cursor loops"))
				return
			}
			if seen[next] = true; len(seen) >= MaxPages {
				yield(nil, fmt.Errorf("the listing is over %d pages", MaxPages))
				return
			}
			cursor = next
		}
	}
}
