package drift

import (
	"fmt"
	"strconv"
)

// Change says how a column's latest scored cells differ from the window's.
type Change struct{ Column, Text string }

// Compare returns the columns that have changed, in the window's order. docs/verdict.md lists the rules.
func Compare(window []Usual, scored []Summary) (changes []Change) {
	byName := make(map[string]*Summary, len(scored))
	for i := range scored {
		byName[scored[i].Column] = &scored[i]
	}
	for i := range window {
		if now := byName[window[i].Column]; now != nil {
			if text := window[i].describeChange(now); text != "" {
				changes = append(changes, Change{now.Column, "column " + strconv.Quote(now.Column) + " " + text})
			}
		}
	}
	return changes
}

// describeChange returns "" if there is none.
func (u *Usual) describeChange(now *Summary) string {
	switch {
	case now.Missing >= u.MostMissing+0.5:
		return fmt.Sprintf("is missing in %s of them, and in %s of the window", percent(now.Missing), percent(min(u.Missing, u.MostMissing)))
	case min(now.values(), u.values()) < blockRows/2:
		return ""
	case u.LeastCommon >= 0.5 && now.Common != nil && now.shareIn(&u.Summary) < u.LeastCommon/3:
		return fmt.Sprintf("has its usual categories in %s of them, and in %s of the window", percent(now.shareIn(&u.Summary)), percent(u.shareIn(&u.Summary)))
	case len(now.Quantiles) != len(levels) || len(u.Quantiles) != len(levels) || !u.hasMoved(now.Quantiles):
		return ""
	}
	verb, is, was := "is", now.Quantiles, u.Quantiles
	if u.List {
		verb = "has as a vector a length of"
	}
	if is[q1] == is[q99] {
		return fmt.Sprintf("%s stuck at %.4g, and in the window mostly %.4g to %.4g", verb, is[median], was[q10], was[q90])
	}
	return fmt.Sprintf("%s mostly %.4g to %.4g, and in the window %.4g to %.4g", verb, is[q10], is[q90], was[q10], was[q90])
}

// hasMoved says whether quantiles lie outside the window's, or are squeezed into a small part of them.
func (u *Usual) hasMoved(now []float64) bool {
	low, high := u.Quantiles[q1], u.Quantiles[q99]
	if low == high { // as with a rare flag
		low, high = u.Quantiles[least], u.Quantiles[most]
	}
	if u.Trends || high-low <= 1e-6*max(-low, high) { // a model makes little of a constant, such as the length of a unit vector
		return false
	}
	margin := (high - low) / 2
	return now[median] < low-margin/4 || now[median] > high+margin/4 || now[q30] < low-margin || now[q70] > high+margin || now[q99]-now[q1] < u.LeastSpread/10
}

func percent(share float32) string { return fmt.Sprintf("%.0f%%", 100*share) }
