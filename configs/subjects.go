package configs

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/hinge/hinge/internal/nats/token"
	"github.com/hinge/hinge/internal/setting"
)

// ResolvedSubjects returns every subject, those that the config leaves out as NAME.KEY.
func (c Config) ResolvedSubjects() Subjects {
	resolved := c.Subjects
	for _, s := range resolved.list() {
		if *s.value == "" {
			*s.value = c.Name + "." + s.name
		}
	}
	return resolved
}

type subject struct {
	name  string
	value *string
	input bool
}

func (s *Subjects) list() []subject {
	return []subject{
		{"train", &s.Train, true}, {"score", &s.Score, true}, {"labels", &s.Labels, true}, {"predict", &s.Predict, true},
		{"predictions", &s.Predictions, false}, {"summaries", &s.Summaries, false},
		{"vectors", &s.Vectors, false}, {"rejected", &s.Rejected, false},
	}
}

func (c Config) validateSubjects() error {
	resolved := c.ResolvedSubjects()
	all := resolved.list()
	for _, s := range all {
		if problem := s.problem(); problem != "" {
			return setting.Errorf("subjects."+s.name, "%q %s", *s.value, problem)
		}
	}
	// The blame goes to a subject that the user wrote, which has a line to point at.
	for i, given := range c.Subjects.list() {
		for j, other := range all {
			if i == j || *given.value == "" || !overlap(*given.value, *other.value) {
				continue
			}
			harm := "each needs a subject of its own"
			if given.input != other.input {
				harm = "the stage would read its own output"
			}
			return setting.Errorf("subjects."+given.name, "%q overlaps subjects.%s (%q): %s", *given.value, other.name, *other.value, harm)
		}
	}
	return nil
}

func (s subject) problem() string {
	if strings.ContainsFunc(*s.value, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		return "holds a space, which a subject cannot"
	}
	tokens := strings.Split(*s.value, ".")
	if strings.HasPrefix(tokens[0], "$") || tokens[0] == "_INBOX" {
		return "is among the subjects that NATS keeps for itself"
	}
	for i, word := range tokens {
		switch wild := strings.ContainsAny(word, "*>"); {
		case word == "":
			return "has an empty token; remove the extra dot"
		case !wild:
		case !s.input:
			return "holds a wildcard, which only an input may"
		case len(word) > 1:
			return "has a wildcard inside a token; * and > stand alone between dots"
		case i == 0:
			return "starts with a wildcard; give it a fixed first token"
		case word == ">" && i < len(tokens)-1:
			return "goes on after >, which must come last"
		}
	}
	return ""
}

// validateFromSubject refuses a position that no input would ever fill.
func (c Config) validateFromSubject() error {
	s := c.ResolvedSubjects()
	for _, name := range slices.Sorted(maps.Keys(c.Columns.FromSubject)) {
		position := c.Columns.FromSubject[name]
		switch {
		case strings.TrimSpace(name) == "":
			return setting.Errorf("columns.from_subject", "a column needs a name")
		case !slices.ContainsFunc([]string{s.Train, s.Score, s.Labels, s.Predict}, func(subject string) bool { return token.IsWild(subject, position) }):
			return setting.Errorf("columns.from_subject."+name,
				"token %d, counted from 1, is a wildcard in no input's subject; subjects.train is %s, and subjects.score is %s", position, s.Train, s.Score)
		}
	}
	return nil
}

// overlap reports whether some message could match both subjects.
func overlap(a, b string) bool {
	as, bs := strings.Split(a, "."), strings.Split(b, ".")
	for i := range min(len(as), len(bs)) {
		if as[i] == ">" || bs[i] == ">" {
			return true
		}
		if as[i] != bs[i] && as[i] != "*" && bs[i] != "*" {
			return false
		}
	}
	return len(as) == len(bs)
}
