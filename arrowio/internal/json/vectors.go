package json

import (
	"bytes"
	"fmt"
	"strings"
)

// vector says which of Spark's members a column of objects such as {"size": 9, "indices": [2], "values": [0.5]} has.
type vector struct{ hasSize, hasType bool }

// vectors are the columns of vectors, by name. The scanner has made several columns of each, which are its parts.
type vectors map[string]vector

// find adds each object that is a vector in some row. One is enough, so that no other row can unmake it.
func (vs *vectors) find(s *scanner) {
	var candidates vectors
	for _, c := range s.columns {
		if c.tally[list] > 0 && strings.HasSuffix(c.name, ".values") && c.name != ".values" {
			candidates.set(strings.TrimSuffix(c.name, ".values"), vector{})
		}
	}
	if candidates == nil {
		return
	}
	for name, parts := range candidates.parts(s.columns) {
		v, found := (*vs)[name]
		for _, r := range s.vectorRows(name, parts) {
			if r.fault == "" && r.values != nil {
				found = found || r.indices != nil || r.sparkType != nil
				v.hasSize, v.hasType = v.hasSize || r.size != nil, v.hasType || r.sparkType != nil
			}
		}
		if found {
			vs.set(name, v)
		}
	}
}

func (vs *vectors) set(name string, v vector) {
	if *vs == nil {
		*vs = vectors{}
	}
	(*vs)[name] = v
}

// owners returns the vectors that a column is a part of, outermost first.
func (vs vectors) owners(column string) (names []string) {
	for end := 1; len(vs) > 0 && end <= len(column); end++ {
		if end < len(column) && column[end] != '.' {
			continue
		}
		if _, ok := vs[column[:end]]; ok {
			names = append(names, column[:end])
		}
	}
	return names
}

// owner returns the vector that takes a column, or "". The vector stands in the table where its values would.
func (vs vectors) owner(column string) (name string, isValues bool) {
	if len(vs) == 0 {
		return "", false
	}
	names := vs.owners(column)
	if names == nil {
		return "", false
	}
	return names[0], column[len(names[0]):] == ".values"
}

// leavesOut reports whether a column is missing from a table that was laid out before it came.
func (vs vectors) leavesOut(column string) bool {
	name, _ := vs.owner(column)
	member := column[len(name):]
	return name == "" || member == ".size" && !vs[name].hasSize || member == ".type" && !vs[name].hasType
}

func (vs vectors) parts(columns []*column) map[string][]*column {
	if len(vs) == 0 {
		return nil
	}
	parts := map[string][]*column{}
	for _, c := range columns {
		for _, name := range vs.owners(c.name) {
			parts[name] = append(parts[name], c)
		}
	}
	return parts
}

// vectorRow is what one row has under a vector's name. A cell is nil if it is absent or null.
type vectorRow struct {
	dense                            *cell // a plain list, in place of an object
	values, indices, size, sparkType *cell
	fault                            string // of the cells' kinds; columnar checks their numbers
}

func (s *scanner) vectorRows(name string, parts []*column) []vectorRow {
	rows := make([]vectorRow, s.rows)
	for _, c := range parts {
		member := c.name[len(name):]
		stray := fmt.Sprintf("it has the field %.40q, but a vector has only indices, values, size and type", strings.TrimPrefix(member, "."))
		for i := range c.cells {
			r := &rows[c.cells[i].row]
			if fault := s.takeCell(r, member, &c.cells[i], stray); r.fault == "" {
				r.fault = fault
			}
		}
	}
	return rows
}

// takeCell puts a cell in its row, and returns what is wrong with it. stray is the fault of a member that no vector has.
func (s *scanner) takeCell(r *vectorRow, member string, c *cell, stray string) (fault string) {
	isNumber := integer <= c.kind && c.kind <= float
	switch member {
	case "":
		if c.kind == list {
			r.dense = c
		} else if c.kind != blank {
			return "it is neither a vector nor a list of numbers, but stands among vectors"
		}
	case ".values":
		if r.values = c; c.kind != list {
			return "it is a vector whose values are not a list of numbers"
		}
	case ".indices":
		if r.indices = c; c.kind != list || bytes.ContainsAny(s.text[c.from+1:c.to], "[tf") { // a list may nest, or hold booleans
			return "it is a vector whose indices are not a list of numbers"
		}
	case ".size":
		if isNumber {
			r.size = c
		} else if c.kind != blank {
			return "it is a vector whose size is not a number"
		}
	case ".type":
		if isNumber {
			r.sparkType = c
		} else if c.kind != blank {
			return "it is a vector whose type is not a number"
		}
	default:
		return stray
	}
	if r.dense != nil && (r.values != nil || r.indices != nil) {
		return "it is given twice, as a list and as a vector"
	}
	return ""
}
