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
	"github.com/hinge/hinge/internal/nats/verdict"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/stage/internal/dashboard"
)

const (
	shownRejects = 8
	shownPoints  = 200
)

// page gathers what the page shows, when the page asks. Most of it comes from
// the broker, so any worker can show it. If a read fails, the last answer stands.
type page struct {
	stage    string
	rejected string // the subject
	monitor  *monitor
	backend  backend

	history    []dashboard.Point
	historyAt  ledger.Head
	rejects    []dashboard.Reject
	lastReject uint64 // its sequence
}

// Snapshot is the whole of what the dashboard knows of a worker.
func (p *page) Snapshot(ctx context.Context) dashboard.Snapshot {
	status := p.monitor.status()
	s := dashboard.Snapshot{Name: p.stage, Role: status.Activity, NotReady: status.NotReady, Findings: shownFindings(p.monitor.verdict())}
	r := p.monitor.running.Load()
	if r == nil {
		return s
	}
	p.backend = r.backend
	head, _ := p.backend.models.watch()
	s.Model = p.backend.models.serving.Load()
	s.Newest, s.Pinned = head.Versions()
	if status.Scorer != nil {
		s.Scored, s.ScoreLag = status.Scorer.Rows, status.Scorer.Lag
	}
	if p.backend.conn.NATS.IsConnected() {
		p.askOthers(ctx, &status, &s)
		p.readHistory(ctx, head)
		p.readRejects(ctx)
	}
	s.ScorerAnswers = status.Scorer != nil
	if t := status.Trainer; t != nil {
		s.Trainer, s.TrainLag = &t.Learner, t.Lag
	}
	s.History, s.Rejects = p.history, p.rejects
	return s
}

var shownLevels = map[verdict.Level]dashboard.Level{
	verdict.Failing: dashboard.Bad, verdict.Warning: dashboard.Warn, verdict.Unknown: dashboard.Wait, verdict.OK: dashboard.Note,
}

func shownFindings(v verdict.Verdict) (shown []dashboard.Finding) {
	if v.Level == verdict.OK {
		shown = append(shown, dashboard.Finding{Level: dashboard.Good, Headline: "The model is healthy", Detail: v.Health})
	}
	for _, found := range slices.Concat(v.Findings, v.Notes) {
		shown = append(shown, dashboard.Finding{Level: shownLevels[found.Level], Headline: found.Headline, Detail: found.Detail})
	}
	return shown
}

// askOthers fills in the roles that this worker is not playing.
func (p *page) askOthers(ctx context.Context, own *roster.Worker, s *dashboard.Snapshot) {
	if own.Trainer != nil && own.Scorer != nil {
		return
	}
	_, _ = roster.Ask(ctx, p.backend.conn, p.stage, func(other roster.Worker) bool {
		if own.Trainer == nil {
			own.Trainer = other.Trainer
		}
		if own.Scorer == nil && other.Scorer != nil {
			own.Scorer, s.ScoreLag = other.Scorer, other.Scorer.Lag
		}
		return own.Trainer != nil && own.Scorer != nil
	})
}

func (p *page) readHistory(ctx context.Context, head ledger.Head) {
	if !head.After(p.historyAt) {
		return
	}
	history, err := p.backend.ledger.List(ctx)
	if err != nil {
		return
	}
	// An uploaded model was judged on other data, and so was one from before a reset.
	history = slices.DeleteFunc(history, func(m ledger.Manifest) bool {
		return m.Uploaded || !m.Position.After(head.Start)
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
		points[i] = dashboard.Point{At: m.At, Version: m.Version, Accuracy: figure(m.Accuracy), Majority: figure(m.Majority), Repeat: figure(m.Repeat), RowsSeen: m.RowsSeen}
		for _, member := range m.Members {
			points[i].Members = append(points[i].Members, dashboard.Member{Name: member.Name, Weight: float64(member.Weight), Rows: member.Rows})
		}
	}
	p.history, p.historyAt = points, head
}

func (p *page) readRejects(ctx context.Context) {
	stream := p.backend.streams.StreamFor(p.rejected)
	last, err := p.backend.conn.Last(ctx, stream.Config.Name, p.rejected)
	if err != nil || last == nil || last.Seq == p.lastReject {
		return
	}
	var rejects []dashboard.Reject
	for _, seq := range slices.Backward(p.lastSequences(ctx, streams.Position{Stream: stream.Config.Name, Seq: last.Seq, Time: last.At.UnixNano()})) {
		stored, err := p.backend.conn.After(ctx, stream.Config.Name, p.rejected, seq-1)
		if err != nil {
			return
		}
		if reject, ok := decodeReject(stored); ok {
			rejects = append(rejects, reject)
		}
	}
	p.rejects, p.lastReject = rejects, last.Seq
}

// lastSequences finds the last few rejects. They lie among the predictions, and
// a stream is read only forwards, so it starts ever further back.
func (p *page) lastSequences(ctx context.Context, last streams.Position) []uint64 {
	found := []uint64{last.Seq}
	for back, from := uint64(shownRejects), last; len(found) < shownRejects && from.Seq > 0; back *= 16 {
		from.Seq = last.Seq - min(back, last.Seq)
		reader := streams.NewReader(p.backend.conn, streams.Query{
			Stream: streams.Named(last.Stream), Subjects: []string{p.rejected}, After: from, HeadersOnly: true,
		})
		var more []uint64
		err := reader.Drain(ctx, func(m streams.Message) { more = append(more[max(len(more)+1-shownRejects, 0):], m.Position.Seq) })
		reader.Close()
		if err != nil {
			break
		}
		found = more
	}
	return found
}

// decodeReject passes over whatever else someone has published on the subject.
func decodeReject(stored *conn.Stored) (dashboard.Reject, bool) {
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
