package arrowio

import (
	"bytes"
	"strings"
	"testing"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
)

func TestARefusalIsAnErrorWithItsCode(t *testing.T) {
	stream := arrowtest.Stream(t, nil, arrowtest.Readings(t))
	cut := stream[:len(stream)-20]
	_, err := Decode(cut, arrowtest.DefaultLimits)
	wantRefusal(t, err, "truncated", "cut short")

	_, err = tablesIn("-", FileOptions{Stdin: bytes.NewReader(cut)})
	wantRefusal(t, err, "truncated", "cut short")

	twice := tableOf(t, "x", arrowtest.Array(t, arrowtest.Int64, `[1]`)).Rows()
	twice.Columns = append(twice.Columns, twice.Columns[0])
	_, err = tablesIn("-", FileOptions{Stdin: strings.NewReader(written(t, "parquet", FromRows(twice)))})
	wantRefusal(t, err, "duplicate_column", `"x"`)
	if want := "stdin: the Parquet file cannot be read: two columns"; !strings.HasPrefix(err.Error(), want) {
		t.Errorf("got %q, want it to start with %q", err, want)
	}
}
