package arrowio

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"golang.org/x/text/encoding/unicode"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
	"github.com/hinge/hinge/model"
)

// event is a row of each kind of column. The standard library writes it as JSON, and Arrow's library as Arrow.
type event struct {
	ID     int64     `json:"id"`
	At     time.Time `json:"at"`
	Count  *int      `json:"count,omitempty"`
	Level  *float64  `json:"level,omitempty"`
	Open   *bool     `json:"open"`
	Site   string    `json:"site,omitempty"`
	Vector []float64 `json:"vector,omitempty"`
	Label  string    `json:"label"`
}

var eventSchema = arrow.NewSchema([]arrow.Field{
	{Name: "id", Type: arrowtest.Int64}, {Name: "at", Type: arrow.FixedWidthTypes.Timestamp_ms},
	{Name: "count", Type: arrow.PrimitiveTypes.Int32}, {Name: "level", Type: arrowtest.Float64}, {Name: "open", Type: arrow.FixedWidthTypes.Boolean},
	{Name: "site", Type: arrowtest.Text}, {Name: "vector", Type: arrow.ListOf(arrowtest.Float64)}, {Name: "label", Type: arrowtest.Text},
}, nil)

func randomEvents(random *rand.Rand, n int) []event {
	events, gaps := make([]event, n), random.Float64()/2
	for i := range events {
		class, has := random.IntN(3), func() bool { return random.Float64() > gaps }
		e := event{ID: int64(i), At: time.UnixMilli(random.Int64N(1 << 41)).UTC(), Label: []string{"a", "b", "c"}[class]}
		if has() {
			e.Count = new(class + random.IntN(3))
		}
		if has() {
			e.Open = new(random.IntN(3) > class)
		}
		if has() {
			e.Site = []string{"north", "St. \"Ives\"", "Zürich", "7"}[class+random.IntN(2)]
		}
		if has() {
			e.Vector = []float64{random.NormFloat64() + float64(class), float64(random.IntN(2))}
		}
		if has() || e.Count == nil { // so that each row has some feature
			e.Level = new(math.Round(2*(random.NormFloat64()+float64(class))) / 2) // as often whole as not
		}
		events[i] = e
	}
	return events
}

func marshal[T any](t *testing.T, value T) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func asArrow(t *testing.T, events []event) [][]byte {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, eventSchema)
	for _, e := range events {
		if err := builder.UnmarshalJSON(marshal(t, e)); err != nil {
			t.Fatal(err)
		}
	}
	return [][]byte{arrowtest.Stream(t, nil, builder.NewRecord())}
}

// asJSON cuts the events into messages of at most so many rows, as arrays or as lines, and into the same messages of Arrow.
func asJSON(t *testing.T, random *rand.Rand, events []event, most int) (messages, twins [][]byte) {
	for len(events) > 0 {
		n := min(len(events), 1+random.IntN(most))
		message := marshal(t, events[:n])
		if random.IntN(2) == 0 {
			message = nil
			for _, e := range events[:n] {
				message = append(append(message, marshal(t, e)...), '\n')
			}
		}
		messages, twins, events = append(messages, message), append(twins, asArrow(t, events[:n])...), events[n:]
	}
	return messages, twins
}

func learnAndPredict(t *testing.T, spec model.Spec, train, score [][]byte) (model.Summary, model.Predictions) {
	learner, err := model.NewLearner(spec)
	if err != nil {
		t.Fatal(err)
	}
	for _, message := range train {
		if report := learner.Learn(mustDecode(t, message).Rows(), time.Unix(0, 0)); len(report.Refused) > 0 {
			t.Fatalf("%s: %+v", message, report.Refused)
		}
	}
	m, err := learner.Update(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var all model.Predictions
	for _, message := range score {
		p := m.Predict(mustDecode(t, message).Rows())
		all.Class, all.Score, all.Status = append(all.Class, p.Class...), append(all.Score, p.Score...), append(all.Status, p.Status...)
	}
	return m.Summary(), all
}

func TestTheSameRowsGiveTheSameModelAndPredictionsAsJSONAndAsArrow(t *testing.T) {
	for seed := range uint64(30) {
		random, spec := rand.New(rand.NewPCG(seed, 0)), model.DefaultSpec()
		spec.Solver, spec.Columns.Positive = "{type: smo, tolerance: 1e-7}", "a"
		if seed%3 == 0 {
			spec.Columns.Features = []string{"vector", "at", "site", "level", "count"}
		}
		train, score, most := randomEvents(random, 50+random.IntN(300)), randomEvents(random, 50), []int{1, 10, 1000, 3}[seed%4]
		trainJSON, trainArrow := asJSON(t, random, train, most) // cut alike, since a Learner renews its scaling between messages
		scoreJSON, _ := asJSON(t, random, score, most)
		wantModel, want := learnAndPredict(t, spec, trainArrow, asArrow(t, score))
		gotModel, got := learnAndPredict(t, spec, trainJSON, scoreJSON)
		if gotModel.Rows != len(train) || math.Abs(gotModel.Objective/wantModel.Objective-1) > 1e-6 {
			t.Fatalf("seed %d: %d rows have the objective %g, and as Arrow %g", seed, gotModel.Rows, gotModel.Objective, wantModel.Objective)
		}
		for i := range score {
			if got.Class[i] != want.Class[i] || got.Status[i] != want.Status[i] || !(math.Abs(got.Score[i]-want.Score[i]) < 1e-3) {
				t.Fatalf("seed %d, row %d: %d, %v, %g; as Arrow %d, %v, %g", seed, i, got.Class[i], got.Status[i], got.Score[i], want.Class[i], want.Status[i], want.Score[i])
			}
		}
	}
}

func TestJSONPredictionsSplitAtTheSameRowsWhicheverModelAnswers(t *testing.T) {
	in := mustDecode(t, marshal(t, randomEvents(rand.New(rand.NewPCG(1, 0)), 100)))
	sizes := map[string]bool{}
	for _, class := range []string{"a", strings.Repeat("\x01", model.MaxLabelBytes)} {
		parts, err := mustPredict(t, in, arrowtest.Predictions(in.Len(), model.Text, class), "site").EncodeJSON(32 << 10)
		var rows []int
		for _, part := range parts {
			if rows = append(rows, mustDecode(t, part).Len()); len(part) > 32<<10 {
				t.Errorf("a part has %d bytes", len(part))
			}
		}
		if sizes[fmt.Sprint(rows)] = true; err != nil || len(rows) < 2 || len(sizes) > 1 {
			t.Errorf("the parts have the rows %v: %v", sizes, err)
		}
	}
}

func TestAJSONRowThatCannotFitLosesItsLargestKeptCell(t *testing.T) {
	in := mustDecode(t, fmt.Appendf(nil, `{"id": 1, "small": "a", "large": %q} {"id": 2, "large": "b"}`, strings.Repeat("x", 9000)))
	parts, err := mustPredict(t, in, arrowtest.Predictions(2, model.Text, "a"), "small", "large").EncodeJSON(8 << 10)
	if all := string(bytes.Join(parts, nil)); err != nil || !strings.Contains(all, `"id":1,"small":"a","large":null`) || !strings.Contains(all, `"large":"b"`) {
		t.Errorf("got %s, %v", all, err)
	}
}

func TestAKeptObjectGivesItsFields(t *testing.T) {
	in := mustDecode(t, []byte(`{"id": {"$oid": "a"}, "m": {"t": 1, "u": {"v": 2}}, "more": 3} {"m": null}`))
	parts, err := mustPredict(t, in, arrowtest.Predictions(2, model.Text, "a"), "m").EncodeJSON(8 << 10)
	if err != nil || !bytes.HasPrefix(parts[0], []byte(`{"row":0,"id.$oid":"a","m.t":1,"m.u.v":2,"prediction"`)) {
		t.Errorf("got %s, %v", parts, err)
	}
}

// readJSON returns the first batch of a file's content, or its fault, and its warnings.
func readJSON(content string, options FileOptions) (shown map[string]string, said string) {
	options.Stdin, options.Warn = strings.NewReader(content), func(warning string) { said += warning }
	file, err := Open("-", options)
	if err != nil {
		return nil, err.Error()
	}
	defer file.Close()
	for rows, err := range file.Rows() {
		if err != nil {
			return nil, err.Error()
		}
		shown = arrowtest.ShowAll(rows)
	}
	return shown, said
}

func TestAJSONFileHasOneKindForEachColumn(t *testing.T) {
	content := `[{"ID": 1, "zip": "u\u0308", "n": 1, "junk": 1}, {"ID": "a", "zip": 8, "n": 1.5, "junk": [""], "late": true}]`
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(content)
	for _, content := range []string{content, wide} {
		got, said := readJSON(content, FileOptions{Columns: model.Columns{Text: []string{"zip"}, Ignore: []string{"junk"}}})
		if want := map[string]string{"id": "text 1 a", "zip": "text ü 8", "n": "float 1 1.5", "junk": "other ? ?", "late": "bool - 1"}; !maps.Equal(got, want) {
			t.Errorf("got %v, %s", got, said)
		}
	}
}

func TestFaultsInAJSONFileAreNamed(t *testing.T) {
	for content, want := range map[string]string{
		`{"t": 1} {"t": 2} {"t": "warm"}`:        `row 3: in column "t", "warm" stands among numbers`,
		`{"t": 1} {"t": }`:                       "after the first row",
		`{"rows": [{"t": 1}, {"t": 2}]}`:         "save that array alone",
		`{"0": {"t": 1}, "1": {"t": 2}}`:         `orient="records"`,
		`{"columns": ["t"], "data": [[1], [2]]}`: `orient="records"`,
		`{"t": {"0": 1, "1": 2}}`:                `orient="records"`,
		`{"t": "` + strings.Repeat("x", 5<<20):   "limits.decoded_bytes",
	} {
		if _, said := readJSON(content, FileOptions{Limits: model.Limits{DecodedBytes: 1 << 20}}); !strings.Contains(said, want) {
			t.Errorf("%.40s: %s", content, said)
		}
	}
}

func TestJSONFromALivePipeComesRowByRow(t *testing.T) {
	reader, writer := io.Pipe()
	defer writer.Close()
	go fmt.Fprint(writer, "{\"t\": 1}\n{\"t\": 2}\n")
	file, err := Open("-", FileOptions{Stdin: reader, BatchRows: 1})
	if err != nil {
		t.Fatal(err)
	}
	var got []float64
	for rows, err := range file.Rows() {
		if err != nil {
			t.Fatal(err)
		}
		if got = append(got, rows.Columns[0].Floats...); len(got) == 2 {
			go fmt.Fprint(writer, `{"t": 2.5}`)
		} else if len(got) == 3 {
			break
		}
	}
	if fmt.Sprint(got) != "[1 2 2.5]" {
		t.Errorf("got %v", got)
	}
}
