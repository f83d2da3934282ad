package model

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hinge/hinge/internal/setting"
)

// warnOfUnused tells of the columns that are left out though the config does not say so.
func (cr *columnReader) warnOfUnused(report *reporter) {
	for _, use := range cr.schema.others {
		if !use.onPurpose() {
			report.warnOfColumn(use)
		}
	}
	if len(cr.schema.others) >= maxOthers && !cr.schema.named {
		report.warn(fmt.Sprintf("%d or more columns are not used, and any further ones are left out without being named", maxOthers))
	}
}

// warnOfLapses tells of the optional features that a batch lacks, or has in another kind.
func warnOfLapses(lapses []lapse, report *reporter) {
	for _, l := range lapses {
		report.warnWhileItLasts("lapse "+l.input.name,
			fmt.Sprintf("column %s is taken as missing in some rows; %s", quote(l.input.name), l.why))
	}
}

// warnOfNumbersAsText tells of the text features that hold measurements, as when a producer puts every value in quotes.
func (cr *columnReader) warnOfNumbersAsText(arrivals []arrival, report *reporter) {
	for _, in := range cr.schema.inputs {
		if _, fromSubject := cr.config.FromSubject[in.name]; in.kind != Text || fromSubject || report.warned("numbers in "+in.name) || cr.config.callsText(in.name) {
			continue
		}
		fraction := ""
		for _, a := range arrivals {
			text := a.texts[in.at]
			if _, err := strconv.ParseFloat(text, 64); err != nil && text != "" {
				fraction = ""
				break
			} else if strings.Contains(text, ".") {
				fraction = text
			}
		}
		if fraction != "" {
			report.warnOnce("numbers in "+in.name, fmt.Sprintf(
				"column %s is text, as its first value was, so numbers such as %s are taken as categories; if you mean that, list it in columns.text; if not, send only numbers or null in it, and put it in columns.ignore for one restart", quote(in.name), quote(fraction)))
		}
	}
}

// warnOfClocks tells of the features that only rise.
func (cr *columnReader) warnOfClocks(report *reporter) {
	for i, t := range cr.trends {
		if name := cr.schema.inputs[i].name; t.clock && !report.warned(name) {
			cr.uses = nil
			report.warnOfColumn(ColumnUse{Name: name, Note: clockNote})
		}
	}
}

// settle tells, once no more columns can join, of those that have not come.
func (cr *columnReader) settle(report *reporter) {
	if cr.settled || cr.schema == nil {
		return
	}
	cr.settled = true
	names := cr.names()
	for _, in := range cr.schema.inputs {
		if field := fieldOf(in.name, names); in.kind == Empty && field != "" && cr.schema.named {
			report.warn(namesAnObject("columns.features", in.name, field))
		} else if in.kind == Empty && field == "" { // and not an object that is sometimes null
			report.warn("column " + quote(in.name) + " is left out: " + noValueNote)
		}
	}
	cr.warnOfAbsentColumns(report)
}

// warnOfAbsentColumns tells of the names in columns.ignore and columns.text that the
// rows have lacked. A slip in one would otherwise change nothing, and say nothing.
func (cr *columnReader) warnOfAbsentColumns(report *reporter) {
	names := cr.names()
	check := func(key string, listed []string) {
		for _, name := range listed {
			isColumn := hasName(names, name)
			if field := fieldOf(name, names); field != "" && !isColumn {
				report.warn(namesAnObject(key, name, field))
			} else if !isColumn {
				report.warn(fmt.Sprintf("%s names %s, but there is no such column; %s", key, quote(name), clip(setting.Suggest(name, names), MaxReasonBytes)))
			}
		}
	}
	check("columns.ignore", cr.config.Ignore)
	check("columns.text", cr.config.Text)
}

func (cr *columnReader) names() (names []string) {
	for _, use := range cr.schema.uses(nil) {
		names = append(names, use.Name)
	}
	return names
}

// fieldOf returns a column that JSON has made of a field of the named object, or "".
func fieldOf(object string, columns []string) string {
	if at := slices.IndexFunc(columns, func(name string) bool { return strings.HasPrefix(name, object+".") }); at >= 0 {
		return columns[at]
	}
	return ""
}

func namesAnObject(key, object, field string) string {
	return fmt.Sprintf("%s names %s, which is an object, and that has no effect; name each of its fields, such as %s", key, quote(object), quote(field))
}
