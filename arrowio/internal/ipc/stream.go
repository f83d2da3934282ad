package ipc

import (
	"bytes"
	"io"
	"slices"

	"github.com/hinge/hinge/arrowio/internal/refusal"
)

const (
	continuation = 0xFFFFFFFF         // starts each part of a stream, since Arrow 0.15
	streamMagic  = "\xff\xff\xff\xff" // the same, as bytes
	fileMagic    = "ARROW1"
)

// message is one part of a stream or file: a schema, a dictionary or a record batch.
type message struct {
	metadata
	body []byte
}

// byteStream is the unread rest of a stream: in memory, or else in a reader.
type byteStream struct {
	rest   []byte
	reader io.Reader
}

// readUpTo returns the next n bytes, or fewer at the end. A false length costs
// nothing: memory is taken only as bytes arrive.
func (in *byteStream) readUpTo(n int) []byte {
	if in.reader == nil {
		n = min(n, len(in.rest))
		b := in.rest[:n:n]
		in.rest = in.rest[n:]
		return b
	}
	b, err := io.ReadAll(io.LimitReader(in.reader, int64(n)))
	if err != nil {
		refusal.RaiseIO(err)
	}
	return slices.Clip(b)
}

func (in *byteStream) readFull(n int) []byte {
	if n < 0 {
		refusal.RaiseDamaged("a part has a negative length")
	}
	b := in.readUpTo(n)
	if len(b) < n {
		refusal.Raise(refusal.Truncated, "the Arrow stream is cut short; close its writer before taking the bytes, and send them all")
	}
	return b
}

// next returns the next part, or false at the end-of-stream marker.
func (in *byteStream) next() (message, bool) {
	size := le.Uint32(in.readFull(4))
	if size == continuation {
		size = le.Uint32(in.readFull(4))
	}
	if size == 0 {
		return message{}, false
	}
	m := message{metadata: rootOf(in.readFull(int(int32(size))))}
	m.body = in.readFull(m.int64At(messageBodyLength))
	return m, true
}

// Before Arrow 0.15, a stream began with its schema's padded length and a short offset.
// Anything larger than these is more likely to be text.
const (
	maxLegacySchemaBytes = 16 << 20
	maxLegacyRootOffset  = 64
)

// startBytes is how much of the input checkStart quotes.
const startBytes = 16

// checkStart refuses bytes, by their first eight, that cannot begin a stream.
func checkStart(start []byte) {
	if len(start) == 0 {
		refusal.Raise(refusal.NotArrow, "the message is empty; send JSON, or an Arrow IPC stream or file")
	}
	if bytes.HasPrefix(start, []byte(streamMagic)[:min(len(streamMagic), len(start))]) {
		return
	}
	if len(start) < 8 || le.Uint32(start)%8 != 4 || le.Uint32(start) > maxLegacySchemaBytes || le.Uint32(start[4:]) > maxLegacyRootOffset {
		refusal.Raise(refusal.NotArrow, "the message is not JSON objects, nor an Arrow IPC stream or file: it starts with %q", start[:min(len(start), startBytes)])
	}
}

// streamSchema reads the first part of a stream.
func (in *byteStream) streamSchema() *schema {
	m, ok := in.next()
	if !ok || m.byteAt(messageKind) != kindSchema {
		refusal.Raise(refusal.NoSchema, "the Arrow data has no schema, as from RecordBatch.serialize(); write a whole stream, as with pyarrow.ipc.new_stream")
	}
	return schemaOf(m.Bytes)
}

// nextInStream is next, and also refuses whatever follows the end.
func (in *byteStream) nextInStream() (message, bool) {
	m, ok := in.next()
	if !ok && len(in.readUpTo(1)) > 0 {
		refusal.Raise(refusal.Trailing, "more bytes follow the end of the Arrow stream; send one stream at a time")
	}
	return m, ok
}
