package backtest

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hinge/hinge/internal/rowset"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// What keeps Tune short on a large file.
const (
	DefaultTuneRows   = 20_000
	DefaultTuneBudget = 2 * time.Minute
)

const fewestTuneRows = 100

// TuneOptions say how the rows arrive, and how much work to spend.
type TuneOptions struct {
	Metric     Metric        // empty is Cost with costs or class weights, and else Accuracy; AUC for a detector, and MAE for a regression
	Batch      int           // 0 is DefaultBatch
	LabelDelay int           // in rows
	Rows       int           // to read at most; 0 is DefaultTuneRows
	Budget     time.Duration // for the grid, after which its farthest settings go untried; 0 is DefaultTuneBudget

	Progress func(done, total int) // if set, counts backtests; calls do not overlap
}

// Trial is how one point of the grid did.
type Trial struct {
	Settings
	// These are on the rows that chose the winner.
	Accuracy float64 `json:"accuracy,omitzero"` // of a classifier
	Figure   float64 `json:"figure"`            // by the Tuning's Metric
}

// Finalist is a Trial that was also run on the rows after those.
type Finalist struct {
	Trial
	HeldOut Result `json:"held_out"`
}

// Auto is how `pool: auto` did on the same rows. It has no Settings.
type Auto struct {
	Finalist
	Without     []string `json:"without,omitempty"` // the config's keys that auto refuses, and ran without
	Present     bool     `json:"present"`           // it is the config as it was given
	Recommended bool     `json:"recommended"`       // on the held-out rows it is at least as good as the winner and the config
}

// Tuning is what Tune found. The winner is one SVM: the config's own, if nothing did better.
type Tuning struct {
	Metric      Metric `json:"metric"`
	ChoiceRows  int    `json:"choice_rows"`   // the first rows, which chose the winner
	HeldOutRows int    `json:"held_out_rows"` // the rows after them
	MoreRows    bool   `json:"more_rows"`     // the file goes on beyond both
	// KeyRows is, with columns.key, how many of the first rows a typical key has.
	KeyRows int `json:"key_rows,omitempty"`

	Default Finalist `json:"default"` // the config as it was given, with any pool
	Winner  Finalist `json:"winner"`
	Auto    *Auto    `json:"auto"`    // nil if the config cannot take it, or it gave no model
	Trials  []Trial  `json:"trials"`  // the best first
	Untried int      `json:"untried"` // for lack of time, or because they gave no model

	Improved bool   `json:"improved"` // on the held-out rows the winner is better than the config as it was given
	Config   string `json:"config"`   // the winner if so, and else that config, as lines of a config file
}

// Tune backtests a grid of window size, C and gamma on the first half of the rows, on all cores. It then
// measures the winner, spec itself and `pool: auto` on the second half, which had no say in the choice.
// The grid is of single SVMs, around the settings outside any pool. With columns.key
// the settings are those of every key, and only the held-out figures have one model beside them.
func Tune(ctx context.Context, spec model.Spec, batches iter.Seq2[model.Rows, error], options TuneOptions) (Tuning, error) {
	given := spec
	spec.Pool = nil
	t := tuner{spec: spec, options: options, metric: options.Metric.or(spec)}
	if err := t.load(batches); err != nil {
		return Tuning{}, err
	}
	half := t.rows / 2
	first, err := t.run(ctx, spec, 0, half)
	if err != nil {
		return Tuning{}, fmt.Errorf("on the first %d rows: %w", half, err)
	}
	base := settingsOf(spec, first.Model)
	own, err := t.trial(base, first)
	if err != nil {
		return Tuning{}, err
	}
	keyRows := typicalKeyRows(t.upTo(half), spec.Columns)
	candidates := grid(spec, base, windowsFor(spec, half, keyRows))
	const finalists = 3
	t.total = 1 + len(candidates) + finalists
	t.advance()

	trials := append([]Trial{own}, t.search(ctx, base, candidates, first.Rows)...)
	tuning := Tuning{Metric: t.metric, ChoiceRows: half, HeldOutRows: t.rows - half, MoreRows: t.more, KeyRows: keyRows}
	tuning.Untried = 1 + len(candidates) - len(trials)
	tuning.Default.Trial = trials[0]
	slices.SortStableFunc(trials, func(a, b Trial) int { return cmp.Compare(t.metric.Gain(b.Figure, a.Figure), 0) })
	tuning.Winner.Trial, tuning.Trials = trials[0], trials

	if err := t.holdOut(ctx, &tuning, given, tuning.Winner.apply(spec, base)); err != nil {
		return Tuning{}, err
	}
	tuning.Improved = t.gain(tuning.Winner, tuning.Default) > 0
	switch {
	case tuning.Improved && len(given.Pool) > 0:
		tuning.Config = tuning.Winner.config(spec, base) + "pool: none\n"
	case tuning.Improved:
		tuning.Config = tuning.Winner.config(spec, base)
	case len(given.Pool) > 0:
		tuning.Config = poolConfig(given)
	default:
		tuning.Config = base.config(spec, base)
	}
	return tuning, nil
}

// gain returns how much better one finalist did than another, on the held-out rows.
func (t *tuner) gain(f, other Finalist) float64 {
	return t.metric.Gain(t.metric.Of(f.HeldOut), t.metric.Of(other.HeldOut))
}

func (t *tuner) trial(settings Settings, r Result) (Trial, error) {
	if known(t.metric.Of(r)) == nil && t.spec.Task == solver.Detect {
		return Trial{}, fmt.Errorf("tune needs labels to choose by, with anomalies and normal rows in each half of the rows: a column %q (columns.label) that is 1 for an anomaly and else 0; without them, use the defaults", t.spec.Columns.Label)
	} else if known(t.metric.Of(r)) == nil {
		return Trial{}, fmt.Errorf("%s needs rows of columns.positive, and others, in each half of the rows; use more of them, or another --metric", t.metric)
	}
	return Trial{settings, r.Accuracy, t.metric.Of(r)}, nil
}

// holdOut measures the finalists side by side.
func (t *tuner) holdOut(ctx context.Context, tuning *Tuning, given, winner model.Spec) error {
	autoSpec, without, hasAuto := WithAuto(given)
	auto := Auto{Without: without, Present: reflect.DeepEqual(given.Pool, autoSpec.Pool)}
	var group errgroup.Group
	group.Go(func() error {
		defer t.advance()
		hasAuto = hasAuto && (auto.Present || t.measure(ctx, autoSpec, &auto.Finalist) == nil)
		return ctx.Err()
	})
	for finalist, spec := range map[*Finalist]model.Spec{&tuning.Default: given, &tuning.Winner: winner} {
		group.Go(func() error {
			defer t.advance()
			return t.measure(ctx, spec, finalist)
		})
	}
	if err := group.Wait(); err != nil || !hasAuto {
		return err
	}
	if auto.Present {
		auto.Finalist = tuning.Default
	}
	auto.Recommended = min(t.gain(auto.Finalist, tuning.Winner), t.gain(auto.Finalist, tuning.Default)) >= 0
	tuning.Auto = &auto
	return nil
}

// measure runs a finalist on the held-out rows. A pool was not in the grid, so it is run on the first half too.
func (t *tuner) measure(ctx context.Context, spec model.Spec, f *Finalist) (err error) {
	if len(spec.Pool) > 0 {
		first, err := t.run(ctx, spec, 0, t.rows/2)
		if err != nil {
			return err
		}
		if f.Trial, err = t.trial(Settings{}, first); err != nil {
			return err
		}
	}
	if f.HeldOut, err = t.run(ctx, spec, t.rows/2, t.rows); err == nil {
		_, err = t.trial(f.Settings, f.HeldOut)
	}
	return err
}

// tuner holds the rows that every backtest shares.
type tuner struct {
	spec    model.Spec
	options TuneOptions
	metric  Metric
	batches []model.Rows
	rows    int
	more    bool

	mu          sync.Mutex
	done, total int
}

// load keeps the first rows, as far as limits.decoded_bytes lets it.
func (t *tuner) load(batches iter.Seq2[model.Rows, error]) error {
	most, bytes := cmp.Or(t.options.Rows, DefaultTuneRows), 0
	for rows, err := range batches {
		if err != nil {
			return err
		}
		if t.more = t.rows >= most || model.Bytes(bytes) >= t.spec.Limits.DecodedBytes; t.more {
			break
		}
		t.more = rows.Len > most-t.rows
		rows = rowset.Slice(rows, 0, min(rows.Len, most-t.rows))
		t.batches, t.rows = append(t.batches, rows), t.rows+rows.Len
		bytes += rowset.Bytes(rows)
	}
	if t.rows < fewestTuneRows {
		return fmt.Errorf("%d rows are too few to tune on; it takes at least %d", t.rows, fewestTuneRows)
	}
	return nil
}

// upTo yields the rows before end.
func (t *tuner) upTo(end int) iter.Seq2[model.Rows, error] {
	return func(yield func(model.Rows, error) bool) {
		left := end
		for _, rows := range t.batches {
			if left <= 0 || !yield(rowset.Slice(rows, 0, min(rows.Len, left)), nil) {
				return
			}
			left -= rows.Len
		}
	}
}

// run replays the rows up to end, and judges those from judgeFrom on.
func (t *tuner) run(ctx context.Context, spec model.Spec, judgeFrom, end int) (Result, error) {
	return Run(ctx, spec, t.upTo(end), Options{
		Batch: t.options.Batch, Warmup: min(DefaultWarmup, t.rows/5), LabelDelay: t.options.LabelDelay, judgeFrom: judgeFrom,
		noOneModel: end < t.rows, // it has no say in the choice
	})
}

// search returns the candidates that were tried within the budget, in their order. One that was judged
// on fewer rows than the default, for want of a model, cannot be compared and is left out.
func (t *tuner) search(ctx context.Context, base Settings, candidates []Settings, judged int) []Trial {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(t.options.Budget, DefaultTuneBudget))
	defer cancel()
	trials := make([]Trial, len(candidates))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, settings := range candidates {
		group.Go(func() error {
			defer t.advance()
			if result, err := t.run(ctx, settings.apply(t.spec, base), 0, t.rows/2); err == nil && result.Rows >= judged {
				trials[i], _ = t.trial(settings, result) // with an error it stays untried
			}
			return nil
		})
	}
	_ = group.Wait() // none returns an error
	return slices.DeleteFunc(trials, func(trial Trial) bool { return trial == Trial{} })
}

func (t *tuner) advance() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.done++; t.options.Progress != nil {
		t.options.Progress(t.done, t.total)
	}
}
