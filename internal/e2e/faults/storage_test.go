//go:build unix

package faults

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/testkit/outside"
)

// quiet holds the producers back, and waits until all that they have sent is
// scored, learned and in a checkpoint. The audit then knows what a loss must leave.
func (s *site) quiet() (resume func()) {
	s.sending.Lock()
	defer func() {
		if resume == nil { // the test has failed, and its producers must be able to end
			s.sending.Unlock()
		}
	}()
	learned, _ := s.inputs()
	s.awaitModel(len(learned))
	s.awaitScored()
	end := s.inputStream().CachedInfo().State.LastSeq
	eventually(s.t, "the trainer and the scorers have noted it", func() bool {
		head, err := s.archive.ledgers[0].Head(s.t.Context())
		var progress struct{ Clear uint64 }
		note, _ := s.conn.Last(s.t.Context(), "KV_hinge_progress", "$KV.hinge_progress.scorers")
		return err == nil && head.Checkpoint != nil && head.Checkpoint.Position.Seq >= end &&
			note != nil && json.Unmarshal(note.Data, &progress) == nil && progress.Clear >= end
	})
	return s.sending.Unlock
}

// cutBlock keeps only a share of a stream's last block, as a power cut would. The node must be down.
func (n *node) cutBlock(stream string, share float64) {
	blocks, err := filepath.Glob(filepath.Join(n.store, "jetstream", "$G", "streams", stream, "msgs", "*.blk"))
	must(n.t, err)
	last := slices.MaxFunc(blocks, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	block, err := os.ReadFile(last)
	must(n.t, err)
	// If a young stream's block ends in zeros, nats-server corrupts the stream, as the manual says.
	kept := bytes.TrimRight(block[:int(share*float64(len(block)))], "\x00")
	must(n.t, os.Truncate(last, int64(len(kept))))
}

// cutInputs kills the only node, takes the end off the input stream, and starts the node again.
func (s *site) cutInputs() {
	s.inputs()
	before := s.inputStream().CachedInfo().State.LastSeq
	s.nodes[0].kill()
	s.nodes[0].cutBlock("inputs", 0.5)
	s.nodes[0].start()
	if s.inputsRead = s.inputStream().CachedInfo().State.LastSeq; s.inputsRead < before {
		s.cuts++
	}
}

// documented runs the nats commands of docs/operations.md that have a word in them.
func (s *site) documented(word, folder string) error {
	commands := regexp.MustCompile(`(?m)^nats account `+word+`[^#\n]*`).FindAllString(readFile(s.t, "docs/operations.md"), -1)
	if len(commands) == 0 {
		s.t.Fatalf("the manual has no command to %s", word)
	}
	for _, line := range commands {
		command := exec.CommandContext(s.t.Context(), outside.Program(s.t, "nats"), strings.Fields(line)[1:]...)
		command.Dir, command.Env = folder, []string{"HOME=" + folder, "NATS_URL=nats://" + s.nodes[0].address, "NATS_TIMEOUT=30s"}
		if out, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", line, err, out)
		}
	}
	return nil
}

// backUpAndRestore follows the manual: it stops the workers, backs up, restores into an empty broker, and starts them.
func (s *site) backUpAndRestore() {
	s.sending.Lock()
	defer s.sending.Unlock()
	for _, w := range s.workers {
		w.stop()
	}
	// A backup fails while any stream lacks a leader, as one may for a while after the last fault.
	folder := insist(s.t, "backing up", func() (string, error) {
		folder := s.t.TempDir()
		return folder, s.documented("backup", folder)
	})
	for try := 1; ; try++ {
		s.emptyNodes()
		err := s.documented("restore", folder)
		// A cluster that has only just formed may refuse a stream, or lose its first chunk.
		if err == nil || try == 5 {
			must(s.t, err)
			break
		}
		s.t.Log("the restore has failed, and starts over")
	}
	for _, w := range s.workers {
		w.restart()
	}
}

// emptyNodes starts every node again with nothing stored, and waits until they can hold streams.
func (s *site) emptyNodes() {
	for _, n := range s.nodes {
		n.kill()
		must(s.t, os.RemoveAll(filepath.Join(n.store, "jetstream")))
	}
	for _, n := range s.nodes {
		n.start()
	}
	insist(s.t, "placing a stream on every node", func() (jetstream.Stream, error) {
		return s.js.CreateStream(s.t.Context(), jetstream.StreamConfig{Name: "probe", Replicas: len(s.nodes)})
	})
	must(s.t, s.js.DeleteStream(s.t.Context(), "probe"))
}

// changeStreams changes the user's stream and hinge's own between two restarts
// of the broker. Older servers then give a stream another creation time.
func (s *site) changeStreams() {
	s.changes++
	s.killNodes()()
	insist(s.t, "changing the input stream", func() (jetstream.Stream, error) {
		config := s.inputStream().CachedInfo().Config
		config.MaxBytes = 1<<30 + s.changes
		return s.js.UpdateStream(s.t.Context(), config)
	})
	w := s.workers[0]
	w.stop()
	w.args = append(w.args, fmt.Sprintf("--set=streams.outputs=%dMiB", 1024+s.changes))
	readies := strings.Count(w.log.String(), readyLine)
	w.restart()
	w.awaitLog(readyLine, readies+1)
	s.killNodes()()
}

func (s *site) killNodes() (start func()) {
	for _, n := range s.nodes {
		n.kill()
	}
	return func() {
		for _, n := range s.nodes {
			n.start()
		}
	}
}

// fillDisk fills the embedded broker's disk until its host says so.
func (s *site) fillDisk() (free func()) {
	undo := s.disk.fill(s.t)
	s.awaitReadiness(s.host, http.StatusServiceUnavailable, "the disk that holds "+s.disk.folder+" is full")
	return undo
}

func (s *site) awaitReadiness(w *worker, status int, reason string) {
	s.t.Helper()
	eventually(s.t, fmt.Sprintf("%s answers %d %s", w.name, status, reason), func() bool {
		got, body := get(w.last(readyLine).HTTP + "/readyz")
		return got == status && strings.Contains(body, reason)
	})
}

// awaitPredicted waits until the last row sent to score has a prediction.
func (s *site) awaitPredicted(last row) {
	s.t.Helper()
	eventually(s.t, "the last row is predicted", func() bool {
		return slices.ContainsFunc(s.read("hinge_outputs", "hinge.predictions"), func(m *conn.Stored) bool {
			return slices.ContainsFunc(decode[prediction](s.t, m.Data), func(p prediction) bool { return p.ID == last.ID })
		})
	})
}

// scoreEach sends rows to score, one to a message, and returns the last.
func (s *site) scoreEach(rows []row) row {
	for _, r := range rows {
		s.sendRows("score", []row{r})
	}
	return rows[len(rows)-1]
}

func TestARestoreFromBackupCarriesOn(t *testing.T) {
	t.Parallel()
	outside.Program(t, "nats")
	s, data := smallSite(t, "nats.duplicates=1s"), newSource(1, 0)
	w := s.addWorker()
	s.feed(data, 3)
	s.awaitScored()
	s.backUpAndRestore()
	s.feed(data, 2)
	audit(s.finish()).expectNone(t)
	if strings.Contains(w.log.String(), `"level":"ERROR"`) {
		t.Error("the worker logged an error")
	}
}

func TestAStreamThatIsChangedBetweenRestartsStaysTheSame(t *testing.T) {
	eachServer(t, func(t *testing.T, server string) {
		s, data := newSite(t, []*node{startServer(t, server, "node", "", "")}, brisk...), newSource(1, 0)
		s.addWorker()
		s.feed(data, 2)
		s.changeStreams()
		s.feed(data, 2)
		audit(s.finish()).expectNone(t)
	})
}

func TestEveryRowAfterAPowerCutIsPredictedAndLearned(t *testing.T) {
	eachServer(t, func(t *testing.T, server string) {
		for name, refilled := range map[string]bool{"the worker comes first": false, "the sequences are reused first": true} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				s, data := newSite(t, []*node{startServer(t, server, "node", "", "")}, brisk...), newSource(1, 0)
				w := s.addWorker()
				s.feed(data, 1)
				s.scoreEach(data.rows(200))
				s.quiet()()
				w.kill()
				s.cutInputs()
				if !refilled {
					w.restart()
					s.awaitGaps(2)
				}
				s.sendRows("train", data.rows(50))
				last := s.scoreEach(data.rows(150))
				if refilled {
					w.restart()
				}
				s.awaitPredicted(last)
				e := s.finish()
				if audit(e).expectNone(t); e.cuts != 1 {
					t.Error("the stream lost nothing")
				}
			})
		}
	})
}

func (s *site) awaitGaps(n int) {
	s.t.Helper()
	eventually(s.t, "the gaps are reported", func() bool { return len(s.rejects()) >= n })
}

// A broker writes a consumer's state a moment late. After kill -9 it can hand out as new what was scored already.
func TestDeliveriesThatTheBrokerForgetsAreNotPredictedTwice(t *testing.T) {
	t.Parallel()
	s, data := smallSite(t, "nats.duplicates=1s"), newSource(1, 0)
	w, n := s.addWorker(), s.nodes[0]
	s.feed(data, 2)
	s.quiet()()
	path := filepath.Join(n.store, "jetstream", "$G", "streams", "inputs", "obs", s.scorers().Name, "o.dat")
	early, err := os.ReadFile(path)
	must(t, err)
	s.scoreEach(data.rows(5))
	s.quiet()()
	w.kill()
	n.kill()
	must(t, os.WriteFile(path, early, 0o600))
	time.Sleep(s.config.NATS.Duplicates) // the outage outlasts the broker's memory of ids
	n.start()
	w.restart()
	s.feed(data, 1)
	audit(s.finish()).expectNone(t)
}

// Neither the checkpoint nor the scorers' note reaches the place of the cut.
func TestAPowerCutThatTakesTheNotesToo(t *testing.T) {
	t.Parallel()
	s, data := smallSite(t, "failover.checkpoint=1h"), newSource(1, 0)
	w := s.addWorker()
	s.sendRows("train", data.rows(50))
	s.awaitModel(50)
	note, err := s.conn.Last(t.Context(), "KV_hinge_progress", "$KV.hinge_progress.scorers")
	must(t, err)
	s.scoreEach(data.rows(40))
	s.sendRows("train", data.rows(10)) // lost
	s.awaitModel(60)
	s.awaitScored()
	w.kill()
	_, err = s.js.Publish(t.Context(), note.Subject, note.Data)
	must(t, err)
	s.cutInputs()
	s.sendRows("train", data.rows(20))
	fresh := data.rows(60)
	s.scoreEach(fresh)
	w.restart()

	s.awaitPredicted(fresh[len(fresh)-1])
	s.awaitModel(70)
	s.awaitScored()
	times := map[int64]int{}
	for _, m := range s.read("hinge_outputs", "hinge.predictions") {
		times[decode[prediction](t, m.Data)[0].ID]++
	}
	if len(times) != 100 || slices.Max(slices.Collect(maps.Values(times))) != 1 {
		t.Errorf("the 100 rows were predicted so many times: %v", times)
	}
	if rejects, seen := s.rejects(), s.training().Learner.RowsSeen; len(rejects) != 1 || rejects[0].Code != "gap" || seen != 70 {
		t.Errorf("%d rows were learned, with the rejects %v", seen, rejects)
	}
}

func TestVersionsRiseAfterTheControlStreamIsCutShort(t *testing.T) {
	for name, share := range map[string]float64{"to nothing": 0, "by half": 0.5} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, data := smallSite(t), newSource(1, 0)
			w := s.addWorker()
			s.feed(data, 8)
			before := decode[summary](t, s.newest("summaries").Data)[0].Version
			w.kill()
			s.nodes[0].kill()
			s.nodes[0].cutBlock("hinge_control", share)
			s.nodes[0].start()
			w.restart()
			w.awaitLog(`"level":"ERROR","msg":"the broker has lost the control records`, 1)
			s.feed(data, 1)
			var last uint64
			for _, m := range s.read("hinge_reports", "hinge.summaries") {
				version := decode[summary](t, m.Data)[0].Version
				if version <= last {
					t.Errorf("version %d follows %d", version, last)
				}
				last = version
			}
			status := hinge(t, []string{"NATS_URL=nats://" + s.nodes[0].address}, "status")
			if last <= before || !strings.Contains(status, fmt.Sprint("serving model ", last)) || !strings.Contains(status, "has lost the control records") {
				t.Errorf("the last version is %d, and was %d; status says:\n%s", last, before, status)
			}
		})
	}
}

func TestAFullDiskIsNamedAndOutlasted(t *testing.T) {
	t.Parallel()
	s, data := hostSite(t, "hinge", brisk...), newSource(1, 0)
	if s.disk == nil {
		outside.Missing(t, "the right to mount a file system")
	}
	s.feed(data, 2)
	s.quiet()()
	free := s.disk.fill(t)
	var producer sync.WaitGroup
	producer.Go(func() { s.sendRows("train", data.rows(1000)) }) // the input stream alone is hit
	s.awaitReadiness(s.host, http.StatusServiceUnavailable, s.disk.folder+" is full")
	if status := hinge(t, []string{"NATS_URL=nats://" + s.nodes[0].address}, "status"); !strings.Contains(status, "is full") || !strings.Contains(status, "free 16 MiB") {
		t.Errorf("status says:\n%s", status)
	}
	free()
	producer.Wait()
	s.awaitReadiness(s.host, http.StatusOK, "")
	s.feed(data, 2)
	if starts := strings.Count(s.host.log.String(), `"msg":"starting"`); starts != 1 {
		t.Errorf("the worker started %d times", starts)
	}
	audit(s.finish()).expectNone(t)
}

func TestStatusNamesAFullDiskThatHoldsUpTheFirstStart(t *testing.T) {
	t.Parallel()
	disk, address := newDisk(t), freeAddress(t)
	if disk == nil {
		outside.Missing(t, "the right to mount a file system")
		return
	}
	must(t, os.WriteFile(filepath.Join(disk.folder, "other"), []byte("a disk of no blocks would have no limit"), 0o600))
	free := disk.fill(t)
	host := launch(t, "host", "hinge", nil, "run", "--set=nats.listen="+address, "--set=nats.store="+disk.folder, "--set=http.listen=")
	eventually(t, "status names the disk", func() bool {
		status := launch(t, "status", "hinge", []string{"NATS_URL=nats://" + address}, "status")
		return status.wait() != 0 && strings.Contains(status.log.String(), disk.folder+" is full")
	})
	free()
	host.awaitLog(readyLine, 1)
}

// nats-server 2.15.3 deadlocks when a purge finds the disk full. This test can go with that fault.
func TestABrokerThatHangsOnAFullDiskIsOutlasted(t *testing.T) {
	t.Parallel()
	s, data := hostSite(t, "hinge", brisk...), newSource(1, 0)
	if s.disk == nil {
		outside.Missing(t, "the right to mount a file system")
	}
	s.feed(data, 2)
	other, err := s.js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "other", Subjects: []string{"other.*"}})
	must(t, err)
	for i := range 600 { // so many that the marks of their removal need another page of the disk
		_, err := s.js.Publish(t.Context(), fmt.Sprint("other.", i%2), nil)
		must(t, err)
	}
	s.quiet()()
	free := s.disk.fill(t)
	if other.Purge(t.Context(), jetstream.WithPurgeSubject("other.0")) == nil {
		t.Fatal("the purge has not failed")
	}
	var producer sync.WaitGroup
	producer.Go(func() { s.sendRows("train", data.rows(1000)) })
	s.awaitReadiness(s.host, http.StatusServiceUnavailable, s.disk.folder+" is full")
	free()
	s.host.awaitLog(readyLine, 2)
	producer.Wait()
	s.feed(data, 2)
	audit(s.finish()).expectNone(t)
}
