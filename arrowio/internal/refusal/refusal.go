// Package refusal says why input cannot be read, with a code for the rejected subject.
//
// Nearly every step of reading Arrow data can fail, so failures travel by panic
// from [Raise] to a deferred [Catch], as they do in encoding/gob.
package refusal

import (
	"fmt"
)

// Error is the cause of a refusal. Package arrowio hands it on as its own Error.
type Error struct {
	Code   string
	Reason string
}

func (e *Error) Error() string { return e.Reason }

// The codes of an Error, as docs/messages.md lists them.
const (
	NotArrow    = "not_arrow"
	BadJSON     = "bad_json"
	NoSchema    = "no_schema"
	Truncated   = "truncated"
	Trailing    = "trailing_bytes"
	Damaged     = "damaged"
	Unsupported = "unsupported_type"
	Duplicate   = "duplicate_column"
	TooLarge    = "too_large"
)

// Raise abandons a read, up to the deferred Catch at its top.
func Raise(code, format string, args ...any) {
	panic(&Error{code, fmt.Sprintf(format, args...)})
}

// RaiseDamaged is Raise for Arrow data that contradicts itself.
func RaiseDamaged(format string, args ...any) {
	Raise(Damaged, "the Arrow data is damaged: "+format, args...)
}

// RaiseIO abandons a read with an io.Reader's own error, which Catch returns unchanged.
func RaiseIO(err error) { panic(readFailure{err}) }

type readFailure struct{ err error }

// Catch ends a read. Buffers are sliced to their exact capacity, so an offset
// that points outside one arrives here as Go's own bounds panic.
func Catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *Error:
		*err = cause
	case readFailure:
		*err = cause.err
	default:
		*err = &Error{Damaged, fmt.Sprintf("the Arrow data is damaged: its lengths and offsets disagree (%v)", cause)}
	}
}
