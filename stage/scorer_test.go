package stage_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/testkit/natstest"
	"github.com/hinge/hinge/model"
)

// trained starts a worker and gives it its first model.
func (r *rig) trained() *worker {
	r.Helper()
	w := r.start()
	r.send("train", points(0, 40))
	r.learned(40)
	return w
}

func TestBadMessagesLeaveTheirNeighboursAlone(t *testing.T) {
	r := newRig(t)
	r.trained()
	good := encode(points(100, 10))
	r.sendBytes("score", good, []byte("x,y"), good[:len(good)/2], good)
	for _, p := range r.read("predictions", 2) {
		if p.Len != 10 || !allRight(p.Rows) {
			t.Errorf("predictions: %+v", p.Rows)
		}
	}
	for i, reject := range r.read("rejected", 2) {
		if reject.int("sequence") != int64(3+i) || reject.text("subject") != "hinge.score" || !strings.Contains(reject.text("reason"), []string{"nor an Arrow", "cut short"}[i]) {
			t.Errorf("reject %d: sequence %d, %s", i, reject.int("sequence"), reject.text("reason"))
		}
	}
	if _, err := r.client.Predict(t.Context(), []byte("x,y")); err == nil || !strings.Contains(err.Error(), "not_arrow") {
		t.Errorf("predict of CSV: %v", err)
	}
}

func TestABadMessageNearThePayloadLimitIsPointedTo(t *testing.T) {
	r := newRig(t)
	r.trained()
	for _, subject := range []string{"hinge.score", "hinge.train"} {
		must(r.conn.JS.Publish(t.Context(), subject, bytes.Repeat([]byte("x"), int(r.conn.NATS.MaxPayload())-10)))
	}
	for _, reject := range r.read("rejected", 2) {
		want := map[string]int64{"hinge.score": 2, "hinge.train": 3}[reject.text("subject")]
		if reject.text("stream") != "hinge_inputs" || reject.int("sequence") != want {
			t.Errorf("the reject points to %s:%d", reject.text("stream"), reject.int("sequence"))
		}
	}
}

func TestLimitsAreNamedInRejects(t *testing.T) {
	r := newRig(t, "limits.message_rows=50")
	r.trained()
	r.send("score", points(0, 51))
	wantAll(t, "the reason", r.read("rejected", 1)[0].text("reason"), "limits.message_rows")
}

func TestLargeOutputsComeInParts(t *testing.T) {
	const rows = 30_000
	r := newRig(t)
	r.trained()
	r.send("score", points(0, rows))
	next := int64(0)
	parts := r.readUntil("predictions", func(p output) bool {
		if p.int("row") != next || !allRight(p.Rows) {
			t.Errorf("part %s starts at row %d, want %d", p.header.Get("Hinge-Part"), p.int("row"), next)
		}
		next += int64(p.Len)
		return next >= rows
	})
	if last := parts[len(parts)-1].header.Get("Hinge-Part"); len(parts) < 2 || last != fmt.Sprintf("%d/%[1]d", len(parts)) {
		t.Errorf("%d parts, the last being %s", len(parts), last)
	}
	if _, err := r.client.Predict(t.Context(), encode(points(0, rows))); err == nil || !strings.Contains(err.Error(), "fewer rows") {
		t.Errorf("a reply over the limit: %v", err)
	}
}

// Large messages end a round of side-by-side scoring early, and small ones overtake them.
func TestABacklogOfMixedSizesKeepsItsOrderWhileModelsChange(t *testing.T) {
	r := newRig(t)
	r.trained().stop()
	sent := 0
	for i := range 200 {
		rows := points(sent, 1)
		if i%40 >= 37 {
			rows = points(sent, 25_000)
		}
		r.send("score", rows)
		sent += rows.Len
	}
	r.start()
	for i := range 20 {
		r.send("train", points(40+i, 1))
	}
	next, version := int64(0), uint64(0)
	parts := r.readUntil("predictions", func(p output) bool {
		if p.int("id") != next || p.version() < version {
			t.Fatalf("id %d by version %d, where %d was due after version %d", p.int("id"), p.version(), next, version)
		}
		next, version = next+int64(p.Len), p.version()
		return next >= int64(sent)
	})
	r.wantStored("hinge.predictions", len(parts))
}

func TestAModelOverThePayloadLimitReachesAnotherWorker(t *testing.T) {
	const rows, width = 3000, 64
	r := newRig(t, "window.size=3000", "roles=[train]", "retrain.rows=3000", "retrain.budget=5m", "kernel={type: rbf, gamma: 1}")
	r.start()
	r.with(func(c *configs.Config) { c.Roles = []string{"score"} }).start()
	random := rand.New(rand.NewPCG(2, 2))
	var noise model.Rows
	for first := 0; first < rows; first += 1000 {
		embedding := model.Column{Name: "embedding", Kind: model.List, Width: width, Floats: make([]float64, 1000*width)}
		for i := range embedding.Floats {
			embedding.Floats[i] = random.NormFloat64()
		}
		noise = only(points(first, 1000), "id", "label")
		noise.Columns = append(noise.Columns, embedding)
		r.send("train", noise)
	}
	r.send("score", noise)
	if p := r.read("predictions", 1)[0]; !allRight(p.Rows) {
		t.Error("a model in which every row is a support vector does not know its own rows")
	}
	if size := must(r.client.List(t.Context()))[0].Bytes; size <= r.conn.NATS.MaxPayload() {
		t.Errorf("the model takes only %d bytes", size)
	}
}

func TestOnlyTraceHeadersPassThrough(t *testing.T) {
	const trace = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
	r := newRig(t)
	r.trained()
	must(r.conn.JS.PublishMsg(t.Context(), &nats.Msg{Subject: "hinge.score", Data: encode(points(0, 1)), Header: nats.Header{
		"Nats-Msg-Id": {"theirs"}, "Nats-Expected-Stream": {"hinge_inputs"}, "Traceparent": {trace}, "Private": {"x"},
	}}))
	header := r.read("predictions", 1)[0].header
	if header.Get("traceparent") != trace || header.Get("Nats-Msg-Id") == "theirs" || len(header) != 6 {
		t.Errorf("headers: %v", header)
	}
}

func TestAFullOutputSlowsIntakeAndLosesNothing(t *testing.T) {
	const messages = 60
	r := newRig(t, "failover.ack_wait=1s")
	out := r.createStream(jetstream.StreamConfig{Name: "OUT", Subjects: []string{"hinge.predictions"}, MaxMsgs: 2, Discard: jetstream.DiscardNew})
	w := r.trained()
	for i := range messages {
		r.send("score", points(i, 1))
	}
	natstest.Await(t, "the worker to name the trouble", func() bool {
		_, reason := w.get("/readyz")
		return strings.Contains(reason, "maximum messages")
	})
	config := out.CachedInfo().Config
	config.MaxMsgs = -1
	must(r.conn.JS.UpdateStream(t.Context(), config))
	ids := map[int64]bool{}
	for _, p := range r.read("predictions", messages) {
		ids[p.int("id")] = true
	}
	if w.stop(); len(ids) != messages {
		t.Errorf("%d distinct rows, want %d", len(ids), messages)
	}
	r.wantStored("hinge.predictions", messages)
	r.wantStored("hinge.rejected", 0)
}

// shortMemory makes an output stream that forgets ids after a second.
func (r *rig) shortMemory() {
	r.createStream(jetstream.StreamConfig{Name: "OUT", Subjects: []string{"hinge.predictions", "hinge.rejected", "probe"}, Duplicates: time.Second})
}

func TestRedeliveryAfterTheDuplicateWindowStoresOnlyWhatIsMissing(t *testing.T) {
	r := newRig(t)
	r.shortMemory()
	w := r.trained()
	r.send("score", points(0, 5000))
	r.sendBytes("score", []byte("junk"))
	r.read("rejected", 1)
	w.stop()
	parts := r.stored("hinge.predictions")

	// As if the scorer had died before its second part, and its acks.
	r.ok(must(r.conn.JS.Stream(t.Context(), "OUT")).DeleteMsg(t.Context(), 2))
	r.ok(r.conn.JS.DeleteKeyValue(t.Context(), "hinge_progress"))
	for name := range must(r.conn.JS.Stream(t.Context(), "hinge_inputs")).ConsumerNames(t.Context()).Name() {
		_ = r.conn.JS.DeleteConsumer(t.Context(), "hinge_inputs", name) // the trainer's may have just expired
	}
	r.outlast("probe")

	r.start()
	r.send("score", points(9000, 1))
	all := r.readUntil("predictions", func(p output) bool { return p.int("id") == 9000 })
	if again := all[len(all)-2].header.Get("Hinge-Part"); len(all) != parts+1 || again != fmt.Sprintf("2/%d", parts) {
		t.Errorf("%d messages for %d parts, and part %s came last", len(all)-1, parts, again)
	}
	r.wantStored("hinge.rejected", 1)
}

func TestInputThatRetentionTookIsReportedAsAGap(t *testing.T) {
	r := newRig(t)
	r.createStream(jetstream.StreamConfig{Name: "IN", Subjects: []string{"hinge.train", "hinge.score"}, MaxMsgs: 4})
	r.trained().stop()
	for i := range 4 { // sequences 2 to 9, of which 6 to 9 are left
		r.send("train", points(100+10*i, 10))
		r.send("score", points(i, 1))
	}
	w := r.start()
	subjects := map[string]bool{}
	for _, gap := range r.read("rejected", 2) {
		subjects[gap.text("subject")] = true
		wantAll(t, "the gap", gap.text("code")+": "+gap.text("reason"), "gap: sequences 2 to 5")
	}
	if !subjects["hinge.train"] || !subjects["hinge.score"] {
		t.Errorf("gaps on %v", subjects)
	}
	r.learned(60)
	r.read("predictions", 2)
	w.stop()
	r.start().stop()
	r.wantStored("hinge.rejected", 2)
}

func TestARecreatedInputStreamIsReportedAndReadFromItsStart(t *testing.T) {
	r := newRig(t)
	r.trained()
	r.send("score", points(0, 1))
	r.read("predictions", 1)
	r.ok(r.conn.JS.DeleteStream(t.Context(), "hinge_inputs"))
	for _, gap := range r.read("rejected", 2) {
		wantAll(t, "the gap", gap.text("reason"), "hinge_inputs was deleted")
	}
	r.send("train", points(40, 10))
	r.send("score", points(1, 1)) // at the sequence that the first had
	r.learned(50)
	if second := r.read("predictions", 2)[1]; second.int("id") != 1 {
		t.Errorf("the second prediction is of row %d", second.int("id"))
	}
}

func TestABrokerThatLosesItsStateIsReported(t *testing.T) {
	r := newRig(t)
	w := r.trained()
	for _, stream := range []string{"KV_hinge_progress", "KV_hinge_lease", "OBJ_hinge_models", "hinge_control", "hinge_inputs"} {
		r.ok(r.conn.JS.DeleteStream(t.Context(), stream))
	}
	natstest.Await(t, "an error in the log", func() bool { return strings.Contains(w.log.String(), "the broker has lost") })
	r.readUntil("rejected", func(o output) bool { return o.text("code") == "gap" && o.text("subject") == "hinge.score" })
	r.send("score", points(100, 10))
	if p := r.read("predictions", 1)[0]; !allRight(p.Rows) {
		t.Errorf("predictions: %+v", p.Rows)
	}
}
