package stage_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/hinge/hinge/internal/nats/client"
	"github.com/hinge/hinge/internal/nats/roster"
	"github.com/hinge/hinge/internal/testkit/natstest"
	"github.com/hinge/hinge/model"
)

func newFleetRig(t *testing.T, settings ...string) *rig {
	t.Helper()
	return newRig(t, append([]string{"columns.key=key", "keys={partitions: 4, min_rows: 10}", "window.size=40", "failover.lease=1s"}, settings...)...)
}

func keyName(i int) string { return fmt.Sprint("key", i) }

// isFlipped says whether a key's labels are the opposite of truth. So no one model suits all.
func isFlipped(key string) bool { return key[len(key)-1]%2 == 1 }

// keyPoints returns n points for each key in turn, with ids from first.
func keyPoints(first, n int, keys ...string) model.Rows {
	rows, column := points(first, n*len(keys)), model.Column{Name: "key", Kind: model.Text}
	labels := rows.Column("label").Ints
	for i := range labels {
		if column.Texts = append(column.Texts, keys[i/n]); isFlipped(keys[i/n]) {
			labels[i] = 1 - labels[i]
		}
	}
	rows.Columns = append(rows.Columns, column)
	return rows
}

func someKeys(n int) (keys []string) {
	for i := range n {
		keys = append(keys, keyName(i))
	}
	return keys
}

// answer is how `predict` does on some keys' rows.
type answer struct {
	right, own bool // on all of them
	version    uint64
}

func (r *rig) ask(keys ...string) answer {
	asked := keyPoints(1_000_000, 4, keys...)
	reply, err := r.client.Predict(r.Context(), encode(asked))
	if err != nil {
		return answer{}
	}
	rows := decode(reply)
	if !slices.Equal(rows.Column("key").Texts, asked.Column("key").Texts) {
		r.Errorf("the keys came back as %q", rows.Column("key").Texts)
	}
	return answer{
		slices.Equal(rows.Column("prediction").Ints, asked.Column("label").Ints), !slices.Contains(rows.Column("own_model").Ints, 0), uint64(rows.Column("model_version").Ints[0]),
	}
}

// awaitOwn waits until the keys' own models answer, rightly or not, and returns the version of the first.
func (r *rig) awaitOwn(right bool, keys ...string) (version uint64) {
	r.Helper()
	natstest.Await(r, fmt.Sprintf("the models of %v to answer, rightly: %v", keys, right), func() bool {
		a := r.ask(keys...)
		version = a.version
		return a.own && a.right == right
	})
	return version
}

func (r *rig) awaitShared(key string) {
	r.Helper()
	natstest.Await(r, "a shared model to answer for "+key, func() bool { a := r.ask(key); return a.version != 0 && !a.own })
}

// awaitShares waits until the workers hold so many partitions each, in rising order.
func (r *rig) awaitShares(want ...int) {
	r.Helper()
	natstest.Await(r, fmt.Sprint("the partitions to be shared as ", want), func() bool {
		var held []int
		workers, _ := roster.Ask(r.Context(), r.conn, "hinge", nil)
		for _, w := range workers {
			held = append(held, len(w.Partitions))
		}
		slices.Sort(held)
		return slices.Equal(held, want)
	})
}

func (r *rig) awaitFleet(what string, holds func(client.Status, model.State) bool) (status client.Status) {
	r.Helper()
	natstest.Await(r, what, func() bool {
		status, _ = r.client.Status(r.Context())
		return status.Fleet != nil && status.Fleet.Trainer != nil && holds(status, status.Fleet.Trainer.Learner)
	})
	return status
}

func (w *worker) metric(name string) float64 {
	_, text := w.get("/metrics")
	return must(strconv.ParseFloat(regexp.MustCompile(`(?m)^hinge_` + name + ` (.*)$`).FindStringSubmatch(text)[1], 64))
}
