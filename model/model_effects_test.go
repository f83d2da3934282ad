package model

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// faultyPumps gives rows whose faults have one planted cause each: a hot sensor, a shaking element of a list, or one site.
func faultyPumps(r *rand.Rand, n, width int) (rows Rows, causes []string) {
	heat, noise, site, shake, label := floatCol("heat"), floatCol("noise"), textCol("site"), listCol("shake", width), textCol("label")
	for range n {
		cause, class := []string{"heat", "site", "shake[2]", "", "", ""}[r.IntN(6)], "fault"
		h, place, list := 60+2*r.NormFloat64(), []string{"north", "south"}[r.IntN(2)], make([]float64, width)
		for j := range list {
			list[j] = r.NormFloat64() * float64(oneIf(j < 4 || r.IntN(20) == 0))
		}
		switch cause {
		case "heat":
			h += 25
		case "site":
			place = "quarry"
		case "shake[2]":
			list[2] += 12
		default:
			class = "fine"
		}
		heat.Floats, noise.Floats, shake.Floats = append(heat.Floats, h), append(noise.Floats, 1e6*r.NormFloat64()), append(shake.Floats, list...)
		site.Texts, label.Texts, causes = append(site.Texts, place), append(label.Texts, class), append(causes, cause)
	}
	return batchOf(heat, noise, site, shake, label), causes
}

func TestTheFirstReasonIsThePlantedOne(t *testing.T) {
	for config, width := range map[string]int{
		"{}": 4, "kernel: linear": 4, "pool: auto": 4, "{pool: auto, decision: {costs: {fault: 5}}}": 4, "relevance: true": 2 * maxTried,
		"pool: [{name: a, columns: {features: [site, heat]}}, {name: b, columns: {features: [shake, noise, heat, site]}}]": 4,
	} {
		r := rand.New(rand.NewPCG(1, 2))
		rows, _ := faultyPumps(r, 1200, width)
		probe, causes := faultyPumps(r, 300, width)
		p := feed(t, learnerOf(t, specFrom(t, config)), rows, 300).PredictWithEffects(probe, 2)
		faults, named := 0, 0
		for i, cause := range causes {
			if cause == "" {
				continue
			}
			first := p.Effects[i][0]
			value := map[string]string{"heat": plainFloat(probe.Columns[0].Floats[i]), "site": "quarry", "shake[2]": plainFloat(probe.Columns[3].Floats[i*width+2])}[cause]
			faults, named = faults+1, named+oneIf(first.Feature == cause && first.Value == value && first.Size > 0 && len(p.Effects[i]) == 2)
		}
		wantEqual(t, fmt.Sprint(config, ": ", named, " of ", faults), named >= faults*97/100, true)
	}
}

func TestAnEffectIsWhatTheScoreLosesWithTheCellMissing(t *testing.T) {
	for _, config := range []string{"{}", "columns: {positive: fine}", "pool: auto", "pool: [{name: s, shadow: true}]"} {
		r := rand.New(rand.NewPCG(3, 2))
		rows, _ := faultyPumps(r, 600, 4)
		probe, _ := faultyPumps(r, 40, 4)
		probe.Columns[0].Floats[5], probe.Columns[1].Floats[6] = math.Inf(1), math.NaN()
		m := feed(t, learnerOf(t, specFrom(t, config)), rows, 300)
		p := m.PredictWithEffects(probe, maxReasons)
		wantEqual(t, "of a bad row, and of one with a gap", fmt.Sprint(p.Effects[5] == nil, len(p.Effects[6]), len(p.Effects[7])), "true 6 7")
		for _, name := range []string{"heat", "site"} {
			without := cut(probe, 0, probe.Len)
			without.Column(name).Null = slices.Repeat([]bool{true}, probe.Len)
			blind := m.Predict(without)
			for i := 6; i < probe.Len; i++ {
				if p.Positive == "" && blind.Class[i] != p.Class[i] {
					blind.Score[i] *= -1
				}
				at := slices.IndexFunc(p.Effects[i], func(e Effect) bool { return e.Feature == name })
				wantNear(t, config+" "+name, p.Effects[i][at].Size, p.Score[i]-blind.Score[i], 2e-3)
			}
		}
		wantEqual(t, "with the wrong columns", fmt.Sprint(m.PredictWithEffects(batchOf(floatCol("other", 1, 2)), 3).Effects), "[[] []]")
	}
}
