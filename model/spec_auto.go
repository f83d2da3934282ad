package model

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/hinge/hinge/internal/plugin"
	"github.com/hinge/hinge/internal/setting"
	"github.com/hinge/hinge/solver"
)

// shippedMembers make `pool: auto`. A short window with a smooth boundary follows a change, and a long one learns detail.
// docs/performance.md says how they were chosen.
var shippedMembers = []shippedMember{{"short", 150, 1, 10}, {"long", longestRows, 7, 3}}

// costMembers take their place if there are class weights, or costs to serve as those. Without them, an SVM
// goes flat where a class is a minority everywhere. A rare class needs longer windows, and a lower C.
var costMembers = []shippedMember{{"short", 1000, 1, 1}, {"long", longestRows, 10, 0.3}}

// A detector's wide kernel finds the rows beyond the rest, and its narrow one those between clusters.
var detectMembers = []shippedMember{{"wide", longestRows, 1, 0}, {"narrow", longestRows, 40, 0}}

// A regression's smooth member suits a noisy label, and its sharp one a label that a few features settle.
var regressMembers = []shippedMember{{"smooth", 1000, 1, 10}, {"middle", 2000, 10, 3}, {"sharp", longestRows, 60, 3}}

type shippedMember struct {
	name     string
	rows     float64
	gamma, c float64 // gamma is a multiple of auto
}

func (s Spec) shipped() []shippedMember {
	switch {
	case s.Task == solver.Detect:
		return detectMembers
	case s.Task == solver.Regress:
		return regressMembers
	case len(s.Decision.Costs) > 0 || s.Solver.weighsClasses():
		return costMembers
	}
	return shippedMembers
}

// autoRelevance is that of the shipped members, by task.
var autoRelevance = [...]Relevance{solver.Classify: DefaultRelevance, solver.Detect: 0, solver.Regress: maxRelevance}

const longestRows = 4000

// priorPower favours the longer of two members with as many errors, since a short window's luck is the sooner over.
const priorPower = 0.25

// prior returns the factor on the member's weight.
func (m shippedMember) prior() float64 { return math.Pow(m.rows/longestRows, priorPower) }

// autoMembers fits the shipped members to what the Spec sets.
func (s Spec) autoMembers() (members []Member, err error) {
	for _, set := range []struct {
		kind   string
		choice Choice
		option string
	}{{"solver", s.Solver, "c"}, {"kernel", s.Kernel, "gamma"}, {"kernel", s.Kernel, "sigma"}} {
		if plugin.Sets(string(set.choice), set.option) {
			return nil, setting.Errorf(set.kind+"."+set.option, "pool: auto chooses this for each of its members; remove it, or list members of your own")
		}
	}
	windowOf, err := s.windowScale()
	if err != nil {
		return nil, err
	}
	weighs := hasSlope(s.Kernel)
	for _, shipped := range s.shipped() {
		m := Member{
			Name: shipped.name, Window: windowOf(shipped.rows / longestRows),
			Kernel: s.Kernel.setting("kernel", "gamma", fmt.Sprint("auto*", shipped.gamma)),
		}
		if shipped.c > 0 {
			m.Solver = s.Solver.setting("solver", "c", fmt.Sprint(shipped.c))
		}
		if len(s.Decision.Costs) > 0 && !s.Solver.weighsClasses() {
			m.Solver = m.Solver.with("solver", s.Solver.setting("solver", "class_weights", s.Decision.classWeights()))
		}
		if s.Scaler == "" && s.Task != solver.Detect { // whose own default keeps a far value far
			m.Scaler = "robust"
		}
		if weighs && s.Relevance == 0 {
			m.Relevance = new(autoRelevance[s.Task])
		}
		if !weighs { // a plugin's gamma is its own
			m.Kernel = ""
		}
		members = append(members, m)
	}
	return members, nil
}

// classWeights spells the costs as a solver's class_weights, with their names bare, so that +1 or True find their classes.
func (d Decision) classWeights() string {
	weights := &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
	for _, class := range slices.Sorted(maps.Keys(d.Costs)) {
		name := &yaml.Node{Kind: yaml.ScalarNode, Value: class}
		if name.ShortTag() == "!!null" {
			name.Tag = "!!str"
		}
		weights.Content = append(weights.Content, name, &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(d.Costs[class])})
	}
	text, _ := yaml.Marshal(weights) // scalars always marshal
	return strings.TrimSpace(string(text))
}

// setting returns the Choice that changes one option of c, or none if its plugin has no such option.
func (c Choice) setting(kind, option, value string) Choice {
	info, _ := plugin.Resolve(kind, string(c)) // making the member reports any error
	if _, has := info.Option(option); !has {
		return ""
	}
	return Choice("{" + option + ": " + value + "}")
}

// windowScale returns a function that gives a share of the longest window, which is the Spec's if that is set.
func (s Spec) windowScale() (func(share float64) Choice, error) {
	if s.Window == "" {
		s.Window = Choice(fmt.Sprintf("{size: %d}", min(longestRows, s.Limits.WindowRows)))
	}
	if _, err := NewWindow(s.Window, s.Limits); err != nil {
		return nil, err
	}
	info, _ := plugin.Resolve("window", string(s.Window)) // it was just made
	size, _ := info.Option("size")
	if rows, err := strconv.Atoi(size); err == nil {
		const leastRows = 10 // with fewer, a window would seldom have two classes
		return func(share float64) Choice {
			return Choice(fmt.Sprintf("{size: %d}", max(int(math.Round(share*float64(rows))), min(leastRows, rows))))
		}, nil
	}
	text, _ := info.Option("span")
	if span, err := setting.ParseDuration(text); err == nil {
		return func(share float64) Choice {
			return Choice(fmt.Sprintf("{span: %v}", max(time.Duration(share*float64(span)), 1)))
		}, nil
	}
	return nil, setting.Errorf("window", "pool: auto gives its members shares of a size or a span, and %s has neither; list members of your own", info.Name)
}
