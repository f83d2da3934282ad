// Package scratch lends out working memory. It is a sync.Pool for each type,
// which generic code cannot declare for itself.
package scratch

import (
	"reflect"
	"slices"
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

// Resized returns s with length n. It keeps the elements that fit, and those it adds hold anything.
func Resized[E any](s []E, n int) []E { return slices.Grow(s, max(0, n-len(s)))[:n] }

// Zeroed returns n zeros, in the memory of s if they fit.
func Zeroed[E any](s []E, n int) []E {
	s = Resized(s[:0], n)
	clear(s)
	return s
}
