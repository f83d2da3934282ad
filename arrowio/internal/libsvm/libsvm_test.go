package libsvm

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
	"github.com/hinge/hinge/arrowio/internal/input"
	"github.com/hinge/hinge/model"
)

const limit = 100

// read surveys head and reads file, which is the same text unless it stands for a pipe.
func read(head, file string, size int) ([]model.Rows, error) {
	return readWith(head, file, input.Options{BatchRows: size, Limits: model.Limits{Features: limit, DecodedBytes: 8 * limit * 3}})
}

func readWith(head, file string, options input.Options) ([]model.Rows, error) {
	layout, err := Survey(strings.NewReader(head), options)
	if err != nil {
		return nil, err
	}
	var batches []model.Rows
	for rows, err := range layout.Rows(strings.NewReader(file)) {
		if err != nil {
			return nil, err
		}
		batches = append(batches, rows)
	}
	return batches, nil
}

func spell(batches []model.Rows) string {
	var rows []string
	for _, batch := range batches {
		features, labels := batch.Columns[0], batch.Columns[1]
		for i := range batch.Len {
			label := "_"
			if number, err := labels.Number(i); err == nil {
				label = fmt.Sprint(number)
			}
			if features.Kind == model.SparseList {
				places, values := features.Entries.Row(i)
				rows = append(rows, fmt.Sprint(label, places, values))
			} else {
				rows = append(rows, fmt.Sprint(label, features.Floats[i*features.Width:][:features.Width]))
			}
		}
	}
	return strings.Join(rows, " ")
}

var readable = map[string]string{
	"+1 1:0.5 3:-2\n-1 2:1e3\n": "1[0.5 0 -2] -1[0 1000 0]",
	"1 1:1\n+1 1:2\n1.0 1:3":    "1[1] 1[2] 1[3]",
	"1 2:5\n2 0:7\n":            "1[0 0 5] 2[7 0 0]",
	"1\n2 2:1\n":                "1[0 0] 2[0 1]",
	"3\n":                       "3[0]",
	"1:4 2:5\n":                 "_[4 5]",
	"\ufeff# made by\r\n\r\n1\t1:2  2:3 # x:y\r\n": "1[2 3]",
	"1 qid:7 1:nan 2:inf\n":                        "1[NaN +Inf]",

	"1 101:1\n2\n":     "1[100] [1] 2[] []",
	"1 100:1\n1 0:2\n": "1[100] [1] 1[0] [2]",
	"1 1:0 2:nan 2147483647:-.5\n1 3:0 4:1\n": "1[1 2147483646] [NaN -0.5] 1[3] [1]",
}

func TestRows(t *testing.T) {
	for file, want := range readable {
		for _, size := range []int{1, 10} {
			if batches, err := read(file, file, size); err != nil || spell(batches) != want {
				t.Errorf("%q: got %s, %v; want %s", file, spell(batches), err, want)
			}
		}
	}
}

var refused = map[string]string{
	"# nothing\n":                   "the file is empty",
	"1 1:1\n1 3:1 2:1\n":            "line 2: index 2 follows index 3",
	"1 1:1 1:2\n":                   "line 1: index 1 follows index 1",
	"1 -1:1\n":                      `the index "-1"`,
	"1 1:0,5\n":                     `the value "0,5" of index 1`,
	"1 1:\n":                        `the value "" of index 1`,
	"1 2 3\n":                       `"2" is not index:value`,
	"nan 1:1\n":                     `the label "nan" is not a number`,
	"1,2 1:1\n":                     `the label "1,2" is not a number`,
	"1 1:1\r2 1:1\r":                "carriage return",
	"1 2147483648:1\n":              "line 1: index 2147483648 is past the highest, 2147483647",
	"1 2147483647:1\n1 0:1\n":       "line 2: index 2147483647 is past the highest in a file that starts from 0",
	"1 99999999999999999999999:1\n": "past the highest",
	"1\n" + lineOf(limit+1):         "line 2 has 101 values, which is more than limits.features (100)",
}

// lineOf returns a row with so many values.
func lineOf(values int) string {
	var line strings.Builder
	for i := range values {
		fmt.Fprintf(&line, " %d:0.%d", 3*i+1, 7919*i+1)
	}
	return "1" + line.String() + "\n"
}

func TestRefusals(t *testing.T) {
	for file, want := range refused {
		if _, err := read(file, file, 10); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", file, err, want)
		}
	}
}

func TestWhatFollowsAPipesHead(t *testing.T) {
	const head = "1 1:1\n"
	if batches, err := read(head, head+"2 3:1\n", 1); err != nil || spell(batches) != "1[1] 2[0 0 1]" || !batches[0].Columns[0].Sparse {
		t.Errorf("a wider row: got %s, %v", spell(batches), err)
	}
	if batches, err := read(head, head+"2 300:1\n3 1:1\n", 1); err != nil || spell(batches) != "1[1] 2[299] [1] 3[0] [1]" {
		t.Errorf("a row past limits.features: got %s, %v", spell(batches), err)
	}
	if _, err := read(head, head+"2 0:1\n", 1); err == nil || !strings.Contains(err.Error(), "line 2 has index 0") {
		t.Errorf("a late index 0: got %v", err)
	}
}

func TestBatchSizes(t *testing.T) {
	for file, want := range map[string][]int{
		strings.Repeat("1 100:1\n", 7):          {3, 3, 1},
		strings.Repeat(lineOf(50), 7):           {3, 3, 1},
		strings.Repeat("1 2000000000:1\n", 160): {150, 10},
	} {
		batches, err := read(file, file, 0)
		var sizes []int
		for _, rows := range batches {
			sizes = append(sizes, rows.Len)
		}
		if err != nil || !slices.Equal(sizes, want) {
			t.Errorf("%.20q: got batches of %v, %v", file, sizes, err)
		}
	}
}

func TestWhichWidthsAreSparse(t *testing.T) {
	limits := arrowtest.DefaultLimits
	for _, c := range []struct {
		width  int
		prefer bool
		want   model.Kind
	}{
		{limits.Features, false, model.List}, {limits.Features + 1, false, model.SparseList},
		{narrowWidth, true, model.List}, {narrowWidth + 1, true, model.SparseList},
	} {
		file := fmt.Sprintf("1 %d:1\n", c.width)
		batches, err := readWith(file, file, input.Options{Limits: limits, PreferSparse: c.prefer})
		if err != nil {
			t.Fatal(err)
		}
		if got := batches[0].Columns[0]; got.Kind != c.want || got.Width != c.width || !got.Sparse || got.FromZero {
			t.Errorf("%+v: got kind %d and width %d", c, got.Kind, got.Width)
		}
	}
}

func FuzzPlainFeature(f *testing.F) {
	for _, seed := range []string{"1:-0", "12:.5 x", "3:5.", "1:.", "1:-", "1:0.1e3", "999999999:0.12345678901234", "1:9007199254740993"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		index, value, rest, ok := plainFeature(text)
		field, after, _ := strings.Cut(text, " ")
		name, number, _ := strings.Cut(field, ":")
		wantIndex, _ := strconv.Atoi(name)
		want, err := strconv.ParseFloat(number, 64)
		if ok && (err != nil || index != wantIndex || math.Float64bits(value) != math.Float64bits(want) || rest != after) {
			t.Fatalf("%q gives %d, %v and %q", text, index, value, rest)
		}
	})
}

// check holds any text to one standard: refused, or read alike at every batch size and within the limit.
func check(t *testing.T, file string) {
	t.Helper()
	batches, err := read(file, file, 3)
	single, singleErr := read(file, file, 1)
	if (err == nil) != (singleErr == nil) || spell(batches) != spell(single) {
		t.Fatalf("%q: %s, %v in threes, but %s, %v singly", file, spell(batches), err, spell(single), singleErr)
	}
	for _, rows := range batches {
		arrowtest.CheckRows(t, rows)
		if c := rows.Columns[0]; (c.Width > limit) != (c.Kind == model.SparseList) {
			t.Fatalf("%q: rows of width %d are of kind %d", file, c.Width, c.Kind)
		}
	}
}

func seeds() []string {
	var all []string
	for _, files := range []map[string]string{readable, refused} {
		for file := range files {
			all = append(all, file)
		}
	}
	slices.Sort(all)
	return all
}

func FuzzRows(f *testing.F) {
	for _, file := range seeds() {
		f.Add(file)
	}
	f.Fuzz(check)
}

func TestDamagedText(t *testing.T) {
	random, files := rand.New(rand.NewPCG(1, 2)), seeds()
	for range 3000 {
		file := []byte(files[random.IntN(len(files))] + files[random.IntN(len(files))])
		for range random.IntN(3) {
			const alphabet = "0123456789:: \n-+.e#\xff"
			file[random.IntN(len(file))] = alphabet[random.IntN(len(alphabet))]
		}
		check(t, string(file))
	}
}
