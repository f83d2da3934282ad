package stage

import (
	"context"
	"slices"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/internal/rowset"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/stage/internal/inbox"
	"github.com/hinge/hinge/stage/internal/outbox"
)

// A row on its own takes a model twice as long as a row among many, so small
// messages are scored together. These bounds keep all of them, and their
// outputs, within a few megabytes.
const (
	smallRows     = 32
	smallBytes    = 16 << 10 // decoded
	smallTogether = 128      // messages
)

// group is the rows of small messages that have the same columns.
type group struct {
	rows     model.Rows
	messages []int // whose they are
}

// scoreSmall scores the first messages, up to one that is not small or cannot be read.
func (s *scorer) scoreSmall(ctx context.Context, messages []inbox.Message, maxPayload int) []outbox.Output {
	messages = messages[:min(len(messages), smallTogether)]
	tables := make([]*arrowio.Table, 0, len(messages))
	small := s.decoder.within(smallRows, smallBytes)
	var groups []group
	for i := range messages {
		in, err := small.decode(messages[i].Subject, messages[i].Data)
		if err != nil {
			break
		}
		rows := in.Rows()
		at := slices.IndexFunc(groups, func(p group) bool { return sameColumns(p.rows, rows) })
		if at < 0 {
			at, groups = len(groups), append(groups, group{rows: rowset.EmptyLike(rows)})
		}
		rowset.Append(&groups[at].rows, rows)
		tables, groups[at].messages = append(tables, in), append(groups[at].messages, i)
	}

	m, outputs := s.predictor.models.current(), make([]outbox.Output, len(tables))
	cores.Each(len(groups), min(atOnce, cores.Count()), func(at int) {
		all, err := s.predictor.classify(ctx, m, groups[at].rows)
		if err != nil {
			return
		}
		first := 0
		for _, i := range groups[at].messages {
			in := tables[i]
			a := s.predictor.answer(in, predictionsOf(all, first, first+in.Len()))
			outputs[i], first = s.output(messages[i].Message, maxPayload, a), first+in.Len()
		}
	})
	return outputs
}

func sameColumns(a, b model.Rows) bool {
	return a.AbsentIsMissing == b.AbsentIsMissing && slices.EqualFunc(a.Columns, b.Columns, alike)
}

// alike reports whether a model would read two columns in the same way, and say the same of them.
func alike(a, b model.Column) bool {
	return rowset.Alike(a, b) && a.Type == b.Type &&
		a.Sparse == b.Sparse && a.FromZero == b.FromZero && a.Index == b.Index && a.Member == b.Member && (len(a.Texts) > 0) == (len(b.Texts) > 0)
}

// predictionsOf returns the predictions for the rows from lo up to hi.
func predictionsOf(all model.Predictions, lo, hi int) model.Predictions {
	p := all
	p.Class, p.Score, p.Probability, p.Status, p.Reasons = all.Class[lo:hi], all.Score[lo:hi], all.Probability[lo:hi], all.Status[lo:hi], nil
	if p.Value != nil {
		p.Value, p.Low, p.High = all.Value[lo:hi], all.Low[lo:hi], all.High[lo:hi]
	}
	if p.Effects != nil {
		p.Effects = all.Effects[lo:hi]
	}
	if p.Answers != nil {
		p.Answers, p.Version = all.Answers[lo:hi], 0
		if lo < hi && !slices.ContainsFunc(p.Answers, func(a model.Answer) bool { return a.Version != p.Answers[0].Version }) {
			p.Version = p.Answers[0].Version
		}
	}
	for i, status := range p.Status {
		if status == model.OK {
			continue
		}
		if p.Reasons == nil {
			p.Reasons = map[int]string{}
		}
		p.Reasons[i] = all.Reasons[lo+i]
	}
	return p
}
