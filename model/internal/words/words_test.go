package words

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

func featuresOf(column, text string) []int32 {
	var s Set
	s.Add(ColumnOf(column), text, math.MaxInt)
	return s.Drain(nil)
}

func TestWordsBreakAsUnicodeSays(t *testing.T) {
	for text, want := range map[string]string{
		"Don't pay £1,000.50 now!! NOW": "don't pay £ 1,000.50 now !",
		"Cafe\u0301 CAFÉ ｃａｆé":          "café",
		"免费中奖":                          "免 费 免费 中 费中 奖 中奖",
		" \t\r\n\x00\u00a0":             "",
		"re\u00adfund \u202enow":        "refund now",
		"a\xffb":                        "a \ufffd b",
	} {
		if got := strings.Join(List(text), " "); got != want {
			t.Errorf("%q has the words %q, want %q", text, got, want)
		}
	}
}

// Stored models rest on these.
func TestFeaturesStayAsTheyWereReleased(t *testing.T) {
	if got, want := fmt.Sprint(featuresOf("text", "Free 中奖 £5")), "[98978 121064 127215 178578 183902 187145 188769 192617 217606 245128]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWhichTextsShareFeatures(t *testing.T) {
	shared := func(a, b []int32) int {
		return len(a) + len(b) - len(slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))))
	}
	for _, c := range []struct {
		name string
		a, b []int32
		want int
	}{
		{"forms of a word share their first runs", featuresOf("t", "prize"), featuresOf("t", "prizes"), 3},
		{"columns share all but the whole word", featuresOf("t", "prize"), featuresOf("u", "prize"), 4},
		{"characters side by side are a pair too", featuresOf("t", "中奖"), featuresOf("t", "中奖了"), 4},
		{"but not in the other order", featuresOf("t", "中奖"), featuresOf("t", "奖中"), 2},
	} {
		if got := shared(c.a, c.b); got != c.want {
			t.Errorf("%s: %d are shared, want %d", c.name, got, c.want)
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add("Win £5 NOW, 中奖 cafe\u0301 \xff", 7)
	f.Fuzz(func(t *testing.T, text string, most int) {
		var s Set
		taken := s.Add(0, text, most)
		count, features := s.Len(), s.Drain(nil)
		if len(features) != count || !slices.IsSorted(features) || s.Len() != 0 || len(s.Drain(nil)) != 0 {
			t.Fatalf("%d features are counted, and %v are given", count, features)
		}
		if count < most && taken != text {
			t.Fatalf("only %q was taken", taken)
		}
		for _, word := range List(text) {
			s.AddWord(0, word)
		}
		if byWord := s.Drain(nil); count < most && !slices.Equal(byWord, features) {
			t.Fatalf("its words have the features %v, and it has %v", byWord, features)
		}
	})
}
