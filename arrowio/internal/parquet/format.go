// Package parquet reads and writes Parquet files, through the Arrow library.
package parquet

import (
	"bytes"
	"errors"

	"github.com/hinge/hinge/arrowio/internal/input"
)

// Format reads a Parquet file.
var Format = input.Format{HasMagic: hasMagic, Extensions: []string{".parquet"}, Open: open}

const (
	magic = "PAR1"
	// pageStart is the first byte of a page's header.
	pageStart = "\x15"
)

// hasMagic also looks past the magic, since a CSV file may have a column named PAR1.
func hasMagic(head []byte) bool {
	rest, ok := bytes.CutPrefix(head, []byte(magic))
	return ok && (bytes.HasPrefix(rest, []byte(pageStart)) || bytes.IndexByte(rest, 0) >= 0)
}

func open(source *input.Source, options input.Options) (input.Batches, error) {
	if !hasMagic(source.Head) {
		return input.Batches{}, errors.New("it is named .parquet, but does not start as Parquet does")
	}
	r, err := source.RandomAccess()
	if err != nil {
		return input.Batches{}, err
	}
	return input.Batches{Tables: read(r, options.Limits)}, nil
}
