package ipc

import (
	"bytes"
	"slices"

	"github.com/hinge/hinge/arrowio/internal/refusal"
)

// fileReader reads an IPC file by its footer: polars and arrow-js write files
// whose front is not a stream.
type fileReader struct {
	section func(start, size int) byteStream
	blocks  []byte // the footer's entries for dictionaries, then for batches
	unread  int    // bytes of the file that no block has claimed
}

func (f *fileReader) open(size int) *schema {
	const tail = 4 + len(fileMagic)
	end := f.section(max(size-tail, 0), min(size, tail))
	last := end.readUpTo(tail)
	if size < len(fileMagic)+tail || !bytes.HasSuffix(last, []byte(fileMagic)) {
		refusal.Raise(refusal.Truncated, "the Arrow file has no footer; close its writer before taking the bytes, and send them all")
	}
	length := int(le.Uint32(last))
	f.unread = size - tail - length
	if f.unread < 0 {
		refusal.RaiseDamaged("its footer is longer than the file")
	}
	in := f.section(f.unread, length)
	footer := rootOf(in.readFull(length))
	f.blocks = slices.Concat(footer.vectorAt(footerDictionaries, blockBytes), footer.vectorAt(footerBatches, blockBytes))
	table, ok := footer.tableAt(footerSchema)
	if !ok {
		refusal.RaiseDamaged("its footer has no schema")
	}
	// The Arrow library parses a schema only inside a Message, so put one around the footer.
	return schemaOf(append(appendMessage(nil, kindSchema, int(table.Pos), 0), footer.Bytes...))
}

func (f *fileReader) next() (message, bool) {
	if len(f.blocks) == 0 {
		return message{}, false
	}
	start, metadataSize, bodySize := popInt64(&f.blocks), int(uint32(popInt64(&f.blocks))), popInt64(&f.blocks)
	if start < 0 || bodySize < 0 || bodySize > f.unread-metadataSize {
		refusal.RaiseDamaged("its footer lists more than the file holds")
	}
	f.unread -= metadataSize + bodySize
	in := f.section(start, metadataSize+bodySize)
	m, ok := in.next()
	if !ok {
		refusal.RaiseDamaged("its footer lists a batch that is not there")
	}
	return m, true
}
