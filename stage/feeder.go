package stage

import (
	"context"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/model"
)

// feeder passes messages to a learner, on the broker's clock, which a replay sees unchanged.
type feeder struct {
	learner  *model.Learner
	subjects configs.Subjects
	wait     time.Duration // labels.wait
	rounds   int           // of relevance, that one message may cause

	train, score, labels decoder
}

func newFeeder(config configs.Config, learner *model.Learner) feeder {
	s := config.ResolvedSubjects()
	return feeder{
		learner: learner, subjects: s, wait: config.Labels.Wait, rounds: roundsOf(config.Spec, learner.State().Members),
		train: newDecoder(config.Spec, s.Train), score: newDecoder(config.Spec, s.Score), labels: newDecoder(config.Spec, s.Labels),
	}
}

// reads returns the subjects that the learner needs. With no labels.wait, a label is read to revise a row, or to be rejected.
func (f feeder) reads() []string {
	if f.wait == 0 {
		return []string{f.subjects.Train, f.subjects.Labels}
	}
	return []string{f.subjects.Train, f.subjects.Labels, f.subjects.Score}
}

// feed fails only with errRoundLeft, after which the learner is lost.
func (f feeder) feed(ctx context.Context, msg streams.Message) (model.Report, error) {
	if f.rounds == 0 {
		return f.take(msg), nil
	}
	var report model.Report
	if err := awaitRounds(ctx, func() { report = f.take(msg) }); err != nil {
		return model.Report{}, err
	}
	return report, nil
}

func (f feeder) take(msg streams.Message) model.Report {
	input, take := f.train, f.learner.Learn
	toScore := server.SubjectMatchesFilter(msg.Subject, f.subjects.Score)
	if toScore {
		input, take = f.score, f.learner.Await
	} else if server.SubjectMatchesFilter(msg.Subject, f.subjects.Labels) {
		input, take = f.labels, f.learner.Label
	}
	switch table, err := input.decode(msg.Subject, msg.Data); {
	case err == nil:
		return take(table.Rows(), msg.At())
	case toScore:
		return model.Report{} // a scorer rejects it
	default:
		return model.Report{Refused: []model.Refusal{refusalOf(err)}}
	}
}

// expire returns the labels that have found no row by the given time.
func (f feeder) expire(now time.Time) []model.UnmatchedLabel { return f.learner.Expire(now).Unmatched }
