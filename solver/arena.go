package solver

import "github.com/hinge/hinge/internal/compute/simd"

// arena hands out rows from pages that it reuses from block to block.
type arena[T simd.Float] struct {
	pages      [][]T
	page, used int
}

// arenaPage holds 16 of the longest rows, so that at most a 16th of a page is left unused.
const arenaPage = 16 * maxBlock

func (a *arena[T]) reset() { a.page, a.used = 0, 0 }

func (a *arena[T]) take(n int) []T {
	if a.used+n > arenaPage {
		a.page, a.used = a.page+1, 0
	}
	if a.page == len(a.pages) {
		a.pages = append(a.pages, make([]T, arenaPage))
	}
	a.used += n
	return a.pages[a.page][a.used-n : a.used]
}
