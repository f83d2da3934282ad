// Package setting describes what is wrong with one key of the configuration,
// so that the loader can add the line on which the key stands. It also reads
// durations, which keys, plugin options and flags all write alike.
package setting

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Error is a fault in the value of a dotted configuration key.
type Error struct {
	Key     string
	Problem string
}

func (e *Error) Error() string { return e.Key + ": " + e.Problem }

// Errorf returns an *Error for key.
func Errorf(key, format string, args ...any) error {
	return &Error{Key: key, Problem: fmt.Sprintf(format, args...)}
}

// Suggest tells a user who typed an unknown word which of the known ones they
// probably meant, or lists them all when none is close.
func Suggest(word string, known []string) string {
	nearest, least := "", len(word)/3+2
	for _, candidate := range known {
		if d := levenshtein.ComputeDistance(strings.ToLower(word), candidate); d < least {
			nearest, least = candidate, d
		}
	}
	switch {
	case nearest != "":
		return fmt.Sprintf("did you mean %q?", nearest)
	case len(known) == 0:
		return "there are none to choose from"
	}
	return "choose from " + strings.Join(known, ", ")
}
