package stage_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/testkit/natstest"
	"github.com/hinge/hinge/model"
)

func asJSON(rows model.Rows) []byte { return must(arrowio.FromRows(rows).EncodeJSON(1 << 20))[0] }

// publish stores a message as a producer's own program would.
func (r *rig) publish(subject string, payload []byte) {
	r.Helper()
	must(r.conn.JS.Publish(r.Context(), subject, payload))
}

// objects reads JSON lines with the standard library, and keeps each value's spelling.
func objects(t *testing.T, lines []byte) (rows []map[string]json.RawMessage) {
	t.Helper()
	for line := range bytes.Lines(lines) {
		var row map[string]json.RawMessage
		if err := json.Unmarshal(line, &row); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		rows = append(rows, row)
	}
	return rows
}

func wantFields(t *testing.T, row map[string]json.RawMessage, want map[string]string) {
	t.Helper()
	for name, value := range want {
		if got := string(row[name]); got != value {
			t.Errorf("%s is %s, want %s", name, got, value)
		}
	}
}

func TestJSONGoesInAndComesOut(t *testing.T) {
	r := newRig(t, "publish.format=json", "labels.wait=1h", "columns.keep=[tags, at, grid]", "columns.features=[x, y]")
	r.start()
	r.sendBytes("train", asJSON(points(0, 40)))
	r.learned(40)
	const id, at = "123456789012345678901234567890", `"2026-01-02T03:04:05.000+01:00"`
	r.sendBytes("score", []byte(`[{"id": `+id+`, "x": 2, "tags": ["a", {"b": 1}], "at": `+at+`, "grid": [[1, true]]}, {"id": 7, "z": 1}]`), []byte(`{"x": 1,`))
	rows := objects(t, r.read("predictions", 1)[0].payload)
	wantFields(t, rows[0], map[string]string{"id": id, "prediction": "1", "status": `"imputed"`, "tags": `["a",{"b":1}]`, "at": at, "grid": "[[1,true]]"})
	wantFields(t, rows[1], map[string]string{"id": "7", "prediction": "null", "status": `"bad_row"`, "tags": "null"})
	wantFields(t, objects(t, r.read("rejected", 1)[0].payload)[0], map[string]string{"code": `"bad_json"`, "sequence": "3"})

	r.sendBytes("labels", []byte(`{"id": "`+id+`", "label": 1}`))
	wantFields(t, objects(t, r.learned(41).payload)[0], map[string]string{"converged": "true"})
	wantAll(t, "a vector's features", string(objects(t, r.read("vectors", 1)[0].payload)[0]["features"]), `{"x":`)
}

func TestPredictAnswersInTheFormatOfTheRequest(t *testing.T) {
	r := newRig(t, "publish.format=json")
	r.trained()
	r.awaitServing(1)
	for _, n := range []int{1, 500} { // answered as it comes, and from the queue
		for _, request := range [][]byte{asJSON(points(100, n)), encode(points(100, n))} {
			reply := must(r.client.Predict(t.Context(), request))
			if rows := decode(reply); arrowio.IsJSON(reply) != arrowio.IsJSON(request) || rows.Len != n || !allRight(rows) {
				t.Errorf("the answer to %.20q is %.200q", request, reply)
			}
		}
	}
	_, err := r.client.Predict(t.Context(), []byte("{'x': 1}"))
	wantAll(t, "the error", fmt.Sprint(err), "bad_json", "double quotes")
	_, err = r.client.Predict(t.Context(), bytes.Repeat([]byte(`{"x":1}`), 20_000))
	wantAll(t, "the error", fmt.Sprint(err), "send fewer rows")
}

func TestAColumnComesFromTheSubject(t *testing.T) {
	r := newRig(t, "subjects={train: plant.*.train, score: plant.*.score}", "columns={from_subject: {device: 2}, keep: [device], features: [device]}")
	r.start()
	for label, device := range []string{"pump%2E1", "7"} {
		r.publish("plant."+device+".train", bytes.Repeat(fmt.Appendf(nil, `{"label": %d, "device": "overruled"}`, label), 10))
	}
	r.awaitServing(r.learned(20).version())
	long := "plant." + strings.Repeat("x", 250) + ".score"
	for _, subject := range []string{"plant.pump%2E1.score", "plant.7.score", long} {
		r.publish(subject, encode(only(points(0, 1), "id")))
	}
	predictions := r.read("predictions", 3)
	for label, device := range []string{"pump.1", "7"} {
		if p := predictions[label]; p.text("device") != device || p.int("prediction") != int64(label) {
			t.Errorf("for %s: %+v", device, p.Rows)
		}
	}
	for i, want := range []string{"plant.pump%2E1.score", "plant.7.score", ""} {
		if got := predictions[i].header.Get(conn.SubjectHeader); got != want {
			t.Errorf("Hinge-Subject is %q, want %q", got, want)
		}
	}

	reply := must(r.conn.NATS.Request("hinge.predict", []byte(`{"device": "7"}`), natstest.Patience))
	wantFields(t, objects(t, reply.Data)[0], map[string]string{"prediction": "1"})
	r.publish("plant.a.train", []byte("junk"))
	for subject, header := range map[string]nats.Header{"hinge.predict": reply.Header, "plant.a.train": r.read("rejected", 1)[0].header} {
		if got := header.Get(conn.SubjectHeader); got != subject {
			t.Errorf("Hinge-Subject is %q, want %q", got, subject)
		}
	}
}
