// Package scratch lends out working memory. It is a sync.Pool for each type,
// which generic code cannot declare for itself.
package scratch

import (
	"reflect"
	"sync"
)

var pools sync.Map // by reflect.Type

func pool[T any]() *sync.Pool {
	p, ok := pools.Load(reflect.TypeFor[T]())
	if !ok {
		p, _ = pools.LoadOrStore(reflect.TypeFor[T](), &sync.Pool{New: func() any { return new(T) }})
	}
	return p.(*sync.Pool)
}

// Get returns a T that is either zero or as its last user left it.
func Get[T any]() *T { return pool[T]().Get().(*T) }

// Put hands back what Get returned.
func Put[T any](x *T) { pool[T]().Put(x) }
