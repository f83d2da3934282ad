// Package arff reads the attribute-relation files of Weka, MOA and OpenML.
//
// The header declares each column's type, so nothing is guessed. A file that can be
// read twice is still checked to its end first, so that a faulty one yields no rows.
package arff

import (
	"regexp"

	"github.com/hinge/hinge/arrowio/internal/input"
)

// Format reads ARFF, with dense or sparse rows.
var Format = input.Format{Extensions: []string{".arff"}, LooksLike: firstKeyword.Match, Open: open}

var firstKeyword = regexp.MustCompile(`^\x{feff}?(?:\s|%[^\r\n]*[\r\n])*(?i:@relation|@attribute)\s`)

func open(source *input.Source, options input.Options) (input.Batches, error) {
	whole, err := source.FirstPass()
	if err == nil && whole != nil {
		err = check(whole, options)
	}
	if err != nil {
		return input.Batches{}, err
	}
	r, err := source.Reader()
	if err != nil {
		return input.Batches{}, err
	}
	f, err := newFile(r, options)
	if err != nil {
		return input.Batches{}, err
	}
	return input.Batches{Rows: f.batches(options.RowsPerBatch(len(f.attributes)))}, nil
}
