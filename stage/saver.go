package stage

import (
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/streams"
)

const (
	// checkpointRate is the bytes a second that checkpoints may take, beyond as many as come in.
	checkpointRate = 400 << 10
	// maxReplay is the learning that a successor may have to repeat. With the lease, it bounds a take-over.
	maxReplay = 2 * time.Second
	// replayedAtOnce partitions may each take that long. More share it.
	replayedAtOnce = 4
	// retentionShare of what the input stream keeps may pass between checkpoints.
	retentionShare = 0.25
	// hurriedEvery is the least time between checkpoints that retention has hurried.
	hurriedEvery = time.Second
)

// saver decides when a trainer writes a checkpoint, and writes it.
type saver struct {
	course    course
	maxReplay time.Duration
	interval  time.Duration
	inputs    func() *jetstream.StreamInfo
	budget    budget

	saved   streams.Position
	savedAt time.Time
	unsaved bool          // the learner has changed since
	replay  time.Duration // what learning the input since has taken
}

// newSaver carries on from the checkpoint that the learner came from, if any.
func newSaver(c course, partitions int, from *ledger.Checkpoint, interval time.Duration, inputs func() *jetstream.StreamInfo) *saver {
	s := &saver{
		course: c, maxReplay: maxReplay / time.Duration(max(partitions/replayedAtOnce, 1)), interval: interval, inputs: inputs,
		budget: budget{rate: checkpointRate, shares: partitions}, unsaved: from == nil,
	}
	if from != nil {
		s.saved, s.savedAt = from.Position, time.Now()
	}
	return s
}

// changed takes note that the learner differs from the last checkpoint.
func (s *saver) changed() { s.unsaved = true }

// took takes note of a message that was learned, and of the time that it took.
func (s *saver) took(bytes int, learning time.Duration) {
	s.budget.earn(bytes)
	s.unsaved, s.replay = true, s.replay+learning
}

// until returns how long until a checkpoint at a position is due.
func (s *saver) until(at streams.Position) time.Duration {
	if at == s.saved && (!s.unsaved || at == streams.Position{}) {
		return never
	}
	since := time.Since(s.savedAt)
	switch {
	case s.retained(at, since) > retentionShare:
		return min(s.interval, hurriedEvery) - since
	case !s.unsaved || s.replay > s.maxReplay:
		return s.interval - since
	}
	return max(s.interval-since, s.budget.wait())
}

// retained returns the input since the last checkpoint as a share of what its stream keeps.
func (s *saver) retained(at streams.Position, since time.Duration) (share float64) {
	stream := s.inputs()
	messages := float64(at.Seq - min(s.saved.Seq, at.Seq))
	if messages == 0 {
		return 0
	}
	if limit := stream.Config.MaxAge; limit > 0 {
		share = since.Seconds() / limit.Seconds()
	}
	if limit := stream.Config.MaxMsgs; limit > 0 {
		share = max(share, messages/float64(limit))
	}
	if limit := stream.Config.MaxBytes; limit > 0 && stream.State.Msgs > 0 {
		share = max(share, messages*float64(stream.State.Bytes)/float64(stream.State.Msgs)/float64(limit))
	}
	return share
}

// save writes the record, and the learner too if it has changed.
func (s *saver) save(life lifetime, record ledger.Checkpoint) error {
	written, err := s.course.save(life, record, s.unsaved)
	if err != nil {
		return err
	}
	if written > 0 {
		s.budget.spend(written)
	}
	s.saved, s.savedAt, s.unsaved, s.replay = record.Position, time.Now(), false, 0
	return nil
}
