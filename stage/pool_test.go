package stage_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/testkit/natstest"
	"github.com/hinge/hinge/model"
)

func (r *rig) withPool(pool string) *rig {
	return r.with(func(c *configs.Config) { c.Pool = load(r, "pool="+pool).Pool })
}

// warnings returns what status warns of, a line each.
func (r *rig) warnings() (text string) {
	for _, w := range must(r.client.Status(r.Context())).Workers[0].Warnings {
		text += w.Text + "\n"
	}
	return text
}

func TestAPoolIsPublishedListedAndPinnedAsOneVersion(t *testing.T) {
	r := newRig(t, "pool=[{name: a, window: {size: 30}}, {name: b, solver: {c: 0.1}}, {name: trial, shadow: true, kernel: linear}]")
	w := r.trained()
	r.send("train", flipped(points(40, 30)))
	r.learned(70)
	r.send("train", flipped(points(70, 20))) // which only the short window predicts
	summary, names := r.learned(90), []string{"a", "b", "trial"}
	if history := must(r.client.List(t.Context())); len(history) != 3 || summary.version() != 3 {
		t.Fatalf("three batches gave version %d, and the history %+v", summary.version(), history)
	}
	pool, weights := must(r.client.Get(t.Context(), 3)), summary.Column("weight").Floats
	if !slices.Equal(summary.Column("member").Texts, names) || !slices.Equal(summary.Column("rows").Ints, []int64{30, 90, 90}) ||
		weights[0] <= weights[1] || math.Abs(weights[0]+weights[1]-1) > 1e-9 || weights[2] != 0 {
		t.Errorf("the summary is %+v", summary.Rows)
	}
	vectors := r.read("vectors", 3)[2].Column("member").Texts
	r.awaitServing(3)
	_, metrics := w.get("/metrics")
	for i, name := range names {
		own := pool.Member(name).Summary()
		if summary.Column("objective").Floats[i] != own.Objective || summary.Column("kkt_gap").Floats[i] != own.KKTGap || summary.Column("converged").Ints[i] != 1 {
			t.Errorf("the certificate of %s is not that of its model, %+v", name, own.Pairs)
		}
		if !slices.Contains(vectors, name) {
			t.Errorf("no vector is of %s", name)
		}
		wantAll(t, "/metrics", metrics, fmt.Sprintf("hinge_member_weight{member=%q} %v\n", name, weights[i]))
	}

	r.ok(r.client.Pin(t.Context(), 1))
	if !r.awaitServing(1) {
		t.Error("the pinned pool does not answer as it did before the labels flipped")
	}
	_, metrics = w.get("/metrics")
	wantAll(t, "/metrics", metrics, `hinge_member_weight{member="a"} 0.5`+"\n")
}

func TestAShadowIsPromotedWithItsWindow(t *testing.T) {
	r := newRig(t, "window.size=20", "pool=[{name: trial, shadow: true, window: {size: 100}, kernel: linear}]")
	r.trained().stop()
	r.ok(must(r.conn.JS.Stream(t.Context(), "hinge_inputs")).Purge(t.Context())) // only the checkpoint has the rows now
	r.withPool("[{name: trial, window: {size: 100}, kernel: linear}]").start()
	promoted := r.read("summaries", 2)[1]
	if promoted.Len != 1 || promoted.text("member") != "trial" || promoted.Column("weight").Floats[0] != 1 || promoted.int("rows") != 40 || !r.awaitServing(2) {
		t.Errorf("after the promotion: %+v", promoted.Rows)
	}
	r.send("train", points(40, 10))
	if rows := r.learned(50).int("rows"); rows != 50 {
		t.Errorf("the window has %d rows", rows)
	}
	r.wantVersionsToRise()
}

func TestARestartWithAPoolKeepsTheRows(t *testing.T) {
	r := newRig(t)
	w := r.trained()
	_, metrics := w.get("/metrics")
	if first := r.learned(40); first.Column("member") != nil || first.Column("weight") != nil ||
		r.read("vectors", 1)[0].Column("member") != nil || strings.Contains(metrics, "member") {
		t.Error("with no pool, the reports or the metrics speak of members")
	}
	w.stop()
	r.ok(must(r.conn.JS.Stream(t.Context(), "hinge_inputs")).Purge(t.Context()))
	r.withPool("auto").start()
	if second := r.read("summaries", 2)[1]; second.Len < 2 || slices.Max(second.Column("rows").Ints) != 40 || second.int("rows_seen") != 40 || !r.awaitServing(2) {
		t.Errorf("after the restart: %+v", second.Rows)
	}
	r.wantVersionsToRise()
}

func TestAMemberInTroubleIsAWarning(t *testing.T) {
	// With almost no slack, noise makes a fit that never ends.
	r := newRig(t, "retrain.budget=1s", `pool=[{name: main},
		{name: stiff, shadow: true, solver: {c: 1e9}, kernel: {gamma: 1}},
		{name: huge, shadow: true, kernel: {type: polynomial, degree: 30, gamma: 1e30}}]`, "window.size=2000")
	w := r.start()
	r.send("train", noise(0, 2000))
	troubles := []string{"the shadow stiff has not converged", "the shadow huge has no new model"}
	r.learned(2000)
	wantAll(t, "status", r.warnings(), troubles...)
	wantAll(t, "the log", w.log.String(), troubles...)
	r.awaitServing(1)
	_, page := w.get("/state.json")
	wantAll(t, "the page", page, "shadow stiff has not converged", "shadow huge has no new model")

	r.send("train", points(2000, 2000))
	r.learned(4000)
	natstest.Await(t, "the warning to go", func() bool { return !strings.Contains(r.warnings(), "stiff") })
	if n := strings.Count(w.log.String(), troubles[1]); n != 1 {
		t.Errorf("a lasting failure was logged %d times", n)
	}
}

func TestAShortWindowOfOneClassIsNoWarning(t *testing.T) {
	r := newRig(t, "pool=[{name: brief, window: {size: 10}}, {name: main}]")
	w := r.trained()
	rows := points(40, 10)
	clear(rows.Column("label").Ints)
	r.send("train", rows)
	if seen := r.read("summaries", 2)[1].Column("rows_seen").Ints; !slices.Equal(seen, []int64{40, 50}) {
		t.Errorf("the members have seen %v rows", seen)
	}
	r.awaitTrainer("the reason", func(s model.State) bool { return strings.Contains(s.Members[0].Problem, "two classes") })
	if text := r.warnings() + w.log.String(); strings.Contains(text, "brief") {
		t.Errorf("the worker warns of it:\n%s", text)
	}
}
