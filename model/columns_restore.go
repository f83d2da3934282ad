package model

import (
	"errors"
	"fmt"
	"slices"
)

// checkLabel fails if the kept rows, whose label column was oldLabel, had another than is configured now.
func (cr *columnReader) checkLabel(oldLabel string) error {
	if (cr.schema != nil || cr.labelKind != Empty) && !sameName(oldLabel, cr.config.Label) {
		return fmt.Errorf("columns.label was %q and is now %q", oldLabel, cr.config.Label)
	}
	return nil
}

const formerRoleNote = "it had another part when the features were chosen; name it in columns.features to use it"

// reconfigured returns a restored schema as the config now has it, or s itself.
// The kept rows lack an added feature, and producers may too, so it is optional.
func (s *schema) reconfigured(config Columns, rule sparseRule) (*schema, error) {
	named := len(config.Features) > 0
	var inputs []input
	if named {
		inputs = s.namedInputs(config.Features)
	} else if inputs = s.defaultInputs(config); len(inputs) == 0 {
		return nil, errors.New("columns.ignore and the other keys of columns leave none of the features that the rows were learned with")
	}
	isInput := map[string]bool{}
	for i, in := range inputs {
		if inputs[i] = config.withWordsIf(in); in.kind == SparseList && !rule.allows(in.length) {
			if in.length > rule.maxDense {
				return nil, fmt.Errorf("%s, and column %s has %d features, more than limits.features", rule.needsDense, quote(in.name), in.length)
			}
			inputs[i].kind, inputs[i].width, inputs[i].length = List, in.length, 0
		}
		isInput[in.name] = true
	}
	var others []ColumnUse
	for _, other := range s.others {
		if _, wasInput := s.inputNamed(other.Name); !isInput[other.Name] && (wasInput || !hasName(slices.Concat(config.Features, config.Words), other.Name)) {
			others = append(others, config.redescribe(other))
		}
	}
	for _, in := range s.inputs {
		if !isInput[in.name] {
			others = append(others, config.redescribe(unused(in.name, timestampNote))) // the one cause that is not in the config
		}
	}
	if named == s.named && slices.Equal(inputs, s.inputs) && slices.Equal(others, s.others) {
		return s, nil
	}
	return newSchema(inputs, others, named), nil
}

// inputNamed finds an input as a column would be found.
func (s *schema) inputNamed(name string) (input, bool) {
	at, known := s.places[name]
	if !known || at >= len(s.inputs) {
		at = slices.IndexFunc(s.inputs, func(in input) bool { return !in.twinned && sameName(in.name, name) })
	}
	if at < 0 {
		return input{}, false
	}
	return s.inputs[at], true
}

func (s *schema) namedInputs(names []string) (inputs []input) {
	for _, name := range names {
		in, kept := s.inputNamed(name)
		if !kept || (in.name != name && slices.Contains(names, in.name)) {
			in = input{name: name, optional: true}
		}
		inputs = append(inputs, in)
	}
	return inputs
}

// defaultInputs keeps those that need no naming, and adds the columns that only the old config left out.
func (s *schema) defaultInputs(config Columns) (inputs []input) {
	for _, in := range s.inputs {
		if _, leftOut := config.leavesOut(in.name); !leftOut && in.kind != Timestamp {
			inputs = append(inputs, in)
		}
	}
	for _, other := range s.others {
		if _, leftOut := config.leavesOut(other.Name); !leftOut && other.Use == "unused" && other.onPurpose() {
			inputs = append(inputs, input{name: other.Name, optional: true})
		}
	}
	for _, name := range config.Words {
		if !slices.ContainsFunc(inputs, func(in input) bool { return sameName(in.name, name) }) {
			inputs = append(inputs, input{name: name, optional: true})
		}
	}
	return inputs
}

// leavesOut says whether, and why, the config keeps a column that it does not name from being a feature.
func (c Columns) leavesOut(name string) (ColumnUse, bool) {
	for _, role := range slices.Backward(c.roles()) {
		if sameName(role.Name, name) {
			return ColumnUse{Name: name, Use: role.Use}, true
		}
	}
	if len(c.Features) > 0 {
		return unused(name, unnamedNote), true
	}
	return unused(name, ignoredNote), c.ignores(name)
}

// redescribe brings the account of a column that is no feature up to date.
func (c Columns) redescribe(use ColumnUse) ColumnUse {
	if now, leftOut := c.leavesOut(use.Name); leftOut {
		return now
	}
	if use.Use != "unused" {
		return unused(use.Name, formerRoleNote)
	}
	return use
}
