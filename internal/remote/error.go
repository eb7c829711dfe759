package remote

import (
	"errors"
	"fmt"
	"net/http"
)

// Outcome says what a caller may conclude from a call.
type Outcome string

const (
	// OK means that the vendor did what was asked.
	OK Outcome = "ok"
	// Refused means that the vendor did nothing, and would say the same again.
	Refused Outcome = "refused"
	// TryAgain means that the vendor did nothing, and may accept later.
	TryAgain Outcome = "try_again"
	// Unknown means that the vendor may or may not have acted.
	Unknown Outcome = "unknown"
)

// Error is a call that did not end well.
type Error struct {
	Vendor  string
	Op      string
	Outcome Outcome
	Status  int // 0 when there was no reply
	// Words is the vendor's own explanation. It may quote a name or an
	// address, so Error leaves it out and it never reaches a log.
	Words string
	Err   error
}

func (e *Error) Error() string {
	text := e.Vendor + ": " + e.Op
	if e.Status != 0 {
		text += fmt.Sprintf(": HTTP %d", e.Status)
	}
	if e.Err != nil {
		text += ": " + e.Err.Error()
	}
	return text
}

func (e *Error) Unwrap() error { return e.Err }

// OutcomeOf classifies err. An error from elsewhere proves nothing, so it is Unknown.
func OutcomeOf(err error) Outcome {
	if err == nil {
		return OK
	}
	if call, ok := errors.AsType[*Error](err); ok {
		return call.Outcome
	}
	return Unknown
}

// StatusOf returns the HTTP status behind err, or 0.
func StatusOf(err error) int {
	if call, ok := errors.AsType[*Error](err); ok {
		return call.Status
	}
	return 0
}

// Explain returns err with the vendor's words, for an operator's eyes only.
func Explain(err error) string {
	if call, ok := errors.AsType[*Error](err); ok && call.Words != "" {
		return err.Error() + ": " + call.Words
	}
	return err.Error()
}

func outcomeOfStatus(status int) Outcome {
	switch {
	case status >= 200 && status < 300:
		return OK
	case status == http.StatusUnauthorized, status == http.StatusForbidden, status == http.StatusTooManyRequests:
		return TryAgain
	case status >= 400 && status < 500 && status != http.StatusRequestTimeout:
		return Refused
	default:
		return Unknown
	}
}

// VendorOf names the vendor whose call err is, or returns "" for an error of our own.
func VendorOf(err error) string {
	if call, ok := errors.AsType[*Error](err); ok {
		return call.Vendor
	}
	return ""
}
