package parquet

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/apache/arrow/go/v17/arrow"
)

// maxNesting is that of messages, which the column may be sent as.
const maxNesting = 32

// leaf is a column as Parquet stores it: one run of values, with levels that place them in lists and structs.
type leaf struct {
	index int    // among the file's leaves
	path  []step // from the top-level column down to the values
}

// step is a list, a struct or the values themselves, on the way to a leaf.
type step struct {
	child   int   // its position in the step before
	defined int16 // the definition level from which it is not null
	repeats int16 // of a list, the repetition level that adds an item to it; else 0
	shared  bool  // an earlier leaf makes its cells
}

// typeWalker finds the Arrow type and the leaves of one top-level column.
type typeWalker struct {
	next   int // the index of the next leaf
	leaves []leaf
	flaw   error
}

// place is where a node stands.
type place struct {
	path              []step
	child             int
	defined, repeated int16
	stored            arrow.DataType // what the writer's Arrow schema had here, if known
}

// enter returns the place of the first child of a node at p.
func (w *typeWalker) enter(p place, isList bool) place {
	s := step{child: p.child, defined: p.defined}
	if isList {
		p.defined, p.repeated = p.defined+1, p.repeated+1
		s.repeats = p.repeated
	}
	if len(p.path) > maxNesting {
		w.flaw = fmt.Errorf("it nests more than %d types", maxNesting)
		return p
	}
	if list, ok := p.stored.(arrow.ListLikeType); ok {
		p.stored = list.Elem()
	}
	p.path, p.child = append(slices.Clip(p.path), s), 0
	return p
}

// field takes a node's repetition into account. One that repeats is a list, even with no annotation.
func (w *typeWalker) field(n schema.Node, p place) arrow.DataType {
	switch n.RepetitionType() {
	case parquet.Repetitions.Repeated:
		return arrow.ListOf(w.value(n, w.enter(p, true)))
	case parquet.Repetitions.Optional:
		p.defined++
	}
	return w.value(n, p)
}

func (w *typeWalker) value(n schema.Node, p place) arrow.DataType {
	group, isGroup := n.(*schema.GroupNode)
	if !isGroup {
		return w.primitive(n.(*schema.PrimitiveNode), p)
	}
	isMap := group.ConvertedType() == schema.ConvertedTypes.Map || group.ConvertedType() == schema.ConvertedTypes.MapKeyValue
	isList := group.ConvertedType() == schema.ConvertedTypes.List
	if !isList && !isMap || group.NumFields() != 1 || group.Field(0).RepetitionType() != parquet.Repetitions.Repeated {
		return w.members(group, p)
	}
	// These are the format's rules for the lists of older writers, which have no group around each item.
	entry, isGroup := group.Field(0).(*schema.GroupNode)
	p = w.enter(p, true)
	switch {
	case isGroup && isMap && entry.NumFields() == 2 && entry.Field(0).RepetitionType() == parquet.Repetitions.Required:
		pair := w.members(entry, p)
		return arrow.MapOf(pair.Field(0).Type, pair.Field(1).Type)
	case isGroup && entry.NumFields() == 1 && entry.Name() != "array" && entry.Name() != group.Name()+"_tuple":
		return arrow.ListOf(w.field(entry.Field(0), p))
	}
	return arrow.ListOf(w.value(group.Field(0), p))
}

func (w *typeWalker) members(group *schema.GroupNode, p place) *arrow.StructType {
	fields, inner := make([]arrow.Field, group.NumFields()), w.enter(p, false)
	var stored []arrow.Field
	if nested, ok := p.stored.(arrow.NestedType); ok {
		stored = nested.Fields()
	}
	for i := range fields {
		inner.child = i
		if i < len(stored) {
			inner.stored = stored[i].Type
		}
		fields[i] = arrow.Field{Name: nameOf(group.Field(i)), Type: w.field(group.Field(i), inner), Nullable: true}
	}
	return arrow.StructOf(fields...)
}

func nameOf(n schema.Node) string { return strings.ToValidUTF8(n.Name(), "\uFFFD") }

func (w *typeWalker) primitive(n *schema.PrimitiveNode, p place) arrow.DataType {
	path := slices.Clone(w.enter(p, false).path)
	for i := len(path) - 1; i > 0; i-- {
		path[i-1].shared = path[i].shared || path[i].child > 0
	}
	w.leaves, w.next = append(w.leaves, leaf{w.next, path}), w.next+1
	dt := arrowType(n, p.stored)
	if dt == nil {
		w.flaw, dt = errors.New("its type "+n.LogicalType().String()+" has no like in Arrow"), arrow.Null
	}
	return dt
}
