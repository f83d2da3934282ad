package json

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"github.com/hinge/hinge/arrowio/internal/colname"
	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/arrowio/internal/input"
	"github.com/hinge/hinge/arrowio/internal/output"
	"github.com/hinge/hinge/arrowio/internal/refusal"
	"github.com/hinge/hinge/model"
)

// Format reads a file of objects, one after another or in an array.
var Format = input.Format{Extensions: []string{".json", ".jsonl", ".ndjson"}, LooksLike: looksLikeRows, Open: open}

var firstRow = regexp.MustCompile(`^\s*(?:\[\s*)?\{\s*(?:["'][^"']*["']\s*:|\})`)

func looksLikeRows(head []byte) bool {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), head) // as much as there is
	return firstRow.Match(text)
}

// batchBytes of cells are read before they are converted.
const batchBytes = 1 << 20

// layout is a file's columns. Unlike a message's, each has one kind throughout.
type layout struct {
	input.Options
	names   []string
	kinds   []kind
	vectors vectors
	header  *columnar.Header // made with the first batch
	whole   bool             // the survey saw the whole file, and not only the head of a pipe
}

func open(source *input.Source, options input.Options) (input.Batches, error) {
	surveyed, err := source.FirstPass()
	if err != nil {
		return input.Batches{}, err
	}
	l := layout{Options: options, whole: surveyed != nil}
	if !l.whole {
		surveyed = bytes.NewReader(source.Head)
	}
	if err := l.survey(surveyed); err != nil {
		return input.Batches{}, err
	}
	r, err := source.Reader()
	return input.Batches{Tables: l.tables(r)}, err
}

// fileScanner reads a batch at a time.
type fileScanner struct {
	scanner
	file      io.Reader
	batchRows int // 0 for no limit
	left      int // bytes that the present row may still read
}

func (l *layout) newScanner(r io.Reader, batchRows int) *fileScanner {
	s := &fileScanner{file: transform.NewReader(r, unicode.BOMOverride(transform.Nop)), batchRows: batchRows}
	s.reset(s, l.Limits)
	return s
}

// Read stops a value that never ends, which the tokenizer would hold whole.
func (s *fileScanner) Read(p []byte) (int, error) {
	if s.left < 0 {
		refusal.Raise(refusal.TooLarge, "row %d is over limits.decoded_bytes; if it holds the whole table, save the array of rows alone", s.total)
	}
	n, err := s.file.Read(p[:min(len(p), batchBytes)])
	s.left -= n
	return n, err
}

// fill replaces the scanner's rows with the next batch, and reports whether more may follow.
func (s *fileScanner) fill() (more bool, err error) {
	defer refusal.Catch(&err)
	for s.clear(); len(s.text) < batchBytes && s.rows*max(len(s.columns), 1) < batchBytes/columnar.CellBytes; {
		if s.batchRows > 0 && s.rows == s.batchRows { // a live pipe may be long in giving another
			break
		}
		s.left = int(s.limits.DecodedBytes)
		if !s.next() {
			return false, nil
		}
	}
	return true, nil
}

// example is the first value of some kind in a column.
type example struct {
	row   int // from 1
	value string
}

// survey checks the file, and chooses the kinds.
func (l *layout) survey(r io.Reader) error {
	s := l.newScanner(r, 0)
	var tallies []tally
	var examples [][kinds]example
	for more, err := true, error(nil); more; {
		if more, err = s.fill(); err != nil && (l.whole || !strings.HasPrefix(err.Error(), errCutShort)) {
			return err
		}
		l.vectors.find(&s.scanner)
		for i, c := range s.columns {
			if i == len(tallies) {
				tallies, examples = append(tallies, tally{}), append(examples, [kinds]example{})
			}
			for _, cell := range c.cells {
				if tallies[i][cell.kind]++; tallies[i][cell.kind] == 1 {
					examples[i][cell.kind] = s.example(cell)
				}
			}
		}
	}
	for i, c := range s.columns {
		k := l.kindFor(c.name, &tallies[i])
		vector, _ := l.vectors.owner(c.name) // whose odd cells are faults of their rows
		for value, first := range examples[i] {
			if vector == "" && first.row > 0 && !k.holds(kind(value)) {
				return fmt.Errorf("row %d: in column %q, %s; mend it, or add the column to columns.text or columns.ignore", first.row, c.name, misfit(first.value, k))
			}
		}
		l.names, l.kinds = append(l.names, c.name), append(l.kinds, k)
	}
	if s.total == 1 {
		l.doubtOneRow(examples)
	}
	return nil
}

func (s *scanner) example(c cell) example {
	return example{s.total - s.rows + int(c.row) + 1, s.excerpt(c)}
}

func (l *layout) kindFor(name string, t *tally) kind {
	among := func(names ...string) bool { return colname.Of(model.Columns{Features: names}).Has(name) }
	columns, k := l.Columns, t.commonest()
	switch {
	case among(columns.Text...) && t.fits(text), among(columns.ID) && t.fits(text) && (!t.fits(k) || k == nearTime || k == farTime):
		return text
	case !t.fits(k) && (among(columns.Ignore...) || among(columns.Text...) || len(columns.Features) > 0 && !colname.Of(columns).Has(name)):
		return source
	case !l.whole && k == integer && !among(columns.ID):
		return float // a fraction may still come
	}
	return k
}

// doubtOneRow points out the common ways in which a whole table is saved as one object.
func (l *layout) doubtOneRow(examples [][kinds]example) {
	for i, name := range l.names {
		if strings.HasPrefix(strings.Join(strings.Fields(examples[i][source].value), ""), "[{") {
			l.Warn(fmt.Sprintf("the file is one row, whose field %q holds objects; if those are the rows, save that array alone", name))
			return
		}
	}
	isOfPandas := func(name string) bool {
		return strings.HasSuffix(name, ".1") || strings.HasPrefix(name, "1.") || name == "columns"
	}
	if slices.ContainsFunc(l.names, isOfPandas) {
		l.Warn(`the file is one row; if pandas wrote it, use to_json(orient="records")`)
	}
}

func (l *layout) tables(r io.Reader) iter.Seq2[columnar.Table, error] {
	return func(yield func(columnar.Table, error) bool) {
		s := l.newScanner(r, l.BatchRows)
		for more, known := true, len(l.names); more; {
			var t columnar.Table
			var err error
			if more, err = s.fill(); err == nil {
				t, err = l.convert(&s.scanner)
			}
			if err != nil {
				yield(columnar.Table{}, err)
				return
			}
			for ; known < len(s.columns); known++ {
				if name := s.columns[known].name; l.vectors.leavesOut(name) {
					l.Warn(fmt.Sprintf("the field %q comes too late in the pipe, and is left out; read from a file to use it", name))
				}
			}
			if !yield(t, nil) {
				return
			}
		}
	}
}

// composeAccents makes a column's texts compare equal however their accents are stored, as they do in CSV.
func (s *scanner) composeAccents(c *column) {
	for i := range c.cells {
		cell := &c.cells[i]
		value := s.text[cell.from:cell.to]
		if cell.kind != text || bytes.IndexByte(value, '\\') < 0 && norm.NFC.IsNormal(value) {
			continue
		}
		cell.from = len(s.text)
		s.text = output.AppendJSONString(s.text, norm.NFC.Bytes(appendUnquoted(nil, value)))
		cell.to = len(s.text)
	}
}

// convert returns the scanner's rows in the layout's columns, which it meets in the same order as the survey did.
func (l *layout) convert(s *scanner) (_ columnar.Table, err error) {
	defer refusal.Catch(&err)
	var columns []columnar.Column
	var names []string
	parts := l.vectors.parts(s.columns)
	for i, k := range l.kinds {
		if name, isValues := l.vectors.owner(l.names[i]); name != "" {
			if isValues {
				columns, names = append(columns, s.joinVector(name, l.vectors[name], parts[name])), append(names, name)
			}
			continue
		}
		c := new(column)
		if i < len(s.columns) {
			c = s.columns[i]
		}
		if !c.tally.fits(k) {
			at := s.example(c.cells[slices.IndexFunc(c.cells, func(c cell) bool { return !k.holds(c.kind) })])
			return columnar.Table{}, fmt.Errorf("row %d: in column %q, %s is unlike the values at the start of the pipe; read from a file", at.row, c.name, at.value)
		}
		if k == text && !colname.Of(model.Columns{Features: []string{l.Columns.ID}}).Has(l.names[i]) {
			s.composeAccents(c)
		}
		columns, names = append(columns, s.convert(c, k)), append(names, l.names[i])
	}
	if l.header == nil {
		l.header = headerOf(names, columns)
	}
	return s.table(l.header, columns), nil
}
