package model

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
)

// fleetRows have 8 features, and a curved boundary that differs by key.
func fleetRows(random *rand.Rand, keys, n int) Rows {
	columns := []Column{intCol("machine"), intCol("label")}
	for j := range 8 {
		columns = append(columns, floatCol(fmt.Sprint("x", j)))
	}
	for range n {
		key, x := random.IntN(keys), [8]float64{}
		for j := range x {
			x[j] = random.NormFloat64()
			columns[2+j].Floats = append(columns[2+j].Floats, x[j])
		}
		label := oneIf(x[key%8]+x[(key+1)%8]*x[(key+3)%8]/2+random.NormFloat64()/3 > 0)
		columns[0].Ints, columns[1].Ints = append(columns[0].Ints, int64(key)), append(columns[1].Ints, int64(label))
	}
	return batchOf(columns...)
}

func filledYard(b *testing.B, random *rand.Rand, keys int) *yard {
	y := newYard(b, 1, "window: {size: 200}")
	for _, rows := range []int{150, 50, 50} {
		y.give((*Fleet).Learn, fleetRows(random, keys, rows*keys), noon)
		_, _ = y.fleets[0].Update(b.Context())
	}
	return y
}

func BenchmarkFleetLearns(b *testing.B) {
	const keys, rows = 1000, 1000
	random := rand.New(rand.NewPCG(1, 2))
	f := filledYard(b, random, keys).fleets[0]
	for b.Loop() {
		f.Learn(fleetRows(random, keys, rows).ByKey("machine"), noon)
		_, _ = f.Update(b.Context())
	}
	b.ReportMetric(float64(b.N*rows)/b.Elapsed().Seconds(), "rows/s")
	clear(f.changes.unpublished)
	var memory runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.HeapAlloc)/float64(len(f.keys.byName)), "B/key")
}

func BenchmarkFleetStores(b *testing.B) {
	const keys = 200
	y := filledYard(b, rand.New(rand.NewPCG(1, 2)), keys)
	f, files, states := y.fleets[0], map[string][]byte{}, map[string][]byte{}
	each := func(name string, do func()) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				do()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*keys), "ns/key")
		})
	}
	each("publish", func() {
		f.Published(nil, false)
		for key, m := range f.Changes(1, noon) {
			files[key], _ = m.MarshalBinary()
		}
	})
	each("decode", func() {
		for _, file := range files {
			_, err := Decode(file)
			y.ok(err)
		}
	})
	each("checkpoint", func() {
		for key := range f.keys.byName {
			f.changes.unsavedKeys[key] = true
		}
		y.ok(f.Checkpoint(b.Context(), func(key string, state []byte) error {
			states[key] = state
			return nil
		}))
	})
	each("restore", func() { y.ok(y.newFleet(0, 1).Restore(states)) })
}

func BenchmarkFleetScores(b *testing.B) {
	const keys, rows = 1000, 1000
	random := rand.New(rand.NewPCG(1, 2))
	y, batch := filledYard(b, random, keys), fleetRows(random, keys, rows)
	y.update()
	b.Run("one", func(b *testing.B) {
		for b.Loop() {
			y.serving("0").Predict(batch)
		}
	})
	y.fleets = nil // a scorer has only the Models
	models := y.published[0]
	b.Run("keys", func(b *testing.B) {
		for b.Loop() {
			k := batch.ByKey("machine")
			answerers := make([]Answerer, len(k.Keys))
			for i, key := range k.Keys {
				answerers[i] = Answerer{Model: models[key], Own: true}
			}
			k.Predict(answerers, answerers[0], 0)
		}
	})
}
