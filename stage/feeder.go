package stage

import (
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/model"
)

// feeder passes messages to a learner, on the broker's clock, which a replay sees unchanged.
type feeder struct {
	learner  *model.Learner
	subjects configs.Subjects
	limits   model.Limits
	wait     time.Duration // labels.wait
}

// reads returns the subjects that the learner needs. With no labels.wait, a label is read to be rejected.
func (f feeder) reads() []string {
	if f.wait == 0 {
		return []string{f.subjects.Train, f.subjects.Labels}
	}
	return []string{f.subjects.Train, f.subjects.Labels, f.subjects.Score}
}

func (f feeder) feed(msg streams.Message) model.Report {
	table, err := arrowio.Decode(msg.Data, f.limits)
	switch toScore := server.SubjectMatchesFilter(msg.Subject, f.subjects.Score); {
	case err != nil && toScore:
		return model.Report{} // a scorer rejects it
	case err != nil:
		return model.Report{Refused: []model.Refusal{refusalOf(err)}}
	case toScore:
		return f.learner.Await(table.Rows(), msg.At())
	case server.SubjectMatchesFilter(msg.Subject, f.subjects.Labels):
		return f.learner.Label(table.Rows(), msg.At())
	}
	return f.learner.Learn(table.Rows(), msg.At())
}

// expire returns the labels that have found no row by the given time.
func (f feeder) expire(now time.Time) []model.UnmatchedLabel { return f.learner.Expire(now).Unmatched }
