package arrowio

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"
)

const (
	maxNesting = 32
	sparseKey  = "hinge.sparse" // in a field's metadata: the first index of a list that goes on with zeros
)

// schema is what a message's first part says of the rest.
type schema struct {
	forms        []*form       // of the columns, as sent
	dictionaries map[int]*form // of their values, by id
	bigEndian    bool
	header       *header // of the Table that they become
	counter      *rangeIndex
}

// schemas remembers the schemas of recent messages by their bytes: a producer
// sends the same one every time, and parsing it costs more than a small batch.
var schemas struct {
	sync.RWMutex
	known map[string]*schema
	bytes int
}

const schemaCacheBytes = 1 << 20

// schemaOf returns the schema that a flatbuffer Message holds.
func schemaOf(message []byte) *schema {
	schemas.RLock()
	s := schemas.known[string(message)]
	schemas.RUnlock()
	if s != nil {
		return s
	}
	s = parseSchema(message)
	if len(message) <= schemaCacheBytes {
		schemas.Lock()
		defer schemas.Unlock()
		if schemas.bytes += len(message); schemas.known == nil || schemas.bytes > schemaCacheBytes {
			schemas.known, schemas.bytes = map[string]*schema{}, len(message)
		}
		schemas.known[string(message)] = s
	}
	return s
}

func parseSchema(message []byte) *schema {
	root := rootOf(message)
	table, _ := root.tableAt(messageHeader)
	if root.int64At(messageBodyLength) != 0 {
		damaged("its schema has a body")
	}
	guard := schemaGuard{allowance: 4 * len(message)}
	guard.pairs(table, schemaMetadata)
	for field := range table.tablesAt(schemaFields) {
		guard.field(field, field.vectorAt(fieldName, 1), 0)
	}

	prefix := le.AppendUint32(le.AppendUint32(nil, continuation), uint32(len(message)))
	reader, err := ipc.NewReader(bytes.NewReader(append(prefix, message...)))
	if err != nil {
		damaged("its schema cannot be read (%s)", clip(err.Error(), 200))
	}
	defer reader.Release()

	s := &schema{dictionaries: map[int]*form{}, bigEndian: table.int16At(schemaEndianness) != 0}
	indexes := s.readPandas(reader.Schema().Metadata())
	var fields []field
	seen := map[string]bool{}
	for _, sent := range reader.Schema().Fields() {
		if seen[sent.Name] {
			refuse(codeDuplicate, "two columns are named %.80q; columns match by name, so rename or drop one", sent.Name)
		}
		seen[sent.Name] = true
		f := formOf(sent.Type, &guard.dictionaries)
		s.check(f)
		s.forms = append(s.forms, f)
		sparse, _ := sent.Metadata.GetValue(sparseKey)
		fields = append(fields, field{
			name: sent.Name, form: f.plain,
			index:  indexes[sent.Name] || strings.HasPrefix(sent.Name, "__index_level_"),
			sparse: sparse,
		})
	}
	if s.counter != nil && seen[s.counter.Name] {
		s.counter = nil
	}
	s.header = newHeader(fields)
	return s
}

// check notes f's dictionaries, and refuses types that no reader would take back.
func (s *schema) check(f *form) {
	switch dt := f.dt.(type) {
	case *arrow.DictionaryType:
		if first, shared := s.dictionaries[f.id]; shared && !arrow.TypeEqual(first.dt, f.children[0].dt) {
			damaged("columns of different types share a dictionary")
		}
		s.dictionaries[f.id] = f.children[0]
	case arrow.DecimalType:
		if most := map[int]int32{16: 38, 32: 76}[f.width]; dt.GetPrecision() < 1 || dt.GetPrecision() > most {
			damaged("a decimal has %d digits", dt.GetPrecision())
		}
	case arrow.TemporalWithUnit:
		if dt.TimeUnit() < arrow.Second || dt.TimeUnit() > arrow.Nanosecond {
			damaged("a time has no known unit")
		}
	}
	for _, child := range f.children {
		s.check(child)
	}
}

// schemaGuard walks a schema before the Arrow library does, which allocates
// whatever a count in it asks for, and recurses for as long as fields nest.
type schemaGuard struct {
	allowance    int   // flatbuffers can share parts, so a short one may describe an endless tree
	dictionaries []int // their ids, outermost first
}

func (g *schemaGuard) pay(size int) {
	if g.allowance -= 8 + size; g.allowance < 0 {
		damaged("its schema describes more than its bytes can hold")
	}
}

func (g *schemaGuard) text(b []byte) {
	g.pay(len(b))
	if !utf8.Valid(b) {
		damaged("the name %.40q is not UTF-8", b)
	}
}

func (g *schemaGuard) pairs(table metadata, at int) {
	for pair := range table.tablesAt(at) {
		g.pay(len(pair.vectorAt(pairKey, 1)) + len(pair.vectorAt(pairValue, 1)))
	}
}

func (g *schemaGuard) field(field metadata, column []byte, depth int) {
	if depth > maxNesting {
		refuse(codeUnsupported, "column %.80q nests more than %d types; flatten it or drop it", column, maxNesting)
	}
	g.pay(fieldOverhead)
	g.text(field.vectorAt(fieldName, 1))
	g.pairs(field, fieldMetadata)
	if encoding, ok := field.tableAt(fieldDictionary); ok {
		g.dictionaries = append(g.dictionaries, encoding.int64At(dictionaryID))
	}
	switch details, _ := field.tableAt(fieldType); field.byteAt(fieldTypeKind) {
	case typeInt:
		if details.int32At(intBits) == 128 {
			refuse(codeUnsupported, "column %.80q holds 128-bit integers; cast it to int64 or float64, or drop it", column)
		}
	case typeDecimal:
		if size := details.int32At(decimalBits); size == 32 || size == 64 {
			refuse(codeUnsupported, "column %.80q holds decimal%d; cast it to decimal128 or float64, or drop it", column, size)
		}
	case typeTimestamp:
		g.text(details.vectorAt(timestampZone, 1))
	case typeUnion:
		g.pay(len(details.vectorAt(unionCodes, 4)))
	}
	for child := range field.tablesAt(fieldChildren) {
		g.field(child, column, depth+1)
	}
}

// rangeIndex is a pandas index that counts in even steps, which pandas
// describes in the schema in place of sending a column.
type rangeIndex struct {
	Name              string
	Start, Stop, Step int64
}

// readPandas returns the names of the columns that were a data frame's index.
func (s *schema) readPandas(pairs arrow.Metadata) map[string]bool {
	var frame struct {
		Indexes []json.RawMessage `json:"index_columns"`
	}
	if text, _ := pairs.GetValue("pandas"); json.Unmarshal([]byte(text), &frame) != nil {
		return nil
	}
	names := map[string]bool{}
	for _, index := range frame.Indexes {
		var name string
		var counter rangeIndex
		if json.Unmarshal(index, &name) == nil {
			names[name] = true
		} else if json.Unmarshal(index, &counter) == nil && counter.Name != "" && counter.Step != 0 {
			s.counter = &counter
		}
	}
	return names
}

// addTo gives t the index as a column, unless t is only a slice of the frame.
func (r *rangeIndex) addTo(t *Table) {
	span := r.Stop - r.Start
	if n := span/r.Step + min(max(span%r.Step, -(span%r.Step)), 1); n != int64(t.rows) {
		return
	}
	values := make([]int64, t.rows)
	for i := range values {
		values[i] = r.Start + int64(i)*r.Step
	}
	t.header = newHeader(append(slices.Clip(t.fields), field{name: r.Name, form: intForm, index: true}))
	t.columns = append(t.columns, numberColumn(intForm, values, nil))
}
