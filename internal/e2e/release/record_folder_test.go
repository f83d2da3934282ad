package release

import (
	"bytes"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
)

// recordFolder runs a stage twice on one folder. The first run ends cleanly, so
// it leaves the last checkpoint. The second makes none, and is killed.
func (r release) recordFolder(t *testing.T) {
	folder := t.TempDir()
	stage := killedStage{
		Sets: []string{
			"columns.features=[x, y, colour, embedding]", "window.size=150", tight,
			"labels.wait=1752000h", // two centuries, since waiting goes by the broker's clock
			"nats.duplicates=10s",  // over by the time of any test, so that today's runs are like those of later years
			"failover.ack_wait=2s",
			"failover.checkpoint=1h",
		},
		Next: []delivery{
			{"labels", mixed(130, 140)}, // of rows that wait in the checkpoint, but for the unusable row 137
			{"labels", mixed(230, 270)}, // of rows that wait in the replayed input
			{"score", mixed(150, 160)},  // for labels that wait in the checkpoint
			{"train", mixed(300, 330)},
		},
		// The rows up to 330, less the ten from 140 that go on waiting, and the two unusable.
		RowsSeen: 330 - 10 - 2,
	}
	r.runToCheckpoint(t, folder, &stage)
	r.runToKill(t, folder, &stage)
	r.pack(t, folder)
	r.write(t, "folder/stage.json", toJSON(t, stage))

	c := connect(t, startBroker(t, &server.Options{}, r.unpack(t)).ClientURL())
	if info := c.scorers(); info.NumAckPending == 0 || info.NumPending == 0 {
		t.Fatalf("the folder has %d unacked messages and %d unscored; it needs some of each", info.NumAckPending, info.NumPending)
	}
}

func (r release) runToCheckpoint(t *testing.T, folder string, stage *killedStage) {
	w := startWorker(t, stage.Sets, "nats.store="+folder)
	c := connect(t, w.broker)
	for _, rows := range []span{mixed(0, 40), mixed(40, 80), mixed(80, 110)} {
		r.deliver(c, delivery{"train", rows})
		w.await("a model", c.allLearned)
	}
	stage.Pinned = w.history()[1].Version
	w.hinge("model", "pin", strconv.FormatUint(stage.Pinned, 10))
	w.hinge("model", "put", r.path("models/probabilities/model"))
	history := w.history()
	stage.Uploaded = history[len(history)-1].Version

	c.send("train", junk)
	r.deliver(c, delivery{"score", mixed(110, 150)}, delivery{"labels", mixed(110, 120)}, delivery{"labels", mixed(150, 160)})
	w.await("the input", func() bool { return c.allLearned() && c.allScored() })
	w.stop()
}

// runToKill scores in a process of its own, so that its acks can be lost and it can die first.
func (r release) runToKill(t *testing.T, folder string, stage *killedStage) {
	host := startWorker(t, stage.Sets, "nats.store="+folder, "roles=train")
	c := connect(t, host.broker)
	// As retention would, remove the first training rows. Only the checkpoint has them now.
	firstScored := c.messages(inputs, "score")[0].Sequence
	must(t, c.stream(inputs).Purge(t.Context(), jetstream.WithPurgeSequence(firstScored)))

	scorer := startWorker(t, stage.Sets, "nats.url="+host.broker, "roles=score")
	c.send("train", junk)
	r.deliver(c,
		delivery{"train", mixed(160, 220)}, delivery{"labels", mixed(120, 130)},
		delivery{"train", mixed(270, 300)}, // with the unusable row 274
		delivery{"score", mixed(220, 240)}, delivery{"labels", mixed(220, 230)})
	host.await("the input", func() bool { return c.allLearned() && c.allScored() })
	scorer.stop()

	scorer = startWorker(t, stage.Sets, "nats.url="+loseAcks(t, host.broker), "roles=score")
	rejected := c.send("score", junk)
	predicted := c.send("score", encode(t, r.table(t, mixed(240, 250))))
	scorer.await("outputs that are not acked", func() bool {
		stored := func(subject string, source uint64) bool {
			return slices.ContainsFunc(c.messages(outputs, subject), func(m *jetstream.RawStreamMsg) bool { return sourceOf(t, m) == source })
		}
		return stored("rejected", rejected) && stored("predictions", predicted)
	})
	scorer.kill()
	host.await("the dead scorer's pull to end", func() bool { return c.scorers().NumWaiting == 0 })

	r.deliver(c, delivery{"score", mixed(250, 260)}, delivery{"score", mixed(260, 270)})
	c.send("score", junk)
	host.await("the input", c.allLearned)
	history := host.history()
	stage.Newest = history[len(history)-1].Version
	time.Sleep(time.Second) // the broker writes a consumer's state a moment late, and gives no sign
	host.kill()
}

// loseAcks returns the URL of a way to a broker on which acks go astray.
func loseAcks(t *testing.T, broker string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	far, err := net.Dial("tcp", strings.TrimPrefix(broker, "nats://"))
	must(t, err)
	go func() {
		defer far.Close()
		near, err := listener.Accept()
		if err != nil {
			return
		}
		defer near.Close()
		go io.Copy(near, far) //nolint:errcheck // it ends with the connection
		buffer := make([]byte, 1<<16)
		for n, err := near.Read(buffer); err == nil; n, err = near.Read(buffer) {
			_, _ = far.Write(bytes.ReplaceAll(buffer[:n], []byte("PUB $JS.ACK."), []byte("PUB lost."))) // as above
		}
	}()
	return "nats://" + listener.Addr().String()
}
