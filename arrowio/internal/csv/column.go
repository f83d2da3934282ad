package csv

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hinge/hinge/arrowio/internal/input"
	"github.com/hinge/hinge/model"
)

// role is what the config makes of a column. It settles the cases that the cells leave open.
type role struct {
	id, label bool
	text      bool // named in columns.text
	named     bool // a feature, weight or time by name
	kept      bool
	unused    bool // nothing is learned from it, so no cell of it is worth refusing the file for
}

func roleOf(name string, c model.Columns) role {
	r := role{
		id:    name == c.ID,
		label: name == c.Label,
		text:  slices.Contains(c.Text, name),
		named: name == c.Weight || name == c.Time || slices.Contains(c.Features, name),
		kept:  slices.Contains(c.Keep, name),
	}
	r.unused = !r.label && !r.named && (len(c.Features) > 0 || slices.Contains(c.Ignore, name))
	return r
}

// column says how to read one column's cells.
type column struct {
	name  string // empty if the column has neither name nor values, and is dropped
	role  role
	index bool // a data frame's

	kind     model.Kind
	width    int  // of a list
	verbatim bool // text in which NA is a value; never a feature's, or columns.keep would change the model
	mark     marks
	order    orders
	open     bool // no cell of a pipe's head proved the mark or order, so the first that needs one decides
}

// context is what the rest of the file says about a column.
type context struct {
	separator   rune
	marks       marks // that its numeric columns prove
	complete    bool  // the survey saw every row
	maxFeatures int
	warn        func(string)
}

// decide sets the column's kind from what the survey saw in it.
func (c *column) decide(t *tally, file context) error {
	c.kind, c.mark, c.order = model.Text, point, dayFirst
	c.verbatim = !c.role.label && (c.role.id || c.role.kept && c.role.unused)
	var err error
	switch {
	case c.role.text:
	case t.values() == 0 && t.placeholders.count == 0 && (t.missing.count == 0 || !c.role.id):
		c.kind = model.Empty
	case c.role.id:
		if t.integers+t.pointZero == t.values() && t.values() > 0 && t.placeholders.count == 0 {
			c.kind = model.Int
		}
	case c.role.kept && !c.role.named && !c.role.label && t.codes.count > 0:
		if !c.role.unused && t.isNumeric() {
			file.warn(fmt.Sprintf("line %d: to keep %s as it is written, column %s is read as text, also as a feature; add it to columns.text, columns.features or columns.ignore",
				t.codes.line, input.Quote(t.codes.cell), input.Quote(c.name)))
		}
	case c.role.label && t.placeholders.count > 0 && t.placeholders.count >= t.values():
	case t.isNumeric():
		err = c.decideNumber(t, file)
	case t.values() > 0 && t.shapes[truthWord].count == t.values():
		c.kind = model.Bool
	case 2*t.dates.count > t.values() && !c.role.label:
		err = c.decideDate(t, file)
	case c.role.unused:
	case !c.role.label && 2*(t.lists.count+t.lists.abridged.count) > t.values():
		err = c.decideList(t, file)
	default:
		if doubt := c.doubtText(t); doubt != "" {
			file.warn(doubt)
		}
	}
	if c.role.unused {
		return nil
	}
	return err
}

func (c *column) decideNumber(t *tally, file context) error {
	if stray := t.notNumbers; stray.count > 0 {
		return c.mismatch(stray.line, stray.cell, "numbers")
	}
	mark := t.marks()
	switch {
	case mark == point|comma:
		return fmt.Errorf("column %s has a decimal point on line %d (%s) and a decimal comma on line %d (%s); use one of them",
			input.Quote(c.name), t.pointOnly.line, input.Quote(t.pointOnly.cell), t.commaOnly.line, input.Quote(t.commaOnly.cell))
	case mark != 0:
	case file.marks == point || file.marks == comma:
		mark = file.marks
	case t.eitherMark.count == 0, file.separator != ';' && strings.Contains(t.eitherMark.cell, ".") && (file.marks == 0 || file.separator == ','):
		mark = point
	default:
		cell := t.eitherMark.cell
		return fmt.Errorf("line %d: %s in column %s may have a decimal mark or a thousands separator, and no other cell settles it; write %s or %s0",
			t.eitherMark.line, input.Quote(cell), input.Quote(c.name), strings.NewReplacer(".", "", ",", "").Replace(cell), cell)
	}
	c.kind, c.mark = model.Float, mark
	c.open = !file.complete && t.marks() == 0 && t.eitherMark.count == 0
	// Beyond a survey that was cut short, whole numbers may be followed by fractions.
	if c.role.label && t.fractions == 0 || t.integers == t.numbers.count && (file.complete || len(t.numbers.cell) > 15) {
		c.kind = model.Int
	}
	return nil
}

func (c *column) decideDate(t *tally, file context) error {
	var problem string
	switch {
	case t.notDates.count > 0:
		problem = fmt.Sprintf("line %d: column %s holds dates, but %s is not one", t.notDates.line, input.Quote(c.name), input.Quote(t.notDates.cell))
	case t.dayOnly.count > 0 && t.monthOnly.count > 0:
		problem = fmt.Sprintf("column %s has the day first on line %d (%s) and the month first on line %d (%s)",
			input.Quote(c.name), t.dayOnly.line, input.Quote(t.dayOnly.cell), t.monthOnly.line, input.Quote(t.monthOnly.cell))
	case t.shortYears.mayComeFirst():
		problem = fmt.Sprintf("line %d: %s in column %s may have the year first or last", t.dates.line, input.Quote(t.dates.cell), input.Quote(c.name))
	case t.dayOnly.count == 0 && t.monthOnly.count == 0 && t.eitherOrder.count > 0:
		problem = fmt.Sprintf("line %d: %s in column %s may have the day or the month first", t.eitherOrder.line, input.Quote(t.eitherOrder.cell), input.Quote(c.name))
	default:
		c.kind = model.Timestamp
		c.open = !file.complete && t.dayOnly.count+t.monthOnly.count == 0
		if t.monthOnly.count > 0 {
			c.order = monthFirst
		}
		return nil
	}
	if c.role.named {
		return fmt.Errorf("%s; write dates as 2024-01-31 or 2024-01-31T14:30:00", problem)
	}
	if !c.role.unused {
		file.warn(problem + ", so the column is read as text; write dates as 2024-01-31")
	}
	return nil
}

// mismatch is the error for a cell that is unlike the rest of its column.
func (c *column) mismatch(line int, cell, holds string) error {
	advice := "correct the cell, or add the column to columns.text or columns.ignore"
	switch {
	case c.kind != model.List && (hasUnit(cell) || shapeOf(cell) == bound):
		advice = "write the number alone, as in -1234.5, or add the column to columns.text or columns.ignore"
	case c.role.label || c.role.id:
		advice = "correct the cell, or add the column to columns.text"
	}
	return fmt.Errorf("line %d: column %s holds %s, but here it has %s; %s", line, input.Quote(c.name), holds, input.Quote(cell), advice)
}
