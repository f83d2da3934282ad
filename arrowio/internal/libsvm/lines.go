package libsvm

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hinge/hinge/model"
)

// maxLineBytes keeps a file with no line ends from being taken into memory whole.
const maxLineBytes = 16 << 20

// row is one line of the file.
type row struct {
	line       int
	label      float64
	unlabelled bool
	indices    []int
	values     []float64
}

func (r *row) nonZeros() (count int) {
	for _, v := range r.values {
		if v != 0 {
			count++
		}
	}
	return count
}

// lines yields each line that holds a row. A row is valid until the next is read.
func lines(r io.Reader) iter.Seq2[*row, error] {
	return func(yield func(*row, error) bool) {
		source := &failure{r: transform.NewReader(r, unicode.BOMOverride(transform.Nop))}
		scanner := bufio.NewScanner(source)
		scanner.Buffer(nil, maxLineBytes)
		var current row
		for scanner.Scan() && source.err == nil {
			current.line++
			text, _, _ := strings.Cut(scanner.Text(), "#")
			text = strings.TrimSpace(text)
			if text == "" {
				continue
			}
			if err := current.parse(text); err != nil {
				yield(nil, fmt.Errorf("line %d: %w", current.line, err))
				return
			}
			if !yield(&current, nil) {
				return
			}
		}
		switch err := scanner.Err(); {
		case source.err != nil:
			yield(nil, source.err)
		case err != nil:
			yield(nil, fmt.Errorf("line %d is longer than 16 MiB", current.line+1))
		}
	}
}

// failure remembers a read error, after which a Scanner would still hand out half a line.
type failure struct {
	r   io.Reader
	err error
}

func (f *failure) Read(p []byte) (int, error) {
	n, err := f.r.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		f.err = err
	}
	return n, err
}

func (r *row) parse(text string) error {
	r.label, r.unlabelled, r.indices, r.values = 0, true, r.indices[:0], r.values[:0]
	if strings.Contains(text, "\r") {
		return errors.New("it holds a carriage return; save the file with LF or CRLF line ends")
	}
	for text != "" {
		if index, value, rest, ok := plainFeature(text); ok && r.canFollow(index) {
			r.indices, r.values, text = append(r.indices, index), append(r.values, value), rest
			continue
		}
		var fields string
		fields, text, _ = strings.Cut(text, " ")
		if err := r.parseFields(fields); err != nil {
			return err
		}
	}
	return nil
}

func (r *row) canFollow(index int) bool {
	return len(r.indices) == 0 || index > r.indices[len(r.indices)-1]
}

// parseFields reads what plainFeature does not, and finds the faults.
func (r *row) parseFields(text string) error {
	for field := range strings.FieldsSeq(text) {
		name, value, paired := strings.Cut(field, ":")
		var err error
		switch {
		case !paired && r.unlabelled && len(r.indices) == 0:
			err = r.parseLabel(field)
		case !paired:
			err = fmt.Errorf("%.60q is not index:value", field)
		case name != "qid": // a ranking file's group, which is no feature
			err = r.parseFeature(name, value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *row) parseLabel(field string) error {
	v, err := strconv.ParseFloat(field, 64)
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
		return fmt.Errorf("the label %.60q is not a number; a LIBSVM row is \"label index:value ...\", with one label", field)
	}
	r.label, r.unlabelled = v, false
	return nil
}

func (r *row) parseFeature(name, value string) error {
	index, err := strconv.Atoi(name)
	switch {
	case index > model.MaxWidth && (err == nil || errors.Is(err, strconv.ErrRange)):
		return fmt.Errorf("index %.60s is past the highest, %d; number the features without gaps", name, model.MaxWidth)
	case err != nil || index < 0:
		return fmt.Errorf("the index %.60q is not a whole number from 0 up", name)
	case !r.canFollow(index):
		return fmt.Errorf("index %d follows index %d; indices must ascend", index, r.indices[len(r.indices)-1])
	}
	v, err := strconv.ParseFloat(value, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return fmt.Errorf("the value %.60q of index %d is not a number", value, index)
	}
	r.indices, r.values = append(r.indices, index), append(r.values, v)
	return nil
}
