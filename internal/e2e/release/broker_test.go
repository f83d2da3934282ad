package release

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/model"
)

// The streams of a stage with the default name.
const (
	inputs  = "hinge_inputs"
	outputs = "hinge_outputs"
	reports = "hinge_reports"
)

// junk is a message in no format.
var junk = []byte("junk")

// startBroker runs a NATS server on a folder, with no worker, until the test ends.
func startBroker(t *testing.T, options *server.Options, folder string) *server.Server {
	t.Helper()
	options.Host, options.Port, options.NoSigs = "127.0.0.1", server.RANDOM_PORT, true
	options.JetStream, options.StoreDir = true, folder
	options.JetStreamMaxStore, options.JetStreamMaxMemory = 1<<40, 1<<30 // whatever the disk has free
	s, err := server.NewServer(options)
	must(t, err)
	s.Start()
	t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	if !s.ReadyForConnections(patience) {
		t.Fatal("the broker did not start")
	}
	return s
}

// client is a user's own program.
type client struct {
	t    *testing.T
	conn *nats.Conn
	js   jetstream.JetStream
}

func connect(t *testing.T, url string) client {
	t.Helper()
	conn, err := nats.Connect(url, nats.Timeout(patience), nats.NoReconnect())
	must(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(patience))
	must(t, err)
	return client{t, conn, js}
}

// send stores a message on train, score or labels, and returns its sequence.
func (c client) send(to string, payload []byte) uint64 {
	c.t.Helper()
	ack, err := c.js.Publish(c.t.Context(), "hinge."+to, payload)
	must(c.t, err)
	return ack.Sequence
}

func (c client) request(msg *nats.Msg) *nats.Msg {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	reply, err := c.conn.RequestMsgWithContext(ctx, msg)
	must(c.t, err)
	return reply
}

func (c client) stream(name string) jetstream.Stream {
	c.t.Helper()
	stream, err := c.js.Stream(c.t.Context(), name)
	must(c.t, err)
	return stream
}

// messages returns what a stream holds on one of the stage's subjects, oldest first.
func (c client) messages(streamName, subject string) (list []*jetstream.RawStreamMsg) {
	c.t.Helper()
	stream := c.stream(streamName)
	state := stream.CachedInfo().State
	for seq := max(state.FirstSeq, 1); seq <= state.LastSeq; seq++ {
		msg, err := stream.GetMsg(c.t.Context(), seq)
		must(c.t, err)
		if msg.Subject == "hinge."+subject {
			list = append(list, msg)
		}
	}
	return list
}

// scorers describes the consumer that the scorers share.
func (c client) scorers() (found *jetstream.ConsumerInfo) {
	c.t.Helper()
	list := c.stream(inputs).ListConsumers(c.t.Context())
	for info := range list.Info() {
		if strings.HasPrefix(info.Name, "hinge_scorers_") {
			if found != nil {
				c.t.Fatalf("the scorers have two consumers, %s and %s", found.Name, info.Name)
			}
			found = info
		}
	}
	must(c.t, list.Err())
	if found == nil {
		c.t.Fatal("the scorers have no consumer")
	}
	return found
}

func (c client) allScored() bool {
	info := c.scorers()
	return info.NumPending == 0 && info.NumAckPending == 0
}

// training is the trainer's part of a worker's status.
type training struct {
	Sequence uint64
	Learner  model.State
}

// trainer is nil unless the first worker to answer is training.
func (c client) trainer() *training {
	c.t.Helper()
	return fromJSON[struct{ Trainer *training }](c.t, c.request(nats.NewMsg("$HINGE.hinge.status")).Data).Trainer
}

// summary is a row of the summaries subject.
type summary struct {
	Version  uint64 `json:"model_version"`
	RowsSeen int64  `json:"rows_seen"`
}

// summaries returns the first row of each message on summaries.
func (c client) summaries() (list []summary) {
	c.t.Helper()
	for _, msg := range c.messages(reports, "summaries") {
		list = append(list, fromJSON[summary](c.t, rowsOf(c.t, msg.Data)[0]))
	}
	return list
}

// allLearned reports whether the trainer has read all the input, and published the model of it.
func (c client) allLearned() bool {
	trainer, summaries := c.trainer(), c.summaries()
	return trainer != nil && trainer.Sequence == c.stream(inputs).CachedInfo().State.LastSeq &&
		len(summaries) > 0 && summaries[len(summaries)-1].RowsSeen == trainer.Learner.RowsSeen
}

// reject is a row of the rejected subject, but for its prose and payload.
type reject struct {
	Subject  string
	Sequence uint64
	Code     string
	Rows     []int
}

func (c client) rejects() (list []reject) {
	c.t.Helper()
	for _, msg := range c.messages(outputs, "rejected") {
		for _, row := range rowsOf(c.t, msg.Data) {
			list = append(list, fromJSON[reject](c.t, row))
		}
	}
	return list
}

func rowsOf(t *testing.T, payload []byte) []json.RawMessage {
	t.Helper()
	table, err := arrowio.Decode(payload, model.DefaultSpec().Limits)
	must(t, err)
	return jsonRows(t, table)
}

// sourceOf returns the sequence of the input behind an output.
func sourceOf(t *testing.T, msg *jetstream.RawStreamMsg) uint64 {
	t.Helper()
	seq, err := strconv.ParseUint(strings.TrimPrefix(msg.Header.Get("Hinge-Source"), inputs+":"), 10, 64)
	must(t, err)
	return seq
}
