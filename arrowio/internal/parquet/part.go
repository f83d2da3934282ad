package parquet

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"runtime"

	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/arrowio/internal/ipc"
	"github.com/hinge/hinge/arrowio/internal/refusal"
	"github.com/hinge/hinge/model"
)

// part is one Parquet file whose footer has been read.
type part struct {
	source  *io.SectionReader
	footer  *metadata.FileMetaData
	rows    int64
	columns []column
}

// column is a top-level column of a part.
type column struct {
	columnar.Field
	leaves []leaf
	flaw   error // why it cannot be read

	// made, if set, gives the cells of a column that has no leaves, from a row of the part on.
	made func(first int64, rows int) columnar.Column
}

func openPart(source *io.SectionReader, limits model.Limits) (*part, error) {
	p := &part{source: source}
	err := caught(func() {
		footer, flaws, err := readFooter(source, int(limits.DecodedBytes))
		if err != nil {
			panic(err)
		}
		p.footer = footer
		for _, group := range footer.RowGroups {
			if group.NumRows < 0 || len(group.Columns) != footer.Schema.NumColumns() {
				panic(errors.New("it is damaged (a row group does not match the schema)"))
			}
			p.rows += group.NumRows
		}
		p.findColumns(flaws, limits)
	})
	if err != nil {
		return nil, fmt.Errorf("the Parquet file cannot be read: %w", err)
	}
	return p, nil
}

func (p *part) findColumns(flaws map[int]error, limits model.Limits) {
	root, stored := p.footer.Schema.Root(), p.storedTypes(limits)
	frame := ipc.ReadFrame(p.about("pandas"))
	seen, next := map[string]bool{}, 0
	for i := range root.NumFields() {
		name, walker := nameOf(root.Field(i)), typeWalker{next: next}
		if seen[name] {
			refusal.Raise(refusal.Duplicate, "two columns are named %.80q; columns match by name, so rename or drop one", name)
		}
		dt := walker.field(root.Field(i), place{stored: stored[name]})
		c := column{Field: columnar.Field{Name: name, Form: columnar.NullForm, Index: frame.IsIndex(name)}, leaves: walker.leaves, flaw: walker.flaw}
		for _, l := range c.leaves {
			c.flaw = cmp.Or(c.flaw, flaws[l.index])
		}
		if c.flaw == nil {
			c.Form = columnar.FormOf(dt, nil).Plain
		}
		p.columns, seen[name], next = append(p.columns, c), true, walker.next
	}
	if index := frame.Range; index != nil && !seen[index.Name] && index.Len() == p.rows {
		p.columns = append(p.columns, column{Field: index.Field(), made: index.Cells})
	}
}

func (p *part) about(key string) string {
	if value := p.footer.KeyValueMetadata().FindValue(key); value != nil {
		return *value
	}
	return ""
}

// storedTypes returns the Arrow types that the writer had, if it gave them and they can be read.
func (p *part) storedTypes(limits model.Limits) map[string]arrow.DataType {
	message, _ := base64.StdEncoding.DecodeString(p.about("ARROW:schema"))
	const endOfStream = "\xff\xff\xff\xff\x00\x00\x00\x00"
	t, err := ipc.Decode(append(message, endOfStream...), limits)
	if err != nil {
		return nil
	}
	types := map[string]arrow.DataType{}
	for _, f := range t.Fields {
		types[f.Name] = f.Type
	}
	return types
}

// caught returns the panic of work as an error. The library panics over much damage, and
// so failures in this package travel the same way.
func caught(work func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case runtime.Error:
			err = fmt.Errorf("it is damaged (%w)", cause)
		case error:
			err = cause
		default:
			err = fmt.Errorf("it is damaged (%v)", cause)
		}
	}()
	work()
	return nil
}
