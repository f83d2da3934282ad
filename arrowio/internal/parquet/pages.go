package parquet

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/apache/arrow-go/v18/parquet"
	pqfile "github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// checkedPages looks at each page before the library decodes it. The delta decoders
// take whatever memory a few bytes ask for, and not from the allocator.
type checkedPages struct {
	pqfile.PageReader
	column *schema.Column
	memory *cappedAllocator
	taken  int // the most that the decoders have needed for a page
}

func (p *checkedPages) Next() bool {
	for p.PageReader.Next() {
		// The library takes a data page with no values for the end of the column.
		if _, isData := p.Page().(pqfile.DataPage); !isData || p.Page().NumValues() > 0 {
			p.check()
			return true
		}
	}
	return false
}

func (p *checkedPages) check() {
	const lengthBytes = 4
	need := 0
	switch page := p.Page(); parquet.Encoding(page.Encoding()) {
	case parquet.Encodings.DeltaBinaryPacked:
		need = readDeltaHeader(p.values(page)).blockBytes()
	case parquet.Encodings.DeltaLengthByteArray:
		lengths := readDeltaHeader(p.values(page))
		need = lengths.blockBytes() + lengths.count*lengthBytes
	case parquet.Encodings.DeltaByteArray:
		prefixes := readDeltaHeader(p.values(page))
		need = prefixes.blockBytes() + prefixes.count*lengthBytes
		p.reserve(need) // which bounds the time that sum takes
		repeated, rest := prefixes.sum()
		suffixes := readDeltaHeader(rest)
		need += repeated + suffixes.blockBytes() + suffixes.count*lengthBytes
	}
	p.reserve(need)
}

func (p *checkedPages) reserve(size int) {
	if size > p.taken {
		p.memory.take(size - p.taken)
		p.taken = size
	}
}

// values returns what follows a page's levels.
func (p *checkedPages) values(page pqfile.Page) []byte {
	data := page.Data()
	skip := func(encoding parquet.Encoding, maxLevel int16) {
		switch {
		case maxLevel == 0:
		case encoding == parquet.Encodings.RLE:
			data = data[4+int(le.Uint32(data)):]
		default:
			data = data[(int(page.NumValues())*bits.Len(uint(maxLevel))+7)/8:]
		}
	}
	switch page := page.(type) {
	case *pqfile.DataPageV1:
		skip(page.RepetitionLevelEncoding(), p.column.MaxRepetitionLevel())
		skip(page.DefinitionLevelEncoding(), p.column.MaxDefinitionLevel())
	case *pqfile.DataPageV2:
		data = data[page.RepetitionLevelByteLen():][page.DefinitionLevelByteLen():]
	}
	return data
}

// deltas is a run of numbers in the encoding DELTA_BINARY_PACKED.
type deltas struct {
	blockSize, miniblocks, count int
	first                        int32
	blocks                       []byte
}

func readDeltaHeader(data []byte) deltas {
	var d deltas
	for _, field := range []*int{&d.blockSize, &d.miniblocks, &d.count} {
		v, n := binary.Uvarint(data)
		*field, data = int(uint32(v)), data[n:] // the library refuses larger ones
	}
	first, n := binary.Varint(data)
	d.first, d.blocks = int32(first), data[n:]
	return d
}

func (d deltas) blockBytes() int { return 8 * d.blockSize }

// sum adds the numbers up as lengths, and returns the bytes that follow them.
func (d deltas) sum() (total int, rest []byte) {
	value, rest := d.first, d.blocks
	total = max(0, int(value))
	for left := d.count - 1; left > 0; {
		perMiniblock := d.blockSize / d.miniblocks
		if perMiniblock == 0 {
			panic(errors.New("it is damaged (a block holds no values)"))
		}
		least, n := binary.Varint(rest)
		widths := rest[n:][:d.miniblocks]
		rest = rest[n+d.miniblocks:]
		for ; len(widths) > 0 && left > 0; widths = widths[1:] {
			width := int(widths[0])
			for i := 0; i < perMiniblock && left > 0; i, left = i+1, left-1 {
				var word [8]byte
				copy(word[:], rest[i*width/8:])
				value += int32(least) + int32(le.Uint64(word[:])>>(i*width%8)&(1<<width-1))
				total += max(0, int(value))
			}
			rest = rest[perMiniblock*width/8:]
		}
	}
	return total, rest
}
