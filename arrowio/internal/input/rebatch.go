package input

import (
	"iter"
	"slices"

	"github.com/hinge/hinge/arrowio/internal/colname"
	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/model"
)

// Rebatch turns a file's own batches into ones of the size asked for, under the config's spelling of their names.
func Rebatch(tables iter.Seq2[columnar.Table, error], options Options) iter.Seq2[columnar.Table, error] {
	return func(yield func(columnar.Table, error) bool) {
		var (
			respelled  *columnar.Header
			parts      []columnar.Table
			held, size int
			sent       bool
		)
		flush := func() bool {
			t, err := columnar.Concat(parts...)
			t.Header = respelled
			parts, held, sent = nil, 0, true
			return yield(t, err) && err == nil
		}
		for t, err := range tables {
			if err != nil {
				yield(t, err)
				return
			}
			if respelled == nil {
				respelled, size = respell(t.Header, colname.Of(options.Columns)), options.RowsPerBatch(cellsPerRow(t))
				parts = append(parts, t.Slice(0, 0))
			}
			for at := 0; at < t.Len; {
				n := min(size-held, t.Len-at)
				parts, held, at = append(parts, t.Slice(at, at+n)), held+n, at+n
				if held == size && !flush() {
					return
				}
			}
		}
		if held > 0 || !sent && parts != nil {
			flush()
		}
	}
}

// cellsPerRow measures a table by its first rows.
func cellsPerRow(t columnar.Table) int {
	cells, rows := 0, t.Slice(0, min(minBatchRows, t.Len)).Rows()
	for _, c := range rows.Columns {
		if c.Kind == model.SparseList {
			cells += max(1, len(c.Entries.Values)/rows.Len)
		} else {
			cells += max(1, c.Width)
		}
	}
	return cells
}

func respell(h *columnar.Header, known colname.Set) *columnar.Header {
	fields := slices.Clone(h.Fields)
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	for i, name := range known.Respell(names) {
		fields[i].Name = name
	}
	return h.WithFields(fields)
}
