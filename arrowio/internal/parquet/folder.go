package parquet

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/arrowio/internal/input"
)

// folder is a table that Spark, Hive, Dask or polars wrote as many files.
type folder struct {
	root    string
	options input.Options
	files   []partFile
	keys    []key

	columns []column          // that the parts have in common
	first   string            // the part that they come from
	typedBy map[string]string // the part that gave a column its type, if the first had only nulls
}

// OpenFolder reads the Parquet files in a folder and below it as one table. It checks that they agree
// before it returns, and has only one open at a time. Progress hears of each part's bytes once it is read.
func OpenFolder(root string, options input.Options, progress func(done, total int64)) (input.Batches, error) {
	files, err := listParts(root, options.Warn)
	if err != nil {
		return input.Batches{}, err
	}
	f := &folder{root: root, options: options, files: files, typedBy: map[string]string{}}
	if f.keys, err = keysOf(files, options.Columns); err != nil {
		return input.Batches{}, err
	}
	filled, err := f.matchParts()
	if err != nil {
		return input.Batches{}, err
	}
	header, err := headerOf(f.columns, options)
	if err != nil || len(filled) == 0 {
		return input.Batches{Tables: noRows(header)}, err
	}
	return input.Batches{Tables: func(yield func(columnar.Table, error) bool) {
		var done, total int64
		for _, file := range filled {
			total += file.size
		}
		for _, file := range filled {
			progress(done, total)
			if !f.readPart(file, header, yield) {
				return
			}
			done += file.size
		}
		progress(done, total)
	}}, nil
}

// matchParts finds the columns, and returns the parts that have rows. The others have
// no say unless all are empty, since writers guess the types of an empty part.
func (f *folder) matchParts() (filled []partFile, err error) {
	for _, file := range f.files {
		err := f.withPart(file, func(p *part) error {
			if len(filled) == 0 {
				f.columns, f.first = p.columns, file.name
			}
			if p.rows == 0 {
				return nil
			}
			filled = append(filled, file)
			return f.match(p, file.name)
		})
		if err != nil {
			return nil, err
		}
	}
	return filled, nil
}

// match holds a part to the columns so far, in any order. One with only nulls takes the others' type.
func (f *folder) match(p *part, name string) error {
	const remedy = "write all the parts with one schema, or name one file"
	own := p.byName()
	for i := range f.columns {
		common := &f.columns[i]
		c, found := own[common.Name]
		switch {
		case !found:
			return fmt.Errorf("it lacks the column %.80q, which %s has; %s", common.Name, f.first, remedy)
		case common.flaw != nil:
		case c.flaw != nil:
			common.flaw = fmt.Errorf("in %s, %w", name, c.flaw)
		case c.Shape == columnar.Nulls:
		case common.Shape == columnar.Nulls:
			common.Form, f.typedBy[c.Name] = c.Form, name
		case !arrow.TypeEqual(c.Type, common.Type):
			return fmt.Errorf("its column %.80q is %.200s, but in %s that is %.200s; %s", c.Name, c.Type, cmp.Or(f.typedBy[c.Name], f.first), common.Type, remedy)
		}
		delete(own, common.Name)
	}
	for _, c := range p.columns {
		if _, extra := own[c.Name]; extra {
			return fmt.Errorf("it has the column %.80q, which %s lacks; %s", c.Name, f.first, remedy)
		}
	}
	return nil
}

func (f *folder) readPart(file partFile, header *columnar.Header, yield func(columnar.Table, error) bool) (more bool) {
	options := f.options
	options.Warn = func(message string) { f.options.Warn(file.name + ": " + message) }
	err := f.withPart(file, func(p *part) error {
		if err := f.match(p, file.name); err != nil { // it may have been written anew
			return err
		}
		for t, err := range p.tables(header, options) {
			if err != nil || !yield(t, nil) {
				return err
			}
		}
		more = true
		return nil
	})
	if err != nil {
		yield(columnar.Table{}, err)
	}
	return more
}

// withPart opens a part for as long as it is used, and gives it the columns that its folders name.
func (f *folder) withPart(file partFile, use func(*part) error) error {
	opened, err := os.Open(filepath.Join(f.root, file.name))
	if err != nil {
		return err
	}
	defer opened.Close()
	p, err := openPart(io.NewSectionReader(opened, 0, file.size), f.options.Limits)
	if err == nil {
		own := p.byName()
		for i, k := range f.keys {
			if _, stored := own[k.name]; !stored { // polars also writes it into the part
				p.columns = append(p.columns, k.column(file.values[i]))
			}
		}
		err = use(p)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file.name, err)
	}
	return nil
}
