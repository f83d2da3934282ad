//go:build unix

package faults

import (
	"flag"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

// feed sends batches to train and to score, and waits for the model of each.
func (s *site) feed(data *source, batches int) {
	s.t.Helper()
	for range batches {
		learned, _ := s.inputs()
		s.sendRows("train", data.rows(50))
		s.sendRows("score", data.rows(5))
		s.awaitModel(len(learned) + 50)
	}
}

func TestATrainerPausedPastItsLease(t *testing.T) {
	t.Parallel()
	run := func(t *testing.T, switches ...string) findings {
		s, data := smallSite(t), newSource(1, 0)
		old := s.addWorker(switches...)
		s.feed(data, 2)
		resume := old.pause()
		s.addWorker(switches...)
		s.feed(data, 3)
		must(t, s.archive.update(t.Context()))
		resume()
		if len(switches) == 0 {
			old.awaitLog("this term as trainer is over", 1)
		}
		s.feed(data, 3)
		if len(switches) > 0 {
			eventually(t, "the old trainer publishes", func() bool { return metric(old.last(readyLine).HTTP, "hinge_models_published_total") > 2 })
		}
		return audit(s.finish())
	}
	withAndWithout(t, noFence, rising, run)
}

func TestAScorerKilledBetweenPublishAndAck(t *testing.T) {
	t.Parallel()
	// The broker drops the acks of one user, which holds its worker at just that point.
	const users = `no_auth_user: all
		authorization {users: [{user: all, password: p}, {user: mute, password: p, permissions: {publish: {deny: "$JS.ACK.>"}}}]}`
	run := func(t *testing.T, switches ...string) findings {
		s := newSite(t, []*node{startNode(t, "node", smallPayloads+"\n"+users)}, slices.Concat(brisk, []string{"nats.duplicates=3s", "failover.ack_wait=5s"})...)
		first, data := s.addWorker(append(switches, "nats.user=mute", "nats.password=p")...), newSource(1, 0)
		s.sendRows("train", data.rows(100))
		s.sendRows("score", data.rows(300))
		eventually(t, "the last part is stored", func() bool {
			part, parts, _ := strings.Cut(s.newest("predictions").Header("Hinge-Part"), "/")
			return part != "" && part == parts
		})
		first.kill()
		time.Sleep(s.config.NATS.Duplicates + time.Second) // the broker forgets the ids
		if s.scorers().NumAckPending != 1 {
			t.Fatal("the message was acked")
		}
		s.addWorker(switches...)
		s.feed(data, 1) // so that it has caught up before the audit stops it
		return audit(s.finish())
	}
	withAndWithout(t, noDeduplication, predictedOnce, run)
}

func TestScoringSlowerThanAckWait(t *testing.T) {
	t.Parallel()
	s, data := smallSite(t, "failover.ack_wait=1s"), newSource(1, 0)
	slow := s.addWorker()
	s.feed(data, 1)
	slow.links.spoil(t, toBroker, `"type": "latency", "attributes": {"latency": 1300}`)
	for range 40 {
		s.sendRows("score", data.rows(20))
	}
	eventually(t, "a message is delivered again", func() bool { return s.scorers().NumRedelivered > 0 })
	s.addWorker()
	s.awaitScored()
	slow.links.mend(t)
	s.feed(data, 1)
	audit(s.finish()).expectNone(t)
}

func TestALongOutageAndADeletedConsumer(t *testing.T) {
	t.Parallel()
	s, data := smallSite(t), newSource(1, 0)
	w := s.addWorker()
	s.feed(data, 3)
	s.awaitScored()
	ready := func(status int) func() bool {
		return func() bool { got, _ := get(w.last(readyLine).HTTP + "/readyz"); return got == status }
	}
	w.links.cut()
	eventually(t, "the worker is not ready", ready(http.StatusServiceUnavailable))
	s.sendRows("score", data.rows(5))
	must(t, s.js.DeleteConsumer(t.Context(), "inputs", s.scorers().Name))
	w.links.turnAway(t, 65) // nats.go gives up after 60 by default
	w.links.mend(t)
	eventually(t, "the worker is ready", ready(http.StatusOK))
	if strings.Contains(w.log.String(), "buffer") {
		t.Error("the log blames a buffer for the outage")
	}
	s.feed(data, 2)
	must(t, s.js.DeleteConsumer(t.Context(), "inputs", s.scorers().Name))
	s.feed(data, 2)
	audit(s.finish()).expectNone(t)
}

func TestAKilledTrainerEndsAsOneNeverKilled(t *testing.T) {
	t.Parallel()
	s, data := smallSite(t), newSource(1, 0)
	w := s.addWorker()
	var unlabelled []row
	for batch := 1; batch <= 50; batch++ {
		if len(unlabelled) > 0 {
			s.sendRows("labels", unlabelled)
		}
		s.sendRows("train", data.rows(10))
		unlabelled = data.rows(10)
		s.sendRows("score", unlabelled)
		if batch == 23 {
			eventually(t, "rows wait for their labels", func() bool { return s.training().Sequence == 3*23-1 })
			w.kill()
			w.restart()
		}
	}
	e := s.finish()
	audit(e).compare(e, s.undisturbed()).expectNone(t)
}

func TestSIGTERMDuringALongFit(t *testing.T) {
	t.Parallel()
	s, data := smallSite(t, "window.size=20000", "retrain.budget=1h"), newSource(1, 0)
	// Random labels and almost no slack make a fit that outlasts the test.
	w := s.addWorker("solver={type: smo, c: 1e9, tolerance: 1e-9}", "kernel={type: rbf, gamma: 1}", "retrain.rows=3000")
	for range 3 {
		rows := data.rows(1000)
		for i := range rows {
			rows[i].Label = data.random.Int64N(2)
		}
		s.sendRows("train", rows)
	}
	eventually(t, "the fit has begun", func() bool { return s.training().Learner.RowsSeen == 3000 })
	began := time.Now()
	w.stop()
	t.Logf("stopped in %v", time.Since(began))
	if s.newest("summaries").Seq > 0 {
		t.Fatal("the fit ended before the signal")
	}
	head, err := s.archive.ledgers[0].Head(t.Context())
	if must(t, err); head.Checkpoint == nil || head.Checkpoint.Position.Seq != 3 {
		t.Errorf("the checkpoint is %+v", head.Checkpoint)
	}
}

// A round of relevance cannot be interrupted, so the worker leaves it, and its message, to the next trainer.
func TestSIGTERMDuringALongRoundOfRelevance(t *testing.T) {
	t.Parallel()
	s, data := smallSite(t, "window.size=20000", "retrain.budget=1h"), newSource(1, 0)
	w := s.addWorker("relevance=true", "solver={type: smo, c: 1e9, tolerance: 1e-9}", "kernel={type: rbf, gamma: 1}")
	rows := data.rows(1000)
	for i := range rows {
		rows[i].Label = data.random.Int64N(2)
	}
	// A round waits for a second class, and then has all the rows.
	first := slices.DeleteFunc(data.rows(2000), func(r row) bool { return r.Label == 1 })
	s.sendRows("train", first)
	eventually(t, "one class is learned", func() bool { return s.training().Sequence == 1 })
	s.sendRows("train", rows)
	time.Sleep(time.Second) // nothing shows that a round has begun, but the log will tell if it had not
	began := time.Now()
	w.stop()
	t.Logf("stopped in %v", time.Since(began))
	w.awaitLog("a round of relevance was still at work", 1)
	s.addWorker()
	s.awaitModel(len(first) + len(rows))
}

var timings = flag.Int("timings", 0, "how many times TestFailoverTimes measures each failover")

// TestFailoverTimes is a measurement, with default settings, so it runs only on request.
func TestFailoverTimes(t *testing.T) {
	if *timings == 0 {
		t.Skip("set -timings")
	}
	t.Parallel()
	s := newSite(t, startCluster(t))
	s.addWorker()
	s.addWorker()
	data := newSource(1, 0)
	s.feed(data, 1)
	times := map[string][]time.Duration{}
	note := func(what string, took time.Duration) {
		if times[what] = append(times[what], took.Round(10*time.Millisecond)); took > 15*time.Second {
			t.Errorf("%s took %v", what, took)
		}
	}
	for range *timings {
		// The trainer is killed while it holds a message that it has not answered.
		w := s.trainer()
		resume := w.pause()
		began := time.Now()
		for range 8 {
			s.sendRows("score", data.rows(5))
		}
		w.kill()
		resume()
		s.feed(data, 1)
		note("a new model after kill -9", time.Since(began))
		held := s.scorers().NumAckPending > 0
		if s.awaitScored(); held {
			note("a dead scorer's messages", time.Since(began))
		}
		s.rejoin(w)

		w, began = s.trainer(), time.Now()
		w.stop()
		s.feed(data, 1)
		note("a new model after SIGTERM", time.Since(began))
		s.rejoin(w)
	}
	t.Log(times)
}

func (s *site) rejoin(w *worker) {
	const line = "standing by"
	times := strings.Count(w.log.String(), line)
	w.start()
	w.awaitLog(line, times+1)
}
