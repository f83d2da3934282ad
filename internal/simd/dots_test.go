package simd

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

func TestDotsAndExpSum(t *testing.T) { onEachPath(t, checkDots[float32], checkDots[float64]) }

func checkDots[T Float](r *rig[T]) {
	for _, dense := range []int{1, 2, 3, 4, 5, 8, 11, 40} {
		for _, room := range []int{0, 1, 5} {
			s := newSheet(r, dense, room)
			for count := range 10 {
				what, index := fmt.Sprint(dense, " dense, room for ", room, ", ", count, " records"), s.pick(count)
				dst := fenced[T](r, panelCount*count*r.Lanes)
				r.Dots(dst, s.panels, s.records, index, dense, s.recordLen, s.panelLen)
				for i, got := range dst {
					panel, record := s.panels[i/r.Lanes/count*s.panelLen+i%r.Lanes:], s.record(index[i/r.Lanes%count])
					r.expect("Dots, "+what, float64(got), float64(panel[0])+float64(record[0])+s.dot(panel, record), 4)
				}
				s.checkExpSum(what, s.pick(1+2*count))
			}
		}
	}
}

const panelCount, recordCount = 3, 11

// sheet is random panels and records.
type sheet[T Float] struct {
	*rig[T]
	panels, records            []T
	dense, panelLen, recordLen int
}

func newSheet[T Float](r *rig[T], dense, room int) *sheet[T] {
	columns := dense + 2*room
	s := &sheet[T]{rig: r, dense: dense, panelLen: (1 + columns) * r.Lanes, recordLen: RecordHead + dense + 2*room}
	s.panels, s.records = fenced[T](r, panelCount*s.panelLen), fenced[T](r, recordCount*s.recordLen)
	for record := range slices.Chunk(s.records, s.recordLen) {
		count, entries := r.random.IntN(room+1), record[RecordHead+dense:]
		SetInteger(&record[1], count)
		for e := range count {
			SetInteger(&entries[2*e], (1+r.random.IntN(columns))*r.Lanes)
		}
		clear(entries[2*count:])
	}
	return s
}

func (s *sheet[T]) record(i int32) []T { return s.records[int(i)*s.recordLen:][:s.recordLen] }

func (s *sheet[T]) pick(count int) []int32 {
	index := make([]int32, count)
	for j := range index {
		index[j] = s.random.Int32N(recordCount)
	}
	return index
}

// dot takes the row in the first lane of panel.
func (s *sheet[T]) dot(panel, record []T) (sum float64) {
	for k, v := range record[RecordHead:][:s.dense] {
		sum += float64(panel[(1+k)*s.Lanes]) * float64(v)
	}
	for entry := range slices.Chunk(record[RecordHead+s.dense:], 2) {
		sum += float64(panel[Integer(&entry[0])]) * float64(entry[1])
	}
	return sum
}

func (s *sheet[T]) checkExpSum(what string, index []int32) {
	var terms []Term[T]
	for _, i := range index {
		terms = append(terms, Term[T]{s.record(i), s.random.NormFloat64()})
	}
	var groups []T
	for first := 0; first < len(terms); first += Group {
		end := min(first+Group, len(terms))
		groups = AppendGroup(groups, terms[first:end], s.dense, end == len(terms) || s.random.IntN(2) == 0)
	}
	guarded, sums := fenced[T](s.rig, len(groups)), fenced[float64](s.rig, s.Lanes)
	copy(guarded, groups)
	before := slices.Clone(sums)
	s.ExpSum(sums, s.panels[:s.panelLen], guarded, s.dense)
	for lane, want := range before {
		size := 1.0
		for _, term := range terms {
			value := term.Coef * math.Exp2(s.dot(s.panels[lane:], term.Record))
			want, size = want+value, size+math.Abs(value)
		}
		s.expect("ExpSum, "+what, sums[lane], want, size)
	}
}

func TestExpSumOverItsWholeRange(t *testing.T) {
	onEachPath(t, checkExpSumRange[float32], checkExpSumRange[float64])
}

func checkExpSumRange[T Float](r *rig[T]) {
	for _, coef := range []float64{1, -0x1p-55, 0x1p55} {
		groups := AppendGroup(nil, []Term[T]{{[]T{0, 0, 64}, coef}}, 1, true)
		for range 50 {
			panel, sums := fenced[T](r, 2*r.Lanes), make([]float64, r.Lanes)
			r.ExpSum(sums, panel, groups, 1)
			for lane, got := range sums {
				r.expect("ExpSum over the true value", got/(coef*math.Exp2(64*float64(panel[r.Lanes+lane]))), 1, 0.25)
			}
		}
	}
}

func TestNarrow(t *testing.T) { onEachPath(t, checkNarrow[float32], checkNarrow[float64]) }

func checkNarrow[T Float](r *rig[T]) {
	for _, n := range []int{0, NarrowStep, 7 * NarrowStep} {
		dst, x, centre := fenced[T](r, n), fenced[float64](r, n), fenced[float64](r, n)
		got, want := r.Narrow(dst, x, centre, 0.3), 0.0
		for f, narrowed := range dst {
			v := (x[f] - centre[f]) * 0.3
			want += v * v
			r.expect("Narrow", float64(narrowed), float64(T(v)), 0)
		}
		r.expect("Narrow's squares", got, want, 1e-14/r.within)
	}
}

func TestFixedPoint(t *testing.T) { onEachPath(t, checkFixed[float32], checkFixed[float64]) }

// checkFixed uses rows that all point one way, with runs as long as allowed, so that a sum that took in more would overflow.
func checkFixed[T Float](r *rig[T]) {
	if r.FixedDots == nil {
		return
	}
	const count, factor = 7, 4090
	for _, n := range []int{FixedStep, FixedRun, 3*FixedRun + FixedStep} {
		recordLen := RecordHead + n/2
		records, rounded := fenced[T](r, r.Lanes*recordLen), make([][]float64, r.Lanes)
		panel := fenced[T](r, len(records))
		for i := range rounded {
			x, record, squares := fenced[T](r, n), records[i*recordLen:][:recordLen], 0.0
			for f := range x {
				x[f] = (0.99 + x[f]/100) * T(1-f%3/2*2)
				v := math.RoundToEven(float64(x[f] * factor))
				rounded[i], squares = append(rounded[i], v), squares+v*v
			}
			r.expect("ToFixed's squares", r.ToFixed(record[RecordHead:], x, factor), squares, squares)
			for k, v := range record {
				panel[k*r.Lanes+i] = v
			}
		}
		dst, index := fenced[T](r, count*r.Lanes), []int32{3, 1, 4, 1, 5, 9, 2}
		r.FixedDots(dst, panel, records, index, n/2, recordLen, len(panel))
		for at, got := range dst {
			i, j, dot := at%r.Lanes, int(index[at/r.Lanes]), 0.0
			for f, v := range rounded[i] {
				dot += v * rounded[j][f]
			}
			a, b := records[i*recordLen:], records[j*recordLen:]
			want := float64(a[0]) + float64(b[0]) + float64(a[1])*float64(b[1])*dot
			r.expect("FixedDots", float64(got), want, math.Abs(want))
		}
	}
}
