package results

import (
	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/model"
)

// listBuilder makes a Table with a row for each item.
type listBuilder[T any] struct {
	columnar.Builder
	items []T
}

// counts adds an int64 column, where a negative number is null.
func (b *listBuilder[T]) counts(name string, get func(*T) int) {
	values := mapSlice(b.items, func(item *T) int64 { return int64(get(item)) })
	b.Add(columnar.Field{Name: name}, columnar.NumberColumn(columnar.IntForm, values, func(i int) bool { return values[i] < 0 }))
}

func (b *listBuilder[T]) floats(name string, get func(*T) float64) {
	b.Add(columnar.Field{Name: name}, columnar.FloatColumn(mapSlice(b.items, get)))
}

// texts adds a utf8 column, where an empty text is null.
func (b *listBuilder[T]) texts(name string, get func(*T) string) {
	values := mapSlice(b.items, get)
	b.Add(columnar.Field{Name: name}, columnar.TextColumn(values, func(i int) bool { return values[i] == "" }))
}

func (b *listBuilder[T]) labels(name string, kind model.Kind, get func(*T) string) {
	indices := make([]int, len(b.items))
	for i := range indices {
		indices[i] = i
	}
	b.Add(columnar.Field{Name: name}, labelColumn(kind, mapSlice(b.items, get), indices))
}

func mapSlice[T, V any](items []T, get func(*T) V) []V {
	values := make([]V, len(items))
	for i := range items {
		values[i] = get(&items[i])
	}
	return values
}
