package stage_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/testkit/natstest"
)

const routeByID = "route.subject=alerts.{id}"

// routedIDs waits for the alert of a last id, and returns those of all alerts up to it.
func (r *rig) routedIDs(last int64) (ids []int64) {
	r.Helper()
	for _, o := range r.readUntil("routed", func(o output) bool { return o.int("id") == last }) {
		ids = append(ids, o.int("id"))
	}
	return ids
}

func (r *rig) wantRouted(want ...int64) {
	r.Helper()
	if got := r.routedIDs(want[len(want)-1]); !slices.Equal(got, want) {
		r.Errorf("routed %v, want %v", got, want)
	}
}

func (r *rig) unrouted() *rig { return r.with(func(c *configs.Config) { c.Route = configs.Route{} }) }

func (r *rig) awaitWarning(words string) {
	r.Helper()
	natstest.Await(r, "a warning of "+words, func() bool {
		status, _ := r.client.Status(r.Context())
		return strings.Contains(fmt.Sprint(status.Workers), words)
	})
}

func TestAlertsGoToSubjectsOfTheirOwn(t *testing.T) {
	for _, format := range []string{"arrow", "json"} {
		t.Run(format, func(t *testing.T) {
			r := newRig(t, "publish.format="+format, "route={subject: 'alerts.{prediction}.{device}', only: [1]}", "columns={keep: [device], features: [x]}")
			w := r.trained()
			const trace = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
			must(r.conn.JS.PublishMsg(t.Context(), &nats.Msg{Subject: "hinge.score", Header: nats.Header{"traceparent": {trace}}, Data: []byte(`
				{"id": 0, "x": 2, "device": "a.b *>"}
				{"id": 1, "x": -2, "device": "calm"}
				{"id": 2, "device": "no features"}
				{"id": 3, "x": 2}
				{"id": 4, "x": 2, "device": "` + strings.Repeat(".", 5000) + `"}`)}))
			for i, alert := range r.read("routed", 3) {
				id, subject := []int64{0, 3, 4}[i], []string{"alerts.1.a%2Eb%20%2A%3E", "alerts.1._", "alerts.1.%2E%2E"}[i]
				if alert.Len != 1 || alert.int("id") != id || alert.int("row") != id || !strings.HasPrefix(alert.subject, subject) || (alert.payload[0] == '{') != (format == "json") {
					t.Errorf("alert %d is %+v on %s", i, alert.Rows, alert.subject)
				}
				wantAll(t, "the headers", fmt.Sprint(alert.header), "Hinge-Source:[hinge_inputs:2]", "Hinge-Subject:[hinge.score]", "Hinge-Model:[1]", trace)
			}
			natstest.Await(t, "the metric", func() bool {
				_, metrics := w.get("/metrics")
				return strings.Contains(metrics, "hinge_rows_routed_total 3\n")
			})
		})
	}
}

func TestOnlyWhatIsPredictedWithRoutingOnIsRouted(t *testing.T) {
	r := newRig(t, routeByID)
	r.unrouted().trained().stop()
	for id, on := range []bool{false, true, false, true} {
		w := map[bool]*rig{true: r, false: r.unrouted()}[on].start()
		r.send("score", points(id, 1))
		r.read("predictions", id+1)
		if on {
			r.routedIDs(int64(id))
		}
		w.stop()
	}
	r.wantRouted(1, 3)
}

func TestPredictionsOfAScorerWithoutTheSettingAreRoutedToo(t *testing.T) {
	r := newRig(t, routeByID)
	r.unrouted().trained()
	r.start()
	r.publish("hinge.predictions", []byte(`{"id": 99, "prediction": "another stage's"}`))
	var ids []int64
	for id := range 20 {
		r.send("score", points(id, 1))
		r.routedIDs(int64(id))
		ids = append(ids, int64(id))
	}
	r.wantRouted(ids...)
}

// The note is put back to its start, as if each router had been killed before it could write one.
func TestRoutingAgainPastTheDuplicateWindowRepeatsNothing(t *testing.T) {
	r := newRig(t, routeByID, "nats.duplicates=1s")
	r.start().stop()
	notes := must(r.conn.JS.KeyValue(t.Context(), "hinge_progress"))
	first := must(notes.Get(t.Context(), "router")).Value()
	w := r.trained()
	r.send("score", points(0, 3))
	r.routedIDs(2)
	w.stop()
	r.outlast("alerts.probe")
	must(notes.Put(t.Context(), "router", first))
	r.start()
	r.send("score", points(3, 1))
	natstest.Await(t, "the last alert", func() bool { return r.stored("alerts.3") == 1 })
	for id := range 3 {
		r.wantStored(fmt.Sprint("alerts.", id), 1)
	}
}

func TestAStandbyTakesOverRouting(t *testing.T) {
	r := newRig(t, routeByID, "failover={lease: 1s, ack_wait: 1s}")
	kill := r.startDoomed()
	r.send("train", points(0, 40))
	r.send("score", points(0, 2))
	r.routedIDs(1)
	r.start()
	kill()
	r.send("score", points(2, 2))
	r.wantRouted(0, 1, 2, 3)
}

func TestAFullStreamOfTheUsersHoldsRoutingUp(t *testing.T) {
	r := newRig(t, routeByID)
	config := jetstream.StreamConfig{Name: "mine", Subjects: []string{"alerts.>"}, MaxMsgs: 1, Discard: jetstream.DiscardNew}
	r.createStream(config)
	w := r.trained()
	r.send("score", points(0, 2))
	natstest.Await(t, "the worker not to be ready", func() bool { _, why := w.get("/readyz"); return strings.Contains(why, "alerts.1") })
	r.send("score", points(2, 1))
	r.read("predictions", 2) // scoring goes on

	config.MaxMsgs = -1
	must(r.conn.JS.UpdateStream(t.Context(), config))
	r.wantRouted(0, 1, 2)
	if _, err := r.conn.JS.Stream(t.Context(), "hinge_routed"); err == nil {
		t.Error("hinge made a stream beside the user's")
	}
}

func TestPredictionsThatLeaveTheirStreamUnroutedAreAGap(t *testing.T) {
	r := newRig(t, routeByID)
	r.trained().stop()
	w := r.unrouted().start()
	r.send("score", points(0, 1))
	r.read("predictions", 1)
	w.stop()
	r.ok(must(r.conn.JS.Stream(t.Context(), "hinge_outputs")).Purge(t.Context()))
	for id := 1; id <= 2; id++ {
		w = r.start()
		r.send("score", points(id, 1))
		r.routedIDs(int64(id))
		w.stop()
	}
	gap := r.read("rejected", 1)[0]
	wantAll(t, "the reject", gap.text("code")+gap.text("reason"), "gap", "sequences 1 to 1", "before they were routed")
	r.wantStored("hinge.rejected", 1)
}

func TestARowThatTheRoutedStreamCannotTakeIsRejected(t *testing.T) {
	r := newRig(t, routeByID, "columns={keep: [note], features: [x]}")
	r.createStream(jetstream.StreamConfig{Name: "mine", Subjects: []string{"alerts.*"}, MaxMsgSize: 8 << 10})
	r.trained()
	r.sendBytes("score", fmt.Appendf(nil, `{"id": 0, "x": 1, "note": %q} {"id": 1, "x": 1}`, strings.Repeat("x", 10<<10)))
	r.wantRouted(1)
	reject := r.read("rejected", 1)[0]
	wantAll(t, "the reject", fmt.Sprint(reject.text("code"), reject.Column("rows").Floats, reject.text("reason")), "unrouted[0]", "max_msg_size")
}

func TestAMisspeltClassInRouteOnlyIsWarnedOf(t *testing.T) {
	r := newRig(t, "route={subject: alerts, only: [fault]}")
	r.trained()
	r.awaitWarning(`route.only has "fault"`)
}

func TestRoutingRefusesStreamsThatWouldLoseAlerts(t *testing.T) {
	for want, stream := range map[string]jetstream.StreamConfig{
		"read them back":       {Subjects: []string{"hinge.predictions"}, Retention: jetstream.WorkQueuePolicy},
		"before they are rout": {Subjects: []string{"hinge.predictions"}, MaxMsgsPerSubject: 5},
		"holds only part":      {Subjects: []string{"alerts.7"}},
		"catches duplicates":   {Subjects: []string{"alerts.>"}, Duplicates: 200 * time.Millisecond},
	} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t, routeByID)
			stream.Name = "mine"
			r.createStream(stream)
			_, err := launch(t, r.config)
			wantAll(t, "the refusal", fmt.Sprint(err), want, "stream mine")
		})
	}
}
