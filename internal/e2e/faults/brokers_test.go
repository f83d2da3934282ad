//go:build unix

package faults

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/testkit/outside"
)

// eachServer runs a test on the server that hinge embeds, and on the older ones that it supports.
func eachServer(t *testing.T, test func(t *testing.T, server string)) {
	t.Parallel()
	for _, name := range []string{"nats-server", "nats-server-2.12", "nats-server-2.10"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := name
			if name != "nats-server" {
				server = outside.Program(t, name)
			}
			test(t, server)
		})
	}
}

func account(limits string) string {
	return "no_auth_user: u\naccounts {A {users: [{user: u, password: p}], jetstream {" + limits + "}}}"
}

func TestAStageWorksWithinAHostedBrokersLimits(t *testing.T) {
	eachServer(t, func(t *testing.T, server string) {
		n := startServer(t, server, "node", `limits {max_ack_pending: 10000, max_request_batch: 8, duplicate_window: "1m"}`,
			account("max_bytes_required: true, max_consumers: 2, max_ack_pending: 100"))
		s, data := newSite(t, []*node{n}, brisk...), newSource(1, 0)
		s.sendRows("train", data.rows(50))
		s.scoreEach(data.rows(300))
		for range 4 { // more than there are consumers for
			s.addWorker()
		}
		for range 2 {
			s.feed(data, 2)
			s.trainer().stop()
		}
		s.feed(data, 1)
		for _, w := range s.workers {
			if w.alive() {
				s.awaitReadiness(w, http.StatusOK, "")
			}
		}
		audit(s.finish()).expectNone(t)
	})
}

// A search for earlier copies and a check of the stream both want a consumer, and must do without.
func TestRecoveryWorksWithOneConsumerAStream(t *testing.T) {
	t.Parallel()
	s, data := newSite(t, []*node{startNode(t, "node", account("max_consumers: 1"))}, slices.Concat(brisk, []string{"nats.duplicates=1s"})...), newSource(1, 0)
	w := s.addWorker()
	s.feed(data, 3)
	s.quiet()()
	w.kill()
	eventually(t, "any reader that the worker left has expired", func() bool {
		_, err := s.js.CreateConsumer(t.Context(), "hinge_outputs", jetstream.ConsumerConfig{Durable: "theirs"})
		return err == nil
	})
	must(t, s.js.DeleteConsumer(t.Context(), "inputs", s.scorers().Name))
	must(t, s.js.DeleteKeyValue(t.Context(), "hinge_progress"))
	w.restart()
	s.feed(data, 1)
	audit(s.finish()).expectNone(t)
}

func TestALimitThatCannotBeMetIsNamedAtStart(t *testing.T) {
	t.Parallel()
	single := func(jetStream, settings string) func(*testing.T) *node {
		return func(t *testing.T) *node { return startServer(t, "nats-server", "node", jetStream, settings) }
	}
	for name, c := range map[string]struct {
		broker        func(*testing.T) *node
		setting, want string
	}{
		"server 2.9": {func(t *testing.T) *node {
			return startServer(t, outside.Program(t, "nats-server-2.9"), "node", "", "")
		}, "name=hinge", "needs 2.10 or later"},
		"five replicas on three nodes": {func(t *testing.T) *node { return startCluster(t)[0] }, "nats.replicas=5", "nats.replicas: the cluster cannot hold 5"},
		"too few streams":              {single("", account("max_streams: 3")), "name=hinge", "max_streams"},
		"too little storage":           {single("", account("max_file: 100MB")), "name=hinge", "lower streams.inputs"},
		"no duplicate window":          {single(`limits {duplicate_window: "200ms"}`, ""), "name=hinge", "duplicate_window is 200ms"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := launch(t, "worker", "hinge", []string{"NATS_URL=nats://" + c.broker(t).address}, "run", "--set=http.listen=127.0.0.1:0", "--set", c.setting)
			if status := w.wait(); status != 2 || !strings.Contains(w.log.tail(1), c.want) {
				t.Errorf("the exit status is %d, and the log should end with %q", status, c.want)
			}
		})
	}
}

func TestAMessageOverALoweredPayloadLimitIsRead(t *testing.T) {
	eachServer(t, func(t *testing.T, server string) {
		n := startServer(t, server, "node", "", "max_payload: 4MB")
		s, data := newSite(t, []*node{n}, slices.Concat(brisk, []string{"labels.wait=0s"})...), newSource(1, 0)
		s.sendRows("train", data.rows(50_000))
		s.sendRows("score", data.rows(50_000))
		n.kill()
		path := n.args[len(n.args)-1]
		settings, err := os.ReadFile(path)
		must(t, err)
		must(t, os.WriteFile(path, bytes.Replace(settings, []byte("4MB"), []byte("1MB"), 1), 0o600))
		n.start()
		s.addWorker()
		s.awaitModel(50_000)
		s.awaitScored()
		if last := decode[prediction](t, s.newest("predictions").Data); last[len(last)-1].Row != 49_999 {
			t.Errorf("the last prediction is %+v", last[len(last)-1])
		}
	})
}

func TestJetStreamInAHubsDomain(t *testing.T) {
	eachServer(t, func(t *testing.T, server string) {
		leaves := freeAddress(t)
		startServer(t, server, "hub", "domain: hub", fmt.Sprintf("leafnodes {listen: %q}", leaves))
		leaf := startServer(t, server, "leaf", "domain: edge", fmt.Sprintf("leafnodes {remotes: [{url: %q}]}", "nats://"+leaves))
		s, data := newSite(t, []*node{leaf}, slices.Concat(brisk, []string{"nats.domain=hub"})...), newSource(1, 0)
		first := s.addWorker()
		s.addWorker()
		s.feed(data, 2)
		first.kill()
		s.feed(data, 2)
		audit(s.finish()).expectNone(t)
		if streams, _ := filepath.Glob(filepath.Join(leaf.store, "jetstream", "*", "streams", "*")); len(streams) > 0 {
			t.Errorf("the leaf node has streams: %v", streams)
		}
	})
}

func TestAServerThatWantsTLSFirst(t *testing.T) {
	t.Parallel()
	cert := selfSigned(t)
	n := startNode(t, "node", fmt.Sprintf("tls {cert_file: %q, key_file: %[1]q, handshake_first: true, timeout: 30}", cert))
	trust := "nats.tls.ca=" + cert
	untold := launch(t, "untold", "hinge", []string{"NATS_URL=nats://" + n.address}, "run", "--set=http.listen=127.0.0.1:0", "--set", trust)
	s := newSite(t, []*node{n}, slices.Concat(brisk, []string{trust, "nats.tls.handshake_first=true"})...)
	s.addWorker()
	s.feed(newSource(1, 0), 1)
	audit(s.finish()).expectNone(t)
	untold.awaitLog("set nats.tls.handshake_first", 1)
}

func TestAScorerThatGetsNothingIsNotReady(t *testing.T) {
	t.Parallel()
	s, data := smallSite(t, "failover.ack_wait=1s"), newSource(1, 0)
	w := s.addWorker()
	s.feed(data, 1)
	s.awaitScored()
	consumer := s.scorers().Name
	_, err := s.js.PauseConsumer(t.Context(), "inputs", consumer, time.Now().Add(time.Hour))
	must(t, err)
	s.sendRows("score", data.rows(5))
	s.awaitReadiness(w, http.StatusServiceUnavailable, "scoring: stalled")
	w.awaitLog("is paused; resume it", 1)
	if status := hinge(t, []string{"NATS_URL=nats://" + s.nodes[0].address}, "status"); !strings.Contains(status, "is paused; resume it") {
		t.Errorf("status says:\n%s", status)
	}
	_, err = s.js.ResumeConsumer(t.Context(), "inputs", consumer)
	must(t, err)
	s.awaitReadiness(w, http.StatusOK, "")
	audit(s.finish()).expectNone(t)
}

func TestATrainerThatGetsNothingIsNotReadyThoughAScorerWithNoModelIs(t *testing.T) {
	t.Parallel()
	s, data := smallSite(t, "failover.ack_wait=100ms"), newSource(1, 0)
	scorer := s.addWorker("roles=score")
	s.sendRows("score", data.rows(5))
	// This user's requests for input reach nobody.
	deaf := newSite(t, []*node{startNode(t, "deaf", `no_auth_user: all
		authorization {users: [{user: all, password: p}, {user: deaf, password: p, permissions: {publish: {deny: "$JS.API.CONSUMER.MSG.NEXT.inputs.>"}}}]}`)}, brisk...)
	trainer := deaf.addWorker("roles=train", "nats.user=deaf", "nats.password=p")
	deaf.sendRows("train", data.rows(50))
	deaf.awaitReadiness(trainer, http.StatusServiceUnavailable, "allow that subject")
	deaf.awaitReadiness(trainer, http.StatusServiceUnavailable, "training: stalled")
	if status, reason := get(scorer.last(readyLine).HTTP + "/readyz"); status != http.StatusOK {
		t.Errorf("the scorer, which has waited as long, says: %s", reason)
	}
}
