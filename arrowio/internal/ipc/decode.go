package ipc

import (
	"bytes"
	"slices"

	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/arrowio/internal/refusal"
	"github.com/hinge/hinge/model"
)

// Decode reads one self-contained Arrow IPC stream or file, and joins its
// batches. Whatever the payload holds, Decode takes time and memory in
// proportion to its size and limits.DecodedBytes, and its error is a *refusal.Error.
//
// The Table shares memory with the payload, which must not change afterwards.
func Decode(payload []byte, limits model.Limits) (_ columnar.Table, err error) {
	defer refusal.Catch(&err)
	var d decoder
	d.resetBudgets(limits)
	payload = slices.Clip(payload)
	in := byteStream{rest: payload}
	next := in.nextInStream
	if bytes.HasPrefix(payload, []byte(fileMagic)) {
		file := fileReader{section: func(start, size int) byteStream { return byteStream{rest: payload[start:][:size]} }}
		d.schema, next = file.open(len(payload)), file.next
	} else {
		checkStart(payload)
		d.schema = in.streamSchema()
	}
	t := columnar.EmptyTable(d.schema.header)
	for m, ok := next(); ok; m, ok = next() {
		d.add(&t, m)
	}
	d.budget.ChargeListPadding(t)
	t.Spare = d.budget.Spare()
	if d.schema.rangeIndex != nil {
		d.schema.rangeIndex.appendTo(&t)
	}
	return t, nil
}

// decoder holds what one part of a stream or file leaves for the next.
type decoder struct {
	schema       *schema
	dictionaries map[int][]columnar.Column // by id; one plain column each

	budget columnar.Budget
	// A dictionary's values count in budget wherever a cell uses them, so the dictionaries have their own.
	dictionaryBudget columnar.Budget
}

func (d *decoder) resetBudgets(limits model.Limits) {
	d.budget, d.dictionaryBudget = columnar.NewBudget(limits), columnar.NewBudget(limits)
}

// add appends a record batch to t, or takes note of a dictionary.
func (d *decoder) add(t *columnar.Table, m message) {
	if m.int16At(messageVersion) < version4 {
		refusal.RaiseDamaged("a part has no format version, or one from before Arrow 0.8")
	}
	switch header, _ := m.tableAt(messageHeader); m.byteAt(messageKind) {
	case kindBatch:
		batch := d.loaderOf(m, header)
		d.budget.ChargeRows(batch.rows)
		batch.appendTo(t.Columns, d.schema.forms, &d.budget)
		t.Len += batch.rows
	case kindDictionary:
		id := header.int64At(dictionaryID)
		f := d.schema.dictionaries[id]
		if f == nil {
			refusal.RaiseDamaged("dictionary %d belongs to no column", id)
		}
		if d.dictionaries == nil {
			d.dictionaries = map[int][]columnar.Column{}
		}
		if header.byteAt(dictionaryIsDelta) == 0 || d.dictionaries[id] == nil {
			d.dictionaries[id] = []columnar.Column{columnar.EmptyColumn(f.Plain)}
		}
		data, _ := header.tableAt(dictionaryData)
		values := d.loaderOf(m, data)
		values.appendTo(d.dictionaries[id], []*columnar.Form{f}, &d.dictionaryBudget)
	case kindSchema:
		refusal.Raise(refusal.Trailing, "a second Arrow stream starts inside the first; send one stream at a time")
	default:
		refusal.RaiseDamaged("a part is neither a record batch nor a dictionary")
	}
}
