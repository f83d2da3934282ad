package ipc

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/hinge/hinge/arrowio/internal/columnar"
)

// Frame is what pandas says of a data frame's index, in Arrow and in Parquet.
type Frame struct {
	indexes map[string]bool
	Range   *RangeIndex // if it has a named one
}

// RangeIndex is a pandas index that counts in even steps, which pandas
// describes in the schema in place of sending a column.
type RangeIndex struct {
	Name              string
	Start, Stop, Step int64
}

// ReadFrame reads the metadata under the key "pandas".
func ReadFrame(text string) Frame {
	var about struct {
		Indexes []json.RawMessage `json:"index_columns"`
	}
	if json.Unmarshal([]byte(text), &about) != nil {
		return Frame{}
	}
	frame := Frame{indexes: map[string]bool{}}
	for _, index := range about.Indexes {
		var name string
		var counted RangeIndex
		if json.Unmarshal(index, &name) == nil {
			frame.indexes[name] = true
		} else if json.Unmarshal(index, &counted) == nil && counted.Name != "" && counted.Step != 0 {
			frame.Range = &counted
		}
	}
	return frame
}

// IsIndex reports whether a column was the frame's index.
func (f Frame) IsIndex(name string) bool {
	return f.indexes[name] || strings.HasPrefix(name, "__index_level_")
}

// Len returns the number of rows in the whole frame.
func (r *RangeIndex) Len() int64 {
	span := r.Stop - r.Start
	return span/r.Step + min(max(span%r.Step, -(span%r.Step)), 1)
}

// Field describes the index as a column.
func (r *RangeIndex) Field() columnar.Field {
	return columnar.Field{Name: r.Name, Form: columnar.IntForm, Index: true}
}

// Cells returns the index of so many rows, from the first on.
func (r *RangeIndex) Cells(first int64, rows int) columnar.Column {
	values := make([]int64, rows)
	for i := range values {
		values[i] = r.Start + (first+int64(i))*r.Step
	}
	return columnar.NumberColumn(columnar.IntForm, values, nil)
}

// appendTo gives t the index as a column, unless t is only a slice of the frame.
func (r *RangeIndex) appendTo(t *columnar.Table) {
	if r.Len() == int64(t.Len) {
		t.Header = columnar.NewHeader(append(slices.Clip(t.Fields), r.Field()))
		t.Columns = append(t.Columns, r.Cells(0, t.Len))
	}
}
