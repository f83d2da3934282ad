package columnar

import (
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
)

// CopyTexts spells the cells of a column that are not null. It reports whether
// it could: it knows only the usual types of a class or a name.
func (t Table) CopyTexts(dst []string, column int) bool {
	c := &t.Columns[column]
	for row := range dst {
		switch at, id := t.First+row, c.Type.ID(); {
		case c.isNull(at):
		case id == arrow.STRING:
			dst[row] = string(c.bytesAt(at))
		case id == arrow.INT64:
			dst[row] = strconv.Itoa(c.intAt(c.Data, at))
		case id == arrow.BOOL:
			dst[row] = strconv.FormatBool(bitutil.BitIsSet(c.Data, at))
		default:
			return false
		}
	}
	return true
}
