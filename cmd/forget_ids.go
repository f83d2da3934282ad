package cmd

import (
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/cmd/internal/present"
	"github.com/hinge/hinge/internal/nats/ledger"
)

// maxIDFileBytes is room for the most ids, with many other columns beside them.
const maxIDFileBytes = 64 << 20

var errTooManyIDs = fmt.Errorf("one forget takes at most %s ids; split them", present.Count(ledger.MaxForgetIDs))

// gatherIDs returns each id once, in the order given.
func (a *app) gatherIDs(ctx context.Context, ids, files []string) ([]string, error) {
	if a.config.Columns.ID == "" {
		return nil, usagef("columns.id is empty, so rows have no ids to forget them by; `hinge reset` forgets them all")
	}
	if slices.Contains(ids, "") {
		return nil, usagef("--id is empty")
	}
	for _, path := range files {
		more, err := a.readIDs(ctx, path)
		if err != nil {
			return nil, err
		}
		ids = append(ids, more...)
	}
	seen := map[string]bool{}
	ids = slices.DeleteFunc(ids, func(id string) bool {
		repeated := seen[id]
		seen[id] = true
		return repeated || len(seen) > ledger.MaxForgetIDs
	})
	if len(seen) > ledger.MaxForgetIDs {
		return nil, usageError{errTooManyIDs}
	}
	return ids, nil
}

// readIDs reads a list with an id on each line, or else the id column of a data file.
func (a *app) readIDs(ctx context.Context, path string) (ids []string, err error) {
	content, err := readAtMost(ctx, path, maxIDFileBytes)
	if err != nil {
		return nil, fmt.Errorf("cannot read the ids: %w", err)
	}
	if lines, isList := splitList(content); !isList {
		ids, err = a.idColumn(path, content)
	} else if ids, err = withoutHeader(lines, a.config.Columns.ID); err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	if err != nil {
		return nil, err
	}
	if len(ids) == 0 {
		return nil, fmt.Errorf("%s has no ids", path)
	}
	if at := slices.IndexFunc(ids, rounded.MatchString); at >= 0 {
		return nil, fmt.Errorf("%s: a spreadsheet seems to have rounded the id %s; save the column as text, or give that id with --id", path, ids[at])
	}
	return ids, nil
}

var (
	rounded = regexp.MustCompile(`^\d[.,]\d+E\+\d+$`)
	numeral = regexp.MustCompile(`\d`)
)

func readAtMost(ctx context.Context, path string, limit int64) ([]byte, error) {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	content, err := io.ReadAll(io.LimitReader(interruptible(ctx, file), limit+1))
	if int64(len(content)) > limit {
		return nil, fmt.Errorf("%s is over %d MiB, and %w", path, limit>>20, errTooManyIDs)
	}
	return content, err
}

// splitList returns the cells of a text that has at most one on each line.
func splitList(content []byte) (cells []string, isList bool) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if start := bytes.TrimSpace(text); err != nil || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 || bytes.IndexAny(start, "{[") == 0 && bytes.Contains(start, []byte(`":`)) {
		return nil, false
	}
	const padding = " \t,;\u00a0" // a spreadsheet's empty cells too
	for line := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == '\r' || r == '\n' }) {
		cell := strings.Trim(line, padding)
		if strings.HasPrefix(cell, `"`) {
			record, err := csv.NewReader(strings.NewReader(cell)).Read()
			if err != nil || len(record) > 1 {
				return nil, false
			}
			cell = record[0]
		} else if strings.ContainsAny(cell, ",;\t") {
			return nil, false
		}
		if cell != "" {
			cells = append(cells, cell)
		}
	}
	return cells, true
}

// withoutHeader drops the lines that name the id column, and refuses what looks like a title or another column's name.
func withoutHeader(lines []string, column string) ([]string, error) {
	isHeader := func(line string) bool { return strings.EqualFold(line, column) }
	isWord := func(line string) bool { return !numeral.MatchString(line) }
	switch at := slices.IndexFunc(lines, isHeader); {
	case at > 0:
		return nil, fmt.Errorf("%q stands above the header %q; remove it, or move the header to the top", lines[0], lines[at])
	case at < 0 && len(lines) > 1 && isWord(lines[0]) && !slices.ContainsFunc(lines[1:], isWord):
		return nil, fmt.Errorf("%q looks like a header, but columns.id is %q; rename it or, if it is an id, put %s on a line above it", lines[0], column, column)
	}
	return slices.DeleteFunc(lines, isHeader), nil
}

func (a *app) idColumn(path string, content []byte) (ids []string, err error) {
	name := a.config.Columns.ID
	file, err := arrowio.Open(path, arrowio.FileOptions{Columns: a.config.Columns, Limits: a.config.Limits, Stdin: bytes.NewReader(content), Warn: warn})
	if err != nil {
		return nil, fmt.Errorf("%w; --ids takes one id a line, or a table with the column %q", err, name)
	}
	defer file.Close()
	for rows, err := range file.Rows() {
		if err != nil {
			return nil, err
		}
		if rows.Column(name) == nil {
			return nil, fmt.Errorf("%s has no column %q (columns.id names it); add a header that has it, or list one id a line", path, name)
		}
		ids = append(ids, rows.IDs(name)...)
	}
	all := len(ids)
	if ids = slices.DeleteFunc(ids, func(id string) bool { return id == "" }); len(ids) < all {
		warn(fmt.Sprintf("%s: left out %s with no id", path, present.Of(all-len(ids), "row")))
	}
	return ids, nil
}
