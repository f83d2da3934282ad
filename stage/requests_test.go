package stage_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/hinge/hinge/internal/testkit/natstest"
	"github.com/hinge/hinge/solver"
)

// gate is a kernel that holds up every row with a huge x, until it is opened.
type gate struct {
	solver.Linear
	held chan<- struct{}
	open <-chan struct{}
}

func (g gate) Gram(dst []float64, a, b solver.Rows) {
	if slices.ContainsFunc(slices.Concat(a, b), func(x []float64) bool { return x[0] > 100 }) {
		select {
		case g.held <- struct{}{}:
		default:
		}
		<-g.open
	}
	g.Linear.Gram(dst, a, b)
}

var gates sync.Map // by name

func init() {
	type options struct {
		Gate string `yaml:"gate"`
	}
	solver.RegisterKernel("gated", "for tests", options{}, func(o options, _ solver.Shape) (solver.Kernel, error) {
		g, _ := gates.LoadOrStore(o.Gate, gate{})
		return g.(gate), nil
	})
}

func TestASmallRequestOvertakesLargeOnesAndOneThatCannotFitIsNotScored(t *testing.T) {
	held, open := make(chan struct{}, 1), make(chan struct{})
	gates.Store("requests", gate{held: held, open: open})
	r := newRig(t, "kernel={type: gated, gate: requests}")
	w := r.trained()
	r.awaitServing(1)
	release := sync.OnceFunc(func() { close(open) })
	defer release()
	slow := func(rows int) []byte {
		batch := only(points(0, rows), "id", "x", "y")
		batch.Column("x").Floats[0] = 1e6
		return encode(batch)
	}
	if _, err := r.client.Predict(t.Context(), slow(30_000)); err == nil || !strings.Contains(err.Error(), "fewer rows") {
		t.Errorf("a request whose reply cannot fit: %v", err)
	}

	replies := must(r.conn.NATS.SubscribeSync(nats.NewInbox()))
	for range 20 {
		r.ok(r.conn.NATS.PublishRequest("hinge.predict", replies.Subject, slow(5000)))
	}
	<-held
	if right, _ := r.predicts(); !right {
		t.Error("the small request was not answered")
	}
	release()
	for range 20 {
		if reply := must(replies.NextMsg(natstest.Patience)); decode(reply.Data).Len != 5000 {
			t.Errorf("a large request got %v", reply.Header)
		}
	}
	_, metrics := w.get("/metrics")
	wantAll(t, "/metrics", metrics, `hinge_predict_requests_total{code="413"} 1`)
}
