package model

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"flag"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"
)

var writeFixtures = flag.Bool("write-fixtures", false, "write the fixtures of a new format version")

// mixed has a column of every kind, and gaps.
func mixed(c *clouds, n int) Rows {
	rows := c.batch(n, 0, 1, 2)
	site, on, pair := textCol("site"), Column{Name: "on", Kind: Bool}, listCol("pair", 2)
	for i := range n {
		site.Texts = append(site.Texts, []string{"north", "south", "süd", ""}[c.IntN(4)])
		on.Ints, pair.Floats = append(on.Ints, c.Int64N(2)), append(pair.Floats, float64(c.Float32()), c.Float64())
		if i%17 == 3 {
			rows.Columns[1].Floats[i] = math.NaN()
		}
	}
	rows.Columns = append(rows.Columns, site, on, pair)
	return rows
}

func busySpec() Spec {
	spec := DefaultSpec()
	spec.Window, spec.Labels.Wait = "{type: count, size: 40}", time.Hour
	return spec
}

// busyLearner has a calibrated model, and rows and a label that wait.
func busyLearner(t testing.TB) *Learner {
	l, c := learnerOf(t, busySpec()), newClouds(5)
	for range 4 {
		teach(t, l, mixed(c, 20))
	}
	l.Await(mixed(c, 3), noon)
	l.Label(batchOf(intCol("id", 999), intCol("label", 1)), noon)
	return l
}

// dump writes out all that a Model shows.
func dump(t testing.TB, m *Model, rows Rows) string {
	summary, err := json.Marshal(m.Summary())
	if err != nil {
		t.Fatal(err)
	}
	explanations, _ := m.Explain(rows, 2)
	return fmt.Sprint(string(summary), m.Predict(rows), m.Vectors(7), m.Features(), m.Weights(), m.Columns(), explanations)
}

func TestModelFileKeepsEverything(t *testing.T) {
	reject := specOf("minmax", "polynomial", "")
	reject.Columns.Missing, reject.Columns.Positive = "reject", "2"
	models := map[string]*Model{
		"calibrated": busyLearner(t).Model(),
		"reject":     fitOf(t, reject, mixed(newClouds(1), 60)),
		"linear":     fitOf(t, specOf("none", "linear", "{c: 0.001}"), mixed(newClouds(1), 60)),
		"no alphas":  fitOf(t, specOf("", "linear", "sgd"), mixed(newClouds(1), 60)),
	}
	for name, m := range models {
		m = m.Stamp(7, noon, nil)
		data, _ := m.MarshalBinary()
		read, err := Decode(data)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		rows := mixed(newClouds(2), 10)
		wantEqual(t, name, dump(t, read, rows), dump(t, m, rows))
		if again, _ := read.MarshalBinary(); !bytes.Equal(again, data) {
			t.Errorf("%s: the file changes when it is read and written", name)
		}
	}
}

// resealed mends the checksum, so that damage reaches the fields.
func resealed(data []byte) []byte {
	body := slices.Clone(data[:max(len(data)-4, 0)])
	return binary.LittleEndian.AppendUint32(body, crc32.Checksum(body, crc32.MakeTable(crc32.Castagnoli)))
}

func TestDecodeNamesTheFault(t *testing.T) {
	data, _ := busyLearner(t).Model().MarshalBinary()
	flipped, newer := slices.Clone(data), slices.Clone(data)
	flipped[len(data)/2] ^= 1
	newer[len("hinge model\n")] = 99
	for says, bad := range map[string][]byte{
		"not a hinge model": []byte("svm_type c_svc\n"),
		"cut short":         data[:len(data)-9],
		"checksum":          flipped,
		"upgrade":           resealed(newer),
		`no kernel "abc"`:   resealed(bytes.Replace(data, []byte("rbf"), []byte("abc"), 1)),
	} {
		_, err := Decode(bad)
		wantError(t, err, says)
	}
}

// damage changes a few bytes, often to the start of a huge count.
func damage(r *rand.Rand, data []byte) []byte {
	data = slices.Clone(data)
	for range 1 + r.IntN(2) {
		at := r.IntN(len(data) - 8)
		switch r.IntN(4) {
		case 0:
			copy(data[at:], []byte{0xfe, 0xff, 0xff, 0xff, 0x07})
		case 1:
			data[at] += 2
		default:
			data[at] = byte(r.Uint32())
		}
	}
	return data
}

// openModel uses a model file in every way, if it opens.
func openModel(t testing.TB, data []byte) bool {
	m, err := Decode(resealed(data))
	if err == nil {
		dump(t, m.Stamp(2, noon, m), mixed(newClouds(2), 2))
	}
	return err == nil
}

func TestDamagedModelFilesNeverPanic(t *testing.T) {
	data, _ := busyLearner(t).Model().MarshalBinary()
	r, opened := newClouds(3).Rand, 0
	const trials = 1000
	for range trials {
		opened += oneIf(openModel(t, damage(r, data)))
	}
	if opened == 0 || opened == trials {
		t.Errorf("%d of %d opened, so the damage tests only one side", opened, trials)
	}
}

func FuzzDecode(f *testing.F) {
	data, _ := busyLearner(f).Model().MarshalBinary()
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) { openModel(t, data) })
}

// fixture returns a file that an earlier release wrote. It is never replaced.
func fixture(t *testing.T, name string, now func() ([]byte, error)) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if os.IsNotExist(err) && *writeFixtures {
		if data, err = now(); err == nil {
			err = os.WriteFile("testdata/"+name, data, 0o644)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestModelFilesOfEarlierReleasesOpen(t *testing.T) {
	m, err := Decode(fixture(t, "v1.model", func() ([]byte, error) { return busyLearner(t).Model().Stamp(7, noon, nil).MarshalBinary() }))
	if err != nil {
		t.Fatal(err)
	}
	again, _ := m.MarshalBinary()
	wantEqual(t, "written again, the same bytes", bytes.Equal(again, fixture(t, "v1.model", nil)), true)
	s := m.Summary()
	wantEqual(t, "summary", fmt.Sprint(s.Version, s.TrainedAt.Equal(noon), s.RowsSeen, s.Rows, s.Features, s.Classes), "7 true 80 40 8 [0 1 2]")
	p := m.Predict(batchOf(floatCol("x", 2, 0.5, math.NaN()), floatCol("y", 0, 200, 100), textCol("site", "north", "süd", ""),
		intCol("on", 0, 1, 1), listCol("pair", 2, 0.5, 0.5, 0.1, 0.9, 0.3, 0.3)))
	wantEqual(t, "predictions", fmt.Sprintf("%s %.2f %.2f", said(p), p.Score, p.Probability), "0 1 1 [0.71 0.65 0.89] [0.79 0.76 0.85]")
}
