package arrowio

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/hinge/hinge/model"
)

// Error says why a message cannot be read.
type Error struct {
	Code   string // for the code column of the rejected subject; docs/messages.md lists them
	Reason string
}

func (e *Error) Error() string { return e.Reason }

const (
	codeNotArrow    = "not_arrow"
	codeNoSchema    = "no_schema"
	codeTruncated   = "truncated"
	codeTrailing    = "trailing_bytes"
	codeDamaged     = "damaged"
	codeUnsupported = "unsupported_type"
	codeDuplicate   = "duplicate_column"
	codeTooLarge    = "too_large"
)

// refuse abandons a read. Nearly every step of a read can fail, so failures
// travel by panic to the deferred catch at its top, as in encoding/gob.
func refuse(code, format string, args ...any) {
	panic(&Error{code, fmt.Sprintf(format, args...)})
}

func damaged(format string, args ...any) {
	refuse(codeDamaged, "the Arrow data is damaged: "+format, args...)
}

// readFailure carries an io.Reader's own error past catch unchanged.
type readFailure struct{ err error }

// catch ends a read. Buffers are sliced to their exact capacity, so an offset
// that points outside one arrives here as Go's own bounds panic.
func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *Error:
		*err = cause
	case readFailure:
		*err = cause.err
	default:
		*err = &Error{codeDamaged, fmt.Sprintf("the Arrow data is damaged: its lengths and offsets disagree (%v)", cause)}
	}
}

// clip returns at most n bytes of s, as valid UTF-8.
func clip(s string, n int) string {
	return strings.ToValidUTF8(s[:min(n, len(s))], "")
}

// cellBytes is the least that a cell costs, even a null that takes no room in
// the message. It is a float64's size, and makes the budget bound time too.
const cellBytes = 8

// budget is what a message may still cost. Memory is paid for before it is taken.
type budget struct {
	limits model.Limits
	rows   int
	bytes  int
}

func (b *budget) addRows(n int) {
	if n > b.limits.MessageRows-b.rows {
		refuse(codeTooLarge, "the message has more than %d rows; send smaller batches, or raise limits.message_rows", b.limits.MessageRows)
	}
	b.rows += n
}

// afford refuses the message unless count things of size bytes each still fit.
func (b *budget) afford(count, size int) {
	if float64(count)*float64(size) > float64(int(b.limits.DecodedBytes)-b.bytes) { // floats do not wrap around
		refuse(codeTooLarge, "the message decodes to more than %s; send smaller batches, or raise limits.decoded_bytes",
			humanize.IBytes(uint64(b.limits.DecodedBytes)))
	}
}

func (b *budget) spend(count, size int) {
	b.afford(count, size)
	b.bytes += count * size
}

// unlimited is the budget for data that the program made itself.
func unlimited() *budget {
	return &budget{limits: model.Limits{MessageRows: 1 << 62, DecodedBytes: 1 << 62}}
}
