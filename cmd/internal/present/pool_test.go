package present

import (
	"math"
	"strings"
	"testing"

	"github.com/hinge/hinge/model"
)

func TestAShadowsVerdictInWords(t *testing.T) {
	for want, c := range map[string]model.Comparison{
		"not yet tested": {},
		"too few rows":   {Rows: 50, Accuracy: 1, ServedAccuracy: 0.5, Margin: math.NaN(), Verdict: "unclear"},
		"differ by 1.00 points, which could be chance (up to 2.00 points)": {Rows: 900, Accuracy: 0.8, ServedAccuracy: 0.81, Margin: 0.02, Verdict: "unclear"},
		"worse by 10.00 points, which is more than chance":                 {Rows: 900, Accuracy: 0.7, ServedAccuracy: 0.8, Margin: 0.02, Verdict: "worse"},
		"To promote it, remove its `shadow: true`":                         {Rows: 900, Accuracy: 0.9, ServedAccuracy: 0.8, Margin: 0.02, Verdict: "better"},
	} {
		var page Page
		page.Standings("Members", []model.MemberState{{Name: "trial", Shadow: true, Comparison: c}})
		if got := page.text.String(); !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%s", want, got)
		}
	}
}
