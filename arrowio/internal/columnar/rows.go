package columnar

import (
	"encoding/hex"
	"math"
	"slices"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/bitutil"

	"github.com/hinge/hinge/model"
)

const uuidBytes = 16

// Rows returns the table's values for a model, and then its structs' members. Columns of int64 and float64 are
// shared, not copied. The texts of a column share one allocation, so clone any
// that is kept for long.
func (t Table) Rows() model.Rows {
	t = t.WithMembers()
	columns, types := make([]model.Column, len(t.Fields)), t.typeNames()
	for i := range t.Fields {
		f, out := &t.Fields[i], &columns[i]
		out.Name, out.Type, out.Index = f.Name, types[i], f.Index
		out.Sparse, out.FromZero = f.Sparse != "", f.Sparse == "0"
		out.Member, out.FromSubject = f.member, f.constant
		c, lo, hi := &t.Columns[i], t.First, t.First+t.Len
		if f.member && !t.Spare.take(c.paddingBytes(lo, hi)) { // other columns were charged as they were decoded
			out.Kind, out.Type = model.Other, "list too large for limits.decoded_bytes"
			continue
		}
		if c.Source != nil {
			c.readWithSource(out, lo, hi, &t.Spare)
		} else {
			c.read(out, lo, hi, &t.Spare)
		}
		if f.Sparse == "1" && out.Kind == model.SparseList {
			countFromOne(out)
		}
	}
	return model.Rows{Len: t.Len, Columns: columns, AbsentIsMissing: t.AbsentIsMissing}
}

// read fills in the kind and values of out from the cells lo up to hi.
func (c *Column) read(out *model.Column, lo, hi int, spare *Spare) {
	out.Null = c.nullsIn(lo, hi)
	switch id := c.Type.ID(); {
	case id == arrow.NULL:
		out.Kind = model.Empty
	case c.text:
		out.Kind, out.Texts = model.Text, c.texts(lo, hi)
	case id == arrow.BINARY:
		c.readBinary(out, lo, hi, spare)
	case id == arrow.FIXED_SIZE_BINARY && c.Width == uuidBytes:
		out.Kind, out.Texts = model.Text, c.uuids(lo, hi)
	case id == arrow.BOOL:
		out.Kind, out.Ints = model.Bool, c.ints(lo, hi)
	case c.isNumber():
		c.readNumbers(out, lo, hi)
	case c.nanosecondsPerTick() > 0:
		out.Kind, out.Ints = model.Timestamp, c.nanoseconds(lo, hi)
	case c.isEmbedding():
		c.readLists(out, lo, hi)
	case c.isVector():
		c.readVectors(out, lo, hi, spare.features)
	default:
		out.Kind = model.Other
	}
}

func addFault(out *model.Column, row int, fault string) {
	if out.Faults == nil {
		out.Faults = map[int]string{}
	}
	out.Faults[row] = fault
}

func (c *Column) nullsIn(lo, hi int) []bool {
	if lo == hi || c.Shape != Nulls && (c.Validity == nil || bitutil.CountSetBits(c.Validity, lo, hi-lo) == hi-lo) {
		return nil
	}
	null := make([]bool, hi-lo)
	for i := range null {
		null[i] = c.isNull(lo + i)
	}
	return null
}

func (c *Column) texts(lo, hi int) []string {
	from, to := c.Span(lo, hi)
	all, texts := string(c.Data[from:to]), make([]string, hi-lo)
	for i := range texts {
		texts[i] = all[c.offset(lo+i)-from : c.offset(lo+i+1)-from]
	}
	return texts
}

func (c *Column) uuids(lo, hi int) []string {
	digits, texts := hex.EncodeToString(c.Data[lo*uuidBytes:hi*uuidBytes]), make([]string, hi-lo)
	for i := range texts {
		d := digits[2*uuidBytes*i:]
		texts[i] = d[:8] + "-" + d[8:12] + "-" + d[12:16] + "-" + d[16:20] + "-" + d[20:32]
	}
	return texts
}

// nanosecondsPerTick returns 0 unless the form is a date, a time or a duration.
func (f *Form) nanosecondsPerTick() int64 {
	switch dt := f.Type.(type) {
	case arrow.TemporalWithUnit:
		return int64(dt.TimeUnit().Multiplier())
	case *arrow.Date32Type:
		return int64(24 * time.Hour)
	case *arrow.Date64Type:
		return int64(time.Millisecond)
	}
	return 0
}

// nanoseconds clamps times to the years 1677 to 2262, which an int64 can hold.
func (c *Column) nanoseconds(lo, hi int) []int64 {
	tick := c.nanosecondsPerTick()
	most := math.MaxInt64 / tick
	times := slices.Clone(c.ints(lo, hi))
	for i, ticks := range times {
		times[i] = min(max(ticks, -most), most) * tick
	}
	return times
}
