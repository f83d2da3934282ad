package simd

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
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
	return sum + s.sparseDot(panel, record)
}

func (s *sheet[T]) sparseDot(panel, record []T) (sum float64) {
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
	for _, columns := range []int{1, 4, 7, 22} {
		for _, count := range []int{1, 7, 8, r.Lanes - 1, r.Lanes} {
			panel, squares, centre := fenced[T](r, columns*r.Lanes), fenced[float64](r, count), fenced[float64](r, columns)
			rows, lines, want := make([][]float64, count), make([]int32, columns), slices.Clone(panel)
			for f, line := range r.random.Perm(columns) {
				lines[f] = int32(line * r.Lanes)
			}
			for lane := range rows {
				rows[lane] = fenced[float64](r, columns)
			}
			r.Narrow(panel, squares, rows, centre, lines, 0.3)
			for lane, x := range rows {
				sum := 0.0
				for f, line := range lines {
					v := (x[f] - centre[f]) * 0.3
					want[int(line)+lane], sum = T(v), sum+v*v
				}
				r.expect("Narrow's squares", squares[lane], sum, 1e-14/r.within)
			}
			if !slices.Equal(panel, want) {
				r.Fatalf("Narrow of %d × %d: got %v, want %v", count, columns, panel, want)
			}
		}
	}
}

func TestFixedPoint(t *testing.T) { onEachPath(t, checkFixed[float32], checkFixed[float64]) }

// checkFixed uses rows that all point one way, so that the 32-bit sums come as near as they can to overflowing.
func checkFixed[T Float](r *rig[T]) {
	if r.FixedDots == nil {
		return
	}
	for _, n := range []int{FixedStep, 8 * FixedStep, 25 * FixedStep} {
		s := newSheet(r, 1+n/2, 3)
		panel := s.panels[:s.panelLen]
		rounded := s.round(panel[r.Lanes:][:s.dense*r.Lanes])
		for i := range recordCount {
			record := s.record(int32(i))
			for k := range s.dense {
				record[RecordHead+k] = panel[(1+k)*r.Lanes+i]
			}
			for e := range Integer(&record[1]) { // the dense columns are no longer numbers that an entry could use
				SetInteger(&record[RecordHead+s.dense+2*e], (1+s.dense+r.random.IntN(6))*r.Lanes)
			}
		}
		index := s.pick(7)
		dst := fenced[T](r, len(index)*r.Lanes)
		r.FixedDots(dst, panel, s.records, index, s.dense, s.recordLen, s.panelLen)
		for at, got := range dst {
			lane, j := at%r.Lanes, index[at/r.Lanes]
			want := float64(panel[lane]) + float64(s.record(j)[0]) + floats.Dot(rounded[lane], rounded[j]) + s.sparseDot(panel[lane:], s.record(j))
			r.expect("FixedDots", float64(got), want, 2+math.Abs(want))
		}
	}
}

// round fills dst by ToFixed with rows of several sizes, and returns what they were rounded to.
func (s *sheet[T]) round(dst []T) (rounded [][]float64) {
	x, growth := fenced[T](s.rig, 2*(len(dst)-s.Lanes)), fenced[T](s.rig, s.Lanes)
	size := func(lane int) float64 { return math.Pow(10, float64(lane%5-3)) }
	for i := range x {
		x[i] = (1 + x[i]/1000) * T(size(i%s.Lanes)) * T(1-i/s.Lanes%3/2*2)
	}
	s.ToFixed(dst, x, growth)
	rounded = make([][]float64, s.Lanes)
	for lane, unit := range dst[:s.Lanes] {
		want := 0.0
		for i := lane; i < len(x); i += s.Lanes {
			near := math.RoundToEven(float64(x[i]*(1/unit))) * float64(unit)
			rounded[lane], want = append(rounded[lane], near), want+near*near-float64(x[i])*float64(x[i])
		}
		s.expect("ToFixed's growth", float64(growth[lane]), want, size(lane)*size(lane))
		if steps := size(lane) / float64(unit); steps < 4000 {
			s.Fatalf("ToFixed has only %v units to a value", steps)
		}
	}
	return rounded
}
