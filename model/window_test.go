package model

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/hinge/hinge/model/internal/codec"
)

// kept feeds a window one entry at a time, saving and restoring it between them, and lists the keys that stay.
func kept(t *testing.T, choice Choice, entries []Entry) string {
	t.Helper()
	var state []byte
	held := map[uint64]bool{}
	for i, e := range entries {
		w, err := NewWindow(choice, DefaultSpec().Limits)
		if err == nil && state != nil {
			err = w.UnmarshalBinary(state)
		}
		if err != nil {
			t.Fatal(err)
		}
		e.Key, held[uint64(i)] = uint64(i), true
		for _, key := range w.Add([]Entry{e}) {
			wantEqual(t, "a leaving row was held", held[key], true)
			delete(held, key)
		}
		state, _ = w.MarshalBinary()
	}
	return fmt.Sprint(slices.Sorted(maps.Keys(held)))
}

func TestWindowsThatCount(t *testing.T) {
	var entries []Entry
	for _, class := range "abaaaaa" {
		entries = append(entries, Entry{Class: string(class)})
	}
	wantEqual(t, "count", kept(t, "{size: 3}", entries), "[4 5 6]")
	wantEqual(t, "tumbling", kept(t, "{type: tumbling, size: 5}", entries), "[5 6]")
	wantEqual(t, "per_class", kept(t, "{type: per_class, size: 2}", entries), "[1 5 6]")
}

func TestTimeWindow(t *testing.T) {
	const far = 5_000_000_000
	for name, c := range map[string]struct {
		seconds []int64
		want    string
	}{
		"in order":                  {[]int64{0, 5, 9, 10, 15}, "[2 3 4]"},
		"out of order":              {[]int64{10, 4, 12, 7, 15}, "[0 2 3 4]"},
		"too old":                   {[]int64{20, 21, 3, 22}, "[0 1 3]"},
		"far future":                {[]int64{0, 1, far, 2, 3}, "[0 1 2 3 4]"},
		"far future ages like any":  {[]int64{0, 1, far, 2, 9, 13}, "[4 5]"},
		"far future first":          {[]int64{far, 0, 1, 2, 3}, "[3 4]"},
		"a real gap":                {[]int64{0, 1, 100, 101, 102}, "[2 3 4]"},
		"far future within a gap":   {[]int64{0, 1, 100, far, 101, 102}, "[2 3 4 5]"},
		"a clock wrong for a while": {[]int64{0, far, far, far, 1, 2, 3, 4, 5}, "[7 8]"},
		"ends of time":              {[]int64{-9e9, -9e9, 9e9, -9e9 + 1}, "[0 1 2 3]"},
	} {
		var entries []Entry
		for _, s := range c.seconds {
			entries = append(entries, Entry{Time: time.Unix(s, 0)})
		}
		wantEqual(t, name, kept(t, "{type: time, span: 10s}", entries), c.want)
	}
}

func TestTimeComesFromItsColumnOrFromArrival(t *testing.T) {
	spec := DefaultSpec()
	spec.Window = "{type: time, span: 1m}"
	l, c := learnerOf(t, spec), newClouds(1)
	for _, after := range []time.Duration{0, 30 * time.Second, 70 * time.Second} {
		l.Learn(c.batch(10, 0, 1), noon.Add(after))
	}
	wantEqual(t, "rows by arrival", l.State().WindowRows, 20)

	spec.Columns.Time = "at"
	l = learnerOf(t, spec)
	at := func(c Column) Rows { return batchOf(c, floatCol("x", 1), intCol("label", 1)) }
	for _, c := range []Column{
		{Name: "at", Kind: Timestamp, Ints: []int64{noon.UnixNano()}}, intCol("at", noon.Unix()+20), floatCol("at", float64(noon.Unix())+40.5),
		textCol("at", "2025-05-01 12:01:00"), textCol("at", "2025-05-01T14:01:20+02:00"),
	} {
		wantEqual(t, "accepted", l.Learn(at(c), time.Time{}).Accepted, 1)
	}
	wantEqual(t, "rows by column", l.State().WindowRows, 3)
	wantRefusal(t, l.Learn(at(intCol("at", noon.UnixMilli())), noon), "bad_time", 1, "seconds since 1970")
}

func TestTheWindowAloneSaysWhichRowsLeft(t *testing.T) {
	newWindow := func() *rowWindow {
		w, err := newRowWindow("{size: 3}", DefaultSpec().Limits)
		if err != nil {
			t.Fatal(err)
		}
		return w
	}
	w, restored := newWindow(), newWindow()
	var left []float64
	leave := func(r *row) { left = append(left, r.numbers[0]) }
	w.slide(storeIn(w.rowStore, "aabb", 1, 2, 3, 4), 0, leave, newReporter())
	w.slide(storeIn(w.rowStore, "c", 5), 0, leave, newReporter())
	wantEqual(t, "older rows that left", fmt.Sprint(left), "[2]")

	copyState(t, func(c *codec.Coder) { w.codeRows(c, oneNumber, Text, 5, nil) }, func(c *codec.Coder) { restored.codeRows(c, oneNumber, Text, 5, nil) })
	wantEqual(t, "restored", fmt.Sprint(restored.classRows()), "[{b 2} {c 1}]")
}
