package libsvm

import (
	"bytes"
	"regexp"

	"github.com/hinge/hinge/arrowio/internal/input"
)

// Format reads LIBSVM text.
var Format = input.Format{Extensions: []string{".svm", ".libsvm", ".svmlight"}, LooksLike: firstRows.Match, Open: open}

// firstRows matches text whose first row with a feature is LIBSVM's.
var firstRows = regexp.MustCompile(`^\x{feff}?(?:[ \t]*(?:[-+.\d]+[ \t]*)?(?:#.*)?\r?\n)*[ \t]*(?:[-+.\deE]+[ \t]+)?(?:qid|\d+):[-+.\deE]+(?:\s|$)`)

func open(source *input.Source, options input.Options) (input.Batches, error) {
	surveyed, err := source.FirstPass()
	if err != nil {
		return input.Batches{}, err
	}
	if surveyed == nil {
		surveyed = bytes.NewReader(source.HeadLines())
	}
	layout, err := Survey(surveyed, options)
	if err != nil {
		return input.Batches{}, err
	}
	r, err := source.Reader()
	if err != nil {
		return input.Batches{}, err
	}
	return input.Batches{Rows: layout.Rows(r)}, nil
}
