// Package parquet reads and writes Parquet files, and reads folders of them.
//
// The Parquet library of arrow-go/v18 decodes the pages, and this package sets their values
// into columns, against a budget. That library's own bridge to Arrow, pqarrow, must not be
// imported: a program that holds both it and Arrow v17's panics as it starts.
package parquet

import (
	"bytes"
	"errors"
	"io"
	"iter"

	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/arrowio/internal/input"
)

// Format reads a Parquet file.
var Format = input.Format{HasMagic: hasMagic, Extensions: []string{".parquet"}, Open: open}

const (
	magic          = "PAR1"
	encryptedMagic = "PARE" // of a file whose footer is encrypted
	// pageStart is the first byte of a page's header.
	pageStart = "\x15"
)

// hasMagic also looks past the magic, since a CSV file may have a column named PAR1.
func hasMagic(head []byte) bool {
	rest, ok := bytes.CutPrefix(head, []byte(magic))
	return ok && (bytes.HasPrefix(rest, []byte(pageStart)) || bytes.IndexByte(rest, 0) >= 0)
}

func open(source *input.Source, options input.Options) (input.Batches, error) {
	if !hasMagic(source.Head) && !bytes.HasPrefix(source.Head, []byte(encryptedMagic)) {
		return input.Batches{}, errors.New("it is named .parquet, but does not start as Parquet does")
	}
	r, err := source.RandomAccess()
	if err != nil {
		return input.Batches{}, err
	}
	tables, err := read(r, options)
	return input.Batches{Tables: tables}, err
}

func read(r *io.SectionReader, options input.Options) (iter.Seq2[columnar.Table, error], error) {
	p, err := openPart(r, options.Limits)
	if err != nil {
		return nil, err
	}
	header, err := headerOf(p.columns, options)
	if err != nil {
		return nil, err
	}
	if p.rows == 0 {
		return noRows(header), nil
	}
	return p.tables(header, options), nil
}

func noRows(header *columnar.Header) iter.Seq2[columnar.Table, error] {
	return func(yield func(columnar.Table, error) bool) { yield(columnar.EmptyTable(header), nil) }
}
