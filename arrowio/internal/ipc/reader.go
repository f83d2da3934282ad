package ipc

import (
	"bufio"
	"bytes"
	"io"
	"iter"

	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/arrowio/internal/input"
	"github.com/hinge/hinge/arrowio/internal/refusal"
	"github.com/hinge/hinge/model"
)

// Format reads an IPC stream or file.
var Format = input.Format{
	HasMagic: func(head []byte) bool { return isFile(head) || IsStream(head) },
	// A stream from before Arrow 0.15 has no magic, so only its name tells.
	Extensions: []string{".arrow", ".arrows", ".feather", ".ipc", ".stream"},
	Open:       open,
}

// IsStream reports whether head is the start of an IPC stream.
func IsStream(head []byte) bool { return bytes.HasPrefix(head, []byte(streamMagic)) }

func isFile(head []byte) bool { return bytes.HasPrefix(head, []byte(fileMagic+"\x00")) }

func open(source *input.Source, options input.Options) (input.Batches, error) {
	if !isFile(source.Head) {
		r, err := source.Reader()
		if err != nil {
			return input.Batches{}, err
		}
		return input.Batches{Tables: readStream(r, options.Limits)}, nil
	}
	r, err := source.RandomAccess()
	if err != nil {
		return input.Batches{}, err
	}
	return input.Batches{Tables: readFile(r, r.Size(), options.Limits)}, nil
}

// readStream reads an IPC stream of any length, a Table to a record batch.
// The limits hold for each.
func readStream(r io.Reader, limits model.Limits) iter.Seq2[columnar.Table, error] {
	buffered := bufio.NewReader(r)
	in := byteStream{reader: buffered}
	return readBatches(limits, in.nextInStream, func() *schema {
		start, err := buffered.Peek(startBytes)
		if err != nil && err != io.EOF {
			refusal.RaiseIO(err)
		}
		checkStart(start)
		return in.streamSchema()
	})
}

// readFile is readStream for the IPC file format.
func readFile(r io.ReaderAt, size int64, limits model.Limits) iter.Seq2[columnar.Table, error] {
	file := fileReader{section: func(start, size int) byteStream {
		return byteStream{reader: io.NewSectionReader(r, int64(start), int64(size))}
	}}
	return readBatches(limits, file.next, func() *schema { return file.open(int(size)) })
}

func readBatches(limits model.Limits, next func() (message, bool), open func() *schema) iter.Seq2[columnar.Table, error] {
	var d decoder
	batch := func() (_ columnar.Table, err error) {
		defer refusal.Catch(&err)
		first := d.schema == nil
		if first {
			d.schema = open()
		}
		d.resetBudgets(limits)
		t := columnar.EmptyTable(d.schema.header)
		for t.Len == 0 {
			m, ok := next()
			if !ok {
				return t, io.EOF
			}
			d.add(&t, m)
		}
		d.budget.ChargeListPadding(t)
		t.Spare = d.budget.Spare()
		return t, nil
	}
	return func(yield func(columnar.Table, error) bool) {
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
