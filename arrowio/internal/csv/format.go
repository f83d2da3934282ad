package csv

import (
	"bytes"

	"github.com/hinge/hinge/arrowio/internal/input"
)

// Format reads delimited text. Nearly any text looks like it, so it belongs last in a list of formats.
var Format = input.Format{LooksLike: isText, Open: open}

// magicBytes is how early a binary format has its first zero byte, as a rule.
const magicBytes = 8

func isText(head []byte) bool {
	utf16 := bytes.HasPrefix(head, []byte{0xff, 0xfe}) || bytes.HasPrefix(head, []byte{0xfe, 0xff})
	return utf16 || bytes.IndexByte(head[:min(len(head), magicBytes)], 0) < 0
}

func open(source *input.Source, options input.Options) (input.Batches, error) {
	whole, err := source.FirstPass()
	if err != nil {
		return input.Batches{}, err
	}
	layout, err := Survey(source.HeadLines(), whole, options)
	if err != nil {
		return input.Batches{}, err
	}
	r, err := source.Reader()
	if err != nil {
		return input.Batches{}, err
	}
	return input.Batches{Rows: layout.Rows(r, options.RowsPerBatch(layout.Width()))}, nil
}
