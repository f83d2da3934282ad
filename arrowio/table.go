package arrowio

import (
	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/arrowio/internal/ipc"
	"github.com/hinge/hinge/arrowio/internal/json"
	"github.com/hinge/hinge/arrowio/internal/output"
	"github.com/hinge/hinge/arrowio/internal/refusal"
	"github.com/hinge/hinge/model"
)

// Table is a batch of input or output in memory: named columns of plain Arrow
// types. It never changes, so goroutines may share it.
type Table struct {
	data columnar.Table
}

// Decode reads a message: one self-contained Arrow IPC stream or file, whose batches it
// joins, or JSON objects. Whatever the payload holds, Decode takes time and memory in
// proportion to its size and limits.DecodedBytes, and its error is an *Error.
//
// The Table shares memory with the payload, which must not change afterwards.
func Decode(payload []byte, limits model.Limits) (*Table, error) {
	if IsJSON(payload) {
		return publicTable(json.Decode(payload, limits))
	}
	return publicTable(ipc.Decode(payload, limits))
}

// IsJSON reports whether Decode takes a payload for JSON, and not Arrow.
func IsJSON(payload []byte) bool { return json.Starts(payload) }

func publicTable(data columnar.Table, err error) (*Table, error) {
	if err != nil {
		return nil, publicError(err)
	}
	return &Table{data}, nil
}

// WithConstants returns t with a text column for each name, as a message's subject gives it: the value is the
// same in every row, or null if it is empty. It takes the place of any column of that name. Its error is an *Error.
func (t *Table) WithConstants(names, values []string, limits model.Limits) (*Table, error) {
	return publicTable(t.data.WithConstants(names, values, limits))
}

// FromRows returns rows as a Table, sharing their numbers. NaN, a faulty cell
// and a column of kind Other become null. A SparseList becomes a struct of indices and values.
func FromRows(rows model.Rows) *Table { return &Table{columnar.FromRows(rows)} }

// Len returns the number of rows.
func (t *Table) Len() int { return t.data.Len }

// Slice returns the rows from lo up to hi, without copying them.
func (t *Table) Slice(lo, hi int) *Table { return &Table{t.data.Slice(lo, hi)} }

// Rows returns the table's values for a model, and then each member of a struct
// as a column named a.b. Columns of int64 and float64 are
// shared, not copied. The texts of a column share one allocation, so clone any
// that is kept for long.
func (t *Table) Rows() model.Rows { return t.data.Rows() }

// Texts returns the cells of each named column as a CSV file spells them, with nothing for a null.
// A column that t lacks is all null.
func (t *Table) Texts(names ...string) (columns [][]string, err error) {
	defer refusal.Catch(&err) // the Arrow library spells the rarer types, and trusts their values
	columns = make([][]string, len(names))
	for i, name := range names {
		columns[i] = make([]string, t.Len())
		at := t.data.Find(name)
		if at < 0 || t.data.CopyTexts(columns[i], at) {
			continue
		}
		record, err := ipc.ToRecord(t.data)
		if err != nil {
			return nil, err
		}
		for row := range columns[i] {
			columns[i][row] = output.CellText(record.Column(at), row)
		}
	}
	return columns, nil
}

// Encode returns t as uncompressed Arrow IPC streams of at most maxBytes, each
// with its own schema and the next run of rows. A table with no rows is one stream.
//
// Where predictions split depends on the input and maxBytes alone, never on the
// model, so a second attempt gives the same rows the same part numbers.
//
// No output row is dropped for its size. If it cannot fit even alone, its
// largest optional cells become null: the id and kept columns of predictions,
// the id and features of vectors, or the payload of a reject.
func (t *Table) Encode(maxBytes int) ([][]byte, error) { return ipc.Encode(t.data, maxBytes) }

// EncodeJSON is Encode for messages of an object a line. A table with no rows is one empty message.
func (t *Table) EncodeJSON(maxBytes int) ([][]byte, error) { return json.Encode(t.data, maxBytes) }
