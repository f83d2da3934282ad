package arrowio

import (
	"github.com/apache/arrow/go/v17/arrow"
)

// shape is one of the ways in which Arrow lays values out in buffers.
type shape uint8

const (
	nulls     shape = iota // no buffers
	bits                   // data: a bit a cell
	fixed                  // data: width bytes a cell
	varying                // offsets, of width bytes, into data
	list                   // offsets, of width bytes, into the child
	fixedList              // width cells of the child to a cell
	structure              // a cell of each child
	union                  // data: a code that picks the child whose cell counts

	// The shapes below occur only in input. Each has a plain twin above.

	views      // offsets: 16 bytes that hold a short value, or point into heaps
	listViews  // offsets into the child and, in data, lengths; both of width bytes
	denseUnion // as union, with offsets into the picked child
	dictionary // data: indices, of width bytes, into the child
	runs       // two children: where each run ends, and its value
)

// form is an Arrow type, reduced to what reading and copying it need.
type form struct {
	dt       arrow.DataType
	shape    shape
	width    int
	unsigned bool // of a whole number or a dictionary's indices
	text     bool
	children []*form
	id       int   // of a dictionary
	plain    *form // what a copy has: no dictionaries, runs, views, extensions or 64-bit offsets
}

var (
	nullForm         = formOf(arrow.Null, nil)
	boolForm         = formOf(arrow.FixedWidthTypes.Boolean, nil)
	intForm          = formOf(arrow.PrimitiveTypes.Int64, nil)
	floatForm        = formOf(arrow.PrimitiveTypes.Float64, nil)
	timestampForm    = formOf(arrow.FixedWidthTypes.Timestamp_ns, nil)
	microsecondsForm = formOf(arrow.FixedWidthTypes.Timestamp_us, nil)
	positionsForm    = formOf(arrow.ListOf(arrow.PrimitiveTypes.Int64), nil).plain
	textForm         = formOf(arrow.BinaryTypes.String, nil)
	binaryForm       = formOf(arrow.BinaryTypes.Binary, nil)
)

// formOf describes dt. Its dictionaries take their ids from the front of ids, outermost first.
func formOf(dt arrow.DataType, ids *[]int) *form {
	if extension, ok := dt.(arrow.ExtensionType); ok {
		return formOf(extension.StorageType(), ids)
	}
	f := &form{dt: dt, unsigned: arrow.IsUnsignedInteger(dt.ID())}
	f.shape, f.width = shapeOf(dt)
	switch dt := dt.(type) {
	case *arrow.DictionaryType:
		f.id, *ids = (*ids)[0], (*ids)[1:]
		f.unsigned = arrow.IsUnsignedInteger(dt.IndexType.ID())
		f.children = []*form{formOf(dt.ValueType, ids)}
	case arrow.NestedType:
		for _, child := range dt.Fields() {
			f.children = append(f.children, formOf(child.Type, ids))
		}
	case arrow.BinaryDataType:
		f.text = dt.IsUtf8()
	}
	f.plain = f.plainForm()
	f.plain.plain = f.plain
	return f
}

func shapeOf(dt arrow.DataType) (s shape, width int) {
	switch dt.ID() {
	case arrow.NULL:
		return nulls, 0
	case arrow.BOOL:
		return bits, 0
	case arrow.STRING, arrow.BINARY:
		return varying, 4
	case arrow.LARGE_STRING, arrow.LARGE_BINARY:
		return varying, 8
	case arrow.STRING_VIEW, arrow.BINARY_VIEW:
		return views, 0
	case arrow.LIST, arrow.MAP:
		return list, 4
	case arrow.LARGE_LIST:
		return list, 8
	case arrow.LIST_VIEW:
		return listViews, 4
	case arrow.LARGE_LIST_VIEW:
		return listViews, 8
	case arrow.FIXED_SIZE_LIST:
		return fixedList, int(dt.(*arrow.FixedSizeListType).Len())
	case arrow.STRUCT:
		return structure, 0
	case arrow.SPARSE_UNION:
		return union, 0
	case arrow.DENSE_UNION:
		return denseUnion, 4
	case arrow.DICTIONARY:
		return dictionary, dt.(*arrow.DictionaryType).IndexType.(arrow.FixedWidthDataType).Bytes()
	case arrow.RUN_END_ENCODED:
		return runs, 0
	}
	if width = dt.(arrow.FixedWidthDataType).Bytes(); width < 0 {
		damaged("a type has a negative width")
	}
	return fixed, width
}

func (f *form) plainForm() *form {
	switch f.shape {
	case nulls, bits, fixed:
		return f
	case dictionary, runs:
		return f.children[len(f.children)-1].plain
	case varying, views:
		if f.text {
			return &form{dt: arrow.BinaryTypes.String, shape: varying, width: 4, text: true}
		}
		return &form{dt: arrow.BinaryTypes.Binary, shape: varying, width: 4}
	}
	p := &form{}
	var fields []arrow.Field
	for i, child := range f.dt.(arrow.NestedType).Fields() {
		p.children = append(p.children, f.children[i].plain)
		fields = append(fields, arrow.Field{Name: child.Name, Type: p.children[i].dt, Nullable: true})
	}
	switch dt := f.dt.(type) {
	case *arrow.StructType:
		p.dt = arrow.StructOf(fields...)
	case arrow.UnionType:
		p.dt = arrow.SparseUnionOf(fields, dt.TypeCodes())
	case *arrow.MapType:
		entry := p.children[0].children
		p.dt = arrow.MapOf(entry[0].dt, entry[1].dt)
	case *arrow.FixedSizeListType:
		p.dt = arrow.FixedSizeListOf(dt.Len(), fields[0].Type)
	default:
		p.dt = arrow.ListOf(fields[0].Type)
	}
	p.shape, p.width = shapeOf(p.dt)
	return p
}

// has says which buffers a column of this form has, in the order of an IPC
// message. (A dense union alone puts its data first.)
func (f *form) has() (validity, offsets, data bool) {
	switch f.shape {
	case nulls, runs:
		return false, false, false
	case bits, fixed, dictionary:
		return true, false, true
	case varying, listViews:
		return true, true, true
	case list, views:
		return true, true, false
	case union, denseUnion:
		return false, f.shape == denseUnion, true
	}
	return true, false, false
}
