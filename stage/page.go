package stage

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/roster"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/internal/nats/verdict"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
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
	task     solver.Task
	rejected string // the subject
	monitor  *monitor
	backend  backend

	history    []dashboard.Point
	historyAt  []ledger.Head
	nextList   time.Time // a fleet's history is long, and always changing
	rejects    []dashboard.Reject
	lastReject uint64 // its sequence
}

// Snapshot is the whole of what the dashboard knows of a worker.
func (p *page) Snapshot(ctx context.Context) dashboard.Snapshot {
	status := p.monitor.status()
	s := dashboard.Snapshot{Name: p.stage, Task: p.task, Role: status.Activity, NotReady: status.NotReady, Findings: shownFindings(p.monitor.verdict())}
	r := p.monitor.running.Load()
	if r == nil {
		return s
	}
	p.backend = r.backend
	heads := r.currentHeads()
	s.Key, s.Model = r.ledgers.Layout().Key, r.serving.current()
	s.Newest, s.Pinned = verdict.Newest(heads).Versions()
	if status.Scorer != nil {
		s.Scored, s.ScoreLag = status.Scorer.Rows, status.Scorer.Lag
	}
	if p.backend.conn.NATS.IsConnected() {
		p.askOthers(ctx, &status, &s)
		p.readHistory(ctx, heads)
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
	trainers, partitions := []roster.Worker{*own}, len(own.Partitions)
	hasAll := func() bool {
		return own.Scorer != nil && own.Trainer != nil && (p.backend.fleet == nil || partitions >= len(p.backend.ledgers))
	}
	if hasAll() {
		return
	}
	_, _ = roster.Ask(ctx, p.backend.conn, p.stage, func(other roster.Worker) bool {
		if other.ID != own.ID && other.Trainer != nil {
			trainers, partitions = append(trainers, other), partitions+len(other.Partitions)
			own.Trainer = roster.Trainers(trainers)
		}
		if own.Scorer == nil && other.Scorer != nil {
			own.Scorer, s.ScoreLag = other.Scorer, other.Scorer.Lag
		}
		return hasAll()
	})
}

func (p *page) readHistory(ctx context.Context, heads []ledger.Head) {
	began := time.Now()
	if began.Before(p.nextList) || slices.EqualFunc(heads, p.historyAt, func(now, then ledger.Head) bool { return !now.After(then) }) {
		return
	}
	history, err := p.backend.ledgers.List(ctx)
	if p.nextList = time.Now().Add(10 * time.Since(began)); err != nil {
		return
	}
	layout := p.backend.ledgers.Layout()
	// An uploaded model was judged on other data, and so was one from before a reset.
	history = slices.DeleteFunc(history, func(m ledger.Manifest) bool {
		return m.Uploaded || m.Task != p.task || !m.Position.After(heads[layout.PartitionOf(m.Version)].Start)
	})
	points, latest, seen := make([]dashboard.Point, min(len(history), shownPoints)), make([]ledger.Facts, len(heads)), 0
	for i := range points {
		for ; seen < (i+1)*len(history)/len(points); seen++ {
			latest[layout.PartitionOf(history[seen].Version)] = history[seen].Facts
		}
		m := history[seen-1]
		points[i] = meanPoint(latest)
		points[i].At, points[i].Version, points[i].RowsSeen = m.At, m.Version, m.RowsSeen
		for _, member := range m.Members {
			points[i].Members = append(points[i].Members, dashboard.Member{Name: member.Name, Weight: float64(member.Weight), Rows: member.Rows})
		}
	}
	p.history, p.historyAt = points, heads
}

// meanPoint has the mean figures of the partitions that have been tested.
func meanPoint(partitions []ledger.Facts) (mean dashboard.Point) {
	tested := 0.0
	for _, f := range partitions {
		if own, constant, repeat := f.Figures(); own != nil {
			unknown := new(math.NaN())
			mean.Own, mean.Constant, mean.Repeat = mean.Own+*own, mean.Constant+*cmp.Or(constant, unknown), mean.Repeat+*cmp.Or(repeat, unknown)
			tested++
		}
	}
	return dashboard.Point{Own: mean.Own / tested, Constant: mean.Constant / tested, Repeat: mean.Repeat / tested}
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
