package csv

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/hinge/hinge/arrowio/internal/input"
	"github.com/hinge/hinge/model"
)

// listBrackets are what JSON, Python, PostgreSQL, R, NumPy and PyTorch print around a list.
var listBrackets = [][2]string{{"[", "]"}, {"(", ")"}, {"{", "}"}, {"c(", ")"}, {"array([", "])"}, {"tensor([", "])"}}

// listItems returns what stands between a list's brackets.
func listItems(cell string) (items string, ok bool) {
	if cell == "" || strings.IndexByte("])}", cell[len(cell)-1]) < 0 {
		return "", false
	}
	for _, pair := range listBrackets {
		if items, ok = strings.CutPrefix(cell, pair[0]); ok {
			return strings.CutSuffix(items, pair[1])
		}
	}
	return "", false
}

// appendList adds the numbers of a cell such as [0.5, 1] or [0.5 1.] to values. A missing one is NaN.
func appendList(values []float64, cell string) (_ []float64, ok bool) {
	items, ok := listItems(cell)
	if !ok {
		return values, false
	}
	if inner, nested := listItems(items); nested && !strings.Contains(inner, "[") { // a matrix of one row
		items = inner
	}
	split := strings.FieldsSeq(items)
	if strings.Contains(items, ",") {
		split = strings.SplitSeq(items, ",")
	}
	start := len(values)
	for item := range split {
		item = strings.TrimSpace(item)
		if strings.HasPrefix(item, "np.") { // NumPy 2 prints np.float32(0.5)
			_, item, _ = strings.Cut(strings.TrimSuffix(item, ")"), "(")
		}
		v, ok := number(item, point)
		if !ok {
			if item != "None" && (item == "" || !isMissing(item)) {
				return values[:start], false
			}
			v = math.NaN()
		}
		values = append(values, v)
	}
	return values, true
}

// isAbridged reports whether a cell is a long array as NumPy prints it, without its middle.
func isAbridged(cell string) bool {
	items, ok := listItems(cell)
	if !ok || !strings.Contains(items, "...") {
		return false
	}
	values, ok := appendList(nil, strings.Replace(cell, "...", "0", 1))
	return ok && len(values) > 1
}

// listTally is what a survey saw of lists in one column.
type listTally struct {
	count     int
	widths    map[int]*occurrences // but for empty lists, which are missing
	fractions bool
	abridged  occurrences
	values    []float64 // of the last cell
}

// add reports whether the cell is a list.
func (t *listTally) add(line int, cell string) (ok bool) {
	if t.values, ok = appendList(t.values[:0], cell); !ok {
		if isAbridged(cell) {
			t.abridged.add(line, cell)
		}
		return false
	}
	t.count++
	if width := len(t.values); width > 0 {
		if t.widths == nil {
			t.widths = map[int]*occurrences{}
		}
		if t.widths[width] == nil {
			t.widths[width] = new(occurrences)
		}
		t.widths[width].add(line, cell)
	}
	t.fractions = t.fractions || slices.ContainsFunc(t.values, func(v float64) bool { return !isWhole(v) && !math.IsNaN(v) })
	return true
}

// decideList makes lists of one length a vector. Uneven lists of whole numbers are sets of codes, and stay text.
func (c *column) decideList(t *tally, file context) error {
	if cut := t.lists.abridged; cut.count > 0 {
		return fmt.Errorf(`line %d: the list %s in column %s was saved with "..." for most of its numbers; save it with tolist(), or as Parquet`,
			cut.line, input.Quote(cut.cell), input.Quote(c.name))
	}
	widths := slices.SortedFunc(maps.Keys(t.lists.widths), func(a, b int) int {
		x, y := t.lists.widths[a], t.lists.widths[b]
		if x.count != y.count {
			return y.count - x.count
		}
		return x.line - y.line
	})
	var problem string
	switch {
	case t.notLists.count > 0:
		problem = fmt.Sprintf("line %d: column %s holds lists of numbers, but here it has %s", t.notLists.line, input.Quote(c.name), input.Quote(t.notLists.cell))
	case t.numbers.count > 0:
		problem = fmt.Sprintf("line %d: column %s holds lists of numbers, but here it has %s", t.numbers.line, input.Quote(c.name), input.Quote(t.numbers.cell))
	case len(widths) == 0:
		c.kind = model.Empty
		return nil
	case len(widths) > 1:
		problem = fmt.Sprintf("line %d: column %s holds lists of length %d, but here the length is %d",
			t.lists.widths[widths[1]].line, input.Quote(c.name), widths[0], widths[1])
	case widths[0] > file.maxFeatures:
		return fmt.Errorf("column %s holds lists of %d numbers, and limits.features is %d", input.Quote(c.name), widths[0], file.maxFeatures)
	default:
		c.kind, c.width = model.List, widths[0]
		return nil
	}
	if t.lists.fractions {
		return fmt.Errorf("%s; correct the cell, or add the column to columns.text or columns.ignore", problem)
	}
	file.warn(problem + ", so the column is read as text")
	return nil
}

// isEmptyList reports whether a cell is [], which among lists says "no value".
func isEmptyList(cell string) bool {
	if _, ok := listItems(cell); !ok {
		return false
	}
	values, ok := appendList(nil, cell)
	return ok && len(values) == 0
}
