package columnar

import (
	"github.com/dustin/go-humanize"

	"github.com/hinge/hinge/arrowio/internal/refusal"
	"github.com/hinge/hinge/model"
)

// CellBytes is the least that a cell costs, even a null that takes no room in
// the message. It is a float64's size, and makes the budget bound time too.
const CellBytes = 8

// Budget holds one message to its limits. Memory is charged before it is taken,
// and a charge past a limit raises a refusal.
//
// Cells and the buffers that they are decoded from are the same data twice, so
// each is held to limits.DecodedBytes on its own.
type Budget struct {
	limits  model.Limits
	rows    int
	bytes   int // of cells
	buffers int
}

// NewBudget returns a Budget with nothing charged to it.
func NewBudget(limits model.Limits) Budget { return Budget{limits: limits} }

// ChargeRows counts n more rows.
func (b *Budget) ChargeRows(n int) {
	if n > b.limits.MessageRows-b.rows {
		refusal.Raise(refusal.TooLarge, "the message has more than %d rows; send smaller batches, or raise limits.message_rows", b.limits.MessageRows)
	}
	b.rows += n
}

// Check refuses the message unless count things of size bytes each still fit.
func (b *Budget) Check(count, size int) {
	if float64(count)*float64(size) > float64(int(b.limits.DecodedBytes)-b.bytes) { // floats do not wrap around
		b.raiseTooLarge()
	}
}

// charge counts count things of size bytes each.
func (b *Budget) charge(count, size int) {
	b.Check(count, size)
	b.bytes += count * size
}

// bitmapShare lets buffers pass the limit by one part in so many. A null bit, which
// no cell counts, adds a 64th to a float64, and writers pad their buffers.
const bitmapShare = 32

// ChargeBuffer counts a buffer that is about to be decompressed or copied from the message.
func (b *Budget) ChargeBuffer(size int) {
	limit := int(b.limits.DecodedBytes)
	if size-limit/bitmapShare > limit-b.buffers {
		b.raiseTooLarge()
	}
	b.buffers += size
}

func (b *Budget) raiseTooLarge() {
	refusal.Raise(refusal.TooLarge, "the message decodes to more than %s; send smaller batches, or raise limits.decoded_bytes",
		humanize.IBytes(uint64(b.limits.DecodedBytes)))
}

// unlimited is the budget for data that the program made itself.
func unlimited() *Budget {
	return &Budget{limits: model.Limits{MessageRows: 1 << 62, DecodedBytes: 1 << 62}}
}

// textCellBytes is the size of the string header that each text becomes.
const textCellBytes = 16

// wideCellBytes is room for the text of a UUID or of a whole number past int64, with its header.
const wideCellBytes = 64

// fixedCost returns what a fixed-width cell costs, with the text that Rows may make of it.
func (f *Form) fixedCost() int {
	if f.Width > CellBytes || f.Width == CellBytes && f.unsigned {
		return f.Width + wideCellBytes
	}
	return CellBytes
}

// faultBytes is about what an entry in model.Column.Faults takes.
const faultBytes = 48

// ChargeListPadding is ChargePadding for each column of t.
func (b *Budget) ChargeListPadding(t Table) {
	for i := range t.Columns {
		b.ChargePadding(&t.Columns[i])
	}
}

// ChargePadding charges for what readLists will add to c: one long list among
// many nulls or short ones makes every row that long.
func (b *Budget) ChargePadding(c *Column) {
	if c.isEmbedding() {
		b.charge(1, c.paddingBytes(0, c.Len))
	}
}

func (c *Column) paddingBytes(lo, hi int) int {
	if !c.isEmbedding() {
		return 0
	}
	width, others := c.majorityLength(lo, hi)
	if others == 0 && c.Validity == nil {
		return 0
	}
	_, from, to := c.items(lo, hi) // which are charged already
	return max(0, (hi-lo)*width-(to-from))*CellBytes + others*faultBytes
}

// Spare is what the limits leave for Rows to pad members and read binary in.
type Spare struct {
	features, bytes int
}

// Spare returns what has not been charged.
func (b *Budget) Spare() Spare { return Spare{b.limits.Features, int(b.limits.DecodedBytes) - b.bytes} }

// take counts size bytes, if they fit.
func (s *Spare) take(size int) bool {
	if size > s.bytes {
		return false
	}
	s.bytes -= size
	return true
}

// ChargeNulls counts nulls of a form with no lists of fixed size.
func (b *Budget) ChargeNulls(count int, f *Form) {
	b.ChargeCells(count, f)
	for i := 0; f.Shape == Struct && i < len(f.ChildForms); i++ {
		b.ChargeNulls(count, f.ChildForms[i])
	}
}

// ChargeCells counts cells of a form, apart from any texts or items that they hold.
func (b *Budget) ChargeCells(count int, f *Form) { b.charge(count, f.fixedCost()) }

// ChargeTexts counts texts that have size bytes between them.
func (b *Budget) ChargeTexts(count, size int) { b.charge(1, count*textCellBytes+size) }
