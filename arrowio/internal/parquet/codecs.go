package parquet

import (
	"encoding/binary"
	"errors"
	"sync"

	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// The library lacks Hadoop's lz4, refuses an empty page, and lets snappy and zstd
// data choose how much memory they unpack to. Its codecs can only be set for the whole process.
func init() {
	for id, unpack := range map[compress.Compression]func(dst, src []byte) ([]byte, error){
		compress.Codecs.Snappy: unpackSnappy,
		compress.Codecs.Zstd:   unpackZstd,
	} {
		library, _ := compress.GetCodec(id)
		compress.RegisterCodec(id, boundedCodec{library, library.(compress.StreamingCodec), unpack})
	}
	raw, _ := compress.GetCodec(compress.Codecs.Lz4Raw)
	compress.RegisterCodec(compress.Codecs.Lz4, hadoopCodec{raw})
}

// boundedCodec never unpacks past the size that the page's header gave.
type boundedCodec struct {
	compress.Codec
	compress.StreamingCodec
	unpack func(dst, src []byte) ([]byte, error)
}

func (c boundedCodec) DecodeWithError(dst, src []byte) ([]byte, error) {
	if len(src) == 0 {
		return dst[:0], nil
	}
	return c.unpack(dst, src)
}

func unpackSnappy(dst, src []byte) ([]byte, error) {
	if size, err := snappy.DecodedLen(src); err == nil && size > len(dst) {
		return nil, errors.New("it is longer than its header says")
	}
	return snappy.Decode(dst, src)
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true))
})

func unpackZstd(dst, src []byte) ([]byte, error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return nil, err
	}
	return decoder.DecodeAll(src, dst[:0])
}

// hadoopCodec reads lz4 blocks that each follow their unpacked and packed sizes.
// Old versions of Arrow gave the same name to one bare block.
type hadoopCodec struct{ compress.Codec }

func (c hadoopCodec) DecodeWithError(dst, src []byte) ([]byte, error) {
	const prefix = 8
	rest, done := src, 0
	for len(rest) >= prefix {
		size, packed := int(binary.BigEndian.Uint32(rest)), int(binary.BigEndian.Uint32(rest[4:]))
		if packed > len(rest)-prefix {
			break
		}
		if n, err := lz4.UncompressBlock(rest[prefix:][:packed], dst[done:]); err != nil || n != size {
			break
		}
		rest, done = rest[prefix+packed:], done+size
	}
	if len(rest) == 0 {
		return dst[:done], nil
	}
	return compress.Decode(c.Codec, dst, src)
}
