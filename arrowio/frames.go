package arrowio

import (
	"bytes"
	"io"
	"slices"
)

const (
	continuation = 0xFFFFFFFF // starts each part of a stream, since Arrow 0.15
	fileMagic    = "ARROW1"
)

// message is one part of a stream or file: a schema, a dictionary or a record batch.
type message struct {
	metadata
	body []byte
}

// input is the unread rest of a stream: in memory, or else in a reader.
type input struct {
	rest   []byte
	reader io.Reader
}

// upTo returns the next n bytes, or fewer at the end. A false length costs
// nothing: memory is taken only as bytes arrive.
func (in *input) upTo(n int) []byte {
	if in.reader == nil {
		n = min(n, len(in.rest))
		b := in.rest[:n:n]
		in.rest = in.rest[n:]
		return b
	}
	b, err := io.ReadAll(io.LimitReader(in.reader, int64(n)))
	if err != nil {
		panic(readFailure{err})
	}
	return slices.Clip(b)
}

func (in *input) take(n int) []byte {
	if n < 0 {
		damaged("a part has a negative length")
	}
	b := in.upTo(n)
	if len(b) < n {
		refuse(codeTruncated, "the Arrow stream is cut short; close its writer before taking the bytes, and send them all")
	}
	return b
}

// next returns the next part, or false at the end-of-stream marker.
func (in *input) next() (message, bool) {
	size := le.Uint32(in.take(4))
	if size == continuation {
		size = le.Uint32(in.take(4))
	}
	if size == 0 {
		return message{}, false
	}
	m := message{metadata: rootOf(in.take(int(int32(size))))}
	m.body = in.take(m.int64At(messageBodyLength))
	return m, true
}

// checkStart refuses bytes, by their first eight, that cannot begin a stream.
func checkStart(start []byte) {
	if len(start) == 0 {
		refuse(codeNotArrow, "the message is empty; send an Arrow IPC stream or file")
	}
	if bytes.HasPrefix(start, []byte{0xFF, 0xFF, 0xFF, 0xFF}[:min(4, len(start))]) {
		return
	}
	// Before Arrow 0.15, a stream began with a padded length and a short offset.
	if len(start) < 8 || le.Uint32(start)%8 != 4 || le.Uint32(start) > 1<<24 || le.Uint32(start[4:]) > 64 {
		refuse(codeNotArrow, "the message is not an Arrow IPC stream or file: it starts with %q", start[:min(len(start), 16)])
	}
}

// streamSchema reads the first part of a stream.
func (in *input) streamSchema() *schema {
	m, ok := in.next()
	if !ok || m.byteAt(messageKind) != kindSchema {
		refuse(codeNoSchema, "the Arrow data has no schema, as from RecordBatch.serialize(); write a whole stream, as with pyarrow.ipc.new_stream")
	}
	return schemaOf(m.Bytes)
}

// nextInStream is next, and also refuses whatever follows the end.
func (in *input) nextInStream() (message, bool) {
	m, ok := in.next()
	if !ok && len(in.upTo(1)) > 0 {
		refuse(codeTrailing, "more bytes follow the end of the Arrow stream; send one stream at a time")
	}
	return m, ok
}

// fileParts reads an IPC file by its footer: polars and arrow-js write files
// whose front is not a stream.
type fileParts struct {
	section func(start, size int) input
	blocks  []byte // the footer's entries for dictionaries, then for batches
	unread  int    // bytes of the file that no block has claimed
}

func (f *fileParts) open(size int) *schema {
	const tail = 4 + len(fileMagic)
	end := f.section(max(size-tail, 0), min(size, tail))
	last := end.upTo(tail)
	if size < len(fileMagic)+tail || !bytes.HasSuffix(last, []byte(fileMagic)) {
		refuse(codeTruncated, "the Arrow file has no footer; close its writer before taking the bytes, and send them all")
	}
	length := int(le.Uint32(last))
	if f.unread = size - tail - length; f.unread < 0 {
		damaged("its footer is longer than the file")
	}
	in := f.section(f.unread, length)
	footer := rootOf(in.take(length))
	f.blocks = slices.Concat(footer.vectorAt(footerDictionaries, blockBytes), footer.vectorAt(footerBatches, blockBytes))
	table, ok := footer.tableAt(footerSchema)
	if !ok {
		damaged("its footer has no schema")
	}
	// The Arrow library parses a schema only inside a Message, so put one around the footer.
	return schemaOf(append(appendMessage(nil, kindSchema, int(table.Pos), 0), footer.Bytes...))
}

func (f *fileParts) next() (message, bool) {
	if len(f.blocks) == 0 {
		return message{}, false
	}
	start, metadataSize, bodySize := pop(&f.blocks), int(uint32(pop(&f.blocks))), pop(&f.blocks)
	if start < 0 || bodySize < 0 || bodySize > f.unread-metadataSize {
		damaged("its footer lists more than the file holds")
	}
	f.unread -= metadataSize + bodySize
	in := f.section(start, metadataSize+bodySize)
	m, ok := in.next()
	if !ok {
		damaged("its footer lists a batch that is not there")
	}
	return m, true
}
