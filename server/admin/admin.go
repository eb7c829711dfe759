// Package admin is what an operator can see and do. Each query and action is
// written here once, for the JSON API, the console and the command line.
//
// Every action is safe to repeat, and leaves a history row with who and why.
package admin

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"onekit/fulfillment"
	"onekit/internal/catalog"
	"onekit/internal/journal"
	"onekit/rotation"
	"onekit/schema"
	"onekit/server/ingest"
)

// Admin works on one database. It calls no vendor.
type Admin struct {
	DB         *schema.DB
	Reconciler *fulfillment.Reconciler
	// Products, if set, is the catalog as a command has read it from its source, which may be ahead of the file.
	Products *catalog.Catalog
}

// New returns an Admin.
func New(db *schema.DB) *Admin { return &Admin{DB: db, Reconciler: ingest.NewReconciler()} }

// Catalog returns the catalog that panels are checked against.
func (a *Admin) Catalog(r schema.Reader) (*catalog.Catalog, error) {
	if a.Products != nil {
		return a.Products, nil
	}
	return a.Reconciler.Catalog.Get(r)
}

// Operator is who takes an action, and why.
type Operator = journal.Operator

// PageSize is how many rows a listing returns at once.
const PageSize = 100

// Code is the category of an error that an operator can act on.
type Code string

// The codes.
const (
	NotFound Code = "not_found"
	Invalid  Code = "invalid"
	Conflict Code = "conflict"
	ReadOnly Code = "read_only"
)

// Error is a request that can't be met. Any other error is onekit's own fault.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	page    string
}

func (e *Error) Error() string { return e.Message }

// ForPage is the message without the commands that it names.
func (e *Error) ForPage() string { return cmp.Or(e.page, e.Message) }

// HTTPStatus is the status that answers the error.
func (e *Error) HTTPStatus() int {
	switch e.Code {
	case NotFound:
		return http.StatusNotFound
	case Conflict:
		return http.StatusConflict
	case ReadOnly:
		return http.StatusForbidden
	default:
		return http.StatusBadRequest
	}
}

// errorf takes the format of journal.Messagef.
func errorf(code Code, format string, args ...any) error {
	message := journal.Messagef(format, args...)
	return &Error{code, message.Text, message.Page}
}

// Result is what an action did.
type Result struct {
	Changed bool   `json:"changed"` // false if it had been done before
	Message string `json:"message"`
	// Skipped names the kits that an action on many left alone. The message says why.
	Skipped []string `json:"skipped,omitempty"`
	page    string
}

// ForPage is the message without the commands that it names.
func (r Result) ForPage() string { return cmp.Or(r.page, r.Message) }

// with adds to the message, in the format of journal.Messagef.
func (r Result) with(format string, args ...any) Result {
	more := journal.Messagef(format, args...)
	r.page, r.Message = r.ForPage()+more.Page, r.Message+more.Text
	return r
}

// act runs an action in one transaction. The action returns the message for the operator.
func (a *Admin) act(ctx context.Context, action func(*schema.Tx) (string, error)) (Result, error) {
	var message string
	err := a.DB.Write(ctx, func(tx *schema.Tx) (err error) { message, err = action(tx); return err })
	if errors.Is(err, fulfillment.ErrCauseStands) {
		return Result{Message: "A retry can't change this. " + message}, nil
	}
	if errors.Is(err, errAlreadyDone) {
		return Result{Message: "Already done. " + message}, nil
	}
	if err != nil {
		return Result{}, classify(err)
	}
	return Result{Changed: true, Message: message}, nil
}

var errAlreadyDone = fulfillment.ErrAlreadyDone

// classify turns the refusals of the packages below into an *Error.
func classify(err error) error {
	if refusal, ok := errors.AsType[*fulfillment.Refusal](err); ok {
		return &Error{Conflict, refusal.Text, refusal.Page}
	}
	if errors.Is(err, rotation.ErrSubscriptionTaken) {
		return errorf(Conflict, "%v", err)
	}
	if errors.Is(err, schema.ErrReadOnly) {
		return errorf(ReadOnly, "%v", err)
	}
	return err
}

// Pause stops every change to the outside world. Webhooks are still taken in.
func (a *Admin) Pause(ctx context.Context, by Operator) (Result, error) {
	const message = "Paused: no kit, swap or notice goes out"
	result, err := a.act(ctx, func(tx *schema.Tx) (string, error) {
		if since, _ := schema.Paused.At(tx.Reader); since != 0 {
			return message, errAlreadyDone
		}
		schema.Paused.Set(tx, tx.Now, "an operator paused it")
		journal.Record(tx, by.Did(journal.Service, "service.paused", ""))
		return message, nil
	})
	return result.with(" until <`onekit resume`|someone resumes>."), err
}

// Resume ends a pause.
func (a *Admin) Resume(ctx context.Context, by Operator) (Result, error) {
	const message = "Running: kits go out once Tasso's orders have been listed."
	return a.act(ctx, func(tx *schema.Tx) (string, error) {
		if !schema.Paused.Clear(tx) {
			return message, errAlreadyDone
		}
		journal.Record(tx, by.Did(journal.Service, "service.resumed", ""))
		journal.Close(tx, journal.Service, journal.StillPaused)
		return message, nil
	})
}

// ExtendDeadlines lifts a request's time limits, for work that grows with the file. The caller must be signed in.
func ExtendDeadlines(w http.ResponseWriter) {
	controller, deadline := http.NewResponseController(w), time.Now().Add(10*time.Minute)
	_, _ = controller.SetReadDeadline(deadline), controller.SetWriteDeadline(deadline)
}

// Count is a number and its noun, as in "2 kits".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// SameSecret compares in constant time, and hashes first so as not to give away a length.
func SameSecret(a, b string) bool {
	hashA, hashB := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(hashA[:], hashB[:]) == 1
}

// Invalidf returns the error of a request that is not well formed.
func Invalidf(format string, args ...any) error { return errorf(Invalid, format, args...) }

// MaxNote is the most characters that an operator's name or note may have.
const MaxNote = 1000

// RemoteOperator names someone who acts through the API or the console.
func RemoteOperator(via, name, note string) (Operator, error) {
	if max(utf8.RuneCountInString(name), utf8.RuneCountInString(note)) > MaxNote {
		return Operator{}, Invalidf("the operator's name or the note is over %d characters", MaxNote)
	}
	return Operator{Name: strings.TrimSpace(via + " " + name), Note: note}, nil
}
