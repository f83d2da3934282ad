package json

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/arrowio/internal/refusal"
	"github.com/hinge/hinge/model"
)

const (
	maxDepth = 32 // of objects within objects
	// maxNameBytes bounds a column's name, since each field of an object repeats the object's.
	maxNameBytes = 512
	// spareColumns may come beside limits.features: the label, the id, and those that are not used.
	spareColumns = 1024
)

// column collects the values of one name.
type column struct {
	name  string
	cells []cell
	tally tally
	seen  int // the last row that had it, counted from 1 since the scanner was made
}

// cell is a value that is not null.
type cell struct {
	row      int32
	kind     kind
	from, to int // in the scanner's text
}

// scanner reads rows, and holds those since the last call of clear.
type scanner struct {
	tokens  jsontext.Decoder
	inArray bool
	limits  model.Limits
	budget  columnar.Budget
	path    []byte // the name of the field being read

	rows    int
	columns []*column // in the order of their first use
	text    []byte    // the cells, as they were written

	known        map[string]*column // also those of earlier input, whose memory is used again
	total, start int                // the rows ever begun, and those before this input
}

// reset starts on new input.
func (s *scanner) reset(r io.Reader, limits model.Limits) {
	s.tokens.Reset(r, jsontext.AllowDuplicateNames(true)) // the columns find those at less cost
	if s.known == nil {
		s.known = map[string]*column{}
	}
	s.limits, s.inArray, s.start = limits, false, s.total
	s.clear()
	s.columns = s.columns[:0]
}

// clear drops the rows, and keeps their columns.
func (s *scanner) clear() {
	for _, c := range s.columns {
		c.cells, c.tally = c.cells[:0], tally{}
	}
	s.rows, s.text, s.budget = 0, s.text[:0], columnar.NewBudget(s.limits)
}

// next reads one more row, if there is one. Rows stand alone, or in an array.
func (s *scanner) next() bool {
	for {
		token, err := s.tokens.ReadToken()
		switch kind := token.Kind(); {
		case err == io.EOF: //nolint:errorlint // only the bare one is a clean end
			return false
		case err != nil:
			s.fail(err, s.total-s.start)
		case kind == '[' && !s.inArray, kind == ']':
			s.inArray = !s.inArray
		case kind == '{':
			s.budget.ChargeRows(1)
			s.rows, s.total, s.path = s.rows+1, s.total+1, s.path[:0]
			s.object(1)
			return true
		default:
			refusal.Raise(refusal.BadJSON, `each row must be a JSON object, such as {"temp": 21.5}, but there is something else %s`, place(s.tokens.InputOffset(), s.total-s.start))
		}
	}
}

// object reads the fields of an object, and its end.
func (s *scanner) object(depth int) {
	if depth > maxDepth {
		refusal.Raise(refusal.TooLarge, "column %.80q nests objects more than %d deep; flatten it or drop it", s.path, maxDepth)
	}
	prefix := len(s.path)
	for s.tokens.PeekKind() != '}' {
		name := s.value()
		if prefix+len(name)-len(`""`) > maxNameBytes {
			refusal.Raise(refusal.TooLarge, "the column name that starts %.40q is over %d bytes", string(s.path[:prefix])+string(name[1:min(len(name), maxNameBytes)]), maxNameBytes)
		}
		s.path = appendUnquoted(s.path[:prefix], name)
		if s.tokens.PeekKind() == '{' {
			s.skipToken()
			s.path = append(s.path, '.')
			s.object(depth + 1)
		} else {
			s.add(s.value())
		}
	}
	s.skipToken()
}

// add files a value under the current path.
func (s *scanner) add(value []byte) {
	c := s.known[string(s.path)]
	switch {
	case c == nil || c.seen <= s.start:
		c = s.addColumn(c)
	case c.seen == s.total:
		refusal.Raise(refusal.Duplicate, "a row has the field %.80q twice, %s; keep one", c.name, place(s.tokens.InputOffset(), s.total-s.start-1))
	}
	c.seen = s.total
	if k := kindOf(value); k != null {
		s.budget.Check(len(s.text)+len(value), 1)
		c.cells = append(c.cells, cell{int32(s.rows - 1), k, len(s.text), len(s.text) + len(value)})
		c.tally[k]++
		s.text = append(s.text, value...)
	}
}

// addColumn takes up the column of the current path, which may be nil if no input has had it.
func (s *scanner) addColumn(c *column) *column {
	if most := s.limits.Features + spareColumns; len(s.columns) == most {
		refusal.Raise(refusal.TooLarge, "the JSON has more than %d different fields; if names carry data, move that into values, or else raise limits.features", most)
	}
	if c == nil {
		c = &column{name: string(s.path)}
		s.known[c.name] = c
	}
	s.columns = append(s.columns, c)
	return c
}

func (s *scanner) value() []byte {
	value, err := s.tokens.ReadValue()
	if err != nil {
		s.fail(err, s.total-s.start-1)
	}
	return value
}

func (s *scanner) skipToken() {
	if _, err := s.tokens.ReadToken(); err != nil {
		s.fail(err, s.total-s.start-1)
	}
}

// errCutShort starts the reason for JSON that ends within a row or an array.
const errCutShort = "the JSON is cut short"

// fail raises the tokenizer's error, which came after so many whole rows.
func (s *scanner) fail(err error, rows int) {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case !ok:
		refusal.RaiseIO(err)
	case errors.Is(err, io.ErrUnexpectedEOF):
		refusal.Raise(refusal.BadJSON, "%s %s", errCutShort, place(syntax.ByteOffset, rows))
	}
	cause := syntax.Err.Error()
	switch {
	case strings.HasPrefix(cause, "invalid character 'N'"), strings.HasPrefix(cause, "invalid character 'I'"):
		cause += "; JSON has no NaN, None or Infinity, so write null"
	case strings.HasPrefix(cause, `invalid character '\''`):
		cause += "; JSON needs double quotes"
	}
	refusal.Raise(refusal.BadJSON, "the JSON does not parse %s: %s", place(syntax.ByteOffset, rows), cause)
}

func place(offset int64, rows int) string {
	switch rows {
	case 0:
		return fmt.Sprintf("at byte %d", offset)
	case 1:
		return fmt.Sprintf("at byte %d, after the first row", offset)
	}
	return fmt.Sprintf("at byte %d, after %d rows", offset, rows)
}

// appendUnquoted appends the text of a valid JSON string.
func appendUnquoted(dst, quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return append(dst, quoted[1:len(quoted)-1]...)
	}
	dst, _ = jsontext.AppendUnquote(dst, quoted)
	return dst
}
