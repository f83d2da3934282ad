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

	"github.com/hinge/hinge/model"
)

// What keeps Tune short on a large file.
const (
	DefaultTuneRows   = 20_000
	DefaultTuneBudget = 2 * time.Minute
)

const fewestTuneRows = 100

// TuneOptions say how the rows arrive, and how much work to spend.
type TuneOptions struct {
	Batch      int           // 0 is DefaultBatch
	LabelDelay int           // in rows
	Rows       int           // to read at most; 0 is DefaultTuneRows
	Budget     time.Duration // for the grid, after which its farthest settings go untried; 0 is DefaultTuneBudget

	Progress func(done, total int) // if set, counts backtests; calls do not overlap
}

// Trial is how one point of the grid did.
type Trial struct {
	Settings
	Accuracy float64 `json:"accuracy"` // on the rows that chose the winner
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
	ChoiceRows  int  `json:"choice_rows"`   // the first rows, which chose the winner
	HeldOutRows int  `json:"held_out_rows"` // the rows after them
	MoreRows    bool `json:"more_rows"`     // the file goes on beyond both

	Default Finalist `json:"default"` // the config as it was given, with any pool
	Winner  Finalist `json:"winner"`
	Auto    *Auto    `json:"auto"`    // nil if the config cannot take it, or it gave no model
	Trials  []Trial  `json:"trials"`  // the best first
	Untried int      `json:"untried"` // for lack of time, or because they gave no model

	Config string `json:"config"` // the winner, as lines of a config file
}

// Tune backtests a grid of window size, C and gamma on the first half of the rows, on all cores. It then
// measures the winner, spec itself and `pool: auto` on the second half, which had no say in the choice.
// The grid is of single SVMs, around the settings outside any pool.
func Tune(ctx context.Context, spec model.Spec, batches iter.Seq2[model.Rows, error], options TuneOptions) (Tuning, error) {
	given := spec
	spec.Pool = nil
	t := tuner{spec: spec, options: options}
	if err := t.load(batches); err != nil {
		return Tuning{}, err
	}
	half := t.rows / 2
	first, err := t.run(ctx, spec, 0, half)
	if err != nil {
		return Tuning{}, fmt.Errorf("on the first %d rows: %w", half, err)
	}
	base := settingsOf(spec, first.Model)
	candidates := grid(spec, base, half)
	const finalists = 3
	t.total = 1 + len(candidates) + finalists
	t.advance()

	trials := append([]Trial{{base, first.Accuracy}}, t.search(ctx, base, candidates, first.Rows)...)
	tuning := Tuning{ChoiceRows: half, HeldOutRows: t.rows - half, MoreRows: t.more, Untried: 1 + len(candidates) - len(trials)}
	tuning.Default.Trial = trials[0]
	slices.SortStableFunc(trials, func(a, b Trial) int { return cmp.Compare(b.Accuracy, a.Accuracy) })
	tuning.Winner.Trial, tuning.Trials, tuning.Config = trials[0], trials, trials[0].config(spec, base)

	if len(given.Pool) > 0 {
		tuning.Config += "pool: none\n"
	}
	err = t.holdOut(ctx, &tuning, given, tuning.Winner.apply(spec, base))
	return tuning, err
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
	auto.Recommended = auto.HeldOut.Accuracy >= max(tuning.Winner.HeldOut.Accuracy, tuning.Default.HeldOut.Accuracy)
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
		f.Trial = Trial{Accuracy: first.Accuracy}
	}
	f.HeldOut, err = t.run(ctx, spec, t.rows/2, t.rows)
	return err
}

// tuner holds the rows that every backtest shares.
type tuner struct {
	spec    model.Spec
	options TuneOptions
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
		rows = slice(rows, 0, min(rows.Len, most-t.rows))
		t.batches, t.rows = append(t.batches, rows), t.rows+rows.Len
		for _, c := range rows.Columns {
			bytes += 8*len(c.Floats) + 8*len(c.Ints) + 32*len(c.Texts)
		}
	}
	if t.rows < fewestTuneRows {
		return fmt.Errorf("%d rows are too few to tune on; it takes at least %d", t.rows, fewestTuneRows)
	}
	return nil
}

// run replays the rows up to end, and judges those from judgeFrom on.
func (t *tuner) run(ctx context.Context, spec model.Spec, judgeFrom, end int) (Result, error) {
	batches := func(yield func(model.Rows, error) bool) {
		left := end
		for _, rows := range t.batches {
			if left <= 0 || !yield(slice(rows, 0, min(rows.Len, left)), nil) {
				return
			}
			left -= rows.Len
		}
	}
	return Run(ctx, spec, batches, Options{
		Batch: t.options.Batch, Warmup: min(DefaultWarmup, t.rows/5), LabelDelay: t.options.LabelDelay, judgeFrom: judgeFrom,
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
			trials[i] = Trial{settings, -1}
			if result, err := t.run(ctx, settings.apply(t.spec, base), 0, t.rows/2); err == nil && result.Rows >= judged {
				trials[i].Accuracy = result.Accuracy
			}
			return nil
		})
	}
	_ = group.Wait() // none returns an error
	return slices.DeleteFunc(trials, func(trial Trial) bool { return trial.Accuracy < 0 })
}

func (t *tuner) advance() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.done++; t.options.Progress != nil {
		t.options.Progress(t.done, t.total)
	}
}
