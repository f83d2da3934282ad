package simd

import (
	"math"
	"slices"
	"unsafe"
)

// RecordHead is the elements of a record that come before its values.
const RecordHead = 2

// SetInteger stores a count or a position in an element.
func SetInteger[T Float](element *T, n int) { *(*uint32)(unsafe.Pointer(element)) = uint32(n) }

// Integer reads what SetInteger stored.
func Integer[T Float](element *T) int { return int(*(*uint32)(unsafe.Pointer(element))) }

// Group is how many terms ExpSum takes at a time.
const Group = 4

// Term is a record with its coefficient.
type Term[T Float] struct {
	Record []T
	Coef   float64
}

// tableBytes is the size of a term's table. At float32 that holds the coefficient
// times 2^0, 2^¼, 2^½ and 2^¾, which shortens the polynomial for the rest. NEON reads only the first.
const tableBytes = 16

func tableLen[T Float]() int { return tableBytes / int(unsafe.Sizeof(T(0))) }

// AppendGroup lays out up to Group terms in the order in which ExpSum reads them:
// the number of entries and the flush flag, the dense values column by column, the
// entries likewise, and the tables. ExpSum keeps its sums at the precision of T
// until the end of a group that has flush set, as the last must.
func AppendGroup[T Float](groups []T, terms []Term[T], dense int, flush bool) []T {
	entries := 0
	for i := range terms {
		entries = max(entries, Integer(&terms[i].Record[1]))
	}
	start, size := len(groups), 2+Group*(dense+2*entries+tableLen[T]())
	groups = slices.Grow(groups, size)[:start+size]
	group := groups[start:]
	clear(group)
	SetInteger(&group[0], entries)
	if flush {
		SetInteger(&group[1], 1)
	}
	values, pairs, tables := group[2:], group[2+Group*dense:], group[2+Group*(dense+2*entries):]
	for r, term := range terms {
		for k, v := range term.Record[RecordHead:][:dense] {
			values[k*Group+r] = v
		}
		own := term.Record[RecordHead+dense:]
		for e := range Integer(&term.Record[1]) {
			*(*[2]T)(pairs[2*(e*Group+r):]) = [2]T(own[2*e:])
		}
		setTable(tables[r*tableLen[T]():], term.Coef)
	}
	return groups
}

func setTable[T Float](table []T, coef float64) {
	table[0], table[1] = T(coef), T(coef)
	if tableLen[T]() == 2 {
		return
	}
	for quarter, factor := range [...]float64{1.189207115002721, math.Sqrt2, 1.681792830507429} {
		// ExpSum adds the quarters to the bits along with the whole part, so they are taken off here.
		SetInteger(&table[quarter+1], int(math.Float32bits(float32(coef*factor)))-(quarter+1)<<21)
	}
}
