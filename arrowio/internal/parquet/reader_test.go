package parquet

import (
	"bytes"
	"io"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
)

func TestDamagedParquetDoesNotPanic(t *testing.T) {
	t.Parallel()
	place := arrow.StructOf(arrow.Field{Name: "city", Type: arrowtest.Text, Nullable: true})
	record := arrowtest.Record("x place", arrowtest.Array(t, arrowtest.Float64, `[1, null, 3]`),
		arrowtest.Array(t, place, `[{"city": "a"}, {"city": null}, null]`))
	content, refused := []byte(arrowtest.Written(t, NewWriter, record)), 0
	for i := range content {
		content[i] ^= 0x55
		for table, err := range read(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), arrowtest.DefaultLimits) {
			if err != nil {
				refused++
			} else {
				arrowtest.CheckRows(t, table.Rows())
			}
		}
		content[i] ^= 0x55
	}
	if refused < len(content)/4 {
		t.Errorf("only %d of %d damages were noticed", refused, len(content))
	}
}
