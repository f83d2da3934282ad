package main

import (
	"errors"
	"path/filepath"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/model"
)

// load reads up to a million rows of a file as one table.
func load(path ...string) *arrowio.Table {
	limits := model.DefaultSpec().Limits
	limits.DecodedBytes = 2 << 30
	file := must(arrowio.Open(filepath.Join(path...), arrowio.FileOptions{BatchRows: limits.MessageRows, Limits: limits}))
	defer file.Close()
	for table, err := range file.Batches() {
		return must(table, err)
	}
	panic(failure{errors.New(filepath.Join(path...) + " has no rows")})
}

func (b *bench) dataSet(name string) *arrowio.Table { return load(b.data, name) }

// span is the rows [From, To) of a table.
type span struct{ From, To int }

func (s span) of(t *arrowio.Table) model.Rows { return t.Slice(s.From, s.To).Rows() }

// labels returns each row's label as text.
func labels(rows model.Rows) []string {
	all := make([]string, rows.Len)
	for i := range all {
		all[i] = must(rows.Column("label").Label(i, model.Empty))
	}
	return all
}

// matrix returns the rows' other columns, which must be numbers or lists of them, row by row.
func matrix(rows model.Rows) (values []float64) {
	for i := range rows.Len {
		for _, c := range rows.Columns {
			switch {
			case c.Name == "label":
			case c.Kind == model.List:
				values = append(values, c.Floats[i*c.Width:][:c.Width]...)
			case c.Kind == model.Float:
				values = append(values, c.Floats[i])
			default:
				values = append(values, float64(c.Ints[i]))
			}
		}
	}
	return values
}

func countCorrect(p model.Predictions, truth []string) (correct int) {
	for i, class := range p.Class {
		if class >= 0 && p.Classes[class] == truth[i] {
			correct++
		}
	}
	return correct
}
