package model

import (
	"math"
	"slices"
)

// Entries are the values of a SparseList. Those of row i lie from Starts[i] up to Starts[i+1].
type Entries struct {
	Starts []int
	Places []int32 // of each value in its list: from 0, rising within a row, and below the Column's Width
	Values []float64
}

// MaxWidth is the longest that a SparseList can be.
const MaxWidth = math.MaxInt32

// Row returns the entries of one row.
func (e *Entries) Row(i int) (places []int32, values []float64) {
	from, to := e.Starts[i], e.Starts[i+1]
	return e.Places[from:to], e.Values[from:to]
}

// Append adds a row.
func (e *Entries) Append(places []int32, values []float64) {
	if len(e.Starts) == 0 {
		e.Starts = append(e.Starts, 0)
	}
	e.Places, e.Values = append(e.Places, places...), append(e.Values, values...)
	e.Starts = append(e.Starts, len(e.Values))
}

// hasRows says whether Row can be asked for each of so many. e may be nil.
func (e *Entries) hasRows(n int) bool {
	return e != nil && len(e.Starts) > n && e.Starts[0] >= 0 && slices.IsSorted(e.Starts[:n+1]) && e.Starts[n] <= min(len(e.Places), len(e.Values))
}
