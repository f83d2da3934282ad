package model

import "slices"

// queue keeps items in their order of arrival. Taking out the oldest is
// immediate; others stay, marked, until they are many or in the way.
type queue[T interface{ isGone() bool }] struct {
	items []T
	gone  int
}

func (q *queue[T]) len() int    { return len(q.items) - q.gone }
func (q *queue[T]) push(item T) { q.items = append(q.items, item) }

// oldest returns the first item of a queue that is not empty.
func (q *queue[T]) oldest() T { return q.items[0] }

// dropped takes note that one of the items is now gone.
func (q *queue[T]) dropped() {
	q.gone++
	for len(q.items) > 0 && q.items[0].isGone() {
		clear(q.items[:1])
		q.items = q.items[1:]
		q.gone--
	}
	if q.gone > len(q.items)/2 {
		q.all()
	}
}

// all returns the items, which stay valid until the queue changes.
func (q *queue[T]) all() []T {
	if q.gone > 0 {
		q.items, q.gone = slices.DeleteFunc(q.items, T.isGone), 0
	}
	return q.items
}
