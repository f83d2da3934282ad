package parquet

import (
	"fmt"
	"strings"

	"github.com/hinge/hinge/arrowio/internal/colname"
	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/arrowio/internal/input"
	"github.com/hinge/hinge/model"
)

// headerOf leaves out the columns that cannot be read, with a warning, unless one of them is used.
func headerOf(columns []column, options input.Options) (*columnar.Header, error) {
	var fields []columnar.Field
	for _, c := range columns {
		switch {
		case c.flaw == nil:
			fields = append(fields, c.Field)
		case isUsed(options.Columns, c.Name):
			return nil, fmt.Errorf("column %.80q cannot be read: %w; write it another way, or take it out of the config", c.Name, c.flaw)
		default:
			options.Warn(fmt.Sprintf("column %.80q is left out, since it cannot be read: %v", c.Name, c.flaw))
		}
	}
	return columnar.NewHeader(fields), nil
}

// mentions reports whether the config names a column, or a member of it.
func mentions(config model.Columns, name string) bool {
	names := colname.Of(config)
	for mentioned := range names {
		if strings.HasPrefix(mentioned, strings.ToLower(name)+".") {
			return true
		}
	}
	return names.Has(name)
}

// isUsed reports whether the config gives a column, or a member of it, some part.
func isUsed(config model.Columns, name string) bool {
	config.Ignore = nil
	return mentions(config, name)
}

// isRuledOut reports whether a column is not among the default features.
func isRuledOut(config model.Columns, name string) bool {
	return len(config.Features) > 0 || mentions(model.Columns{Ignore: config.Ignore}, name)
}
