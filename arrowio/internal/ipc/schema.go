package ipc

import (
	"bytes"

	"github.com/apache/arrow/go/v17/arrow"
	arrowipc "github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/arrowio/internal/refusal"
)

// sparseKey, in a field's metadata, gives the first index of a list that goes on with zeros.
const sparseKey = "hinge.sparse"

// maxLibraryError bounds an error of the Arrow library's, which may quote the whole schema.
const maxLibraryError = 200

// schema is what a message's first part says of the rest.
type schema struct {
	forms        []*columnar.Form       // of the columns, as sent
	dictionaries map[int]*columnar.Form // of their values, by id
	bigEndian    bool
	header       *columnar.Header // of the Table that they become
	rangeIndex   *RangeIndex
}

func parseSchema(message []byte) *schema {
	root := rootOf(message)
	table, _ := root.tableAt(messageHeader)
	if root.int64At(messageBodyLength) != 0 {
		refusal.RaiseDamaged("its schema has a body")
	}
	checker := schemaChecker{allowance: allowancePerByte * len(message)}
	checker.pairs(table, schemaMetadata)
	for field := range table.tablesAt(schemaFields) {
		checker.field(field, field.vectorAt(fieldName, 1), 0)
	}

	prefix := le.AppendUint32(le.AppendUint32(nil, continuation), uint32(len(message)))
	reader, err := arrowipc.NewReader(bytes.NewReader(append(prefix, message...)))
	if err != nil {
		refusal.RaiseDamaged("its schema cannot be read (%s)", columnar.ClipText(err.Error(), maxLibraryError))
	}
	defer reader.Release()

	s := &schema{dictionaries: map[int]*columnar.Form{}, bigEndian: table.int16At(schemaEndianness) != 0}
	about, _ := reader.Schema().Metadata().GetValue("pandas")
	frame := ReadFrame(about)
	var fields []columnar.Field
	seen := map[string]bool{}
	for _, sent := range reader.Schema().Fields() {
		if seen[sent.Name] {
			refusal.Raise(refusal.Duplicate, "two columns are named %.80q; columns match by name, so rename or drop one", sent.Name)
		}
		seen[sent.Name] = true
		f := columnar.FormOf(sent.Type, &checker.dictionaries)
		s.check(f)
		s.forms = append(s.forms, f)
		sparse, _ := sent.Metadata.GetValue(sparseKey)
		fields = append(fields, columnar.Field{
			Name: sent.Name, Form: f.Plain,
			Index:  frame.IsIndex(sent.Name),
			Sparse: sparse,
		})
	}
	if frame.Range != nil && !seen[frame.Range.Name] {
		s.rangeIndex = frame.Range
	}
	s.header = columnar.NewHeader(fields)
	return s
}

// maxDecimalDigits is the precision of the largest decimal of each width in bytes.
var maxDecimalDigits = map[int]int32{16: 38, 32: 76}

// check notes f's dictionaries, and refuses types that no reader would take back.
func (s *schema) check(f *columnar.Form) {
	switch dt := f.Type.(type) {
	case *arrow.DictionaryType:
		if first, shared := s.dictionaries[f.DictionaryID]; shared && !arrow.TypeEqual(first.Type, f.ChildForms[0].Type) {
			refusal.RaiseDamaged("columns of different types share a dictionary")
		}
		s.dictionaries[f.DictionaryID] = f.ChildForms[0]
	case arrow.DecimalType:
		if dt.GetPrecision() < 1 || dt.GetPrecision() > maxDecimalDigits[f.Width] {
			refusal.RaiseDamaged("a decimal has %d digits", dt.GetPrecision())
		}
	case arrow.TemporalWithUnit:
		if dt.TimeUnit() < arrow.Second || dt.TimeUnit() > arrow.Nanosecond {
			refusal.RaiseDamaged("a time has no known unit")
		}
	}
	for _, child := range f.ChildForms {
		s.check(child)
	}
}

var schemas columnar.Cache[schema]

// schemaOf returns the schema that a flatbuffer Message holds.
func schemaOf(message []byte) *schema {
	return schemas.Get(message, func() *schema { return parseSchema(message) })
}
