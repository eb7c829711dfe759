package sheet

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Faults collects the bad rows of a file, so that all can be fixed in one go.
// Its zero value is ready.
type Faults struct{ list []fault }

type fault struct {
	line int
	err  error
}

// Add records what is wrong with a line. A nil error is ignored.
func (f *Faults) Add(line int, err error) {
	if err != nil {
		f.list = append(f.list, fault{line, err})
	}
}

// Merge adds the bad rows of an error from this package, and returns any other error.
func (f *Faults) Merge(err error) error {
	if rows, ok := errors.AsType[*badRows](err); ok {
		f.list = append(f.list, rows.list...)
		return nil
	}
	return err
}

type badRows struct {
	error
	list []fault
}

func (b *badRows) Unwrap() error { return b.error }

// Err returns nil, or every fault as "line N: cause", one to a line and in the file's order.
func (f *Faults) Err() error {
	if len(f.list) == 0 {
		return nil
	}
	slices.SortStableFunc(f.list, func(a, b fault) int { return cmp.Compare(a.line, b.line) })
	errs := make([]error, len(f.list))
	for i, each := range f.list {
		errs[i] = fmt.Errorf("line %d: %w", each.line, each.err)
	}
	return &badRows{errors.Join(errs...), f.list}
}
