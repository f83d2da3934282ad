// Package colname matches the names in a file's header to those in the config,
// whatever their letter case and spacing.
package colname

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/hinge/hinge/model"
)

// Set holds the names that a config mentions, by their folded form.
type Set map[string][]string

// Of returns the names that columns mentions.
func Of(columns model.Columns) Set {
	s := Set{}
	single := []string{columns.Label, columns.ID, columns.Weight, columns.Time, columns.Key}
	for _, name := range slices.Concat(single, columns.Features, columns.Ignore, columns.Keep, columns.Text) {
		if key := fold(name); name != "" && !slices.Contains(s[key], name) {
			s[key] = append(s[key], name)
		}
	}
	return s
}

// Has reports whether name is one of the set's, in any spelling.
func (s Set) Has(name string) bool { return len(s[fold(name)]) > 0 }

// Respell returns a header with the set's spelling of each name. Names that only their
// spelling tells apart, such as x and X, stay as they are.
func (s Set) Respell(header []string) []string {
	uses := map[string]int{}
	for _, name := range header {
		uses[fold(name)]++
	}
	names := slices.Clone(header)
	for i, name := range header {
		if key := fold(name); uses[key] == 1 && len(s[key]) == 1 {
			names[i] = s[key][0]
		}
	}
	return names
}

// fold drops letter case and outer spaces, and makes "dep delay" the same as "dep_delay".
func fold(name string) string {
	return strings.Join(strings.Fields(strings.ToLower(norm.NFKC.String(name))), "_")
}
