package arrowio

import (
	"bufio"
	"bytes"
	"io"
	"iter"
	"slices"

	"github.com/hinge/hinge/model"
)

// Decode reads one self-contained Arrow IPC stream or file, and joins its
// batches. Whatever the payload holds, Decode takes time and memory in
// proportion to its size and limits.DecodedBytes, and its error is an *Error.
//
// The Table shares memory with the payload, which must not change afterwards.
func Decode(payload []byte, limits model.Limits) (_ *Table, err error) {
	defer catch(&err)
	d := decoder{budget: budget{limits: limits}}
	payload = slices.Clip(payload)
	in := input{rest: payload}
	next := in.nextInStream
	if bytes.HasPrefix(payload, []byte(fileMagic)) {
		file := fileParts{section: func(start, size int) input { return input{rest: payload[start:][:size]} }}
		d.schema, next = file.open(len(payload)), file.next
	} else {
		checkStart(payload)
		d.schema = in.streamSchema()
	}
	t := emptyTable(d.schema.header)
	for m, ok := next(); ok; m, ok = next() {
		d.add(t, m)
	}
	d.payForLists(t)
	if d.schema.counter != nil {
		d.schema.counter.addTo(t)
	}
	return t, nil
}

// readStream reads an IPC stream of any length, a Table to a record batch.
// The limits hold for each.
func readStream(r io.Reader, limits model.Limits) iter.Seq2[*Table, error] {
	buffered := bufio.NewReader(r)
	in := input{reader: buffered}
	return readBatches(limits, in.nextInStream, func() *schema {
		start, err := buffered.Peek(16)
		if err != nil && err != io.EOF {
			panic(readFailure{err})
		}
		checkStart(start)
		return in.streamSchema()
	})
}

// readFile is readStream for the IPC file format.
func readFile(r io.ReaderAt, size int64, limits model.Limits) iter.Seq2[*Table, error] {
	file := fileParts{section: func(start, size int) input {
		return input{reader: io.NewSectionReader(r, int64(start), int64(size))}
	}}
	return readBatches(limits, file.next, func() *schema { return file.open(int(size)) })
}

func readBatches(limits model.Limits, next func() (message, bool), open func() *schema) iter.Seq2[*Table, error] {
	var d decoder
	batch := func() (_ *Table, err error) {
		defer catch(&err)
		first := d.schema == nil
		if first {
			d.schema = open()
		}
		d.budget = budget{limits: limits}
		t := emptyTable(d.schema.header)
		for t.rows == 0 {
			m, ok := next()
			if !ok {
				return t, io.EOF
			}
			d.add(t, m)
		}
		d.payForLists(t)
		return t, nil
	}
	return func(yield func(*Table, error) bool) {
		for first := true; ; first = false {
			t, err := batch()
			if err == io.EOF { //nolint:errorlint // batch's own mark for the end
				if first {
					yield(t, nil) // no rows, but the columns
				}
				return
			}
			if !yield(t, err) || err != nil {
				return
			}
		}
	}
}

// decoder holds what one part of a stream or file leaves for the next.
type decoder struct {
	budget
	schema       *schema
	dictionaries map[int][]column // by id; one plain column each
}

// add appends a record batch to t, or takes note of a dictionary.
func (d *decoder) add(t *Table, m message) {
	if m.int16At(messageVersion) < version4 {
		damaged("a part has no format version, or one from before Arrow 0.8")
	}
	switch header, _ := m.tableAt(messageHeader); m.byteAt(messageKind) {
	case kindBatch:
		batch := d.loaderOf(m, header)
		d.addRows(batch.rows)
		batch.addTo(t.columns, d.schema.forms)
		t.rows += batch.rows
	case kindDictionary:
		id := header.int64At(dictionaryID)
		f := d.schema.dictionaries[id]
		if f == nil {
			damaged("dictionary %d belongs to no column", id)
		}
		if d.dictionaries == nil {
			d.dictionaries = map[int][]column{}
		}
		if header.byteAt(dictionaryIsDelta) == 0 || d.dictionaries[id] == nil {
			d.dictionaries[id] = []column{emptyColumn(f.plain)}
		}
		data, _ := header.tableAt(dictionaryData)
		values := d.loaderOf(m, data)
		values.addTo(d.dictionaries[id], []*form{f})
	case kindSchema:
		refuse(codeTrailing, "a second Arrow stream starts inside the first; send one stream at a time")
	default:
		damaged("a part is neither a record batch nor a dictionary")
	}
}
