package arrowio

import (
	"github.com/hinge/hinge/arrowio/internal/results"
	"github.com/hinge/hinge/model"
)

// Predictions returns the table of the predictions subject: p's answer to each
// row of in, beside that row's id and kept columns. Rows count from firstRow.
// A kept column that in lacks is all null.
func Predictions(in *Table, p model.Predictions, columns model.Columns, firstRow int) (*Table, error) {
	data, err := results.Predictions(in.data, p, columns, firstRow)
	if err != nil {
		return nil, err
	}
	return &Table{data}, nil
}

// Summaries returns the table of the summaries subject: a row for each class pair.
func Summaries(s model.Summary) *Table { return &Table{results.Summaries(s)} }

// Vectors returns the table of the vectors subject: a row for each of v.List.
func Vectors(v model.Vectors) *Table { return &Table{results.Vectors(v)} }

// ByKey returns summaries or vectors with the key of each row, which is "" for a shared model's, and the partition of their models.
// It panics unless there is a key for each row.
func ByKey(report *Table, keys []string, partition int) *Table {
	return &Table{results.ByKey(report.data, keys, partition)}
}

// Reject is input that could not be used, or that was lost before it was read.
// A field left empty is null in the output.
type Reject struct {
	Subject  string
	Stream   string
	Sequence uint64
	Rows     []int // positions in the message, from 0; none if it is rejected whole
	Code     string
	Reason   string
	Payload  []byte // the message as it came
}

// Rejected returns the table of the rejected subject: a row for each reject.
func Rejected(rejects ...Reject) *Table {
	rows := make([]results.Reject, len(rejects))
	for i, r := range rejects {
		rows[i] = results.Reject(r)
	}
	return &Table{results.Rejected(rows)}
}
