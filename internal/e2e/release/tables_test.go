package release

import (
	"bytes"
	"encoding/json"
	"math"
	"testing"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/model"
)

// The data files of a release. record_data_test.go describes them.
const (
	mixedRows  = "data/mixed.arrow"
	sparseRows = "data/sparse.svm"
	widerRows  = "data/wider.svm"
)

// span is the rows of a data file from From up to To.
type span struct {
	File     string
	From, To int
}

func mixed(from, to int) span { return span{mixedRows, from, to} }

func (r release) table(t *testing.T, s span) *arrowio.Table {
	t.Helper()
	file, err := arrowio.Open(r.path(s.File), arrowio.FileOptions{BatchRows: 1 << 16})
	must(t, err)
	defer file.Close()
	for table, err := range file.Batches() {
		must(t, err)
		return table.Slice(s.From, s.To)
	}
	t.Fatalf("%s is empty", s.File)
	return nil
}

func specOf(t *testing.T, sets []string) model.Spec {
	t.Helper()
	config, err := configs.Load("", sets...)
	must(t, err)
	return config.Spec
}

// encode returns a table as one message.
func encode(t *testing.T, table *arrowio.Table) []byte {
	t.Helper()
	parts, err := table.Encode(math.MaxInt)
	must(t, err)
	return parts[0]
}

// jsonRows returns an object for each row of a table.
func jsonRows(t *testing.T, table *arrowio.Table) (rows []json.RawMessage) {
	t.Helper()
	var text bytes.Buffer
	writer, err := arrowio.NewWriter(&text, "json")
	must(t, err)
	must(t, writer.Write(table))
	must(t, writer.Close())
	for line := range bytes.Lines(text.Bytes()) {
		rows = append(rows, bytes.TrimSpace(line))
	}
	return rows
}
