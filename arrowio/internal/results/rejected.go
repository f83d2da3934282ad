package results

import (
	"cmp"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/arrowio/internal/columnar"
)

// Reject has the fields of arrowio.Reject, which documents them.
type Reject struct {
	Subject  string
	Stream   string
	Sequence uint64
	Rows     []int
	Code     string
	Reason   string
	Payload  []byte
}

// maxRejectText bounds each text of a reject, so that the reject itself always fits.
const maxRejectText = 1000

var (
	positionsForm = columnar.FormOf(arrow.ListOf(arrow.PrimitiveTypes.Int64), nil).Plain
	binaryForm    = columnar.FormOf(arrow.BinaryTypes.Binary, nil)
)

// Rejected returns the table of the rejected subject: a row for each reject.
func Rejected(rejects []Reject) columnar.Table {
	b := listBuilder[Reject]{items: rejects}
	b.texts("subject", func(r *Reject) string { return columnar.ClipText(r.Subject, maxRejectText) })
	b.texts("stream", func(r *Reject) string { return columnar.ClipText(r.Stream, maxRejectText) })
	b.counts("sequence", func(r *Reject) int { return cmp.Or(int(r.Sequence), -1) })

	rows, payloads := columnar.EmptyColumn(positionsForm), columnar.EmptyColumn(binaryForm)
	var positions []int64
	for _, r := range rejects {
		positions = append(positions, mapSlice(r.Rows, func(row *int) int64 { return int64(*row) })...)
		rows.EndCell(len(positions))
		rows.CountCells(1, len(r.Rows) > 0)
		payloads.Data = append(payloads.Data, r.Payload...)
		payloads.EndCell(len(payloads.Data))
		payloads.CountCells(1, r.Payload != nil)
	}
	rows.Children[0] = columnar.NumberColumn(columnar.IntForm, positions, nil)

	b.Add(columnar.Field{Name: "rows", Optional: true}, rows)
	b.texts("code", func(r *Reject) string { return columnar.ClipText(r.Code, maxRejectText) })
	b.texts("reason", func(r *Reject) string { return columnar.ClipText(r.Reason, maxRejectText) })
	b.Add(columnar.Field{Name: "payload", Optional: true}, payloads)
	return b.Table(len(rejects))
}
