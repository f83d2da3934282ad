package ipc

import (
	"encoding/binary"
	"iter"

	flatbuffers "github.com/google/flatbuffers/go"
)

var le = binary.LittleEndian

// Positions of fields in the tables of Arrow's Message.fbs, Schema.fbs and
// File.fbs. The Arrow library keeps its generated accessors internal.
const (
	messageVersion, messageKind, messageHeader, messageBodyLength       = 0, 1, 2, 3
	schemaEndianness, schemaFields, schemaMetadata                      = 0, 1, 2
	fieldName, fieldTypeKind, fieldType                                 = 0, 2, 3
	fieldDictionary, fieldChildren, fieldMetadata                       = 4, 5, 6
	pairKey, pairValue                                                  = 0, 1
	batchLength, batchNodes, batchBuffers, batchCompression, batchHeaps = 0, 1, 2, 3, 4
	dictionaryID, dictionaryData, dictionaryIsDelta                     = 0, 1, 2
	compressionCodec                                                    = 0
	footerSchema, footerDictionaries, footerBatches                     = 1, 2, 3
	intBits, decimalBits, timestampZone, unionCodes                     = 0, 2, 1, 1
)

// Values of those fields, and the sizes of the structs in their vectors.
const (
	kindSchema, kindDictionary, kindBatch          = 1, 2, 3
	typeInt, typeDecimal, typeTimestamp, typeUnion = 2, 7, 10, 14
	version4, version5                             = 3, 4
	codecLZ4, codecZstd                            = 0, 1
	nodeBytes, bufferBytes, blockBytes             = 16, 16, 24
)

// metadata is a flatbuffer table. Reading outside its bytes panics.
type metadata struct{ flatbuffers.Table }

func rootOf(b []byte) metadata {
	return metadata{flatbuffers.Table{Bytes: b[:len(b):len(b)], Pos: flatbuffers.GetUOffsetT(b)}}
}

func slot(field int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*field) }

func (m *metadata) byteAt(field int) byte   { return m.GetByteSlot(slot(field), 0) }
func (m *metadata) int16At(field int) int16 { return m.GetInt16Slot(slot(field), 0) }
func (m *metadata) int32At(field int) int32 { return m.GetInt32Slot(slot(field), 0) }
func (m *metadata) int64At(field int) int   { return int(m.GetInt64Slot(slot(field), 0)) }

func (m *metadata) tableAt(field int) (metadata, bool) {
	at := flatbuffers.UOffsetT(m.Offset(slot(field)))
	if at == 0 {
		return metadata{}, false
	}
	return metadata{flatbuffers.Table{Bytes: m.Bytes, Pos: m.Indirect(m.Pos + at)}}, true
}

// vectorAt returns the bytes of a string, or of a vector whose items have the given size.
func (m *metadata) vectorAt(field, size int) []byte {
	at := flatbuffers.UOffsetT(m.Offset(slot(field)))
	if at == 0 {
		return nil
	}
	start := int(m.Vector(at))
	end := start + size*m.VectorLen(at)
	return m.Bytes[start:end:end]
}

func (m *metadata) tablesAt(field int) iter.Seq[metadata] {
	return func(yield func(metadata) bool) {
		for i := 0; i < len(m.vectorAt(field, 4)); i += 4 {
			item := m.Vector(flatbuffers.UOffsetT(m.Offset(slot(field)))) + flatbuffers.UOffsetT(i)
			if !yield(metadata{flatbuffers.Table{Bytes: m.Bytes, Pos: m.Indirect(item)}}) {
				return
			}
		}
	}
}

// popInt64 takes the next int64 off a vector.
func popInt64(vector *[]byte) int {
	v := int(le.Uint64(*vector))
	*vector = (*vector)[8:]
	return v
}

const (
	prefixBytes  = 8  // before a Message: the continuation marker and a length
	messageBytes = 40 // that appendMessage writes
)

// appendMessage appends the start of a Message table, whose header
// table will lie at the given distance past those bytes.
func appendMessage(out []byte, kind byte, header, bodyLength int) []byte {
	out = append(out,
		16, 0, 0, 0, // where the table is
		12, 0, 24, 0, 4, 0, 6, 0, 8, 0, 16, 0, // its vtable: two sizes, then where each field is
		12, 0, 0, 0, // the table: how far back its vtable is,
		version5, 0, kind, 0)
	out = le.AppendUint64(out, uint64(16+header)) // four bytes, and four of padding
	return le.AppendUint64(out, uint64(bodyLength))
}
