package csv

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/hinge/hinge/arrowio/internal/input"
)

// missingWords tells of words that were read as missing where they may be values: NA is also North America.
type missingWords struct {
	seen    map[wordInColumn]bool
	pending []missingWord
}

type wordInColumn struct{ word, column string }

type missingWord struct {
	word    string
	line    int
	columns []string // quoted
}

func (m *missingWords) add(line int, column, word string) {
	if m.seen[wordInColumn{word, column}] {
		return
	}
	if m.seen == nil {
		m.seen = map[wordInColumn]bool{}
	}
	word = strings.Clone(word)
	m.seen[wordInColumn{word, column}] = true
	at := slices.IndexFunc(m.pending, func(w missingWord) bool { return w.word == word })
	if at < 0 {
		at, m.pending = len(m.pending), append(m.pending, missingWord{word: word, line: line})
	}
	m.pending[at].columns = append(m.pending[at].columns, input.Quote(column))
}

// report gives one warning for each word that has turned up in more columns since the last.
func (m *missingWords) report(warn func(string)) {
	const namesShown = 8
	for _, w := range m.pending {
		noun := english.PluralWord(len(w.columns), "column", "")
		if more := len(w.columns) - namesShown; more > 0 {
			w.columns = append(w.columns[:namesShown], fmt.Sprintf("%d more", more))
		}
		warn(fmt.Sprintf("line %d: %s in %s %s is read as missing; if it is a value, respell it, such as %s",
			w.line, input.Quote(w.word), noun, english.WordSeries(w.columns, "and"), input.Quote(w.word+"_")))
	}
	m.pending = nil
}
