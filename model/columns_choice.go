package model

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	// joinRows is how many labelled rows a column has to appear in time: enough for
	// a field that most rows leave out, and few enough that a model soon settles.
	joinRows = 200
	// maxOthers and maxNameBytes bound what later messages can make a schema remember of unused columns.
	maxOthers, maxNameBytes = 256, 256
)

// Why a column is not a feature.
const (
	ignoredNote   = "it is in columns.ignore"
	unnamedNote   = "it is not in columns.features"
	lateNote      = "it first came after 200 rows were learned; to use it, list all the features in columns.features"
	noRoomNote    = "it does not fit within limits.features"
	timestampNote = "it is a timestamp; name it in columns.features to use it"
	noValueNote   = "it has had no value yet"
)

// onPurpose says whether the config gives a column another part, or leaves it out.
func (u ColumnUse) onPurpose() bool {
	return u.Use != "unused" || u.Note == ignoredNote || u.Note == unnamedNote
}

func unused(name, why string) ColumnUse { return ColumnUse{Name: name, Use: "unused", Note: why} }

// propose returns the schema that there would be if the rows were learned
// after that many others. It is cr.schema if they bring nothing new.
func (cr *columnReader) propose(rows Rows, learned int64) (*schema, error) {
	joining := learned < joinRows
	if cr.schema != nil && cr.schema.covers(rows, joining) {
		return cr.schema, nil
	}
	choice := featureChoice{config: cr.config, served: cr.served, sparseRule: cr.sparseRule, maxFeatures: cr.limits.Features, rows: rows}
	if cr.schema == nil {
		return choice.first()
	}
	return choice.revise(cr.schema, joining), nil
}

// covers is true if rows surely change nothing in s. Every batch is asked, so it
// needs no look-up while the columns stand in the order in which they first came.
func (s *schema) covers(rows Rows, joining bool) bool {
	nextInput, nextOther := 0, 0
	respelled, wentBack := false, false // together, they may hide two columns under one name
	for i := range rows.Columns {
		c := &rows.Columns[i]
		at, exact := s.place(c.Name, nextInput, nextOther)
		switch other := at - len(s.inputs); {
		case at < 0:
			return false
		case other >= 0:
			if joining && !s.others[other].onPurpose() {
				return false
			}
			wentBack, nextOther = wentBack || other < nextOther, other+1
		default:
			if in := &s.inputs[at]; (in.kind == Empty && c.hasValue(rows.Len)) || (in.growing && in.lengthened(c) != *in) {
				return false
			}
			wentBack, nextInput = wentBack || at < nextInput, at+1
		}
		respelled = respelled || !exact
	}
	return !respelled || !wentBack
}

// place returns a name's place as s.places counts them, or −1. It tries first the input
// and the other column that should come next, and takes another spelling of those alone.
func (s *schema) place(name string, nextInput, nextOther int) (at int, exact bool) {
	hasInput, hasOther := nextInput < len(s.inputs), nextOther < len(s.others)
	if hasInput && s.inputs[nextInput].name == name {
		return nextInput, true
	}
	if hasOther && s.others[nextOther].Name == name {
		return len(s.inputs) + nextOther, true
	}
	switch at, known := s.places[name]; {
	case known:
		return at, true
	case hasInput && !s.inputs[nextInput].twinned && sameName(s.inputs[nextInput].name, name):
		return nextInput, false
	case hasOther && sameName(s.others[nextOther].Name, name):
		return len(s.inputs) + nextOther, false
	}
	return -1, false
}

// featureChoice decides what the columns of one labelled batch are for.
type featureChoice struct {
	config      Columns
	served      []string // as in columnReader
	sparseRule  sparseRule
	maxFeatures int
	rows        Rows

	inputs  []input
	others  []ColumnUse
	numbers int // of the inputs
}

// first chooses the features from the first batch.
func (f *featureChoice) first() (*schema, error) {
	chosen, search := map[*Column]bool{}, finder{rows: f.rows}
	named := f.config.Features
	if len(named) == 0 {
		named = f.config.Words
	}
	for _, name := range named {
		c := search.find(name)
		switch {
		case c == nil && (f.rows.AbsentIsMissing || f.firstInput(name).optional):
			f.inputs = append(f.inputs, f.firstInput(name))
			continue
		case c == nil && f.config.hasWords(name):
			return nil, fmt.Errorf("%w (columns.words names it)", f.rows.lacks(name))
		case c == nil:
			return nil, fmt.Errorf("%w (columns.features names it)", f.rows.lacks(name))
		case c.isOther() && c.hasValue(f.rows.Len) && !f.config.hasWords(name):
			return nil, fmt.Errorf("column %s is %s; cast it, or take it out of columns.features", quote(name), c.inWords())
		}
		f.inputs, chosen[c] = append(f.inputs, f.withKind(f.firstInput(name), c)), true
	}
	seen, roles := map[string]bool{}, f.roles()
	for i := range f.rows.Columns {
		c := &f.rows.Columns[i]
		role, hasRole := roles[c]
		why := f.whyUnused(c)
		switch {
		case seen[c.Name] && (why == "" || slices.Contains(named, c.Name)):
			return nil, fmt.Errorf("two columns are named %s; rename one", quote(c.Name))
		case chosen[c]:
		case hasRole:
			f.others = append(f.others, role)
		case why != "":
			f.others = append(f.others, unused(c.Name, why))
		default:
			f.inputs = append(f.inputs, f.withKind(f.firstInput(c.Name), c))
		}
		seen[c.Name] = true
	}
	if len(f.inputs) == 0 {
		return nil, errors.New("no column can be a feature; a feature is a number, a boolean, a list of numbers or text")
	}
	return newSchema(f.inputs, f.others, len(f.config.Features) > 0), nil
}

func (f *featureChoice) firstInput(name string) input {
	isServed := f.served == nil || hasName(f.served, name)
	return f.config.withWordsIf(input{name: name, optional: !isServed})
}

func (f *featureChoice) roles() map[*Column]ColumnUse {
	roles := map[*Column]ColumnUse{}
	for _, role := range f.config.roles() {
		roles[f.rows.Column(role.Name)] = role
	}
	return roles
}

// whyUnused returns "" for a column that may be a feature without being named.
func (f *featureChoice) whyUnused(c *Column) string {
	switch {
	case len(f.config.Features) > 0:
		return unnamedNote
	case f.config.ignores(c.Name):
		return ignoredNote
	case c.Name == "":
		return "it has no name"
	case c.Member:
		return "it is a member of a struct; name it in columns.features to use it"
	case c.Index:
		return "it is a data frame's index; name it in columns.features to use it"
	case !c.hasValue(f.rows.Len) || f.isText(c):
		return ""
	case c.Kind == Timestamp:
		return timestampNote
	case c.isOther():
		return "it is " + c.inWords()
	}
	return ""
}

// isText says whether the config overrules the values. A column that some input takes
// from the subject is text there, and columns.text is for a source that has no types.
func (f *featureChoice) isText(c *Column) bool {
	_, fromSubject := f.config.FromSubject[c.Name]
	return fromSubject || f.rows.AbsentIsMissing && f.config.callsText(c.Name)
}

func (c Columns) callsText(column string) bool { return hasName(c.Text, column) }

// withKind gives an input the kind of the column's values, if it has any.
func (f *featureChoice) withKind(in input, c *Column) input {
	switch {
	case in.kind == freeText || !c.hasValue(f.rows.Len):
		return in
	case f.isText(c):
		return in.as(&Column{Kind: Text})
	}
	return f.sparseRule.apply(in.as(c), c, f.rows.Len)
}

// revise returns s with what a later batch adds to it, or s itself.
func (f *featureChoice) revise(s *schema, joining bool) *schema {
	f.others, f.numbers = slices.Clone(s.others), s.numbers
	places, search := map[*Column]int{}, finder{rows: f.rows} // among f.inputs
	for _, in := range s.inputs {
		c := search.findInput(&in)
		if c != nil && in.kind == Empty && !s.named && f.whyUnused(c) != "" {
			f.note(unused(in.name, f.whyUnused(c)))
			continue
		}
		if c != nil {
			in, places[c] = f.grown(in, c), len(f.inputs)
		}
		f.inputs = append(f.inputs, in)
	}
	f.addColumns(places, joining)
	if slices.Equal(f.inputs, s.inputs) && slices.Equal(f.others, s.others) {
		return s
	}
	return newSchema(f.inputs, f.others, s.named)
}

// grown returns an input with its first kind, or a longer sparse list. One that
// may refuse no row stays as it is, if it would pass limits.features.
func (f *featureChoice) grown(in input, c *Column) input {
	grown := in.lengthened(c)
	if in.kind == Empty {
		grown = f.withKind(in, c)
	} else if grown != in {
		grown = f.sparseRule.apply(grown, c, f.rows.Len)
	}
	if in.optional && f.numbers+grown.width-in.width > f.maxFeatures {
		return in
	}
	f.numbers += grown.width - in.width
	return grown
}

// addColumns deals with the columns that have no place among the inputs. One that
// joins goes behind its neighbour in the batch, where it would be had it come at first.
func (f *featureChoice) addColumns(places map[*Column]int, joining bool) {
	const front = -1
	joined, neighbour := map[int][]input{}, front
	roles, seen := f.roles(), map[string]bool{}
	room := f.maxFeatures - len(f.inputs) // so that columns without numbers are bounded too
	for i := range f.rows.Columns {
		c := &f.rows.Columns[i]
		place, placed := places[c]
		role, hasRole := roles[c]
		switch {
		case placed:
			neighbour = place
		case seen[c.Name]:
		case hasRole:
			f.note(role)
		case f.whyUnused(c) != "":
			f.note(unused(c.Name, f.whyUnused(c)))
		case !joining:
			f.note(unused(c.Name, lateNote))
		case !c.hasValue(f.rows.Len) && slices.ContainsFunc(f.others, func(u ColumnUse) bool { return u.Name == c.Name }):
			// It was left out for its values, and shows no others.
		default:
			in := f.withKind(input{name: strings.Clone(c.Name), optional: true}, c)
			if room <= 0 || f.numbers+in.width > f.maxFeatures {
				f.note(unused(c.Name, noRoomNote))
				break
			}
			f.others = slices.DeleteFunc(f.others, func(u ColumnUse) bool { return u.Name == c.Name })
			joined[neighbour], f.numbers, room = append(joined[neighbour], in), f.numbers+in.width, room-1
		}
		seen[c.Name] = true
	}
	inputs := joined[front]
	for i, in := range f.inputs {
		inputs = append(append(inputs, in), joined[i]...)
	}
	f.inputs = inputs
}

// note lists a column that is no feature, unless it is listed or the list is full.
func (f *featureChoice) note(use ColumnUse) {
	listed := func(u ColumnUse) bool { return sameName(clip(u.Name, maxNameBytes), clip(use.Name, maxNameBytes)) }
	if len(f.others) < maxOthers && !slices.ContainsFunc(f.others, listed) {
		use.Name = strings.Clone(clip(use.Name, maxNameBytes))
		f.others = append(f.others, use)
	}
}
