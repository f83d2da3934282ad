package model

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// notes makes texts of a few common words, and one that gives the label away.
type notes struct {
	*rand.Rand
	next    int64
	telling [2]string
}

func newNotes() *notes {
	return &notes{Rand: newClouds(1).Rand, telling: [2]string{"Meeting", "Lottery"}}
}

func (s *notes) batch(n int) Rows {
	common := strings.Fields("the a about today your our please see new from with call next week thanks all")
	text, label, id, size := textCol("text"), intCol("label"), intCol("id"), floatCol("size")
	for i := range n {
		words := []string{s.telling[i%2]}
		for range 5 {
			words = append(words, common[s.IntN(len(common))])
		}
		s.Shuffle(len(words), func(a, b int) { words[a], words[b] = words[b], words[a] })
		text.Texts, label.Ints, id.Ints, size.Floats = append(text.Texts, strings.Join(words, " ")), append(label.Ints, int64(i%2)), append(id.Ints, s.next), append(size.Floats, s.Float64())
		s.next++
	}
	return batchOf(text, label, id, size)
}

func saying(texts ...string) Rows {
	return batchOf(textCol("text", texts...), floatCol("size", slices.Repeat([]float64{0.5}, len(texts))...))
}

func wordsSpec(t testing.TB, more string) Spec { return specFrom(t, "columns: {words: [text]}\n"+more) }

func TestWordsDecideAndAreNamed(t *testing.T) {
	for _, more := range []string{"", "kernel: linear", "pool: auto", "task: regress"} {
		m := feed(t, learnerOf(t, wordsSpec(t, more)), newNotes().batch(120), 40)
		rows := saying("see our LOTTERY today", "a meeting, please")
		p := m.PredictWithEffects(rows, 1)
		if p.Value != nil {
			wantEqual(t, "values", p.Value[0] > 0.7 && p.Value[1] < 0.3, true)
		} else {
			wantEqual(t, more+" predictions", said(p), "1 0")
		}
		wantEqual(t, more+" reasons", fmt.Sprint(p.Effects[0][0].Feature, p.Effects[0][0].Value, p.Effects[1][0].Value), "textlotterymeeting")
		var first []string
		for _, effects := range m.Words(3) {
			first = append(first, effects.Words[0].Value)
		}
		wantEqual(t, more+" words", fmt.Sprint(slices.Sorted(slices.Values(first))), "[lottery meeting]")
		explained, _ := m.Explain(rows, 200)
		wantWords(t, explained[0].Vectors[0].Words+explained[0].Vectors[1].Words, "lottery")
		sum := explained[0].Bias
		for _, c := range explained[0].Vectors {
			sum += c.Value
		}
		if m.pool == nil {
			wantNear(t, more+" sum of the contributions", sum, p.value(0), 1e-9)
		}
		wantEqual(t, more+" one shares a word that the row lacks", slices.ContainsFunc(explained[0].Vectors, func(c Contribution) bool { return strings.Contains(c.Words, "meeting") }), false)
		wantWords(t, strings.Join(m.Vectors(-1).Features.Column("text").Texts, " "), "Lottery")
	}
}

func TestNewWordsComeToCount(t *testing.T) {
	l, s := learnerOf(t, wordsSpec(t, "window: {size: 400}")), newNotes()
	teach(t, l, s.batch(400))
	s.telling = [2]string{"会议", "中奖"}
	rescales := l.State().Rescales
	m := teach(t, l, s.batch(30))
	wantEqual(t, "predictions", said(m.Predict(saying("恭喜中奖了", "明天会议"))), "1 0")
	wantEqual(t, "rescales", l.State().Rescales, rescales)
}

func TestAWordCountsByItsColumn(t *testing.T) {
	rows := batchOf(textCol("from", "ann", "bob"), textCol("to", "bob", "ann"), intCol("label", 0, 1))
	m := fitOf(t, specFrom(t, "columns: {words: [From, to]}"), rows, rows)
	wantEqual(t, "predictions", said(m.Predict(rows)), "0 1")
}

func TestEmptyMissingAndVeryLongTexts(t *testing.T) {
	l := learnerOf(t, wordsSpec(t, "limits: {features: 500}"))
	var long strings.Builder
	for i := range 100_000 {
		fmt.Fprint(&long, "lottery w", i, " ")
	}
	rows := newNotes().batch(40)
	rows.Columns[0].Texts[0], rows.Columns[0].Texts[1] = "", long.String()
	report := l.Learn(rows, noon)
	wantEqual(t, "accepted", report.Accepted, 40)
	wantWords(t, fmt.Sprint(report.Warnings), `"text" has very long texts`)
	m := teach(t, l)
	if entries := (len(l.data[0].rows.all()[1].x) - 2) / 2; entries < 490 || entries > 510 {
		t.Errorf("the long text has %d values", entries)
	}
	test := saying("", "", long.String())
	test.Columns[0].Null = []bool{false, true, false}
	wantEqual(t, "statuses", [3]RowStatus(m.Predict(test).Status), [3]RowStatus{OK, Imputed, OK})
}

func TestAFaultInColumnsWordsIsNamed(t *testing.T) {
	for config, says := range map[string]string{
		"{words: [label]}": "label column", "{words: [id]}": "id column", "{words: [a, A]}": "named twice", "{words: [a], ignore: [a]}": "columns.ignore", `{words: [""]}`: "empty name",
	} {
		wantError(t, specFrom(t, "columns: "+config).Validate(), "columns.words", says)
	}
	for name, says := range map[string]string{"txet": `did you mean "text"`, "size": "a number, but columns.words needs text"} {
		wantRefusal(t, learnerOf(t, specFrom(t, "columns: {words: ["+name+"]}")).Learn(newNotes().batch(4), noon), "bad_columns", 4, "columns.words", says)
	}
}

func TestWordsThatNoRowHasAreNamed(t *testing.T) {
	rows := newNotes().batch(4)
	rows.AbsentIsMissing = true
	report := learnerOf(t, specFrom(t, "columns: {words: [txet]}")).Learn(rows, noon)
	wantWords(t, fmt.Sprint(report.Warnings), `columns.words names "txet"`, `did you mean "text"`)
}

func TestATextThatWasLeftOutBecomesWordsAtARestart(t *testing.T) {
	l := learnerOf(t, DefaultSpec())
	wantWords(t, fmt.Sprint(l.Learn(newNotes().batch(60), noon).Warnings), `"text" is left out`, "columns.words")
	l = restored(t, specFrom(t, "columns: {words: [text], features: [size]}"), l)
	wantEqual(t, "predictions", said(teach(t, l).Predict(saying("lottery", "meeting"))), "1 0")
}

func TestAScoredTextWaitsWholeForItsLabel(t *testing.T) {
	l, rows := learnerOf(t, wordsSpec(t, "labels: {wait: 1h}")), newNotes().batch(20)
	for i, text := range rows.Columns[0].Texts {
		rows.Columns[0].Texts[i] = strings.Repeat("so ", 100) + text
	}
	l.Await(lacking(rows, "label"), noon)
	l = restored(t, *l.spec, l)
	l.Label(lacking(rows, "text", "size"), noon)
	wantEqual(t, "predictions", said(teach(t, l).Predict(saying("so lottery", "so meeting"))), "1 0")
}

func TestAForgottenTextLeavesNoWord(t *testing.T) {
	for _, more := range []string{"", "pool: auto", "task: detect"} {
		spec, rows := wordsSpec(t, more), newNotes().batch(300)
		rows.Columns[0].Texts[298], rows.Columns[0].Texts[299] = "zebra zebra", "zebra"
		l, never := learnerOf(t, spec), learnerOf(t, spec)
		teach(t, l, rows)
		teach(t, never, cut(rows, 0, 298))
		l.Forget(isID(298))
		l.Forget(isID(299))
		got := teach(t, l).Member("").frozen.words
		if state, _ := l.Checkpoint(); bytes.Contains(state, []byte("zebra")) || !slices.Equal(got.ids.IDs, never.Model().Member("").frozen.words.ids.IDs) {
			t.Errorf("%s: the word, or its hash, is still there", more)
		}
	}
}

func TestADetectorFlagsATextOfNewWords(t *testing.T) {
	m := feed(t, learnerOf(t, specFrom(t, "{task: detect, columns: {words: [text], ignore: [size]}}")), newNotes().batch(400), 200)
	p := m.PredictWithEffects(saying("kernel panic segfault about", "meeting about your new week thanks", ""), 4)
	wantEqual(t, "alerts", said(p), "true false true")
	for _, e := range p.Effects[0][:3] {
		wantEqual(t, e.Value+" is a new word that speaks for the alert", e.Value != "about" && e.Size > 0.001, true)
	}
	wantEqual(t, "usual words", fmt.Sprint(len(m.Words(3)), m.Words(3)[0].For, len(m.Words(3)[0].Words)), "1usual3")
}

func TestAPairOfCharactersIsNamed(t *testing.T) {
	rows := batchOf(textCol("text", "我在上海", "我在海上", "上海很大", "海上很大"), intCol("label", 0, 1, 0, 1))
	m := fitOf(t, wordsSpec(t, ""), rows, rows)
	wantEqual(t, "words", m.Words(1)[0].Words[0].Value+m.Words(1)[1].Words[0].Value, "上海海上")
	wantEqual(t, "reason", m.PredictWithEffects(saying("他到上海了"), 1).Effects[0][0].Value, "上海")
}

func TestAColumnTakenOutOfWordsFindsItsKindAgain(t *testing.T) {
	l, s := learnerOf(t, wordsSpec(t, "")), newNotes()
	teach(t, l, s.batch(20))
	l = restored(t, wordsSpec(t, ""), restored(t, specFrom(t, "columns: {words: [text, size]}"), l))
	wantEqual(t, "its use", teach(t, l, s.batch(20)).Columns()[1].Use, "number")
}

func TestEachKeyHasItsOwnWords(t *testing.T) {
	y, s := newYard(t, 2, "{columns: {words: [text], ignore: [size]}, keys: {min_rows: 10}}"), newNotes()
	for range 2 {
		for _, key := range []string{"a", "b"} {
			rows := s.batch(20)
			rows.Columns = append(rows.Columns, textCol("machine", slices.Repeat([]string{key}, 20)...))
			y.learn(rows)
			s.telling[0], s.telling[1] = s.telling[1], s.telling[0]
		}
		y.restart(t.Context())
	}
	wantEqual(t, "predictions", said(y.serving("a").Predict(saying("lottery")))+said(y.serving("b").Predict(saying("lottery"))), "10")
}

const sparseConfig = "{columns: {words: [text]}, limits: {features: 200}, window: {size: 30}, relevance: true}"

// wordsAndLists has a column of each, beside a number.
func wordsAndLists(n int) Rows {
	rows := newNotes().batch(n)
	rows.Columns = append(rows.Columns, *withoutZeros(wideRows(newClouds(2).Rand, n, 4000, 2)).Column("x"))
	return rows
}

func sparseLearner(t testing.TB) *Learner {
	l := learnerOf(t, specFrom(t, sparseConfig))
	teach(t, l, wordsAndLists(40))
	return l
}

func TestTheSparseFormatsOpen(t *testing.T) {
	m, err := Decode(fixture(t, "v5.model", sparseLearner(t).Model().MarshalBinary))
	if err != nil {
		t.Fatal(err)
	}
	l, err := RestoreLearner(specFrom(t, sparseConfig), fixture(t, "v5.checkpoint", sparseLearner(t).Checkpoint))
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range []*Model{m, teach(t, l)} {
		p := m.Predict(wordsAndLists(3))
		wantEqual(t, "predictions", fmt.Sprintf("%s %.2f", said(p), p.Score), "1 0 0 [0.59 0.28 0.60]")
	}
}

func TestDamagedSparseFilesNeverPanic(t *testing.T) {
	l, r, rows, opened := sparseLearner(t), newClouds(3).Rand, wordsAndLists(2), 0
	file, _ := l.Model().MarshalBinary()
	state, _ := l.Checkpoint()
	const trials = 300
	for range trials {
		if m, err := Decode(resealed(damage(r, file))); err == nil {
			m.PredictWithEffects(rows, 1)
			m.Vectors(3)
			m.Words(1)
			opened++
		}
		if l, err := RestoreLearner(*l.spec, resealed(damage(r, state))); err == nil {
			l.Learn(rows, noon)
			_, _ = l.Update(cancelled())
		}
	}
	if opened == 0 || opened == trials {
		t.Errorf("%d of %d opened, so the damage tests only one side", opened, trials)
	}
}

func TestTheReasonsOfALongTextHaveTheWordThatDecided(t *testing.T) {
	m, text := teach(t, learnerOf(t, wordsSpec(t, "")), newNotes().batch(100)), "lottery"
	for i := range 600 {
		text += fmt.Sprint(" filler", i)
	}
	wantEqual(t, "reason", m.PredictWithEffects(saying(text), 1).Effects[0][0].Value, "lottery")
}
