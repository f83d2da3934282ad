package model

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hinge/hinge/model/internal/codec"
	"github.com/hinge/hinge/model/internal/logistic"
	"github.com/hinge/hinge/solver"
)

// The code functions define the stored formats. A change to one takes a new
// version of each format that uses it, and must still read the older versions,
// which the Coder tells apart. A checkpoint uses those of this file too.
var modelFormat = codec.Format{Name: "hinge model", Version: sparseVersion}

// format is the oldest that can hold the Model, so that the workers of an earlier
// release can go on scoring during an upgrade. Version 2 adds optional inputs, compressions, relevance, pools and rules, version 3 keys, version 4 the other tasks, and version 5 words and sparse lists.
func (m *Model) format() codec.Format {
	format := modelFormat
	if m.isSparse() {
		return format
	}
	if format.Version = taskVersion; !m.classifies() {
		return format
	}
	if format.Version = keyedVersion; m.keys != nil {
		return format
	}
	format.Version = 2
	if t := m.frozen; m.pool == nil && m.rule == nil && t.compressions == nil && t.weights == nil && !slices.ContainsFunc(t.inputs, func(in input) bool { return in.optional }) {
		format.Version = 1
	}
	return format
}

// isSparse says whether any schema in the Model's own file is. Those of its keys have files of their own.
func (m *Model) isSparse() bool {
	return m.pool != nil && m.pool.schema.isSparse() || slices.ContainsFunc(m.each(), func(svm pooled) bool { return svm.frozen.isSparse() })
}

// maxCells bounds the points that a file may ask for, since one-hot features
// take far more room in memory than their text does in the file.
const maxCells = 1 << 30

// MarshalBinary returns the model file, which Decode reads. It has a version
// and a checksum, and keeps every number exactly.
func (m *Model) MarshalBinary() ([]byte, error) {
	return m.format().Encode(m.fileBytes(), m.code), nil
}

// fileBytes is about the size of the model file.
func (m *Model) fileBytes() (size int) {
	for _, member := range m.each() {
		size += member.svmBytes()
	}
	return size + m.keys.fileBytes()
}

func (m *Model) svmBytes() int {
	size := 1024 + 40*m.frozen.width + len(m.vectors)*(16+8*m.frozen.numbers+8*m.frozen.texts)
	for i := 0; m.frozen.isSparse() && i < len(m.vectors); i++ {
		size += int(m.vectors[i].textLength())
	}
	for _, f := range m.functions {
		size += 128 + 18*len(f.Vectors) + 8*len(f.W)
	}
	return size
}

// Decode reads a model file. The kernel that it names must be registered.
func Decode(data []byte) (*Model, error) { return decode(data, unknownRows) }

func decode(data []byte, rows expected) (*Model, error) {
	m := new(Model)
	if err := modelFormat.Decode(data, m.code); err != nil {
		return nil, err
	}
	if err := m.prepareFor(rows); err != nil {
		return nil, fmt.Errorf("this program cannot run the model: %w", err)
	}
	if m.rule != nil && (!m.classifies() || m.rule.curves != nil && len(m.rule.curves) != len(m.summary.Classes)) {
		return nil, errors.New("the model is damaged: it has curves for other classes than its own")
	}
	return m, nil
}

func (m *Model) code(c *codec.Coder) {
	if c.Version() != 1 && codeOptional(c, &m.pool) {
		m.codePool(c)
	} else {
		m.codeSVM(c)
	}
	if c.Version() != 1 && codeOptional(c, &m.rule) {
		m.rule.code(c)
	}
	if c.Version() >= keyedVersion && codeOptional(c, &m.keys) {
		m.keys.code(c)
	}
}

func (m *Model) codeSVM(c *codec.Coder) {
	m.summary.code(c)
	if c.Reading() {
		m.frozen = &transform{schema: new(schema)}
	}
	if m.frozen.schema.code(c); c.Reading() && c.OK() {
		m.frozen.schema = m.frozen.interned()
	}
	m.frozen.code(c)
	codeStrings(c, &m.positive, &m.idName)
	c.Bool(&m.reject)
	codeKind(c, &m.idKind, Empty, Int, Text)
	c.Bool(&m.prescaled)
	var blanks blankExamples
	codec.Slice(c, &m.vectors, 7, func(c *codec.Coder, e **example) {
		if c.Reading() {
			*e = blanks.next(len(m.vectors), m.frozen.schema)
		}
		codeExample(c, e, m.frozen.schema)
	})
	codec.Slice(c, &m.ends, 1, codec.Int)
	codec.Slice(c, &m.functions, 13, codeFunction)
	codec.Slice(c, &m.margins, 10, func(c *codec.Coder, margins *pairMargins) {
		c.Floats(&margins.values)
		c.Float(&margins.tolerance)
	})
	codeCurve(c, &m.curve)
	codec.Slice(c, &m.pairCurves, 16, codeCurve)
	if !m.classifies() {
		m.codeUnits(c)
	}
	if c.Reading() && c.OK() {
		m.checkCounts(c)
	}
}

// checkCounts fails the read unless the parts of the Model fit each other.
func (m *Model) checkCounts(c *codec.Coder) {
	k, t := len(m.summary.Classes), m.frozen
	pairs := k * (k - 1) / 2
	if m.classifies() {
		c.Check(k >= 2 && len(slices.Compact(slices.Sorted(slices.Values(m.summary.Classes)))) == k, "list of classes")
	} else {
		c.Check(k == 0 && m.positive == "" && m.pairCurves == nil && m.curve == logistic.Curve{}, "list of classes")
		k, pairs = 1, 1
	}
	c.Check(len(m.functions) == pairs && len(m.margins) == pairs && len(m.summary.Pairs) == pairs &&
		(m.pairCurves == nil || len(m.pairCurves) == pairs), "number of class pairs")
	c.Check(t.hasFeatures() && len(m.vectors) <= maxCells/max(t.width, 1) && (!m.prescaled || t.texts == 0), "number of features")
	if !c.Check(k > 0 && len(m.ends) == k && m.ends[0] >= 0 && slices.IsSorted(m.ends) && m.ends[k-1] == len(m.vectors), "number of support vectors") {
		return
	}
	for i, f := range m.functions {
		n := len(f.Vectors)
		c.Check(len(f.Coef) == n && (m.margins[i].values == nil || len(m.margins[i].values) == n) &&
			(n == 0 || f.Vectors[n-1] < len(m.vectors)) && (f.W == nil || len(f.W) == t.width && !t.isSparse()), "decision function")
		c.Check(finite(f.Bias) && allFinite(f.Coef) && allFinite(f.W), "coefficient")
	}
}

func codeFunction(c *codec.Coder, f *solver.Function) {
	last := -1
	codec.Slice(c, &f.Vectors, 1, func(c *codec.Coder, vector *int) {
		step := *vector - last
		codec.Int(c, &step)
		last += step
		if c.Reading() && c.Check(step > 0 && step <= maxCells, "support vector") {
			*vector = last
		}
	})
	if n := len(f.Vectors); c.Reading() && n > 0 && last == n-1 && c.OK() {
		f.Vectors = countTo(n)
	}
	c.Floats(&f.Coef)
	c.Floats(&f.W)
	c.Float(&f.Bias)
}

// codeStamp covers when the Model was made, and from how many rows.
func (s *Summary) codeStamp(c *codec.Coder) {
	seconds, nanos := s.TrainedAt.Unix(), int64(s.TrainedAt.Nanosecond())
	codec.Int(c, &s.Version)
	codeInts(c, &seconds, &nanos, &s.RowsSeen)
	if c.Reading() {
		s.TrainedAt = time.Unix(seconds, nanos).UTC()
	}
	codec.Int(c, &s.Rows)
}

func (m *Metrics) code(c *codec.Coder) {
	codec.Int(c, &m.Rows)
	codeFloats(c, &m.Accuracy, &m.Kappa, &m.MajorityAccuracy, &m.RepeatAccuracy)
	codec.Slice(c, &m.Classes, 18, func(c *codec.Coder, class *ClassMetrics) {
		codeClass(c, &class.Class)
		codec.Int(c, &class.Rows)
		codeFloats(c, &class.Precision, &class.Recall)
	})
	if c.Version() >= taskVersion {
		codeTask(c, &m.Task)
		codeFloats(c, &m.AlertRate, &m.MAE, &m.RMSE, &m.Coverage, &m.MeanMAE, &m.RepeatMAE)
	}
}

func codeTask(c *codec.Coder, t *solver.Task) {
	codec.Int(c, t)
	c.Check(*t <= solver.Regress, "task")
}

// codeTask covers the task, and the figures that turn a score or a value into a prediction.
func (s *Summary) codeTask(c *codec.Coder) {
	if c.Version() >= taskVersion {
		codeTask(c, &s.Task)
		codeFloats(c, &s.Threshold, &s.AlertRate, &s.Epsilon, &s.Low, &s.High)
	}
}

// code covers what completeSummary does not work out.
func (s *Summary) code(c *codec.Coder) {
	s.codeStamp(c)
	if s.codeTask(c); s.Task == solver.Classify {
		codeKind(c, &s.LabelKind, Int, Bool, Text)
	} else {
		codeKind(c, &s.LabelKind, blankSummary(s.Task).LabelKind)
	}
	codec.Slice(c, &s.Classes, 2, func(c *codec.Coder, class *string) {
		codeClass(c, class)
		spelled, ok := convertLabel(*class, s.LabelKind)
		c.Check(ok && spelled == *class && spelled != "", "label")
	})
	codeStrings(c, &s.Scaler, &s.Kernel, &s.Solver)
	codec.String(c, &s.Advice)
	codeFloats(c, &s.FitSeconds, &s.Margins.From, &s.Margins.Width)
	c.Check(finite(s.Margins.From) && finite(s.Margins.Width), "histogram")
	codec.Slice(c, &s.Margins.Counts, 1, codec.Int)
	s.Metrics.code(c)
	codec.Slice(c, &s.Pairs, 51, func(c *codec.Coder, p *PairSummary) {
		codeInts(c, &p.Rows, &p.SupportVectors, &p.OnMargin, &p.InsideMargin, &p.OnBoundary, &p.Misclassified,
			&p.AtBound, &p.VectorsAdded, &p.VectorsRemoved, &p.Iterations)
		codeFloats(c, &p.Margin, &p.Objective, &p.KKTGap, &p.DualityGap, &p.FitSeconds)
		c.Bool(&p.Converged)
	})
}

func (s *schema) code(c *codec.Coder) {
	codec.Slice(c, &s.inputs, 5, func(c *codec.Coder, in *input) {
		codec.String(c, &in.name)
		codeKind(c, &in.kind, Empty, Float, Bool, Timestamp, List, Text, SparseList, freeText)
		codec.Int(c, &in.width)
		c.Bool(&in.growing)
		c.Bool(&in.fromZero)
		if c.Version() != 1 { // of the model file, or of the checkpoint
			c.Bool(&in.optional)
		}
		like := input{}.as(&Column{Kind: in.kind, Width: in.width, Sparse: in.growing})
		switch in.kind {
		case SparseList:
			codec.Int(c, &in.length)
			like = input{kind: SparseList, growing: in.growing}
		case freeText:
			like.kind = freeText
		}
		c.Check(0 <= in.length && in.length-1 <= MaxWidth, "width of column")
		c.Check(like.kind == in.kind && like.width == in.width && like.growing == in.growing && in.width <= maxCells, "width of column")
	})
	codec.Slice(c, &s.others, 3, func(c *codec.Coder, use *ColumnUse) { codeStrings(c, &use.Name, &use.Use, &use.Note) })
	c.Bool(&s.named)
	if c.Reading() {
		*s = *newSchema(s.inputs, s.others, s.named)
	}
}

// code covers all but the schema.
func (t *transform) code(c *codec.Coder) {
	codec.Slice(c, &t.scalings, 16, codeScaling)
	codec.Slice(c, &t.vocabularies, 10, func(c *codec.Coder, v *vocabulary) {
		codec.Slice(c, &v.values, 2, codec.String)
		c.Bool(&v.idLike)
		c.Float(&v.unseen)
	})
	c.Floats(&t.means)
	c.Floats(&t.deviations)
	codeFloats(c, &t.beyond, &t.variance)
	if c.Version() != 1 { // of the model file, or of the checkpoint
		t.codeCompressions(c)
		t.codeWeights(c)
	}
	if c.Version() >= taskVersion {
		c.Floats(&t.novelty)
		c.Check(t.novelty == nil || len(t.novelty) == t.categories && allFinite(t.novelty), "number of features")
	}
	t.codeSparse(c)
	if c.Reading() {
		t.prepare()
		c.Check(len(t.scalings) == t.numbers && len(t.vocabularies) == t.categories &&
			len(t.means) == t.width && len(t.deviations) == t.width && (t.weights == nil || len(t.weights) == t.width), "number of features")
	}
}

// blankExamples hands out examples to be read into, from slabs.
type blankExamples struct {
	examples []example
	numbers  []float64
	given    int
}

// next returns one of so many, which has room for its numbers unless they are too many to take the schema's word for.
func (b *blankExamples) next(total int, s *schema) *example {
	if s == nil || s.numbers < 0 || s.numbers > maxSlabNumbers {
		return new(example)
	}
	if len(b.examples) == 0 {
		n := min(slabRows(s.numbers), total-b.given)
		b.examples, b.numbers = make([]example, n), make([]float64, n*s.numbers)
	}
	e := &b.examples[0]
	e.numbers, b.numbers = b.numbers[:0:s.numbers], b.numbers[s.numbers:]
	b.examples, b.given = b.examples[1:], b.given+1
	return e
}

// codeExample reads into a new example, unless it is given a blank one.
func codeExample(c *codec.Coder, at **example, s *schema) {
	if *at == nil {
		*at = new(example)
	}
	e := *at
	codec.Int(c, &e.key)
	e.id.code(c)
	c.Floats(&e.numbers)
	codec.Slice(c, &e.texts, 1, codec.String)
	if c.Reading() {
		_, wild := inspect(e.numbers)
		c.Check(len(e.numbers) == s.numbers && len(e.texts) == s.texts && wild < 0, "row")
		for _, i := range s.sparse {
			in := &s.inputs[i]
			c.Check(!c.OK() || in.kind != SparseList || listCell(e.texts[in.at]).isSound(), "row")
		}
	}
}

func (id *rowID) code(c *codec.Coder) {
	codec.String(c, &id.text)
	codec.Int(c, &id.number)
	c.Bool(&id.numbered)
}
