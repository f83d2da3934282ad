//go:build unix

package faults

import (
	"cmp"
	"context"
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/nats/conn"
)

var (
	faultCount = flag.Int("faults", 0, "how many faults TestStorm causes on each layout; the default is one of each kind")
	seed       = flag.Uint64("seed", 1, "the seed of TestStorm's rows and faults")
	oldProgram = flag.String("old", "", "the absolute path of an earlier release's hinge, which TestStorm then starts with and upgrades")
)

// fault is one kind of trouble. Its function causes it, and returns what ends it.
type fault struct {
	name     string
	onWorker func(*testing.T, *worker) (end func())
	onNodes  func(s *site, one *node) (end func())
	alone    func(*site) // instead: it needs every process up, and ends by itself
}

var workerFaults = []fault{
	{name: "kill a worker", onWorker: func(_ *testing.T, w *worker) func() { w.kill(); return w.restart }},
	{name: "stop a worker", onWorker: func(_ *testing.T, w *worker) func() {
		w.signal(syscall.SIGTERM)
		return func() {
			if status := w.wait(); status != 0 {
				w.t.Errorf("%s exited with %d after SIGTERM", w.name, status)
			}
			w.restart()
		}
	}},
	{name: "pause a worker", onWorker: func(_ *testing.T, w *worker) func() { return w.pause() }},
	{name: "cut a worker's links", onWorker: func(t *testing.T, w *worker) func() {
		w.links.cut()
		return func() { w.links.mend(t) }
	}},
	{name: "drop what a worker is sent", onWorker: func(t *testing.T, w *worker) func() {
		w.links.spoil(t, fromBroker, silence)
		return func() { w.links.mend(t) }
	}},
	{name: "slow a worker's links", onWorker: func(t *testing.T, w *worker) func() {
		w.links.spoil(t, fromBroker, delay)
		w.links.spoil(t, toBroker, trickle)
		return func() { w.links.mend(t) }
	}},
}

// brokerFaults returns those that a site's broker can have. It leaves out any
// that this machine cannot cause, unless CI=true.
func (s *site) brokerFaults() []fault {
	faults := []fault{
		{name: "kill every node", onNodes: func(s *site, _ *node) func() { return s.killNodes() }},
		{name: "change the streams between restarts", alone: (*site).changeStreams},
	}
	possibly := func(possible bool, f fault) {
		if possible {
			faults = append(faults, f)
		} else if os.Getenv("CI") == "true" {
			s.t.Fatalf("cannot %s", f.name)
		}
	}
	if s.host != nil {
		possibly(s.disk != nil, fault{name: "fill the disk", onNodes: func(s *site, _ *node) func() { return s.fillDisk() }})
		return append(faults, fault{name: "cut the input stream short", alone: func(s *site) {
			defer s.quiet()()
			s.cutInputs()
		}})
	}
	if s.hasKeys() {
		faults = append(faults, fault{name: "add a worker for a while", onNodes: (*site).joinAndLeave})
	}
	_, absent := exec.LookPath("nats")
	possibly(absent == nil, fault{name: "back up and restore", alone: (*site).backUpAndRestore})
	return append(faults,
		fault{name: "kill a node", onNodes: func(_ *site, n *node) func() { n.kill(); return n.start }},
		fault{name: "cut a node's routes", onNodes: func(s *site, n *node) func() {
			n.routes.cut()
			return func() { n.routes.mend(s.t) }
		}})
}

// upgrade replaces the workers one at a time, by SIGTERM or kill -9. The old ones
// that are left end by themselves once they meet a newer format.
func (s *site) upgrade(random *rand.Rand) {
	workers := s.workers
	if s.host != nil {
		workers = append([]*worker{s.host}, workers...)
	}
	for _, w := range workers {
		w.signal([]syscall.Signal{syscall.SIGTERM, syscall.SIGKILL}[random.IntN(2)])
		if status := w.wait(); status > 0 && !strings.Contains(w.log.tail(1), "upgrade hinge") {
			s.t.Errorf("%s exited with %d", w.name, status)
		}
		w.program = "hinge"
		w.restart()
		time.Sleep(time.Duration(random.Int64N(int64(time.Second))))
	}
}

func (p *process) pause() (resume func()) {
	p.signal(syscall.SIGSTOP)
	return func() { p.signal(syscall.SIGCONT) }
}

// restart starts a worker again, and returns once it would handle a signal.
func (w *worker) restart() {
	const line = `"msg":"starting"`
	starts := strings.Count(w.log.String(), line)
	w.start()
	w.awaitLog(line, starts+1)
}

// TestStorm keeps producers sending to three workers, while faults strike up to
// three at a time. The seed fixes the rows and the faults, but not what each
// fault interrupts.
func TestStorm(t *testing.T) {
	if testing.Short() {
		t.Skip("takes about a minute")
	}
	t.Parallel()
	settings, program := slices.Concat(brisk, []string{"nats.duplicates=10s"}), cmp.Or(*oldProgram, "hinge")
	onCluster := settings
	if *oldProgram == "" { // an earlier release may know none of these
		settings = append(settings, routing)
		onCluster = slices.Concat(settings, []string{"publish.format=json", pooled})
	}
	t.Run("cluster", func(t *testing.T) {
		t.Parallel()
		if e := storm(newSite(t, startCluster(t), onCluster...), program); e.split == 0 {
			t.Error("no predictions were split in parts")
		}
	})
	t.Run("embedded", func(t *testing.T) {
		t.Parallel()
		storm(hostSite(t, program, settings...), program)
	})
	if *oldProgram == "" {
		t.Run("keys", func(t *testing.T) {
			t.Parallel()
			fleetStorm(t, slices.Concat(settings, []string{"publish.format=json"}), slices.Concat(keyed, []string{pooledByKey}))
		})
		if *faultCount > 0 { // keys with no pool are scored by other code
			t.Run("lone-keys", func(t *testing.T) {
				t.Parallel()
				fleetStorm(t, settings, keyed)
			})
		}
		for task := range taskSettings {
			t.Run(task.String(), func(t *testing.T) {
				t.Parallel()
				taskStorm(t, task)
			})
		}
	}
}

// plan returns the faults in a random order, each kind about as often as any other.
func plan(random *rand.Rand, kinds []fault, count int) (faults []fault) {
	for len(faults) < count {
		for _, i := range random.Perm(len(kinds)) {
			faults = append(faults, kinds[i])
		}
	}
	return faults[:count]
}

func storm(s *site, program string) evidence {
	s.weather(program)
	e, calm := s.finish(), s.undisturbed()
	audit(e).compare(e, calm).expectNone(s.t)
	s.t.Log(e)
	for i, last := range e.lastModel() {
		s.t.Logf("final objective %.6f, undisturbed %.6f %s", last.objective, calm.lastModel()[i].objective, last.name)
	}
	return e
}

// weather runs three workers and the producers through all the faults.
func (s *site) weather(program string) {
	t := s.t
	s.mixesJSON = *oldProgram == ""
	for range 3 {
		s.addWorker(programVariable + "=" + program)
	}
	stopProducers := s.produce(*seed)
	s.awaitProgress()

	random, began := rand.New(rand.NewPCG(*seed, 0)), time.Now()
	kinds := workerFaults
	if s.host != nil || len(s.nodes) > 1 {
		kinds = slices.Concat(kinds, s.brokerFaults())
	}
	faults := plan(random, kinds, cmp.Or(*faultCount, len(kinds)))
	if *oldProgram != "" {
		faults[0] = fault{name: "upgrade", alone: func(s *site) { s.upgrade(random) }}
	}
	var recoveries []time.Duration
	for left := faults; len(left) > 0 && !t.Failed(); {
		left = s.strike(random, left)
		ended := time.Now()
		s.awaitProgress()
		recoveries = append(recoveries, time.Since(ended).Round(10*time.Millisecond))
	}
	stopProducers()
	took, terms := time.Since(began).Round(time.Second), 0
	for _, w := range s.workers {
		terms += strings.Count(w.log.String(), trainingLine)
	}
	slices.Sort(recoveries)
	t.Logf("seed %d: %d faults in %v, %d trainers' terms", *seed, len(faults), took, terms)
	t.Logf("from the end of a round of faults to a new model and a new prediction: median %v, longest %v", recoveries[len(recoveries)/2], slices.Max(recoveries))
}

// strike causes the plan's next few faults, each on another target, so that they
// overlap. It ends them in any order, and returns the rest of the plan.
func (s *site) strike(random *rand.Rand, plan []fault) []fault {
	pause := func(most time.Duration) { time.Sleep(time.Duration(random.Int64N(int64(most)))) }
	if f := plan[0]; f.alone != nil {
		s.t.Logf("%s %s", time.Now().Format("15:04:05.000"), f.name)
		f.alone(s)
		return plan[1:]
	}
	// The trainer comes first in two rounds of three.
	spared, trainer := slices.Clone(s.workers), s.trainer()
	random.Shuffle(len(spared), func(i, j int) { spared[i], spared[j] = spared[j], spared[i] })
	if i := slices.Index(spared, trainer); random.IntN(3) > 0 {
		spared[0], spared[i] = trainer, spared[0]
	}
	var ends []func()
	for n, nodesHit := 1+random.IntN(3), false; len(ends) < n && len(plan) > 0; plan = plan[1:] {
		f := plan[0]
		if f.alone != nil || f.onNodes != nil && nodesHit {
			break
		}
		pause(400 * time.Millisecond)
		if f.onNodes != nil {
			target := s.nodes[random.IntN(len(s.nodes))]
			s.t.Logf("%s %s (%s)", time.Now().Format("15:04:05.000"), f.name, target.name)
			ends, nodesHit = append(ends, f.onNodes(s, target)), true
		} else {
			s.t.Logf("%s %s (%s)", time.Now().Format("15:04:05.000"), f.name, spared[0].name)
			ends, spared = append(ends, f.onWorker(s.t, spared[0])), spared[1:]
		}
	}
	// Mostly about a lease, and in a long storm now and then past an election and the duplicate window.
	if pause(3 * time.Second); random.IntN(12) == 0 && *faultCount > 0 {
		time.Sleep(s.config.NATS.Duplicates)
	}
	for _, i := range random.Perm(len(ends)) {
		ends[i]()
		pause(400 * time.Millisecond)
	}
	return plan
}

// awaitProgress waits for a new model and a new prediction, and expects no process to have ended by itself.
func (s *site) awaitProgress() {
	s.t.Helper()
	for _, output := range []string{"summaries", "predictions"} {
		before := s.newest(output).Seq
		eventually(s.t, "there are new "+output, func() bool {
			for _, w := range s.workers {
				if !w.alive() {
					s.t.Fatalf("%s has exited", w.name)
				}
			}
			return s.newest(output).Seq > before
		})
	}
}

// produce runs two producers until stop. One sends training rows. The other
// sends rows to score, now and then many at once, and their labels a second later.
func (s *site) produce(seed uint64) (stop func()) {
	ctx, cancel := context.WithCancel(s.t.Context())
	var producers sync.WaitGroup
	producers.Go(func() {
		for data := newSource(seed, 1); conn.Sleep(ctx, 100*time.Millisecond); {
			s.sendRows("train", s.suited(data.rows(10)))
		}
	})
	producers.Go(func() {
		var unlabelled [][]row
		for data, n := newSource(seed, 2), 0; conn.Sleep(ctx, 50*time.Millisecond); n++ {
			size := 1 + data.random.IntN(8)
			if n%25 == 0 {
				size = 300
			}
			rows := s.suited(data.rows(size))
			s.sendRows("score", rows)
			if unlabelled = append(unlabelled, rows); len(unlabelled) > 20 && s.config.Labels.Wait > 0 {
				s.sendRows("labels", unlabelled[0])
				unlabelled = unlabelled[1:]
			}
		}
	})
	stop = func() { cancel(); producers.Wait() }
	s.t.Cleanup(stop)
	return stop
}

// If a change of replicas or leader made a stream seem another, all the input would be taken again.
func TestAStreamThatIsReplicatedLaterStaysTheSame(t *testing.T) {
	t.Parallel()
	s, data := newSite(t, startCluster(t), brisk...), newSource(1, 0)
	s.addWorker()
	for _, replicas := range []int{1, 3} {
		config := s.inputStream().CachedInfo().Config
		config.Replicas = replicas
		insist(t, "changing the replicas", func() (jetstream.Stream, error) { return s.js.UpdateStream(t.Context(), config) })
		s.feed(data, 1)
	}
	eventually(t, "the new replicas are current", func() bool {
		peers := s.inputStream().CachedInfo().Cluster.Replicas
		return len(peers) == 2 && peers[0].Current && peers[1].Current
	})
	leader := s.inputStream().CachedInfo().Cluster.Leader
	s.nodes[slices.IndexFunc(s.nodes, func(n *node) bool { return n.name == leader })].kill()
	s.feed(data, 2)
	audit(s.finish()).expectNone(t)
}
