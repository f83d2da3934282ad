package suspect

import (
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/hinge/hinge/model"
)

const (
	// A few whole numbers are often all different.
	fewestIDs = 10
	// So many different values settle it, and bound the memory.
	enoughIDs = 100_000
)

func idWarning(name string) string {
	return fmt.Sprintf("column %q looks like an id, by its name and since its values all differ, but it is a feature; set columns.id to it, or add it to columns.ignore", name)
}

var (
	wordStart = regexp.MustCompile(`(\p{Ll}|\d)(\p{Lu})`)
	nonLetter = regexp.MustCompile(`\PL+`)
	// idName matches the words of respondent id, userid, id client or order number.
	idName = regexp.MustCompile(`^id |id$|(^| )(ids|identifier|key|pk|idx|index|no|nr|number|serial|row|rownum|rownames)$`)
	// ordinaryName matches names that only happen to end so.
	ordinaryName = regexp.MustCompile(`(paid|valid|acid|fluid|liquid|solid|humid|lipid|grid|hybrid|rapid|covid|oid|(^| )(bid|mid|aid))$`)
)

func isIDName(name string) bool {
	words := strings.TrimSpace(nonLetter.ReplaceAllString(strings.ToLower(wordStart.ReplaceAllString(name, "$1 $2")), " "))
	return idName.MatchString(words) && !ordinaryName.MatchString(words)
}

// idValues follows whether a column's values are whole numbers that all differ. A nil one never does.
type idValues struct {
	seen map[int64]bool // nil once they do not
}

func watchID(name string, columns model.Columns) *idValues {
	if name == columns.ID || !isIDName(name) {
		return nil
	}
	return &idValues{seen: map[int64]bool{}}
}

func (v *idValues) add(c *model.Column, rows int) {
	for row := 0; v != nil && v.seen != nil && row < rows && len(v.seen) < enoughIDs; row++ {
		value := cell(c, row)
		id := int64(value)
		if c.Kind == model.Int {
			id = c.Ints[row] // which may have more digits than a float
		}
		switch {
		case math.IsNaN(value):
		case c.Kind != model.Int && (c.Kind != model.Float || float64(id) != value), v.seen[id]:
			v.seen = nil
		default:
			v.seen[id] = true
		}
	}
}

func (v *idValues) allDiffer() bool { return v != nil && len(v.seen) >= fewestIDs }
