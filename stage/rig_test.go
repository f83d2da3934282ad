package stage_test

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"math"
	"math/rand/v2"
	"net/http"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/client"
	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/testkit/natstest"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/stage"
)

// rig is a stage on a broker that outlives its workers.
type rig struct {
	*testing.T
	config configs.Config
	conn   *conn.Conn
	client *client.Client
}

// newRig takes settings as --set does.
func newRig(t *testing.T, settings ...string) *rig {
	t.Helper()
	t.Parallel()
	return rigOn(t, natstest.Broker(t), settings...)
}

func rigOn(t *testing.T, url configs.URL, settings ...string) *rig {
	t.Helper()
	r := &rig{T: t, config: load(t, append([]string{"nats.url=" + string(url)}, settings...)...)}
	r.conn = natstest.Connect(t, r.config)
	r.client = must(client.Dial(r.config))
	t.Cleanup(r.client.Close)
	return r
}

func load(t testing.TB, settings ...string) configs.Config {
	t.Helper()
	config, err := configs.Load("", append([]string{`nats.url=""`, "http.listen=127.0.0.1:0", "publish.interval=0s"}, settings...)...)
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// with returns the same stage under a changed config.
func (r *rig) with(change func(*configs.Config)) *rig {
	other := *r
	change(&other.config)
	return &other
}

type worker struct {
	stage.Addresses
	stop func()
	log  *logBuffer
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// launch returns a worker that is ready, or the error with which it refused to start.
func launch(t testing.TB, config configs.Config) (*worker, error) {
	ctx, cancel := context.WithCancel(context.Background())
	w, ready, ended := &worker{log: new(logBuffer)}, make(chan stage.Addresses, 1), make(chan error, 1)
	go func() {
		ended <- stage.Run(ctx, config, stage.WithLogger(slog.New(slog.NewTextHandler(w.log, nil))), stage.OnReady(func(a stage.Addresses) { ready <- a }))
	}()
	w.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			t.Errorf("the worker ended with: %v", err)
		}
	})
	select {
	case w.Addresses = <-ready:
	case err := <-ended:
		return nil, err
	}
	t.Cleanup(func() {
		if w.stop(); t.Failed() {
			t.Log(w.log)
		}
	})
	return w, nil
}

func (r *rig) start() *worker {
	r.Helper()
	w, err := launch(r, r.config)
	r.ok(err)
	return w
}

// startDoomed starts a worker behind a link. To the broker, kill is kill -9:
// the worker's last words never arrive.
func (r *rig) startDoomed() (kill func()) {
	r.Helper()
	link := natstest.NewLink(r, r.config.NATS.URL)
	w := r.with(func(c *configs.Config) { c.NATS.URL = link.URL }).start()
	return func() {
		link.Cut()
		go w.stop()
	}
}

func (w *worker) get(path string) (status int, body string) {
	response, err := http.Get(w.HTTP + path)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

// points returns rows with ids from first, labelled by the sign of x, which is never near 0.
func points(first, n int) model.Rows {
	id, label := model.Column{Name: "id", Kind: model.Int}, model.Column{Name: "label", Kind: model.Int}
	x, y := model.Column{Name: "x", Kind: model.Float}, model.Column{Name: "y", Kind: model.Float}
	for i := first; i < first+n; i++ {
		random := rand.New(rand.NewPCG(1, uint64(i)))
		id.Ints, label.Ints = append(id.Ints, int64(i)), append(label.Ints, truth(i))
		x.Floats = append(x.Floats, float64(2*truth(i)-1)*(1+random.Float64()))
		y.Floats = append(y.Floats, random.NormFloat64())
	}
	return model.Rows{Len: n, Columns: []model.Column{id, label, x, y}}
}

func truth(id int) int64 { return int64(id % 2) }

func flipped(rows model.Rows) model.Rows {
	labels := rows.Column("label").Ints
	for i := range labels {
		labels[i] = 1 - labels[i]
	}
	return rows
}

func only(rows model.Rows, names ...string) model.Rows {
	kept := model.Rows{Len: rows.Len}
	for _, name := range names {
		kept.Columns = append(kept.Columns, *rows.Column(name))
	}
	return kept
}

func encode(rows model.Rows) []byte { return must(arrowio.FromRows(rows).Encode(math.MaxInt))[0] }

func decode(payload []byte) model.Rows {
	return must(arrowio.Decode(payload, model.DefaultSpec().Limits)).Rows()
}

func (r *rig) send(to string, batches ...model.Rows) {
	r.Helper()
	for _, rows := range batches {
		r.sendBytes(to, encode(rows))
	}
}

func (r *rig) sendBytes(to string, payloads ...[]byte) {
	r.Helper()
	r.ok(r.client.Send(r.Context(), to, payloads...))
}

// output is a stored message, decoded.
type output struct {
	model.Rows
	header  nats.Header
	subject string
	payload []byte
}

func (o output) int(column string) int64   { return o.Column(column).Ints[0] }
func (o output) text(column string) string { return o.Column(column).Texts[0] }
func (o output) version() uint64           { return must(strconv.ParseUint(o.header.Get("Hinge-Model"), 10, 64)) }

// readUntil returns an output subject's messages from its start, up to the first that satisfies last.
func (r *rig) readUntil(subject string, last func(output) bool) (outputs []output) {
	r.Helper()
	ctx, cancel := context.WithTimeout(r.Context(), natstest.Patience)
	defer cancel()
	for msg, err := range r.client.Tail(ctx, subject, true) {
		if err != nil {
			r.Fatalf("after %d messages on %s: %v", len(outputs), subject, err)
		}
		if outputs = append(outputs, output{decode(msg.Data), msg.Header, msg.Subject, msg.Data}); last(outputs[len(outputs)-1]) {
			break
		}
	}
	return outputs
}

func (r *rig) read(subject string, n int) []output {
	r.Helper()
	return r.readUntil(subject, func(output) bool { n--; return n == 0 })
}

// learned waits for the first model that has seen exactly so many rows, and returns its summary.
func (r *rig) learned(rows int) output {
	r.Helper()
	all := r.readUntil("summaries", func(o output) bool { return o.int("rows_seen") >= int64(rows) })
	last := all[len(all)-1]
	if seen := last.int("rows_seen"); seen != int64(rows) {
		r.Fatalf("the trainer has seen %d rows, want %d", seen, rows)
	}
	return last
}

// stored counts the messages on a subject.
func (r *rig) stored(subject string) int {
	r.Helper()
	stream := must(r.conn.JS.Stream(r.Context(), must(r.conn.JS.StreamNameBySubject(r.Context(), subject))))
	return int(must(stream.Info(r.Context(), jetstream.WithSubjectFilter(subject))).State.Subjects[subject])
}

func (r *rig) wantStored(subject string, want int) {
	r.Helper()
	if got := r.stored(subject); got != want {
		r.Errorf("%s holds %d messages, want %d", subject, got, want)
	}
}

func (r *rig) createStream(config jetstream.StreamConfig) jetstream.Stream {
	r.Helper()
	return must(r.conn.JS.CreateStream(r.Context(), config))
}

// predicts reports whether `predict` gives the true labels of some rows, and by which version.
func (r *rig) predicts() (right bool, version uint64) {
	reply, err := r.client.Predict(r.Context(), encode(points(1_000_000, 10)))
	if err != nil {
		return false, 0
	}
	rows := decode(reply)
	return allRight(rows), uint64(rows.Column("model_version").Ints[0])
}

func (r *rig) awaitServing(version uint64) (right bool) {
	r.Helper()
	natstest.Await(r, "version "+strconv.FormatUint(version, 10)+" to serve", func() bool {
		var serving uint64
		right, serving = r.predicts()
		return serving == version
	})
	return right
}

func allRight(predictions model.Rows) bool {
	for i, id := range predictions.Column("id").Ints {
		if predictions.Column("prediction").Ints[i] != truth(int(id)) {
			return false
		}
	}
	return predictions.Len > 0
}

// awaitTrainer waits until the active trainer's learner satisfies a condition.
func (r *rig) awaitTrainer(what string, holds func(model.State) bool) {
	r.Helper()
	natstest.Await(r, what, func() bool {
		status, _ := r.client.Status(r.Context())
		return len(status.Workers) > 0 && status.Workers[0].Trainer != nil && holds(status.Workers[0].Trainer.Learner)
	})
}

// outlast waits until the broker has forgotten the ids of all that a stream holds now.
func (r *rig) outlast(subject string) {
	r.Helper()
	probe := func() bool {
		return must(r.conn.JS.Publish(r.Context(), subject, nil, jetstream.WithMsgID("probe"))).Duplicate
	}
	probe()
	for probe() {
		time.Sleep(50 * time.Millisecond)
	}
}
