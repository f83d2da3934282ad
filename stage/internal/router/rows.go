package router

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/model"
)

// rows is a message of predictions, in either format. A copy keeps that format.
type rows struct {
	cells  [][]string // for each column that was asked for, and each row; empty for a null
	encode func(row, maxBytes int) ([]byte, error)
}

func readRows(payload []byte, columns []string) (rows, error) {
	if len(payload) == 0 || arrowio.IsJSON(payload) {
		return readJSON(payload, columns)
	}
	return readArrow(payload, columns)
}

func tooLarge(maxBytes int) error {
	return fmt.Errorf("its row is over the %d bytes that the stream of route.subject takes; raise that stream's max_msg_size, or keep fewer columns", maxBytes)
}

func readArrow(payload []byte, columns []string) (rows, error) {
	table, err := arrowio.Decode(payload, model.DefaultSpec().Limits) // those of the config are for input
	if err != nil {
		return rows{}, err
	}
	cells, err := table.Texts(columns...)
	return rows{cells, func(row, maxBytes int) ([]byte, error) {
		parts, err := table.Slice(row, row+1).Encode(maxBytes)
		if err != nil {
			return nil, tooLarge(maxBytes)
		}
		return parts[0], nil
	}}, err
}

// readJSON copies lines as they stand, since a table would flatten their objects and respell their times.
func readJSON(payload []byte, columns []string) (rows, error) {
	lines, cells := slices.Collect(bytes.Lines(payload)), make([][]string, len(columns))
	for i := range cells {
		cells[i] = make([]string, len(lines))
	}
	tokens := jsontext.NewDecoder(bytes.NewBuffer(payload), jsontext.AllowDuplicateNames(true))
	for row := range lines {
		if _, err := tokens.ReadToken(); err != nil { // the opening brace
			return rows{}, err
		}
		for tokens.PeekKind() == '"' {
			token, errName := tokens.ReadToken()
			name := token.String()
			value, errValue := tokens.ReadValue()
			if err := cmp.Or(errName, errValue); err != nil {
				return rows{}, err
			}
			for i, column := range columns {
				if column == name {
					cells[i][row] = textOf(value)
				}
			}
		}
		if _, err := tokens.ReadToken(); err != nil {
			return rows{}, err
		}
	}
	return rows{cells, func(row, maxBytes int) ([]byte, error) {
		if len(lines[row]) > maxBytes {
			return nil, tooLarge(maxBytes)
		}
		return lines[row], nil
	}}, nil
}

func textOf(value jsontext.Value) string {
	switch value.Kind() {
	case 'n':
		return ""
	case '"':
		text, _ := jsontext.AppendUnquote(nil, value) // the decoder has checked it
		return string(text)
	}
	return string(value)
}
