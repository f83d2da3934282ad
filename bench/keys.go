package main

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"time"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/internal/partitions"
	"github.com/hinge/hinge/model"
)

const (
	keyPartitions = 16 // the default
	keyWindow     = 200
	keyBatchRows  = 1000
	timedBatches  = 20 // in each run
	someKeys      = 1000
	manyKeys      = 10_000
)

func (b *bench) measureKeys() {
	b.compareStations()
	fmt.Println()
	b.measureFleets()
}

// fleets are a worker's partitions.
type fleets struct {
	*bench
	column string
	all    []*model.Fleet
}

func (b *bench) newFleets(spec model.Spec, column string) *fleets {
	f := &fleets{bench: b, column: column}
	spec.Columns.Key = column
	for p := range keyPartitions {
		f.all = append(f.all, must(model.NewFleet(spec, model.Partition{Number: p, Of: keyPartitions})))
	}
	return f
}

// each gives every partition a goroutine.
func (f *fleets) each(do func(p int, fleet *model.Fleet)) {
	var group sync.WaitGroup
	for p, fleet := range f.all {
		group.Go(func() { do(p, fleet) })
	}
	group.Wait()
	check(f.ctx.Err())
}

// learn returns how many keys had rows.
func (f *fleets) learn(rows model.Rows) (changed int) {
	batch := rows.ByKey(f.column)
	f.each(func(_ int, fleet *model.Fleet) {
		fleet.Learn(batch, time.Time{})
		_, _ = fleet.Update(f.ctx) // it fails only with the context
	})
	return len(batch.Keys)
}

func (f *fleets) predict(rows model.Rows) model.Predictions {
	return partitions.Predict(f.all, rows.ByKey(f.column), 0)
}

// publish returns the file of each key whose Model has changed.
func (f *fleets) publish() (files map[string][]byte) {
	files = map[string][]byte{}
	for _, fleet := range f.all {
		for key, m := range fleet.Changes(1, time.Time{}) {
			if key != "" && m != nil {
				files[key] = must(m.MarshalBinary())
			}
		}
	}
	return files
}

func windowOf(size int) model.Spec {
	spec := model.DefaultSpec()
	if size > 0 {
		spec.Window = model.Choice(fmt.Sprintf("{type: count, size: %d}", size))
	}
	return spec
}

// compareStations tests and then trains on the numeric columns of weather_aus.
func (b *bench) compareStations() {
	const station = "Location"
	table := b.dataSet("weather_aus.csv.gz")
	header("Window", "One model", "A model for each station")
	for _, size := range []int{0, keyWindow} {
		spec, name := windowOf(size), "default"
		if size > 0 {
			name = fmt.Sprint(size)
		}
		for _, c := range table.Rows().Columns {
			if c.Name != "label" && (c.Kind == model.Float || c.Kind == model.Int) {
				spec.Columns.Features = append(spec.Columns.Features, c.Name)
			}
		}
		one, each := must(model.NewLearner(spec)), b.newFleets(spec, station)
		alone := replayStations(table, func(rows model.Rows) model.Predictions { return one.Model().Predict(rows) }, func(rows model.Rows) {
			one.Learn(rows, time.Time{})
			must(one.Update(b.ctx))
		})
		byKey := replayStations(table, each.predict, func(rows model.Rows) { each.learn(rows) })
		row(name, fmt.Sprintf("%.2f%%", 100*alone), fmt.Sprintf("%.2f%%", 100*byKey))
	}
}

func replayStations(table *arrowio.Table, predict func(model.Rows) model.Predictions, learn func(model.Rows)) (accuracy float64) {
	const warmup, batch = 4900, 490 // a hundred days, and ten
	learn(span{0, warmup}.of(table))
	correct := 0
	for from := warmup; from < table.Len(); from += batch {
		rows := span{from, min(from+batch, table.Len())}.of(table)
		correct += countCorrect(predict(rows), labels(rows))
		learn(rows)
	}
	return float64(correct) / float64(table.Len()-warmup)
}

// dealer gives each key the days of weather in order, from a day of its own.
type dealer struct {
	days   model.Rows
	next   []int // for each key
	turn   int
	random *rand.Rand
}

func newDealer(days model.Rows, keys int) *dealer {
	d := &dealer{days: days, random: rand.New(rand.NewPCG(1, 2))}
	for range keys {
		d.next = append(d.next, d.random.IntN(days.Len))
	}
	return d
}

func (d *dealer) inTurn() int {
	d.turn++
	return d.turn % len(d.next)
}

func (d *dealer) atRandom() int { return d.random.IntN(len(d.next)) }

// deal makes n rows for the keys that choose returns.
func (d *dealer) deal(n int, choose func() int) model.Rows {
	rows, keys := model.Rows{Len: n}, model.Column{Name: "key", Kind: model.Int}
	days := make([]int, n)
	for i := range days {
		key := choose()
		keys.Ints, days[i] = append(keys.Ints, int64(key)), d.next[key]
		d.next[key] = (d.next[key] + 1) % d.days.Len
	}
	for _, c := range d.days.Columns {
		rows.Columns = append(rows.Columns, model.Column{Name: c.Name, Kind: c.Kind, Ints: cellsAt(c.Ints, days), Floats: cellsAt(c.Floats, days)})
	}
	rows.Columns = append(rows.Columns, keys)
	return rows
}

func cellsAt[T any](cells []T, places []int) (picked []T) {
	for i := 0; cells != nil && i < len(places); i++ {
		picked = append(picked, cells[places[i]])
	}
	return picked
}

// fullFleets have keys whose windows are full.
type fullFleets struct {
	*fleets
	*dealer
}

// fill sends each key more than a window, so that its record of predictions is full too.
func (b *bench) fill(days model.Rows, keys int) (f fullFleets, bytesPerKey float64) {
	const keysAtOnce = 500
	empty := memoryInUse()
	f = fullFleets{b.newFleets(windowOf(keyWindow), "key"), newDealer(days, keys)}
	for _, rows := range []int{keyWindow / 2, keyWindow} {
		for first := 0; first < keys; first += keysAtOnce {
			f.learn(f.deal(rows*keysAtOnce, func() int { return first + f.inTurn()%keysAtOnce }))
		}
	}
	for range 2 * keys / keyBatchRows {
		f.learn(f.deal(keyBatchRows, f.inTurn))
	}
	f.publish()
	return f, (float64(memoryInUse().HeapAlloc) - float64(empty.HeapAlloc)) / float64(keys)
}

// timeLearning returns the seconds that a row takes, and how many keys change for each.
func (f fullFleets) timeLearning(choose func() int) (seconds, changed float64) {
	const rows = timedBatches * keyBatchRows
	for range timedBatches {
		batch := f.deal(keyBatchRows, choose)
		seconds += timed(func() { changed += float64(f.learn(batch)) })
	}
	return seconds / rows, changed / rows
}

type refitJob struct {
	Data    string  `json:"data"`
	Window  int     `json:"window"`
	Windows int     `json:"windows"`
	C       float64 `json:"c"`
}

// learningTimes are the seconds that a row takes, for one way of dealing the rows.
type learningTimes struct{ some, many, peer series }

func (b *bench) measureFleets() {
	const refits, defaultC = 300, 10
	days := b.dataSet("weather.csv.gz").Rows()
	some, someBytes := b.fill(days, someKeys)
	windows := newDealer(days, refits)
	sample := windows.deal(refits*keyWindow, func() int { return windows.turnOf(keyWindow) })
	sample.Columns = sample.Columns[:len(days.Columns)]
	job := refitJob{b.share("windows", sample), keyWindow, refits, defaultC}

	// The smaller fleet is timed while it is alone, since a larger heap makes collections rarer.
	var random, inTurn learningTimes
	for range b.runs {
		refit := ask[float64](b, "refits", job)
		random.addSome(some, some.atRandom, refit)
		inTurn.addSome(some, some.inTurn, refit)
	}
	models := b.measureKeyModels(some)
	many, manyBytes := b.fill(days, manyKeys)
	for range b.runs {
		random.addMany(many, many.atRandom)
		inTurn.addMany(many, many.inTurn)
	}

	header("Keys of a batch", "1,000 keys", "scikit-learn", "Ratio", "10,000 keys", "Time a row, over 1,000 keys'")
	random.print("At random")
	inTurn.print("In turn")
	fmt.Println()
	header("Measure", "Figure")
	row("Heap for a key at rest, among 1,000 and 10,000", fmt.Sprintf("%.1f and %.1f KiB", someBytes/1024, manyBytes/1024))
	for _, cells := range models {
		row(cells...)
	}
}

// turnOf stays with each key for so many rows.
func (d *dealer) turnOf(rows int) int {
	d.turn++
	return (d.turn - 1) / rows
}

func (t *learningTimes) addSome(f fullFleets, choose func() int, refitSeconds float64) {
	seconds, changed := f.timeLearning(choose)
	t.some.add(seconds)
	t.peer.add(refitSeconds * changed)
}

func (t *learningTimes) addMany(f fullFleets, choose func() int) {
	seconds, _ := f.timeLearning(choose)
	t.many.add(seconds)
}

func (t *learningTimes) print(name string) {
	row(name, rate(1/t.some.median()), rate(1/t.peer.median()), t.peer.over(t.some).ratio(), rate(1/t.many.median()), t.many.over(t.some).ratio())
}

// measureKeyModels returns the rows of a table about publishing, decoding and scoring.
func (b *bench) measureKeyModels(f fullFleets) [][]string {
	var files map[string][]byte
	publishing := timed(func() { files = f.publish() })
	empty, models, fileBytes := memoryInUse(), make(map[string]*model.Model, len(files)), 0
	decoding := timed(func() {
		for key, file := range files {
			models[key], fileBytes = must(model.Decode(file)), fileBytes+len(file)
		}
	})
	one := must(model.Decode(files["0"]))
	byKey := func(rows model.Rows) {
		batch := rows.ByKey("key")
		answerers := make([]model.Answerer, len(batch.Keys))
		for i, key := range batch.Keys {
			answerers[i] = model.Answerer{Model: models[key], Own: true}
		}
		batch.Predict(answerers, model.Answerer{Model: one}, 0)
	}
	byKey(f.deal(someKeys, f.inTurn))
	heap := float64(memoryInUse().HeapAlloc) - float64(empty.HeapAlloc)
	runtime.KeepAlive(files)

	var batches []model.Rows
	for range timedBatches {
		batches = append(batches, f.deal(keyBatchRows, f.atRandom))
	}
	var alone, keyed series
	for range b.runs {
		alone.add(timeScoring(batches, func(rows model.Rows) { one.Predict(rows) }))
		keyed.add(timeScoring(batches, byKey))
	}
	count := float64(len(files))
	return [][]string{
		{"Scoring 1,000 rows over 1,000 keys", duration(keyed.median())},
		{"The same rows by one model", duration(alone.median())},
		{"Time by key, over one model's", keyed.over(alone).ratio()},
		{"Publishing a key's model, and decoding it", duration(publishing/count) + " and " + duration(decoding/count)},
		{"Its file", fmt.Sprintf("%.1f KiB", float64(fileBytes)/count/1024)},
		{"Its heap once it has scored, over its file", digits(heap/float64(fileBytes)) + "×"},
	}
}

// timeScoring returns the mean seconds for a batch, over so many that they pay for their garbage.
func timeScoring(batches []model.Rows, score func(model.Rows)) float64 {
	const rounds = 50
	return timed(func() {
		for range rounds {
			for _, rows := range batches {
				score(rows)
			}
		}
	}) / float64(rounds*len(batches))
}
