package parquet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/apache/thrift/lib/go/thrift"
)

// trailerBytes end a file: the footer's size, and the magic.
const trailerBytes = 4 + 4

var errCutShort = errors.New("it is damaged or cut short: its footer is missing; copy it again, or let its writer finish")

// readFooter returns a file's metadata and, by leaf, why a column cannot be read. The library trusts
// the schema's counts and fails over one type that it does not know, so it gets a checked copy.
func readFooter(r *io.SectionReader, limit int) (*metadata.FileMetaData, map[int]error, error) {
	encoded, err := footerBytes(r)
	if err != nil {
		return nil, nil, err
	}
	raw, ctx := &metadata.FileMetaData{}, context.Background()
	setNew(&raw.FileMetaData)
	if err := raw.Read(ctx, thrift.NewTCompactProtocolConf(&thrift.TMemoryBuffer{Buffer: bytes.NewBuffer(encoded)}, nil)); err != nil {
		return nil, nil, fmt.Errorf("it is damaged (%w)", err)
	}
	if err := checkTree(raw, limit); err != nil {
		return nil, nil, err
	}
	flaws := dropUnknownTypes(raw)
	findUnreadableChunks(raw, flaws)
	raw.ColumnOrders = nil // they only serve statistics
	if encoded, err = raw.Serialize(ctx); err != nil {
		return nil, nil, fmt.Errorf("it is damaged (%w)", err)
	}
	footer, err := metadata.NewFileMetaData(encoded, nil)
	if err != nil {
		return nil, nil, fmt.Errorf("it is damaged (%w)", err)
	}
	footer.SetSourceFileSize(r.Size())
	return footer, flaws, nil
}

// setNew makes a value of a type that the library keeps internal.
func setNew[T any](p **T) { *p = new(T) }

func footerBytes(r *io.SectionReader) ([]byte, error) {
	trailer, end := make([]byte, trailerBytes), r.Size()-trailerBytes
	if end < 0 {
		return nil, errCutShort
	}
	if _, err := r.ReadAt(trailer, end); err != nil {
		return nil, err
	}
	size := int64(le.Uint32(trailer))
	switch {
	case string(trailer[4:]) == encryptedMagic:
		return nil, errors.New("it is encrypted; write it again without encryption")
	case string(trailer[4:]) != magic || size == 0 || size > end:
		return nil, errCutShort
	}
	encoded := make([]byte, size)
	_, err := r.ReadAt(encoded, end-size)
	return encoded, err
}

// checkTree refuses a schema whose groups claim fields that it lacks, or whose paths together pass the limit.
func checkTree(raw *metadata.FileMetaData, limit int) error {
	const nameBytes = 64 // beside its text; this also bounds the depth
	rest := raw.FileMetaData.Schema
	var walk func(pathBytes int) bool
	walk = func(pathBytes int) bool {
		if len(rest) == 0 || limit < pathBytes {
			return false
		}
		element := rest[0]
		rest, limit = rest[1:], limit-pathBytes
		for range element.GetNumChildren() {
			if !walk(pathBytes + nameBytes + len(element.Name)) {
				return false
			}
		}
		return true
	}
	if !walk(0) || len(rest) > 0 {
		return errors.New("it is damaged (its schema describes more than its bytes can hold)")
	}
	return nil
}

// dropUnknownTypes leaves a type from a later version of the format to be read as it is stored,
// as pyarrow does. It returns the leaves whose types are wrong.
func dropUnknownTypes(raw *metadata.FileMetaData) map[int]error {
	flaws, leaf := map[int]error{}, 0
	for _, element := range raw.FileMetaData.Schema[1:] {
		if element.IsSetLogicalType() && element.LogicalType.CountSetFieldsLogicalType() == 0 {
			element.LogicalType = nil
		}
		if element.GetNumChildren() > 0 {
			continue
		}
		if caught(func() { schema.Must(schema.PrimitiveNodeFromThrift(element)) }) != nil {
			flaws[leaf] = errors.New("its type is not a valid one")
			element.LogicalType, element.ConvertedType = nil, nil
		}
		leaf++
	}
	return flaws
}

func findUnreadableChunks(raw *metadata.FileMetaData, flaws map[int]error) {
	for _, group := range raw.RowGroups {
		for leaf, chunk := range group.Columns {
			switch {
			case chunk.IsSetCryptoMetadata():
				flaws[leaf] = errors.New("it is encrypted")
			case chunk.GetFilePath() != "":
				flaws[leaf] = errors.New("its values are in another file")
			case chunk.IsSetMetaData():
				if _, err := compress.GetCodec(compress.Compression(chunk.MetaData.Codec)); err != nil {
					flaws[leaf] = fmt.Errorf("it is compressed with %s, and not snappy, zstd, gzip, brotli or lz4", chunk.MetaData.Codec)
				}
			}
		}
	}
}
