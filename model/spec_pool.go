package model

import (
	"cmp"
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hinge/hinge/internal/plugin"
	"github.com/hinge/hinge/internal/setting"
)

// Pool lists several SVMs that learn from the same rows. Their scores are
// averaged, with weights that follow their recent errors. Empty is one SVM.
//
// A Member named "auto" stands for the set that hinge ships. If every Member is
// a shadow, the Spec's own settings serve beside them, under the name "main".
type Pool []Member

// Member is one SVM of a Pool. What it leaves out is as in the Spec, and so
// are the options that a Choice of the same type leaves out.
type Member struct {
	Name      string        `yaml:"name"`
	Shadow    bool          `yaml:"shadow,omitempty"` // it is tested and reported, but never served
	Scaler    Choice        `yaml:"scaler,omitempty"`
	Relevance *Relevance    `yaml:"relevance,omitempty"`
	Window    Choice        `yaml:"window,omitempty"`
	Kernel    Choice        `yaml:"kernel,omitempty"`
	Solver    Choice        `yaml:"solver,omitempty"`
	Columns   MemberColumns `yaml:"columns,omitempty"`
}

// MemberColumns is the part of Columns that a Member may set.
type MemberColumns struct {
	Features []string `yaml:"features,omitempty"`
}

const (
	autoName = "auto"
	mainName = "main"
	// maxMembers bounds what a waiting row remembers of their answers.
	maxMembers = 16
)

// UnmarshalYAML reads none, auto or a list.
func (p *Pool) UnmarshalYAML(node *yaml.Node) error {
	items := node.Content
	if node.Kind != yaml.SequenceNode {
		items = []*yaml.Node{node}
	}
	*p = nil
	for _, item := range items {
		member := Member{Name: item.Value}
		if item.Value == "none" && item == node {
			return nil
		} else if item.Value != autoName {
			if err := item.Decode(&member); err != nil {
				return err
			}
		}
		*p = append(*p, member)
	}
	return nil
}

// MarshalYAML writes none or auto where they say the same as a list.
func (p Pool) MarshalYAML() (any, error) {
	switch {
	case len(p) == 0:
		return "none", nil
	case len(p) == 1 && p[0].Name == autoName:
		return autoName, nil
	}
	return []Member(p), nil
}

// memberSpec is a Member with all its settings, or the one SVM of a Spec with no Pool.
type memberSpec struct {
	name   string // empty with no Pool
	shadow bool
	prior  float64 // a factor on its weight
	Spec           // with no Pool
}

var memberName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)

// members spells the Pool out. Its error names the config key at fault.
func (s Spec) members() (all []memberSpec, err error) {
	listed := slices.Clone(s.Pool)
	s.Columns.Features = s.Columns.withWords()
	if s.Pool = nil; len(listed) == 0 {
		return []memberSpec{{prior: 1, Spec: s}}, nil
	}
	priors := map[string]float64{}
	if at := slices.IndexFunc(listed, func(m Member) bool { return m.Name == autoName }); at >= 0 {
		if !reflect.DeepEqual(listed[at], Member{Name: autoName}) {
			return nil, setting.Errorf("pool.auto", "auto takes no settings; give yours another name")
		}
		shipped, err := s.autoMembers()
		if err != nil {
			return nil, err
		}
		for _, m := range s.shipped() {
			priors[m.name] = m.prior()
		}
		listed = slices.Replace(listed, at, at+1, shipped...)
	}
	if !slices.ContainsFunc(listed, func(m Member) bool { return !m.Shadow }) {
		listed = slices.Insert(listed, 0, Member{Name: mainName})
	}
	if len(listed) > maxMembers {
		return nil, setting.Errorf("pool", "has %d members, and may have %d", len(listed), maxMembers)
	}
	for _, m := range listed {
		switch {
		case !memberName.MatchString(m.Name):
			return nil, setting.Errorf("pool", "%q cannot name a member; use up to 64 ASCII letters, digits, - and _", m.Name)
		case m.Name == autoName || slices.ContainsFunc(all, func(other memberSpec) bool { return strings.EqualFold(other.name, m.Name) }):
			return nil, setting.Errorf("pool."+m.Name, "another member has that name, perhaps one that hinge adds; choose another")
		}
		all = append(all, memberSpec{m.Name, m.Shadow, cmp.Or(priors[m.Name], 1), m.over(s)})
	}
	return all, nil
}

func (m Member) over(s Spec) Spec {
	s.Scaler, s.Window = s.Scaler.with("scaler", m.Scaler), s.Window.with("window", m.Window)
	s.Kernel, s.Solver = s.Kernel.with("kernel", m.Kernel), s.Solver.with("solver", m.Solver)
	if m.Relevance != nil {
		s.Relevance = *m.Relevance
	}
	if len(m.Columns.Features) > 0 {
		s.Columns.Features = m.Columns.Features
	}
	return s
}

func (c Choice) with(kind string, changes Choice) Choice {
	if changes == "" { // so that what is not set stays so
		return c
	}
	return Choice(plugin.Override(kind, string(c), string(changes)))
}

// blame puts a fault in a member's settings under its key.
func (m memberSpec) blame(err error) error {
	if fault, ok := errors.AsType[*setting.Error](err); ok && m.name != "" {
		return setting.Errorf("pool."+m.name+"."+fault.Key, "%s", fault.Problem)
	}
	return err
}

// servedColumns returns the features that the members which serve name, or nil if one of them has the default features.
func servedColumns(members []memberSpec) []string {
	return columnsOf(slices.DeleteFunc(slices.Clone(members), func(m memberSpec) bool { return m.shadow })).Features
}

// columnsOf returns the columns to read so that each member finds its features.
// If one has the default features, those must do for all.
func columnsOf(members []memberSpec) Columns {
	columns := members[0].Columns
	columns.Features = nil
	for _, m := range members {
		if len(m.Columns.Features) == 0 {
			return m.Columns
		}
		for _, name := range m.Columns.Features {
			if !slices.Contains(columns.Features, name) {
				columns.Features = append(columns.Features, name)
			}
		}
	}
	return columns
}
