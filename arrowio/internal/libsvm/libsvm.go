// Package libsvm reads LIBSVM's text format: one row a line, "label index:value index:value ...".
package libsvm

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"math"

	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/arrowio/internal/input"
	"github.com/hinge/hinge/model"
)

// narrowWidth is the widest List for a caller that prefers sparse rows. Up to there the zeros cost little.
const narrowWidth = 1024

// Layout is how one file is to be read.
type Layout struct {
	options input.Options
	first   int // the index of the first feature: 1, or 0 in a file that uses it
	last    int // the highest index so far

	fractions bool // a label so far is not a whole number that float64 holds exactly
}

// Survey reads a file, or the head of a pipe, for its range of indices.
func Survey(r io.Reader, options input.Options) (*Layout, error) {
	l := &Layout{options: options, first: 1}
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

// width returns the number of features seen so far.
func (l *Layout) width() int { return max(1, l.last-l.first+1) }

// isWide reports whether the features are by now a SparseList, and not a List.
func (l *Layout) isWide() bool {
	return l.width() > l.options.Limits.Features || l.options.PreferSparse && l.width() > narrowWidth
}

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
	if l.width() > model.MaxWidth {
		return fmt.Errorf("line %d: index %d is past the highest in a file that starts from 0, %d; number the features without gaps", r.line, l.last, model.MaxWidth-1)
	}
	if limit := l.options.Limits.Features; len(r.values) > limit && r.nonZeros() > limit {
		return fmt.Errorf("line %d has %d values, which is more than limits.features (%d); raise it", r.line, r.nonZeros(), limit)
	}
	return nil
}

// Rows reads the file from its start as a column named features, and one of labels.
// A batch ends early if it would take more than limits.decoded_bytes.
func (l *Layout) Rows(r io.Reader) iter.Seq2[model.Rows, error] {
	return func(yield func(model.Rows, error) bool) {
		var b batch
		flush := func() bool {
			rows := l.rowsOf(&b)
			b = batch{}
			return yield(rows, nil)
		}
		empty, size := true, l.options.RowsPerBatch(l.width())
		for row, err := range lines(r) {
			wider := *l
			if err == nil {
				err = wider.cover(row)
			}
			if err != nil {
				yield(model.Rows{}, err)
				return
			}
			if b.len() > 0 && !wider.fits(&b, row) && !flush() {
				return
			}
			*l, empty = wider, false
			b.add(row, l.first)
			if l.isWide() {
				size = l.options.RowsPerBatch(len(b.entries.Values) / b.len())
			}
			if b.len() >= size && !flush() {
				return
			}
		}
		switch {
		case empty:
			yield(model.Rows{}, errors.New("the file is empty"))
		case b.len() > 0:
			flush()
		}
	}
}

// fits reports whether a batch has room for one more row. Up to limits.features its zeros count, as a model may fill them in.
func (l *Layout) fits(b *batch, r *row) bool {
	cells := (b.len() + 1) * l.width()
	if l.width() > l.options.Limits.Features {
		cells = 2 * (len(b.entries.Values) + len(r.values)) // each has an index
	}
	return cells*columnar.CellBytes <= int(l.options.Limits.DecodedBytes)
}

func (l *Layout) rowsOf(b *batch) model.Rows {
	features := model.Column{Name: "features", Width: l.width(), Sparse: true, FromZero: l.first == 0, Type: "LIBSVM features"}
	if l.isWide() {
		features.Kind, features.Entries = model.SparseList, b.withoutZeros()
	} else {
		features.Kind, features.Floats = model.List, b.spread(l.width())
	}
	return model.Rows{Len: b.len(), Columns: []model.Column{features, b.labelColumn(l.options.Columns.Label, l.fractions)}}
}
