package model

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// machines makes rows of keys that each have a boundary of their own.
type machines struct {
	*rand.Rand
	keys int
	next int64
}

func newMachines(seed uint64, keys int) *machines {
	return &machines{Rand: rand.New(rand.NewPCG(seed, 7)), keys: keys}
}

func (m *machines) batch(n int) Rows {
	id, key, x, y, mode, label := intCol("id"), textCol("machine"), floatCol("x"), floatCol("y"), textCol("mode"), intCol("label")
	for range n {
		k, a, b := m.IntN(m.keys), m.NormFloat64(), m.NormFloat64()
		sin, cos := math.Sincos(2 * float64(k))
		id.Ints, key.Texts, m.next = append(id.Ints, m.next), append(key.Texts, fmt.Sprint("m", k)), m.next+1
		x.Floats, y.Floats, mode.Texts = append(x.Floats, a+float64(m.next)/5000), append(y.Floats, 100*b), append(mode.Texts, []string{"a", "b"}[m.IntN(2)])
		label.Ints = append(label.Ints, int64(oneIf(a*cos+b*sin+m.NormFloat64()/5 > 0)))
	}
	return batchOf(id, key, x, y, mode, label)
}

func rowsOfKey(rows Rows, key string) Rows {
	var places []int32
	for i, own := range rows.Column("machine").Texts {
		if own == key {
			places = append(places, int32(i))
		}
	}
	return rows.pick(places)
}

func lacking(rows Rows, names ...string) Rows {
	rows.Columns = slices.DeleteFunc(slices.Clone(rows.Columns), func(c Column) bool { return slices.Contains(names, c.Name) })
	return rows
}

// yard is all the partitions of a fleet, with what they have saved and published.
type yard struct {
	testing.TB
	spec      Spec
	fleets    []*Fleet
	saved     []map[string][]byte
	published []map[string]*Model
}

func newYard(t testing.TB, partitions int, config string) *yard {
	y := &yard{TB: t, spec: specFrom(t, config)}
	y.spec.Columns.Key = "machine"
	for p := range partitions {
		y.fleets, y.saved, y.published = append(y.fleets, y.newFleet(p, partitions)), append(y.saved, map[string][]byte{}), append(y.published, map[string]*Model{})
	}
	return y
}

func (y *yard) newFleet(p, of int) *Fleet {
	f, err := NewFleet(y.spec, Partition{p, of})
	y.ok(err)
	return f
}

func (y *yard) ok(err error) {
	y.Helper()
	if err != nil {
		y.Fatal(err)
	}
}

func (y *yard) of(key string) *Fleet { return y.fleets[PartitionOf(key, len(y.fleets))] }

// give joins the partitions' reports.
func (y *yard) give(take func(*Fleet, *KeyedRows, time.Time) Report, rows Rows, at time.Time) (all Report) {
	keyed := rows.ByKey("machine")
	for _, f := range y.fleets {
		r := take(f, keyed, at)
		all.Accepted, all.Refused, all.Warnings = all.Accepted+r.Accepted, append(all.Refused, r.Refused...), append(all.Warnings, r.Warnings...)
	}
	return all
}

func (y *yard) learn(rows Rows) {
	y.Helper()
	wantEqual(y, "rows accepted", y.give((*Fleet).Learn, rows, noon).Accepted, rows.Len)
	y.update()
}

// update also publishes, and returns the keys that changed.
func (y *yard) update() (changed []string) {
	for p, f := range y.fleets {
		_, err := f.Update(y.Context())
		y.ok(err)
		for key, m := range f.Changes(1, noon) {
			if changed = append(changed, key); m == nil {
				delete(y.published[p], key)
				continue
			}
			file, _ := m.MarshalBinary()
			y.published[p][key], err = Decode(file)
			y.ok(err)
		}
	}
	return changed
}

// save returns the keys that were written.
func (y *yard) save(ctx context.Context) (written []string) {
	for p, f := range y.fleets {
		if f.Unsaved() {
			y.ok(f.Checkpoint(ctx, func(key string, state []byte) error {
				if y.saved[p][key], written = state, append(written, key); state == nil {
					delete(y.saved[p], key)
				}
				return nil
			}))
		}
	}
	return written
}

func (y *yard) restart(ctx context.Context) {
	y.save(ctx)
	for p := range y.fleets {
		y.fleets[p] = y.newFleet(p, len(y.fleets))
		y.ok(y.fleets[p].Restore(y.saved[p]))
		y.fleets[p].Published(slices.Collect(maps.Keys(y.published[p])), false)
	}
}

// serving returns a key's published Model, or nil.
func (y *yard) serving(key string) *Model { return y.published[PartitionOf(key, len(y.fleets))][key] }

func (y *yard) keys() (all KeysState) {
	for _, f := range y.fleets {
		s := f.State().Keys
		all.Keys, all.OwnModels, all.Troubled, all.TurnedAway = all.Keys+s.Keys, all.OwnModels+s.OwnModels, all.Troubled+s.Troubled, all.TurnedAway+s.TurnedAway
		all.Full, all.Worst = all.Full+s.Full, append(all.Worst, s.Worst...)
	}
	return all
}

func cancelled() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

func wantSameSVMs(t *testing.T, key string, got, want *Model, within float64) {
	t.Helper()
	if got == nil {
		t.Fatalf("%s has no model", key)
	}
	for _, own := range got.each() {
		a, b := own.summary, want.Member(own.name).summary
		if a.Rows != b.Rows || a.RowsSeen != b.RowsSeen || !(math.Abs(a.Objective/b.Objective-1) <= within) {
			t.Errorf("%s %s has %d of %d rows and the objective %g, want %d of %d and %g", key, own.name, a.Rows, a.RowsSeen, a.Objective, b.Rows, b.RowsSeen, b.Objective)
		}
	}
}

func TestEachKeyHasTheModelOfItsOwnRowsHoweverTheWorkIsTimed(t *testing.T) {
	for name, c := range map[string]struct {
		config string
		within float64
	}{
		"default":   {"window: {size: 60}", 1e-4},
		"late":      {"{window: {size: 60}, labels: {wait: 1h}}", 1e-4},
		"per class": {"{window: {type: per_class, size: 20}, scaler: robust, kernel: linear}", 1e-4},
		"time":      {"{window: {type: time, span: 20s}, scaler: none, columns: {ignore: [mode, y]}}", 1e-4},
		"pool":      {"{window: {size: 60}, labels: {wait: 1h}, pool: [{name: a}, {name: b, window: {size: 30}, columns: {features: [x]}}, {name: c, solver: {c: 1}}]}", 1e-4},
		"relevance": {"{window: {size: 60}, relevance: true}", 0.02},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const keys = 7
			y, data, alone := newYard(t, 3, c.config), newMachines(1, keys), map[string]*Learner{}
			for k := range keys {
				alone[fmt.Sprint("m", k)] = learnerOf(t, specFrom(t, c.config))
			}
			for step := range 60 {
				rows, at := data.batch(1+data.IntN(50)), noon.Add(time.Duration(step)*time.Second)
				if y.spec.Labels.Wait > 0 && step > 0 {
					y.give((*Fleet).Await, lacking(rows, "label"), at)
				} else {
					y.give((*Fleet).Learn, rows, at)
				}
				switch data.IntN(8) {
				case 0:
					y.restart(t.Context())
				case 1:
					y.restart(cancelled())
				case 2, 3:
					y.update()
				}
				if y.spec.Labels.Wait > 0 && step > 0 {
					wantEqual(t, "labels accepted", y.give((*Fleet).Label, lacking(rows, "x", "y", "mode"), at).Accepted, rows.Len)
				}
				for key, l := range alone {
					l.Learn(lacking(rowsOfKey(rows, key), "machine"), at)
				}
			}
			y.update()
			for key, l := range alone {
				wantSameSVMs(t, key, y.serving(key), teach(t, l), c.within)
			}
		})
	}
}

func TestTheSharedModelAnswersUntilAKeyHasRowsOfTwoClasses(t *testing.T) {
	y, data := newYard(t, 1, "{window: {size: 60}, keys: {min_rows: 30}}"), newMachines(2, 1)
	y.learn(data.batch(29))
	if y.serving("") == nil || y.serving("m0") != nil {
		t.Fatal("with 29 rows, only the shared model should serve")
	}
	y.learn(data.batch(1))
	wantEqual(t, "own models at 30 rows", y.keys().OwnModels, 1)

	same := data.batch(60)
	clear(same.Column("label").Ints)
	y.learn(same)
	if y.serving("m0") != nil || y.serving("") == nil {
		t.Error("a key whose window has one class should go back to the shared model")
	}
	y.learn(data.batch(10))
	wantEqual(t, "own models once it has two again", y.keys().OwnModels, 1)
}

func TestTheSharedModelFollowsRowsThatAllHaveOneClass(t *testing.T) {
	y, data := newYard(t, 1, "window: {size: 60}"), newMachines(2, 1)
	y.learn(data.batch(60))
	var healthy Rows
	for round := range 4 { // and far from the first
		healthy = data.batch(40)
		clear(healthy.Column("label").Ints)
		for i := range healthy.Len {
			healthy.Column("x").Floats[i] += float64(5 * round)
		}
		y.restart(t.Context())
		y.learn(healthy)
	}
	p := y.serving("").Predict(healthy)
	wantEqual(t, "its rows", y.serving("").Summary().Rows, 60+keptOfOtherClass)
	wantEqual(t, "any flagged", slices.ContainsFunc(p.Class, func(class int) bool { return p.Classes[class] != "0" }), false)
}

func TestOneRowChangesOnlyItsKey(t *testing.T) {
	y, data := newYard(t, 4, "window: {size: 100}"), newMachines(3, 20)
	y.learn(data.batch(2000))
	y.save(t.Context())
	row := data.batch(1)
	key := row.Column("machine").Texts[0]
	y.give((*Fleet).Learn, row, noon)
	wantEqual(t, "published", fmt.Sprint(y.update()), fmt.Sprint([]string{key}))
	wantEqual(t, "saved", fmt.Sprint(y.save(t.Context())), fmt.Sprint([]string{key, ""}))
	if pair := y.serving(key).Summary().Pairs[0]; pair.VectorsAdded > pair.SupportVectors/2 {
		t.Errorf("one row added %d of %d vectors", pair.VectorsAdded, pair.SupportVectors)
	}
}

func TestEachRowIsRefusedByOnePartition(t *testing.T) {
	y, rows := newYard(t, 4, "{}"), newMachines(4, 20).batch(100)
	rows.Column("machine").Texts[3], rows.Column("x").Floats[50], rows.Column("x").Floats[70] = "", math.Inf(1), math.Inf(1)
	report := y.give((*Fleet).Learn, rows, noon)
	var refused []int
	for _, r := range report.Refused {
		refused = append(refused, r.Rows...)
		wantEqual(t, "code", r.Code, "bad_row")
	}
	slices.Sort(refused)
	wantEqual(t, "refused", fmt.Sprint(refused, report.Accepted), "[3 50 70] 97")
	wantRefusal(t, y.give((*Fleet).Learn, lacking(rows, "machine"), noon), "bad_columns", 100, `no column "machine"`, "columns.key")
	wantRefusal(t, y.give((*Fleet).Learn, lacking(rows, "label"), noon), "bad_columns", 100, "columns.label")
}

func TestAKeyIsTextOrAWholeNumber(t *testing.T) {
	spelled := func(c Column) string {
		keyed := batchOf(c).ByKey("k")
		return fmt.Sprintf("%q %v", keyed.Keys, keyed.of)
	}
	wantEqual(t, "whole numbers", spelled(intCol("k", 7, -1, 7)), `["7" "-1"] [0 1 0]`)
	wantEqual(t, "floats", spelled(floatCol("k", 7, 7.5, math.NaN(), 7)), `["7"] [0 -1 -1 0]`)
	wantEqual(t, "text", spelled(textCol("k", "7", "007", "", "a.b *", "\xff", string(make([]byte, MaxKeyBytes+1)))), `["7" "007" "a.b *"] [0 1 -1 2 -1 -1]`)
	// Stored state rests on these.
	wantEqual(t, "partitions", fmt.Sprint(PartitionOf("7", 16), PartitionOf("Sydney", 16), PartitionOf("Sydney", 5)), "10 0 4")
}

func TestEveryPartitionHasTheColumnsOfTheFirstMessage(t *testing.T) {
	y, first := newYard(t, 4, "{}"), newMachines(5, 1).batch(250)
	y.learn(first)
	later := newMachines(6, 20).batch(200)
	later.Columns = append(later.Columns, Column{Name: "late", Kind: Float, Floats: make([]float64, later.Len)})
	*later.Column("label") = textCol("label", slices.Repeat([]string{"0", "1"}, 100)...)
	y.learn(later)
	for _, f := range y.fleets {
		wantEqual(t, "label's kind", f.shared.columns.labelKind, Int)
		wantEqual(t, "features", f.shared.columns.schema.numbers, 2)
	}
}

func TestLabelsJoinOnKeyAndID(t *testing.T) {
	scored := batchOf(intCol("id", 1, 1), textCol("machine", "a", "b"), floatCol("x", 1, 2))
	y := newYard(t, 2, "labels: {wait: 1h}")
	wantEqual(t, "rows that wait", y.give((*Fleet).Await, scored, noon).Accepted, 2)
	wantRefusal(t, y.give((*Fleet).Label, labelFor(1, 0), noon), "bad_columns", 1, "columns.key")
	y.give((*Fleet).Label, labelFor(1, 0, textCol("machine", "b")), noon)
	keys, _ := y.of("b").Keys("b", 1)
	wantEqual(t, "keys, and rows of b", fmt.Sprint(y.keys().Keys, keys[0].RowsSeen), "1 1")

	y = newYard(t, 1, "labels: {wait: 1h}")
	y.give((*Fleet).Label, labelFor(2, 1), noon)
	y.give((*Fleet).Await, batchOf(intCol("id", 1, 2), textCol("machine", "a", "b"), floatCol("x", 1, 2)), noon)
	y.restart(t.Context())
	wantRefusal(t, y.give((*Fleet).Label, labelFor(1, 0, textCol("machine", "")), noon), "bad_row", 1, "key")
	y.give((*Fleet).Label, labelFor(1, 0), noon)
	wantEqual(t, "keys, with one partition and no key on the labels", y.keys().Keys, 2)
}

func TestKeysPastALimitStayOnTheSharedModel(t *testing.T) {
	for config, limit := range map[string]string{"keys: {limit: 10}": "keys.limit", "limits: {state_bytes: 1MiB}": "limits.state_bytes"} {
		y := newYard(t, 2, "window: {size: 50}\n"+config)
		report := y.give((*Fleet).Learn, newMachines(7, 400).batch(2000), noon)
		wantWords(t, fmt.Sprint(report.Warnings), "new keys stay on the shared model", limit)
		keys := y.keys()
		wantWords(t, keys.Full, limit)
		if keys.Keys == 0 || keys.Keys > 200 || keys.TurnedAway == 0 || report.Accepted != 2000 {
			t.Errorf("%s: %+v, and %d accepted", limit, keys, report.Accepted)
		}
	}
}

func TestWindowsShrinkToTheirShareOfTheMemory(t *testing.T) {
	y, data := newYard(t, 1, "{limits: {state_bytes: 1MiB}, window: {size: 400}}"), newMachines(8, 40)
	var warnings []string
	for range 20 {
		y.give((*Fleet).Learn, data.batch(1000), noon)
		more, _ := y.fleets[0].Update(t.Context())
		warnings = append(warnings, more...)
	}
	wantWords(t, fmt.Sprint(warnings), "for the key", "limits.state_bytes")
	if rows := y.fleets[0].State().WindowRows; rows*restingRowBytes > 1<<20 || rows < 40*50 {
		t.Errorf("the windows hold %d rows", rows)
	}
}

func TestAnIdleKeyIsDroppedByTheInputsClock(t *testing.T) {
	y, data := newYard(t, 1, "keys: {idle: 1h, limit: 2}"), newMachines(9, 2)
	y.learn(data.batch(300))
	y.give((*Fleet).Learn, rowsOfKey(data.batch(20), "m1"), noon.Add(50*time.Minute))
	y.restart(t.Context())
	y.give((*Fleet).Learn, rowsOfKey(newMachines(9, 3).batch(20), "m2"), noon.Add(61*time.Minute))
	y.update()
	y.restart(t.Context())
	keys, found := y.fleets[0].Keys("M", 5)
	if found != 2 || slices.ContainsFunc(keys, func(k KeyState) bool { return k.Key == "m0" }) || y.serving("m0") != nil || y.serving("m1") == nil {
		t.Errorf("m0 should have made room for m2: %+v", keys)
	}
}

func TestTheWorstKeysAreNamed(t *testing.T) {
	y, data := newYard(t, 2, "window: {size: 200}"), newMachines(10, 12)
	for range 40 {
		y.learn(data.batch(100))
		wantEqual(t, "troubled keys of a steady fleet", y.keys().Troubled, 0)
	}
	for range 4 {
		rows := data.batch(100)
		for i, key := range rows.Column("machine").Texts {
			rows.Column("label").Ints[i] ^= int64(oneIf(key == "m3"))
		}
		y.learn(rows)
	}
	y.restart(t.Context())
	worst := y.keys().Worst
	if len(worst) != 1 || worst[0].Key != "m3" {
		t.Fatalf("the worst are %+v", worst)
	}
	wantWords(t, worst[0].Problem, "of its last 32 labelled rows")
	if all, _ := y.of("m3").Keys("", 3); all[0].Key != "m3" || len(all) != 3 {
		t.Errorf("the list starts %+v", all)
	}
}

func TestWithCostsAKeyServesOnlyOnceItHasProbabilities(t *testing.T) {
	y, data := newYard(t, 1, "decision: {costs: {1: 5}}"), newMachines(11, 1)
	y.learn(data.batch(60))
	wantEqual(t, "own models before any test", y.keys().OwnModels, 0)
	y.learn(data.batch(60))
	wantEqual(t, "decides", y.serving("m0").Summary().Decides, "costs")
}

func TestCorrectionsReachAKeyAndNoOther(t *testing.T) {
	const config = "{window: {size: 80}, labels: {revise: true}}"
	y, rows := newYard(t, 1, config), newMachines(12, 3).batch(200)
	y.learn(rows)
	own, alone := rowsOfKey(rows, "m1"), learnerOf(t, specFrom(t, config))
	teach(t, alone, lacking(own, "machine"))
	ids, isM1 := own.Column("id").Ints, func(key string) bool { return key == "m1" }

	revision := labelFor(ids[3], 1-own.Column("label").Ints[3], textCol("machine", "m1"))
	y.give((*Fleet).Label, revision, noon)
	alone.Label(revision, noon)
	wantEqual(t, "published", fmt.Sprint(y.update()), "[m1]")
	wantSameSVMs(t, "revised", y.serving("m1"), teach(t, alone), 1e-4)
	wantEqual(t, "revisions", y.fleets[0].State().Revised, 1)

	learned, _ := y.fleets[0].Forget(isM1, isID(ids[:5]...))
	alone.Forget(isID(ids[:5]...))
	wantEqual(t, "forgotten and published", fmt.Sprint(learned, y.update()), "5 [ m1]")
	wantSameSVMs(t, "forgotten", y.serving("m1"), teach(t, alone), 1e-4)

	y.fleets[0].Forget(isM1, nil)
	y.update()
	if y.serving("m1") != nil || y.serving("").HasVector(isID(ids...)) || y.keys().Keys != 2 {
		t.Error("m1 is not forgotten")
	}
	wantEqual(t, "keys reset", y.fleets[0].Reset(func(key string) bool { return key == "m0" }), 1)
	wantEqual(t, "published", fmt.Sprint(y.update(), y.serving("m0") == nil), "[m0] true")
}

func TestAChangedConfigRefitsEachKeysRows(t *testing.T) {
	y, rows := newYard(t, 2, "window: {size: 80}"), newMachines(13, 4).batch(300)
	y.learn(rows)
	y.spec.Solver, y.spec.Columns.Ignore = "{c: 1}", []string{"mode"}
	y.restart(t.Context())
	y.update()
	y.restart(t.Context())
	alone := learnerOf(t, specFrom(t, "{window: {size: 80}, solver: {c: 1}}"))
	wantSameSVMs(t, "m2", y.serving("m2"), teach(t, alone, lacking(rowsOfKey(rows, "m2"), "machine", "mode")), 1e-4)
	wantEqual(t, "published after a further restart", fmt.Sprint(slices.DeleteFunc(y.update(), func(key string) bool { return key == "" })), "[]")
}

func TestAFitByKeyPredictsEachRowWithItsKeysModel(t *testing.T) {
	for _, config := range []string{"columns: {ignore: [mode]}", "{}", "pool: auto"} {
		spec, data := specFrom(t, config), newMachines(14, 5)
		train, test := data.batch(500), newMachines(15, 6).batch(120)
		test.Column("machine").Texts[0], test.Column("x").Floats[1], test.Column("y").Floats[2] = "", math.Inf(1), math.NaN()
		spec.Columns.Key = "machine"
		file, _ := fitOf(t, spec, train).MarshalBinary()
		m, err := Decode(file)
		if err != nil {
			t.Fatal(err)
		}
		_, keys := m.Keys()
		wantEqual(t, "keys", fmt.Sprint(keys), "[m0 m1 m2 m3 m4]")
		own, _, _ := m.ForKey("m1")
		wantSameSVMs(t, "m1", own, fitOf(t, specFrom(t, config), lacking(rowsOfKey(train, "m1"), "machine")), 0.02)

		all := m.Predict(test)
		wantWords(t, all.Reasons[0], `the key in column "machine" is missing`)
		for i := 1; i < test.Len; i++ {
			key := test.Column("machine").Texts[i]
			by, isOwn, _ := m.ForKey(key)
			one := by.Predict(test.pick([]int32{int32(i)}))
			wantEqual(t, "answer", all.Answers[i], Answer{Key: key, Own: key != "m5"})
			wantEqual(t, "status", fmt.Sprint(all.Status[i], all.Reasons[i], isOwn), fmt.Sprint(one.Status[0], one.Reasons[0], key != "m5"))
			if one.Status[0] != BadRow {
				wantEqual(t, "class", all.Classes[all.Class[i]], one.Classes[one.Class[0]])
				wantNear(t, "score", all.Score[i], one.Score[0], 1e-3)
			}
		}
	}
}

func TestKeysWithOtherClassesAndColumnsArePredictedAsAlone(t *testing.T) {
	const keys = 12
	data, models := newMachines(16, keys), map[string]*Model{}
	for k := range keys {
		train := lacking(data.batch(80), "machine", "mode", []string{"id", "y", "x"}[k%3])
		for i := range train.Column("label").Ints {
			train.Column("label").Ints[i] += int64(k%2 + oneIf(k%4 == 3 && i%3 == 0))
		}
		spec := specFrom(t, []string{"{}", "kernel: polynomial"}[oneIf(k%5 == 4)])
		file, _ := fitOf(t, spec, train).Stamp(uint64(k+1), noon, nil).MarshalBinary()
		m, err := Decode(file)
		if err != nil {
			t.Fatal(err)
		}
		models[fmt.Sprint("m", k)] = m
	}
	whole := data.batch(200)
	whole.Column("x").Faults, whole.Column("x").Floats[4], whole.Column("y").Floats[5] = map[int]string{3: "is unreadable"}, 1e6, math.NaN()
	for _, test := range []Rows{whole, lacking(whole, "y")} {
		batch := test.ByKey("machine")
		var answerers []Answerer
		for _, key := range batch.Keys {
			answerers = append(answerers, Answerer{Model: models[key], Own: true})
		}
		all := batch.Predict(answerers, answerers[0], 0)
		for i, key := range test.Column("machine").Texts {
			one := models[key].Predict(test.pick([]int32{int32(i)}))
			wantEqual(t, "answer", all.Answers[i], Answer{Key: key, Version: one.Version, Own: true})
			wantEqual(t, "status", fmt.Sprint(all.Status[i], all.Reasons[i]), fmt.Sprint(one.Status[0], one.Reasons[0]))
			if one.Status[0] != BadRow {
				wantEqual(t, "class", all.Classes[all.Class[i]], one.Classes[one.Class[0]])
				wantNear(t, "score", all.Score[i], one.Score[0], 1e-3)
			}
		}
	}
}

func TestALearnerRefusesAKey(t *testing.T) {
	_, err := NewLearner(specFrom(t, "columns: {key: machine}"))
	wantError(t, err, "columns.key", "Fleet")
	wantError(t, specFrom(t, "keys: {min_rows: 5}").Validate(), "without columns.key")
}
