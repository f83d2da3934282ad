// Package backtest replays recorded rows through the worker's own Learner or Fleet, to measure settings and to choose them.
package backtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/hinge/hinge/internal/nulljson"
	"github.com/hinge/hinge/internal/rowset"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// The protocol under which the documented accuracies were measured.
const (
	DefaultBatch  = 50
	DefaultWarmup = 200
)

// Options say how the rows arrive.
type Options struct {
	Batch      int // rows that are predicted, then learned, together; 0 is DefaultBatch
	Warmup     int // rows that are learned first, as one batch, and not predicted
	LabelDelay int // a row's label arrives once this many later rows have been predicted

	Progress func(rows int)     // if set, hears after each batch how many rows have been read
	OnModel  func(*model.Model) // if set, is shown each new model
	// OnPredictions, if set, is shown each batch that is judged, with the number of its first row.
	OnPredictions func(first int, rows model.Rows, p model.Predictions) error

	judgeFrom  int  // predictions for earlier rows do not count
	noOneModel bool // with columns.key, leave out the comparison and so Result.Keys
}

// Result is what a replay measured. Rates are fractions. JSON has only the fields of its task.
type Result struct {
	Task solver.Task `json:"task"`

	Rows     int `json:"rows"`      // that were predicted and had a label to be judged by, unless the task needs none
	RowsRead int `json:"rows_read"` // also the warm-up, unusable rows, and any before the first model
	Refused  int `json:"refused"`   // that were not learned

	Accuracy         float64  `json:"accuracy" only:"classify"`
	Kappa            *float64 `json:"kappa" only:"classify"`             // Cohen's; nil if there was only one class to predict
	MajorityAccuracy float64  `json:"majority_accuracy" only:"classify"` // of naming the commonest label that had arrived
	RepeatAccuracy   float64  `json:"repeat_accuracy" only:"classify"`   // of naming the last label that had arrived
	BalancedAccuracy float64  `json:"balanced_accuracy" only:"classify"` // the mean recall of the classes that had rows
	// Cost is the mean over the rows. An error costs 1, unless Costs has its label: from decision.costs, or else from the class weights.
	Cost  float64            `json:"cost" only:"classify"`
	Costs map[string]float64 `json:"costs" only:"classify"`
	// Brier is the mean squared error of the probability column; nil if no model was calibrated.
	Brier   *float64             `json:"brier" only:"classify"`
	Classes []model.ClassMetrics `json:"classes" only:"classify"`

	// These speak of columns.positive, and are empty without it. The first two rank the rows by score, and a detector has them if its rows are labelled 0 and 1.
	Positive         string      `json:"positive" only:"classify"`
	AUC              *float64    `json:"auc" only:"classify,detect"`
	AveragePrecision *float64    `json:"average_precision" only:"classify,detect"`
	Thresholds       []Threshold `json:"thresholds" only:"classify"`
	Curve            []Threshold `json:"-"` // in finer steps
	CostOfNoAlerts   float64     `json:"-"` // on the same rows

	AlertRate float64 `json:"alert_rate" only:"detect"`
	KeptOut   int64   `json:"kept_out,omitempty"` // rows that were not learned, as they were in a burst or wild

	MAE       float64 `json:"mae" only:"regress"`
	RMSE      float64 `json:"rmse" only:"regress"`
	R2        float64 `json:"r2" only:"regress"`
	Coverage  float64 `json:"coverage" only:"regress"`   // the share of labels from low to high
	MeanMAE   float64 `json:"mean_mae" only:"regress"`   // of giving the mean of the labels that had arrived
	RepeatMAE float64 `json:"repeat_mae" only:"regress"` // of giving the last

	Updates       int     `json:"updates"`        // after the warm-up
	UpdateSeconds float64 `json:"update_seconds"` // their mean
	// LearnSeconds is all the learner's time after the warm-up: the updates, and also
	// testing the rows on each member of a pool, scaling them and learning relevance.
	LearnSeconds float64  `json:"learn_seconds"`
	ScoreSeconds float64  `json:"score_seconds"` // in all
	Objective    *float64 `json:"objective"`     // of the last model; nil if its solver has none

	Members []model.MemberState `json:"members,omitempty"` // of a pool, at the end
	Keys    *Keys               `json:"keys,omitempty"`    // with columns.key

	Warnings []string     `json:"warnings"`
	Series   []Point      `json:"-"`
	Model    *model.Model `json:"-"` // the last; with columns.key the shared one, as for Objective and OnModel
}

// MarshalJSON writes unknown figures as null.
func (r Result) MarshalJSON() ([]byte, error) { return nulljson.MarshalFor(r, r.Task) }

// Run learns the first rows, then predicts each batch before it learns it. The batches may be of any size.
// With columns.key it also runs one model for all keys, which is not in the times.
func Run(ctx context.Context, spec model.Spec, batches iter.Seq2[model.Rows, error], options Options) (Result, error) {
	options.Batch = cmp.Or(options.Batch, DefaultBatch)
	r, err := newPlayer(spec, options)
	if err != nil {
		return Result{}, err
	}
	read := 0
	for rows, err := range recut(batches, options.Warmup, options.Batch) {
		if err == nil {
			err = r.step(ctx, rows)
		}
		if err != nil {
			return Result{}, err
		}
		read += rows.Len
		if options.Progress != nil {
			options.Progress(read)
		}
	}
	return r.result()
}

// player is a replay, perhaps with another beside it.
type player interface {
	step(context.Context, model.Rows) error
	result() (Result, error)
}

func newPlayer(spec model.Spec, options Options) (player, error) {
	if spec.Columns.Key == "" || options.noOneModel {
		return newReplay(spec, options)
	}
	return newKeyedReplay(spec, options)
}

// replay is a backtest under way.
type replay struct {
	Options
	task     solver.Task
	columns  model.Columns
	decision model.Decision
	costs    map[string]float64 // as the config spells them
	learner  learner
	pending  []model.Rows // ids, keys and labels that have not arrived yet
	known    knownLabels
	score    scoreboard
	values   Values // in its place, for another task
	notes    notes
	onJudged func(row int, labels *model.Column, p *model.Predictions) // if set, hears of each row of a batch that counts

	read, labelled              int // rows predicted, and rows whose label has arrived
	updates                     int
	updating, learning, scoring time.Duration // learning includes updating
}

func newReplay(spec model.Spec, options Options) (*replay, error) {
	if options.Batch < 0 || options.Warmup < 0 || options.LabelDelay < 0 {
		return nil, errors.New("the batch size, the warm-up and the label delay cannot be negative")
	}
	if options.LabelDelay > 0 && spec.Task == solver.Detect {
		return nil, errors.New("task detect learns from no labels, so there are none to delay; see detect.delay")
	}
	if options.LabelDelay > 0 {
		if options.LabelDelay > spec.Limits.WaitingRows-options.Batch {
			return nil, fmt.Errorf("a label delay of %d rows keeps more rows waiting than limits.waiting_rows (%d) allows",
				options.LabelDelay, spec.Limits.WaitingRows)
		}
		spec.Labels.Wait = time.Duration(options.LabelDelay+2*options.Batch) * rowInterval
		if spec.Columns.ID == "" {
			spec.Columns.ID = rowNumberColumn
		}
	}
	learner, err := newLearner(spec)
	r := &replay{Options: options, task: spec.Task, columns: spec.Columns, decision: spec.Decision, costs: costsOf(spec), learner: learner}
	if window := optionsOf(spec.Window); window["type"] == "time" && spec.Columns.Time == "" {
		r.notes.warn("a file has no broker's clock, so the time window sees one row a second; set columns.time")
	}
	if spec.Task == solver.Detect && !spec.LearnsScored() {
		r.notes.warn("detect.learn_scored is off, so only the rows of --warmup are learned")
	}
	if spec.Keys.Idle > 0 {
		r.notes.warn("a file has no broker's clock, so keys.idle counts each row as a second")
	}
	return r, err
}

// rowNumberColumn stands in for the id, for late labels to find their rows by.
const rowNumberColumn = "backtest_row"

// rowInterval is how fast the replay's made-up clock lets rows arrive.
const rowInterval = time.Second

func (r *replay) now() time.Time {
	return time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(r.read) * rowInterval)
}

func (r *replay) step(ctx context.Context, rows model.Rows) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if r.task == solver.Classify {
		if err := checkClasses(rows.Column(r.columns.Label)); err != nil {
			return err
		}
	}
	first, warming := r.read, r.read < r.Warmup
	if !warming {
		if err := r.predict(rows); err != nil {
			return err
		}
		defer func(start time.Time) { r.learning += time.Since(start) }(time.Now())
	}
	if r.LabelDelay > 0 && rows.Column(r.columns.ID) == nil {
		rows = withRowNumbers(rows, r.columns.ID, first)
	}
	r.read += rows.Len

	var err error
	if r.task == solver.Detect && !warming {
		err = r.notes.take(r.learner.Await(rows, r.now()), first)
	} else if warming || r.LabelDelay == 0 || rows.Column(r.columns.Label) == nil { // the learner explains a missing label
		err = r.notes.take(r.learner.Learn(rows, r.now()), first)
		r.arrived(rows)
	} else if err = r.notes.take(r.learner.Await(rows, r.now()), first); err == nil {
		err = r.deliverLabels(rows)
	}
	if err != nil {
		return err
	}
	return r.update(ctx, warming)
}

// judges says whether any of the next rows may count.
func (r *replay) judges(rows model.Rows) bool {
	return r.learner.Model() != nil && (r.task == solver.Detect || rows.Column(r.columns.Label) != nil) && r.read+rows.Len > r.judgeFrom
}

func (r *replay) predict(rows model.Rows) error {
	if !r.judges(rows) {
		return nil
	}
	labels, keys := rows.Column(r.columns.Label), keyColumn(rows, r.columns)
	start, reasons := time.Now(), 0
	if r.OnPredictions != nil {
		reasons = r.decision.Reasons
	}
	predictions := r.learner.predict(rows, reasons)
	r.scoring += time.Since(start)
	if r.score.costs == nil {
		r.score.costs, r.score.positive = spelled(r.costs, predictions.LabelKind), predictions.Positive
	}
	for i := max(0, r.judgeFrom-r.read); i < rows.Len; i++ {
		if r.judge(i, labels, &predictions, r.known.of(keyAt(keys, i))) && r.onJudged != nil {
			r.onJudged(i, labels, &predictions)
		}
	}
	if r.OnPredictions == nil {
		return nil
	}
	return r.OnPredictions(r.read, rows, predictions)
}

// judge says whether a row of the next batch counts.
func (r *replay) judge(i int, labels *model.Column, p *model.Predictions, known baselines) (counted bool) {
	if r.task != solver.Classify {
		_, counted = r.values.add(r.read+i+1, p, i, labels, known)
		return counted
	}
	truth, err := labels.Label(i, p.LabelKind)
	if err != nil || p.Status[i] == model.BadRow {
		return false
	}
	r.score.add(r.read+i+1, truth, p.Text(i), known)
	r.score.addProbability(p.Probability[i], truth == cmp.Or(p.Positive, p.Text(i)))
	r.score.rank(truth, p.Score[i], p.Probability[i])
	return true
}

// deliverLabels queues the labels of rows, and hands the learner those whose delay is over.
func (r *replay) deliverLabels(rows model.Rows) error {
	labels := []model.Column{*rows.Column(r.columns.ID), *rows.Column(r.columns.Label)}
	if keys := keyColumn(rows, r.columns); keys != nil && keys.Name != labels[0].Name {
		labels = append(labels, *keys)
	}
	r.pending = append(r.pending, model.Rows{Len: rows.Len, Columns: labels})
	for r.labelled < r.read-r.LabelDelay {
		oldest := r.pending[0]
		n := min(oldest.Len, r.read-r.LabelDelay-r.labelled)
		if r.pending[0] = rowset.Slice(oldest, n, oldest.Len); n == oldest.Len {
			r.pending = r.pending[1:]
		}
		due := rowset.Slice(oldest, 0, n)
		if err := r.notes.take(r.learner.Label(due, r.now()), r.labelled); err != nil {
			return err
		}
		r.arrived(due)
	}
	return nil
}

// arrived shows the baselines the labels that the learner has just been given.
func (r *replay) arrived(rows model.Rows) {
	r.labelled += rows.Len
	labels, keys := rows.Column(r.columns.Label), keyColumn(rows, r.columns)
	for i := 0; labels != nil && i < rows.Len; i++ {
		if r.task == solver.Regress {
			if number, err := labels.Number(i); err == nil {
				r.known.addFor(keyAt(keys, i), func(b *baselines) { b.addNumber(number) })
			}
		} else if label, err := labels.Label(i, model.Empty); err == nil && r.task == solver.Classify {
			r.known.addFor(keyAt(keys, i), func(b *baselines) { b.add(label) })
		}
	}
}

func (r *replay) update(ctx context.Context, warming bool) error {
	if !r.learner.Due() {
		return nil
	}
	start := time.Now()
	warnings, err := r.learner.update(ctx)
	for _, warning := range warnings {
		r.notes.warn(warning)
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, model.ErrTooFewClasses), errors.Is(err, model.ErrTooFewRows), errors.Is(err, errNoSharedModel):
		return nil
	case err != nil:
		r.notes.failed(err, r.read)
		return nil
	}
	next := r.learner.Model()
	if summary := next.Summary(); !summary.Converged {
		r.notes.fellShort(summary.Advice)
	}
	if !warming {
		r.updates++
		r.updating += time.Since(start)
	}
	if r.OnModel != nil {
		r.OnModel(next)
	}
	return nil
}

func (r *replay) result() (Result, error) {
	if r.judged() == 0 {
		return Result{}, r.whyNoRows()
	}
	if r.known.sorted() {
		r.notes.warn("the rows are sorted by label, so the figures mean little; put them in the order they happened, or shuffle them")
	}
	state := r.learner.State()
	if state.Imputed > 0 {
		r.notes.warn(fmt.Sprintf("missing cells were filled in, in %d of the rows", state.Imputed))
	}
	r.notes.warnOfEmpty(state.Columns)
	for class := range r.known.counts {
		r.notes.withdrawFor(class)
	}
	if r.learner.Model().Summary().Decides == "vote" && (len(r.decision.Costs) > 0 || r.decision.Threshold > 0) {
		r.notes.warn("too few rows of some class came to calibrate probabilities, so the vote decided in place of decision.costs or decision.threshold")
	}
	result := r.values.Result()
	if r.task == solver.Classify {
		result = r.score.result(float64(r.decision.Threshold))
	}
	result.RowsRead, result.Refused, result.KeptOut, result.Warnings = r.read, r.notes.refused, state.KeptOut, append(r.notes.all(), result.Warnings...)
	result.Updates, result.LearnSeconds, result.ScoreSeconds = r.updates, r.learning.Seconds(), r.scoring.Seconds()
	result.UpdateSeconds = r.updating.Seconds() / float64(max(1, r.updates))
	result.Model, result.Members = r.learner.Model(), state.Members
	result.Objective = known(result.Model.Summary().Objective)
	if unjudged := r.read - max(r.Warmup, r.judgeFrom) - r.judged(); unjudged > 0 {
		result.Warnings = append(result.Warnings,
			fmt.Sprintf("%d rows are not in the figures: they were unusable, had no label, or came before the first model", unjudged))
	}
	return result, nil
}

func (r *replay) judged() int { return r.score.rows() + r.values.series.all.rows }

func (r *replay) whyNoRows() error {
	switch state := r.learner.State(); {
	case r.read == 0:
		return errors.New("the file has no rows")
	case len(r.notes.refusals) > 0 && r.learner.Model() == nil:
		return fmt.Errorf("no model was learned: %s", r.notes.refusals[0])
	case r.read <= r.Warmup:
		return fmt.Errorf("all %d rows went into the warm-up of %d, so none was left to predict; lower --warmup", r.read, r.Warmup)
	case r.learner.Model() == nil && state.Problem != "":
		return fmt.Errorf("no model was learned from %d rows: %s", r.read, state.Problem)
	}
	return fmt.Errorf("none of the %d rows could be judged: each came before the first model, had no label, or was unusable", r.read)
}
