// Package libsvm reads LIBSVM's text format: one row a line, "label index:value index:value ...".
package libsvm

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/model"
)

// maxLineBytes keeps a file with no line ends from being taken into memory whole.
const maxLineBytes = 16 << 20

// Layout is how one file is to be read.
type Layout struct {
	limit int // of features
	first int // the index of the first feature: 1, or 0 in a file that uses it
	last  int // the highest index so far

	fractions bool // a label so far is not a whole number that float64 holds exactly
}

// Survey reads a file, or the head of a pipe, for its range of indices, which may hold at most limit features.
func Survey(r io.Reader, limit int) (*Layout, error) {
	l := &Layout{limit: limit, first: 1}
	for row, err := range lines(r) {
		if err != nil {
			return nil, err
		}
		if len(row.indices) > 0 && row.indices[0] == 0 {
			l.first = 0
		}
		if err := l.cover(row); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// Width returns the number of features seen so far.
func (l *Layout) Width() int { return max(1, l.last-l.first+1) }

// cover widens the layout to hold a row.
func (l *Layout) cover(r *row) error {
	l.fractions = l.fractions || !r.unlabelled && (r.label != math.Trunc(r.label) || math.Abs(r.label) >= 1<<53)
	if len(r.indices) == 0 {
		return nil
	}
	if r.indices[0] < l.first {
		return fmt.Errorf("line %d has index 0, but the rows before it were read as starting from 1; give the file by name, not through a pipe", r.line)
	}
	l.last = max(l.last, r.indices[len(r.indices)-1])
	if l.last-l.first >= l.limit {
		return fmt.Errorf("line %d: index %d is past limits.features (%d); raise it, or number the features without gaps", r.line, l.last, l.limit)
	}
	return nil
}

// Rows reads the file from its start as a list column named features, and a column named label.
// A batch has size rows, or fewer if those would take more than maxBytes.
func (l *Layout) Rows(r io.Reader, label string, size int, maxBytes int64) iter.Seq2[model.Rows, error] {
	return func(yield func(model.Rows, error) bool) {
		var b batch
		flush := func() bool {
			rows := l.dense(b, label)
			b = batch{}
			return yield(rows, nil)
		}
		empty := true
		for row, err := range lines(r) {
			wider := *l
			if err == nil {
				err = wider.cover(row)
			}
			if err != nil {
				yield(model.Rows{}, err)
				return
			}
			withRow := columnar.CellBytes * int64(len(b.ends)+1) * int64(wider.Width())
			if len(b.ends) > 0 && withRow > maxBytes && !flush() {
				return
			}
			*l, empty = wider, false
			b.add(row)
			if len(b.ends) == size && !flush() {
				return
			}
		}
		switch {
		case empty:
			yield(model.Rows{}, errors.New("the file is empty"))
		case len(b.ends) > 0:
			flush()
		}
	}
}

// batch holds rows until their width is known.
type batch struct {
	labels     []float64
	unlabelled []bool
	indices    []int
	values     []float64
	ends       []int // of each row in indices and values
}

func (b *batch) add(r *row) {
	b.labels, b.unlabelled = append(b.labels, r.label), append(b.unlabelled, r.unlabelled)
	b.indices, b.values = append(b.indices, r.indices...), append(b.values, r.values...)
	b.ends = append(b.ends, len(b.values))
}

func (l *Layout) dense(b batch, label string) model.Rows {
	width := l.Width()
	floats, at := make([]float64, len(b.ends)*width), 0
	for i, end := range b.ends {
		for ; at < end; at++ {
			floats[i*width+b.indices[at]-l.first] = b.values[at]
		}
	}
	if !slices.Contains(b.unlabelled, true) {
		b.unlabelled = nil
	}
	return model.Rows{Len: len(b.ends), Columns: []model.Column{
		{Name: "features", Kind: model.List, Floats: floats, Width: width, Sparse: true, FromZero: l.first == 0, Type: "LIBSVM features"},
		l.labelColumn(b, label),
	}}
}

func (l *Layout) labelColumn(b batch, name string) model.Column {
	if l.fractions {
		return model.Column{Name: name, Kind: model.Float, Floats: b.labels, Null: b.unlabelled, Type: "numbers"}
	}
	whole := make([]int64, len(b.labels))
	for i, label := range b.labels {
		whole[i] = int64(label)
	}
	return model.Column{Name: name, Kind: model.Int, Ints: whole, Null: b.unlabelled, Type: "whole numbers"}
}

// row is one line of the file.
type row struct {
	line       int
	label      float64
	unlabelled bool
	indices    []int
	values     []float64
}

// lines yields each line that holds a row. A row is valid until the next is read.
func lines(r io.Reader) iter.Seq2[*row, error] {
	return func(yield func(*row, error) bool) {
		source := &failure{r: transform.NewReader(r, unicode.BOMOverride(transform.Nop))}
		scanner := bufio.NewScanner(source)
		scanner.Buffer(nil, maxLineBytes)
		var current row
		for scanner.Scan() && source.err == nil {
			current.line++
			text, _, _ := strings.Cut(scanner.Text(), "#")
			text = strings.TrimSpace(text)
			if text == "" {
				continue
			}
			if err := current.parse(text); err != nil {
				yield(nil, fmt.Errorf("line %d: %w", current.line, err))
				return
			}
			if !yield(&current, nil) {
				return
			}
		}
		switch err := scanner.Err(); {
		case source.err != nil:
			yield(nil, source.err)
		case err != nil:
			yield(nil, fmt.Errorf("line %d is longer than 16 MiB", current.line+1))
		}
	}
}

// failure remembers a read error, after which a Scanner would still hand out half a line.
type failure struct {
	r   io.Reader
	err error
}

func (f *failure) Read(p []byte) (int, error) {
	n, err := f.r.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		f.err = err
	}
	return n, err
}

func (r *row) parse(text string) error {
	r.label, r.unlabelled, r.indices, r.values = 0, true, r.indices[:0], r.values[:0]
	if strings.Contains(text, "\r") {
		return errors.New("it holds a carriage return; save the file with LF or CRLF line ends")
	}
	for field := range strings.FieldsSeq(text) {
		name, value, paired := strings.Cut(field, ":")
		var err error
		switch {
		case !paired && r.unlabelled && len(r.indices) == 0:
			err = r.parseLabel(field)
		case !paired:
			err = fmt.Errorf("%.60q is not index:value", field)
		case name != "qid": // a ranking file's group, which is no feature
			err = r.parseFeature(name, value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *row) parseLabel(field string) error {
	v, err := strconv.ParseFloat(field, 64)
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
		return fmt.Errorf("the label %.60q is not a number; a LIBSVM row is \"label index:value ...\", with one label", field)
	}
	r.label, r.unlabelled = v, false
	return nil
}

func (r *row) parseFeature(name, value string) error {
	index, err := strconv.Atoi(name)
	switch n := len(r.indices); {
	case errors.Is(err, strconv.ErrRange) && index > 0:
		return fmt.Errorf("index %.60s is past limits.features", name)
	case err != nil || index < 0:
		return fmt.Errorf("the index %.60q is not a whole number from 0 up", name)
	case n > 0 && index <= r.indices[n-1]:
		return fmt.Errorf("index %d follows index %d; indices must ascend", index, r.indices[n-1])
	}
	v, err := strconv.ParseFloat(value, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return fmt.Errorf("the value %.60q of index %d is not a number", value, index)
	}
	r.indices, r.values = append(r.indices, index), append(r.values, v)
	return nil
}
