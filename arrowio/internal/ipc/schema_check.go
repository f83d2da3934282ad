package ipc

import (
	"unicode/utf8"

	"github.com/hinge/hinge/arrowio/internal/refusal"
)

const (
	// maxNesting is far past any real type, and bounds every recursion over one.
	maxNesting = 32

	// A schema may describe allowancePerByte times its own size. Each field, name and
	// pair counts at least entryBytes, so that empty ones cannot repeat without end.
	allowancePerByte = 4
	entryBytes       = 8
)

// schemaChecker walks a schema before the Arrow library does, which allocates
// whatever a count in it asks for, and recurses for as long as fields nest.
type schemaChecker struct {
	allowance    int   // flatbuffers can share parts, so a short one may describe an endless tree
	dictionaries []int // their ids, outermost first
}

func (c *schemaChecker) charge(size int) {
	c.allowance -= entryBytes + size
	if c.allowance < 0 {
		refusal.RaiseDamaged("its schema describes more than its bytes can hold")
	}
}

func (c *schemaChecker) text(b []byte) {
	c.charge(len(b))
	if !utf8.Valid(b) {
		refusal.RaiseDamaged("the name %.40q is not UTF-8", b)
	}
}

func (c *schemaChecker) pairs(table metadata, at int) {
	for pair := range table.tablesAt(at) {
		c.charge(len(pair.vectorAt(pairKey, 1)) + len(pair.vectorAt(pairValue, 1)))
	}
}

func (c *schemaChecker) field(field metadata, column []byte, depth int) {
	if depth > maxNesting {
		refusal.Raise(refusal.Unsupported, "column %.80q nests more than %d types; flatten it or drop it", column, maxNesting)
	}
	c.charge(fieldBytes)
	c.text(field.vectorAt(fieldName, 1))
	c.pairs(field, fieldMetadata)
	if encoding, ok := field.tableAt(fieldDictionary); ok {
		c.dictionaries = append(c.dictionaries, encoding.int64At(dictionaryID))
	}
	switch details, _ := field.tableAt(fieldType); field.byteAt(fieldTypeKind) {
	case typeInt:
		if details.int32At(intBits) == 128 {
			refusal.Raise(refusal.Unsupported, "column %.80q holds 128-bit integers; cast it to int64 or float64, or drop it", column)
		}
	case typeDecimal:
		if size := details.int32At(decimalBits); size == 32 || size == 64 {
			refusal.Raise(refusal.Unsupported, "column %.80q holds decimal%d; cast it to decimal128 or float64, or drop it", column, size)
		}
	case typeTimestamp:
		c.text(details.vectorAt(timestampZone, 1))
	case typeUnion:
		c.charge(len(details.vectorAt(unionCodes, 4)))
	}
	for child := range field.tablesAt(fieldChildren) {
		c.field(child, column, depth+1)
	}
}
