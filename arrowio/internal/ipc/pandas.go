package ipc

import (
	"encoding/json"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/arrowio/internal/columnar"
)

// rangeIndex is a pandas index that counts in even steps, which pandas
// describes in the schema in place of sending a column.
type rangeIndex struct {
	Name              string
	Start, Stop, Step int64
}

// readPandas returns the names of the columns that were a data frame's index.
func (s *schema) readPandas(pairs arrow.Metadata) map[string]bool {
	var frame struct {
		Indexes []json.RawMessage `json:"index_columns"`
	}
	if text, _ := pairs.GetValue("pandas"); json.Unmarshal([]byte(text), &frame) != nil {
		return nil
	}
	names := map[string]bool{}
	for _, index := range frame.Indexes {
		var name string
		var counted rangeIndex
		if json.Unmarshal(index, &name) == nil {
			names[name] = true
		} else if json.Unmarshal(index, &counted) == nil && counted.Name != "" && counted.Step != 0 {
			s.rangeIndex = &counted
		}
	}
	return names
}

// appendTo gives t the index as a column, unless t is only a slice of the frame.
func (r *rangeIndex) appendTo(t *columnar.Table) {
	span := r.Stop - r.Start
	if n := span/r.Step + min(max(span%r.Step, -(span%r.Step)), 1); n != int64(t.Len) {
		return
	}
	values := make([]int64, t.Len)
	for i := range values {
		values[i] = r.Start + int64(i)*r.Step
	}
	t.Header = columnar.NewHeader(append(slices.Clip(t.Fields), columnar.Field{Name: r.Name, Form: columnar.IntForm, Index: true}))
	t.Columns = append(t.Columns, columnar.NumberColumn(columnar.IntForm, values, nil))
}
