package ipc

import (
	"bytes"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/hinge/hinge/arrowio/internal/refusal"
)

// The decoder writes straight into the buffer that it is given, and never past
// its end, so a frame that asks for a huge window gets none.
var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true))
})

// maxRatio is the most that a byte of each codec can stand for.
var maxRatio = [...]int{codecLZ4: 256, codecZstd: 1 << 15}

// notCompressed stands in for the size of a buffer that its writer left as it was.
const notCompressed = -1

// chargeDecompression checks and charges the size that each of the batch's buffers claims,
// so that a batch past the limit is refused before any of it is decompressed.
func (l *loader) chargeDecompression() {
	sent := 0
	for vector := l.buffers; len(vector) > 0; {
		packed := l.popBuffer(&vector)
		if packed == nil {
			continue
		}
		size := popInt64(&packed)
		if size == notCompressed {
			continue
		}
		if size < 0 || size > len(packed)*maxRatio[l.codec] {
			refusal.RaiseDamaged("%d compressed bytes claim to hold %d", len(packed), size)
		}
		l.budget.ChargeBuffer(size)
		sent += len(packed)
	}
	// Buffers may overlap, and reading the same bytes again takes time even if they hold nothing.
	l.budget.ChargeBuffer(max(0, sent-len(l.body)))
}

// decompress unpacks a buffer that chargeDecompression has accepted.
func (l *loader) decompress(packed []byte, size int) []byte {
	plain := make([]byte, size)
	if err := inflate(plain, packed, l.codec); err != nil {
		refusal.RaiseDamaged("a compressed buffer cannot be read (%v)", err)
	}
	return plain
}

func inflate(plain, packed []byte, codec byte) error {
	if codec == codecLZ4 {
		reader := lz4.NewReader(bytes.NewReader(packed))
		defer reader.Reset(nil) // returns its blocks to their pool
		_, err := io.ReadFull(reader, plain)
		return err
	}
	decoder, err := zstdDecoder()
	if err != nil {
		return err
	}
	got, err := decoder.DecodeAll(packed, plain[:0])
	if err == nil && copy(plain, got) < len(plain) {
		return io.ErrUnexpectedEOF
	}
	return err
}
