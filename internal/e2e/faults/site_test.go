//go:build unix

package faults

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/roster"
)

const windowRows = 400

// brisk are settings under which failovers take a second or two.
var brisk = []string{
	"failover={lease: 1500ms, ack_wait: 2s, checkpoint: 1s}",
	"labels.wait=1h", "publish.vectors=5", fmt.Sprint("window.size=", windowRows),
}

// routing sends class 1 to a subject that also depends on which model answered.
const routing = "route={subject: 'alerts.{prediction}.{model_version}', only: [1]}"

// site is one stage: its broker, its workers, and the test's own connection, which no link carries.
type site struct {
	t        *testing.T
	nodes    []*node
	workers  []*worker
	settings []string
	config   configs.Config
	conn     *conn.Conn
	js       jetstream.JetStream
	archive  *archive

	mixesJSON bool // about half of the producers' messages are JSON

	host *worker // the one that embeds the only node, if any; it is not among the workers
	disk *disk   // of the host, if it can be filled

	sending    sync.RWMutex   // held against the producers
	input      []*conn.Stored // all that the input stream has ever held, as far as it was read
	inputsRead uint64         // the sequence up to which that is
	cuts       int            // times that it has lost its end
	changes    int64          // to its config
}

// newSite gives the stage an input stream of the user's own. So producers keep
// a long duplicate window, however short nats.duplicates is.
func newSite(t *testing.T, nodes []*node, settings ...string) *site {
	s := &site{t: t, nodes: nodes, settings: append([]string{"http.listen=127.0.0.1:0", fmt.Sprint("nats.replicas=", len(nodes))}, settings...)}
	var err error
	s.config, err = configs.Load("", slices.Concat(s.settings, []string{"nats.url=nats://" + strings.Join(s.addresses(), ",nats://")})...)
	must(t, err)
	s.conn, err = conn.Connect(s.config, conn.Options{})
	must(t, err)
	t.Cleanup(s.conn.Close)
	s.js = s.conn.JS
	inputs := jetstream.StreamConfig{
		Name: "inputs", Subjects: []string{"hinge.train", "hinge.score", "hinge.labels"}, Replicas: len(nodes), Duplicates: time.Hour, MaxBytes: 1 << 30,
	}
	insist(t, "creating the input stream", func() (jetstream.Stream, error) {
		stream, err := s.js.CreateStream(t.Context(), inputs)
		if _, words := conn.Refusal(err); strings.Contains(words, "duplicates") {
			inputs.Duplicates = 0 // the server's own limit
		}
		return stream, err
	})
	s.archive = keepArchive(t, s.conn, ledger.LayoutOf(s.config))
	return s
}

// smallSite is a brisk site with one node.
func smallSite(t *testing.T, settings ...string) *site {
	return newSite(t, []*node{startNode(t, "node", smallPayloads)}, slices.Concat(brisk, settings)...)
}

// hostSite is a site whose broker is embedded in a worker.
func hostSite(t *testing.T, program string, settings ...string) *site {
	disk, store, address := newDisk(t), t.TempDir(), freeAddress(t)
	if disk != nil {
		store = disk.folder
	}
	// The input stream must be there before the host makes one of its own.
	n := startServerOn(t, "nats-server", "first", store, address, "", "")
	s := newSite(t, []*node{n}, settings...)
	n.stop()
	args := []string{"run", "--set=nats.listen=" + address, "--set=nats.store=" + store}
	for _, setting := range s.settings {
		args = append(args, "--set", setting)
	}
	n.process = launch(t, "host", program, nil, args...)
	n.awaitLog(readyLine, 1)
	s.host, s.disk = &worker{process: n.process}, disk
	return s
}

func (s *site) addresses() (addresses []string) {
	for _, n := range s.nodes {
		addresses = append(addresses, n.address)
	}
	return addresses
}

// worker is `hinge run`, with links of its own to each node.
type worker struct {
	*process
	links links
}

const (
	readyLine    = `"msg":"ready"`
	trainingLine = `"msg":"training"`
)

// addWorker starts a worker and waits until it is ready. An extra is a config
// setting or, if it begins with FAULTS_, a variable. One of those can name another program.
func (s *site) addWorker(extras ...string) *worker {
	w := &worker{links: newLink(s.t, s.addresses()...)}
	program, args, env := "hinge", []string{"run"}, []string{"NATS_URL=" + w.links.urls()}
	for _, setting := range slices.Concat(s.settings, extras) {
		if path, ok := strings.CutPrefix(setting, programVariable+"="); ok {
			program = path
		} else if strings.HasPrefix(setting, "FAULTS_") {
			env = append(env, setting)
		} else {
			args = append(args, "--set", setting)
		}
	}
	w.process = launch(s.t, fmt.Sprint("worker", len(s.workers)), program, env, args...)
	w.awaitLog(readyLine, 1)
	s.workers = append(s.workers, w)
	return w
}

// logged is the part of a worker's log line that tests read.
type logged struct {
	Time time.Time
	HTTP string
}

// last returns the latest log line that holds a text, or the zero value.
func (w *worker) last(text string) (line logged) {
	for _, raw := range slices.Backward(strings.Split(w.log.String(), "\n")) {
		if strings.Contains(raw, text) && json.Unmarshal([]byte(raw), &line) == nil {
			break
		}
	}
	return line
}

// trainer returns the worker that last began to train.
func (s *site) trainer() *worker {
	return slices.MaxFunc(s.workers, func(a, b *worker) int { return a.last(trainingLine).Time.Compare(b.last(trainingLine).Time) })
}

// training returns the active trainer's account of itself.
func (s *site) training() (state roster.Trainer) {
	s.t.Helper()
	eventually(s.t, "a trainer answers", func() bool {
		workers, _ := roster.Ask(s.t.Context(), s.conn, "hinge", func(w roster.Worker) bool { return w.Trainer != nil })
		if len(workers) == 0 || workers[0].Trainer == nil {
			return false
		}
		state = *workers[0].Trainer
		return true
	})
	return state
}

func (s *site) inputStream() jetstream.Stream {
	s.t.Helper()
	return insist(s.t, "finding the input stream", func() (jetstream.Stream, error) { return s.js.Stream(s.t.Context(), "inputs") })
}

// read returns what a stream holds on a subject, in order.
func (s *site) read(stream, subject string) []*conn.Stored {
	s.t.Helper()
	return s.readAfter(stream, subject, 0)
}

func (s *site) readAfter(stream, subject string, seq uint64) (messages []*conn.Stored) {
	s.t.Helper()
	for {
		m := insist(s.t, "reading "+stream, func() (*conn.Stored, error) { return s.conn.After(s.t.Context(), stream, subject, seq) })
		if m == nil {
			return messages
		}
		messages, seq = append(messages, m), m.Seq
	}
}

// newest returns the last message on one of hinge's outputs, or an empty one.
func (s *site) newest(output string) *conn.Stored {
	s.t.Helper()
	stream := map[string]string{"predictions": "hinge_outputs", "rejected": "hinge_outputs", "summaries": "hinge_reports"}[output]
	if m := insist(s.t, "reading "+output, func() (*conn.Stored, error) { return s.conn.Last(s.t.Context(), stream, "hinge."+output) }); m != nil {
		return m
	}
	return new(conn.Stored)
}

// scorers returns the state of the consumer that the scorers share.
func (s *site) scorers() *jetstream.ConsumerInfo {
	s.t.Helper()
	return insist(s.t, "finding the scorers' consumer", func() (*jetstream.ConsumerInfo, error) {
		inputs := s.inputStream()
		found := ""
		for name := range inputs.ConsumerNames(s.t.Context()).Name() {
			if strings.HasPrefix(name, "hinge_scorers_") {
				found = max(found, name) // the newest
			}
		}
		consumer, err := inputs.Consumer(s.t.Context(), found)
		if err != nil {
			return nil, err
		}
		return consumer.CachedInfo(), nil
	})
}

// send stores a message once, through any outage. It may be called from any goroutine.
func (s *site) send(to string, payload []byte) {
	s.sending.RLock()
	defer s.sending.RUnlock()
	id := jetstream.WithMsgID(nats.NewInbox())
	if err := s.conn.Retry(s.t.Context(), "sending", func() error {
		_, err := s.js.Publish(s.t.Context(), "hinge."+to, payload, id)
		return err
	}); err != nil && s.t.Context().Err() == nil {
		s.t.Errorf("sending to %s: %v", to, err)
	}
}

// awaitModel waits for the summary of a model that has learned so many rows.
func (s *site) awaitModel(rows int) {
	s.t.Helper()
	eventually(s.t, fmt.Sprintf("a model has learned %d rows", rows), func() bool {
		m := s.newest("summaries")
		return m.Seq > 0 && decode[summary](s.t, m.Data)[0].RowsSeen >= rows
	})
}

// awaitScored waits until the scorers have acked all there is.
func (s *site) awaitScored() {
	s.t.Helper()
	eventually(s.t, "all is scored", func() bool {
		info := s.scorers()
		return info.NumPending == 0 && info.NumAckPending == 0
	})
}
