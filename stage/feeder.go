package stage

import (
	"context"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/model"
)

// input is one of the subjects that a trainer reads.
type input int

const (
	toTrain input = iota
	toScore
	toLabels
)

// feeder passes messages to a learner, on the broker's clock, which a replay sees unchanged.
type feeder struct {
	learner   course
	subjects  configs.Subjects
	key       string // the column
	partition int
	wait      time.Duration // labels.wait
	scored    bool          // it learns from score
	rounds    int           // of relevance, that one message may cause

	decoders  [3]decoder // by input
	decodings *decodings // nil with one partition
}

func newFeeder(config configs.Config, learner course, shared *decodings, partition int) feeder {
	s := config.ResolvedSubjects()
	return feeder{
		learner: learner, subjects: s, key: config.Columns.Key, partition: partition, wait: config.Labels.Wait, scored: config.LearnsScored(), rounds: roundsOf(config.Spec, learner.State().Members),
		decoders:  [...]decoder{toTrain: newDecoder(config.Spec, s.Train), toScore: newDecoder(config.Spec, s.Score), toLabels: newDecoder(config.Spec, s.Labels)},
		decodings: shared,
	}
}

// reads returns the subjects that the learner needs. With no labels.wait, a label is read to revise a row, or to be rejected.
func (f *feeder) reads() []string {
	if !f.scored {
		return []string{f.subjects.Train, f.subjects.Labels}
	}
	return []string{f.subjects.Train, f.subjects.Labels, f.subjects.Score}
}

// feed fails only with errRoundLeft, after which the learner is lost.
func (f *feeder) feed(ctx context.Context, msg streams.Message) (model.Report, error) {
	if f.rounds == 0 {
		return f.take(msg), nil
	}
	var report model.Report
	if err := awaitRounds(ctx, func() { report = f.take(msg) }); err != nil {
		return model.Report{}, err
	}
	return report, nil
}

func (f *feeder) take(msg streams.Message) model.Report {
	to := toTrain
	if server.SubjectMatchesFilter(msg.Subject, f.subjects.Score) {
		to = toScore
	} else if server.SubjectMatchesFilter(msg.Subject, f.subjects.Labels) {
		to = toLabels
	}
	switch d := f.decodings.of(msg.Position, func(d *decoded) { d.read(f.decoders[to], msg, f.key) }); {
	case d.err == nil:
		return f.learner.take(to, d, msg.At())
	case to == toScore || f.partition > 0:
		return model.Report{} // a scorer rejects it, or partition 0
	default:
		return model.Report{Refused: []model.Refusal{refusalOf(d.err)}}
	}
}
