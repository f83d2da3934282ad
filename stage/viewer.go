package stage

import (
	"context"
	"math"
	"slices"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/roster"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/stage/internal/dashboard"
)

const (
	shownRejects = 8
	shownPoints  = 200
)

// viewer gathers what the page shows, when the page asks. Most of it comes from
// the broker, so any worker can show it. If a read fails, the last answer stands.
type viewer struct {
	*worker
	history    []dashboard.Point
	historyAt  ledger.Head
	rejects    []dashboard.Reject
	lastReject uint64 // its sequence
}

func (v *viewer) snapshot(ctx context.Context) dashboard.Snapshot {
	status := v.status()
	s := dashboard.Snapshot{Name: v.config.Name, Role: status.Activity, NotReady: status.NotReady}
	if !v.running.Load() {
		return s
	}
	head, _ := v.models.watch()
	s.Model = v.models.serving.Load()
	s.Newest, s.Pinned = head.Versions()
	if status.Scorer != nil {
		s.Scored, s.ScoreLag = status.Scorer.Rows, status.Scorer.Lag
	}
	if v.conn.NATS.IsConnected() {
		v.askOthers(ctx, &status, &s)
		v.readHistory(ctx, head)
		v.readRejects(ctx)
	}
	if t := status.Trainer; t != nil {
		s.Trainer, s.TrainLag = &t.Learner, t.Lag
	}
	s.History, s.Rejects = v.history, v.rejects
	return s
}

// askOthers fills in the roles that this worker is not playing.
func (v *viewer) askOthers(ctx context.Context, own *roster.Worker, s *dashboard.Snapshot) {
	if own.Trainer != nil && own.Scorer != nil {
		return
	}
	_, _ = roster.Ask(ctx, v.conn, v.config.Name, func(other roster.Worker) bool {
		if own.Trainer == nil {
			own.Trainer = other.Trainer
		}
		if own.Scorer == nil && other.Scorer != nil {
			own.Scorer, s.ScoreLag = other.Scorer, other.Scorer.Lag
		}
		return own.Trainer != nil && own.Scorer != nil
	})
}

func (v *viewer) readHistory(ctx context.Context, head ledger.Head) {
	if !head.After(v.historyAt) {
		return
	}
	history, err := v.ledger.List(ctx)
	if err != nil {
		return
	}
	// An uploaded model was judged on other data, and so was one from before a reset.
	history = slices.DeleteFunc(history, func(m ledger.Manifest) bool {
		return m.Uploaded || m.Position.Created < head.Start.Created || m.Position.SameStream(head.Start) && m.Position.Seq <= head.Start.Seq
	})
	figure := func(x *float64) float64 {
		if x == nil {
			return math.NaN()
		}
		return *x
	}
	points := make([]dashboard.Point, min(len(history), shownPoints))
	for i := range points {
		m := history[(i+1)*len(history)/len(points)-1]
		points[i] = dashboard.Point{At: m.At, Version: m.Version, Accuracy: figure(m.Accuracy), Majority: figure(m.Majority), Repeat: figure(m.Repeat)}
	}
	v.history, v.historyAt = points, head
}

func (v *viewer) readRejects(ctx context.Context) {
	stream := v.streams.Holder(v.subjects.Rejected)
	last, err := v.conn.Last(ctx, stream.Config.Name, v.subjects.Rejected)
	if err != nil || last == nil || last.Seq == v.lastReject {
		return
	}
	var rejects []dashboard.Reject
	for _, seq := range slices.Backward(v.lastSequences(ctx, streams.At(stream, last.Seq))) {
		stored, err := v.conn.After(ctx, stream.Config.Name, v.subjects.Rejected, seq-1)
		if err != nil {
			return
		}
		if reject, ok := v.decodeReject(stored); ok {
			rejects = append(rejects, reject)
		}
	}
	v.rejects, v.lastReject = rejects, last.Seq
}

// lastSequences finds the last few rejects. They lie among the predictions, and
// a stream is read only forwards, so it starts ever further back.
func (v *viewer) lastSequences(ctx context.Context, last streams.Position) []uint64 {
	found := []uint64{last.Seq}
	for back, from := uint64(shownRejects), last; len(found) < shownRejects && from.Seq > 0; back *= 16 {
		from.Seq = last.Seq - min(back, last.Seq)
		reader := streams.NewReader(v.conn, streams.Query{
			Stream: streams.Named(last.Stream), Subjects: []string{v.subjects.Rejected}, After: from, HeadersOnly: true,
		})
		var more []uint64
		if reader.Drain(ctx, func(m streams.Message) { more = append(more[max(len(more)+1-shownRejects, 0):], m.Position.Seq) }) != nil {
			break
		}
		found = more
	}
	return found
}

// decodeReject passes over whatever else someone has published on the subject.
func (v *viewer) decodeReject(stored *conn.Stored) (dashboard.Reject, bool) {
	if stored == nil {
		return dashboard.Reject{}, false
	}
	table, err := arrowio.Decode(stored.Data, model.DefaultSpec().Limits)
	if err != nil || table.Len() == 0 {
		return dashboard.Reject{}, false
	}
	reject := dashboard.Reject{At: stored.At}
	texts := map[string]*string{"subject": &reject.Subject, "code": &reject.Code, "reason": &reject.Reason}
	for _, c := range table.Rows().Columns {
		switch {
		case c.Kind == model.Text && texts[c.Name] != nil:
			*texts[c.Name] = c.Texts[0]
		case c.Kind == model.Int && c.Name == "sequence":
			reject.Sequence = uint64(c.Ints[0])
		case c.Name == "rows":
			reject.Rows = c.Width
		}
	}
	return reject, reject.Code != ""
}
