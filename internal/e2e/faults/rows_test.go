//go:build unix

package faults

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"
)

// Messages are written and read with Arrow's library and encoding/json here, not with hinge's reader.

// row is an input row. A message has only the columns that its subject needs.
type row struct {
	ID    int64   `json:"id"`
	X     float64 `json:"x"`
	Y     float64 `json:"y"`
	Label int64   `json:"label"`
}

type prediction struct {
	Row        int
	ID         int64
	Prediction answer
	Score      float64
	Version    uint64 `json:"model_version"`
	Status     string
	Key        string
	OwnModel   bool `json:"own_model"`
}

// answer is a class, a number, or 1 for true.
type answer float64

func (a *answer) UnmarshalJSON(text []byte) error {
	return json.Unmarshal([]byte(strings.NewReplacer("true", "1", "false", "0").Replace(string(text))), (*float64)(a))
}

// alert is a routed prediction.
type alert struct {
	prediction
	subject string
}

type summary struct {
	Version           uint64 `json:"model_version"`
	RowsSeen          int    `json:"rows_seen"`
	Member            string
	Weight, Objective float64
}

type reject struct{ Subject, Code, Reason string }

// source makes noisy rows whose boundary turns, so that no two models are alike.
type source struct {
	random *rand.Rand
	next   int64
}

// newSource returns a source whose ids no source of another number has.
func newSource(seed uint64, number int64) *source {
	return &source{rand.New(rand.NewPCG(seed, uint64(number))), number << 32}
}

func (s *source) rows(n int) []row {
	rows := make([]row, n)
	for i := range rows {
		sin, cos := math.Sincos(float64(s.next%(1<<32)) / 5000)
		r := row{ID: s.next, X: s.random.NormFloat64(), Y: 50 + 10*s.random.NormFloat64()}
		if r.X*cos+(r.Y-50)/10*sin+s.random.NormFloat64()/4 > 0 {
			r.Label = 1
		}
		rows[i] = r
		s.next++
	}
	return rows
}

// sendRows sends rows to train, score or labels.
func (s *site) sendRows(to string, rows []row) {
	id, label := arrow.Field{Name: "id", Type: arrow.PrimitiveTypes.Int64}, arrow.Field{Name: "label", Type: arrow.PrimitiveTypes.Int64}
	x, y := arrow.Field{Name: "x", Type: arrow.PrimitiveTypes.Float64}, arrow.Field{Name: "y", Type: arrow.PrimitiveTypes.Float64}
	fields := map[string][]arrow.Field{"train": {id, x, y, label}, "score": {id, x, y}, "labels": {id, label}}[to]
	if s.hasKeys() {
		fields = append(fields, arrow.Field{Name: "key", Type: arrow.BinaryTypes.String})
	}
	type keyedRow struct {
		row
		Key string `json:"key"`
	}
	var all []keyedRow
	for _, r := range rows {
		all = append(all, keyedRow{r, keyOf(r.ID)})
	}
	text, _ := json.Marshal(all) // plain numbers
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), bytes.NewReader(text))
	if err != nil {
		panic(err)
	}
	payload := encode(record)
	if s.mixesJSON && rows[0].ID%2 == 0 {
		payload, _ = json.Marshal(record) // plain numbers
	}
	s.send(to, payload)
}

func encode(record arrow.Record, options ...ipc.Option) []byte {
	var payload bytes.Buffer
	writer := ipc.NewWriter(&payload, append(options, ipc.WithSchema(record.Schema()))...)
	if err := writer.Write(record); err != nil || writer.Close() != nil {
		panic(err)
	}
	return payload.Bytes()
}

// decode returns a message's rows, matching columns to fields as JSON does.
func decode[Row any](t *testing.T, payload []byte) (rows []Row) {
	t.Helper()
	if payload[0] == '[' {
		must(t, json.Unmarshal(payload, &rows))
		return rows
	}
	if payload[0] == '{' {
		for line := range bytes.Lines(payload) {
			rows = append(rows, *new(Row))
			must(t, json.Unmarshal(line, &rows[len(rows)-1]))
		}
		return rows
	}
	reader, err := ipc.NewReader(bytes.NewReader(payload))
	must(t, err)
	for reader.Next() {
		text, err := json.Marshal(reader.Record())
		must(t, err)
		var batch []Row
		must(t, json.Unmarshal(text, &batch))
		rows = append(rows, batch...)
	}
	must(t, reader.Err())
	return rows
}
