package rowset

import "github.com/hinge/hinge/model"

// Bytes estimates the memory that the cells of rows take.
func Bytes(rows model.Rows) (bytes int) {
	const number, text, entry = 8, 32, 12
	for _, c := range rows.Columns {
		bytes += number*(len(c.Ints)+len(c.Floats)) + text*len(c.Texts)
		if c.Kind == model.SparseList && rows.Len > 0 {
			bytes += number*rows.Len + entry*(c.Entries.Starts[rows.Len]-c.Entries.Starts[0])
		}
	}
	return bytes
}
