package columnar

import (
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/arrowio/internal/refusal"
)

// Shape is one of the ways in which Arrow lays values out in buffers.
type Shape uint8

// The shapes of plain forms come first.
const (
	Nulls     Shape = iota // no buffers
	Bits                   // data: a bit a cell
	Fixed                  // data: width bytes a cell
	Variable               // offsets, of width bytes, into data
	List                   // offsets, of width bytes, into the child
	FixedList              // width cells of the child to a cell
	Struct                 // a cell of each child
	Union                  // data: a code that picks the child whose cell counts

	// The shapes below occur only in input. Each is copied into one of those above.

	Views      // offsets: 16 bytes that hold a short value, or point into heaps
	ListViews  // offsets into the child and, in data, lengths; both of width bytes
	DenseUnion // as union, with offsets into the picked child
	Dictionary // data: indices, of width bytes, into the child
	Runs       // two children: where each run ends, and its value
)

// Form is an Arrow type, reduced to what reading and copying it need.
type Form struct {
	Type         arrow.DataType
	Shape        Shape
	Width        int
	unsigned     bool // of a whole number or a dictionary's indices
	text         bool
	ChildForms   []*Form
	DictionaryID int   // of a dictionary
	Plain        *Form // what a copy has: no dictionaries, runs, views, extensions or 64-bit offsets
}

// The forms of a model's kinds of column.
var (
	NullForm      = FormOf(arrow.Null, nil)
	BoolForm      = FormOf(arrow.FixedWidthTypes.Boolean, nil)
	IntForm       = FormOf(arrow.PrimitiveTypes.Int64, nil)
	FloatForm     = FormOf(arrow.PrimitiveTypes.Float64, nil)
	TextForm      = FormOf(arrow.BinaryTypes.String, nil)
	timestampForm = FormOf(arrow.FixedWidthTypes.Timestamp_ns, nil)
)

// FormOf describes dt. Its dictionaries take their ids from the front of ids, outermost first.
func FormOf(dt arrow.DataType, ids *[]int) *Form {
	if extension, ok := dt.(arrow.ExtensionType); ok {
		return FormOf(extension.StorageType(), ids)
	}
	f := &Form{Type: dt, unsigned: arrow.IsUnsignedInteger(dt.ID())}
	f.Shape, f.Width = shapeOf(dt)
	switch dt := dt.(type) {
	case *arrow.DictionaryType:
		f.DictionaryID, *ids = (*ids)[0], (*ids)[1:]
		f.unsigned = arrow.IsUnsignedInteger(dt.IndexType.ID())
		f.ChildForms = []*Form{FormOf(dt.ValueType, ids)}
	case arrow.NestedType:
		for _, child := range dt.Fields() {
			f.ChildForms = append(f.ChildForms, FormOf(child.Type, ids))
		}
	case arrow.BinaryDataType:
		f.text = dt.IsUtf8()
	}
	f.Plain = f.plainForm()
	f.Plain.Plain = f.Plain
	return f
}

func shapeOf(dt arrow.DataType) (s Shape, width int) {
	switch dt.ID() {
	case arrow.NULL:
		return Nulls, 0
	case arrow.BOOL:
		return Bits, 0
	case arrow.STRING, arrow.BINARY:
		return Variable, 4
	case arrow.LARGE_STRING, arrow.LARGE_BINARY:
		return Variable, 8
	case arrow.STRING_VIEW, arrow.BINARY_VIEW:
		return Views, 0
	case arrow.LIST, arrow.MAP:
		return List, 4
	case arrow.LARGE_LIST:
		return List, 8
	case arrow.LIST_VIEW:
		return ListViews, 4
	case arrow.LARGE_LIST_VIEW:
		return ListViews, 8
	case arrow.FIXED_SIZE_LIST:
		return FixedList, int(dt.(*arrow.FixedSizeListType).Len())
	case arrow.STRUCT:
		return Struct, 0
	case arrow.SPARSE_UNION:
		return Union, 0
	case arrow.DENSE_UNION:
		return DenseUnion, 4
	case arrow.DICTIONARY:
		return Dictionary, dt.(*arrow.DictionaryType).IndexType.(arrow.FixedWidthDataType).Bytes()
	case arrow.RUN_END_ENCODED:
		return Runs, 0
	}
	width = dt.(arrow.FixedWidthDataType).Bytes()
	if width < 0 {
		refusal.RaiseDamaged("a type has a negative width")
	}
	return Fixed, width
}

func (f *Form) plainForm() *Form {
	switch f.Shape {
	case Nulls, Bits, Fixed:
		return f
	case Dictionary, Runs:
		return f.ChildForms[len(f.ChildForms)-1].Plain
	case Variable, Views:
		if f.text {
			return &Form{Type: arrow.BinaryTypes.String, Shape: Variable, Width: 4, text: true}
		}
		return &Form{Type: arrow.BinaryTypes.Binary, Shape: Variable, Width: 4}
	}
	p := &Form{}
	var fields []arrow.Field
	for i, child := range f.Type.(arrow.NestedType).Fields() {
		p.ChildForms = append(p.ChildForms, f.ChildForms[i].Plain)
		fields = append(fields, arrow.Field{Name: child.Name, Type: p.ChildForms[i].Type, Nullable: true})
	}
	switch dt := f.Type.(type) {
	case *arrow.StructType:
		p.Type = arrow.StructOf(fields...)
	case arrow.UnionType:
		p.Type = arrow.SparseUnionOf(fields, dt.TypeCodes())
	case *arrow.MapType:
		entry := p.ChildForms[0].ChildForms
		p.Type = arrow.MapOf(entry[0].Type, entry[1].Type)
	case *arrow.FixedSizeListType:
		p.Type = arrow.FixedSizeListOf(dt.Len(), fields[0].Type)
	default:
		p.Type = arrow.ListOf(fields[0].Type)
	}
	p.Shape, p.Width = shapeOf(p.Type)
	return p
}

// Buffers says which buffers a column of this form has, in the order of an IPC
// message. (A dense union alone puts its data first.)
func (f *Form) Buffers() (validity, offsets, data bool) {
	switch f.Shape {
	case Nulls, Runs:
		return false, false, false
	case Bits, Fixed, Dictionary:
		return true, false, true
	case Variable, ListViews:
		return true, true, true
	case List, Views:
		return true, true, false
	case Union, DenseUnion:
		return false, f.Shape == DenseUnion, true
	}
	return true, false, false
}

// maxTypeName keeps a long time zone from filling an error message.
const maxTypeName = 60

// typeName names a type for people to read.
func typeName(f *Form) string {
	if f == SourceForm {
		return "JSON array"
	}
	switch f.Shape {
	case List, FixedList:
		if f.Type.ID() != arrow.MAP {
			return "list of " + typeName(f.ChildForms[0])
		}
	case Fixed:
		return ClipText(f.Type.String(), maxTypeName)
	}
	return f.Type.Name()
}

// ClipText returns at most n bytes of s, as valid UTF-8.
func ClipText(s string, n int) string {
	return strings.ToValidUTF8(s[:min(n, len(s))], "")
}
