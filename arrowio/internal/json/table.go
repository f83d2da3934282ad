package json

import "github.com/hinge/hinge/arrowio/internal/columnar"

func headerOf(names []string, columns []columnar.Column) *columnar.Header {
	fields := make([]columnar.Field, len(columns))
	for i := range columns {
		fields[i] = columnar.Field{Name: names[i], Form: columns[i].Form}
	}
	return &columnar.Header{Fields: fields, AbsentIsMissing: true}
}

// table keeps the slice of columns. It charges for the padding of lists, which a vector's do not get.
func (s *scanner) table(header *columnar.Header, columns []columnar.Column) columnar.Table {
	for i := range columns {
		c := &columns[i]
		if c.Source != nil && c.Source.Commonest != nil {
			c = c.Source.Commonest
		}
		s.budget.ChargePadding(c)
	}
	return columnar.Table{Header: header, Columns: columns, Len: s.rows, Spare: s.budget.Spare()}
}
