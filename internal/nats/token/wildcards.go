package token

import (
	"cmp"
	"slices"
	"strings"
)

// IsWild reports whether a wildcard of the pattern covers a position, counted from 1.
func IsWild(pattern string, position int) bool {
	tokens := strings.Split(pattern, ".")
	if position >= len(tokens) && tokens[len(tokens)-1] == ">" {
		return true
	}
	return position >= 1 && position <= len(tokens) && tokens[position-1] == "*"
}

// Field is a column that a subject's token holds.
type Field struct {
	Name     string
	Position int // from 1
}

// Fields returns the columns whose positions are wildcards in the pattern, in the order of those.
func Fields(pattern string, positions map[string]int) (fields []Field) {
	for name, position := range positions {
		if IsWild(pattern, position) {
			fields = append(fields, Field{name, position})
		}
	}
	slices.SortFunc(fields, func(a, b Field) int { return cmp.Or(a.Position-b.Position, strings.Compare(a.Name, b.Name)) })
	return fields
}

// Value returns the field's value in a subject, or "" if that is too short.
func (f Field) Value(subject string) string {
	position := 0
	for token := range strings.SplitSeq(subject, ".") {
		if position++; position == f.Position {
			return Unescape(token)
		}
	}
	return ""
}

// filler takes the place of a wildcard that no column fills.
const filler = "hinge"

// Fill returns a subject that matches the pattern, with a value for each of its Fields.
func Fill(pattern string, fields []Field, values []string) string {
	tokens := strings.Split(strings.NewReplacer("*", filler, ">", filler).Replace(pattern), ".")
	for i, f := range fields {
		for len(tokens) < f.Position {
			tokens = append(tokens, filler)
		}
		tokens[f.Position-1] = Escape(values[i])
	}
	return strings.Join(tokens, ".")
}
