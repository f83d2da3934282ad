package watch

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/hinge/hinge/model/internal/codec"
)

func noCosts(string) float64 { return 1 }

// stream feeds a Watch, with a clock that counts the rows.
type stream struct {
	Watch
	random *rand.Rand
	rows   int64
	cost   Cost
}

func newStream(seed uint64) *stream {
	return &stream{random: rand.New(rand.NewPCG(seed, 0)), cost: noCosts}
}

// add gives rows of which a share are rare, and which are right at each class's recall.
func (s *stream) add(n int, share, rareRecall, commonRecall float64) *stream {
	for range n {
		s.rows++
		o := Outcome{Label: "common", Right: s.random.Float64() < commonRecall, Majority: true, Repeat: s.random.Float64() > share, At: s.rows}
		if s.random.Float64() < share {
			o = Outcome{Label: "rare", Right: s.random.Float64() < rareRecall, Repeat: s.random.Float64() < share, At: s.rows}
		}
		s.Add(o, s.cost)
	}
	return s
}

func (s *stream) want(t *testing.T, want string) {
	t.Helper()
	var got []string
	for _, f := range s.Findings(s.cost) {
		got = append(got, f.Code+map[bool]string{true: "!"}[f.Failing]+map[bool]string{true: "(over)"}[f.Until != 0])
	}
	if strings.Join(got, " ") != want {
		t.Errorf("after %d rows: got %q, want %q; %+v", s.rows, got, want, s.Findings(s.cost))
	}
}

func TestASteadyModelIsNeverBlamed(t *testing.T) {
	for seed := range uint64(20) {
		for _, model := range [][3]float64{{0.5, 0.6, 0.6}, {0.2, 0.6, 0.95}, {0.02, 0.9, 0.9}, {0.02, 0.4, 0.999}, {0.5, 1, 1}} {
			s := newStream(seed)
			for s.rows < 10_000 && !t.Failed() {
				s.add(250, model[0], model[1], model[2]).want(t, "")
			}
		}
	}
}

func TestAHarderMixOfClassesIsNoFall(t *testing.T) {
	newStream(1).add(3000, 0.05, 0.55, 0.98).add(1000, 0.7, 0.55, 0.98).want(t, "")
}

func TestAFallIsFoundDatedAndEnded(t *testing.T) {
	s := newStream(1).add(3000, 0.2, 0.6, 0.97).add(100, 0.8, 0.03, 0.4)
	s.want(t, "accuracy_fell!")
	if since := s.Findings(noCosts)[0].Since; since < 2950 || since > 3001 {
		t.Errorf("it is dated from row %d, and began at 3001", since)
	}
	var restored Watch
	if err := codec.Decode(codec.Encode(s.Code), restored.Code); err != nil || fmt.Sprint(restored) != fmt.Sprint(s.Watch) {
		t.Fatalf("restored: %v", err)
	}
	s.add(1200, 0.2, 0.6, 0.97).want(t, "accuracy_fell!(over)")
	s.add(50, 0.2, 0.03, 0.03).want(t, "accuracy_fell!(over) accuracy_fell!")
}

func TestALastingFallBecomesTheUsual(t *testing.T) {
	s := newStream(2).add(2000, 0.5, 0.95, 0.95).add(3000, 0.5, 0.73, 0.73)
	s.want(t, "accuracy_fell")
	s.add(3000, 0.5, 0.73, 0.73).want(t, "accuracy_fell(over)")
}

func TestAClassThatIsMissedIsFoundThoughAccuracyHolds(t *testing.T) {
	s := newStream(3).add(4000, 0.02, 0.9, 0.98).add(2000, 0.02, 0.01, 1)
	s.want(t, "recall_fell!")
	if text := s.Findings(noCosts)[0].Text; !strings.Contains(text, `class "rare"`) {
		t.Error(text)
	}
}

func TestAModelIsHeldToTheBaselines(t *testing.T) {
	newStream(4).add(2000, 0.128, 0.01, 1).want(t, "no_skill")
	newStream(4).add(3000, 0.02, 0, 1).want(t, "")
	newStream(4).add(5000, 0.02, 0, 1).want(t, "no_skill")
	newStream(4).add(200, 0.3, 0.07, 0.07).want(t, "below_baseline!")
}

func TestCostsDecideWhatAFallIsWorth(t *testing.T) {
	for cost, want := range map[float64]string{1: "", 50: "accuracy_fell"} {
		s := newStream(5)
		s.cost = func(label string) float64 { return map[string]float64{"rare": cost, "common": 1}[label] }
		s.add(4000, 0.3, 0.97, 0.97).add(1000, 0.3, 0.75, 0.97).want(t, want)
	}
}

func TestOnlyManyRevisionsAreAnEvent(t *testing.T) {
	s := newStream(7)
	for range 500 { // one row in ten is corrected
		s.add(10, 0.3, 0.9, 0.9).Revise(1000, s.rows)
	}
	s.want(t, "")
	for range 200 {
		s.Revise(1000, s.rows)
	}
	s.want(t, "labels_revised(over)")
}

func TestAnotherModelOwesNothingForAFall(t *testing.T) {
	s := newStream(6).add(2000, 0.3, 0.9, 0.9).add(500, 0.3, 0.1, 0.1)
	s.ChangeModel(7, s.rows)
	s.add(300, 0.3, 0.9, 0.9).want(t, "accuracy_fell!(over)")
}
