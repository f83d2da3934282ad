package arff

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/hinge/hinge/arrowio/internal/input"
)

// token is a word, a quoted text or a brace.
type token struct {
	text   string
	quoted bool
}

// is reports whether the token is a sign or keyword, and not text that is spelt like one.
func (t token) is(sign string) bool { return !t.quoted && strings.EqualFold(t.text, sign) }

func (t token) isBrace() bool { return !t.quoted && (t.text == "{" || t.text == "}") }

// lines reads the lines that hold more than a comment.
type lines struct {
	scanner *bufio.Scanner
	number  int     // of the last
	tokens  []token // of the last; valid until the next is read
}

func newLines(r io.Reader) *lines {
	scanner := bufio.NewScanner(input.Text(r))
	scanner.Buffer(nil, input.MaxRowBytes)
	return &lines{scanner: scanner}
}

// next returns io.EOF after the last line.
func (l *lines) next() (err error) {
	for l.tokens = l.tokens[:0]; len(l.tokens) == 0; {
		more := l.scanner.Scan()
		l.number++
		switch err := l.scanner.Err(); {
		case errors.Is(err, bufio.ErrTooLong):
			return l.explain(fmt.Errorf("it is longer than %d MiB", input.MaxRowBytes>>20))
		case err != nil: // the line may be cut short
			return err
		case !more:
			return io.EOF
		}
		if l.tokens, err = appendTokens(l.tokens, l.scanner.Text()); err != nil {
			return l.explain(err)
		}
	}
	return nil
}

// explain puts the last line's number before an error.
func (l *lines) explain(err error) error { return fmt.Errorf("line %d: %w", l.number, err) }

// isSeparator counts a comma as a space, as Weka does. So MOA's comma at the end of a row is harmless.
func isSeparator(c byte) bool { return c <= ' ' || c == ',' }

func endsWord(c byte) bool { return isSeparator(c) || c == '{' || c == '}' || c == '%' }

func appendTokens(tokens []token, line string) ([]token, error) {
	for line != "" && line[0] != '%' {
		end := 1
		switch c := line[0]; {
		case isSeparator(c):
		case c == '\'' || c == '"':
			text, rest, closed := unquote(line)
			if !closed {
				return nil, fmt.Errorf(`the quote that opens %s is never closed; write a quote inside a value as \%c`, input.Quote(line), c)
			}
			tokens, end = append(tokens, token{text, true}), len(line)-len(rest)
		default:
			for !endsWord(c) && end < len(line) && !endsWord(line[end]) {
				end++
			}
			tokens = append(tokens, token{text: line[:end]})
		}
		line = line[end:]
	}
	return tokens, nil
}

// unquote reads the quoted text that line starts with.
func unquote(line string) (text, rest string, closed bool) {
	quote, rest := line[0], line[1:]
	if text, rest, closed := strings.Cut(rest, line[:1]); !closed || !strings.Contains(text, `\`) {
		return text, rest, closed
	}
	var b strings.Builder
	for rest != "" && rest[0] != quote {
		if rest[0] == '\\' && len(rest) > 1 {
			if r, _, tail, err := strconv.UnquoteChar(rest, quote); err == nil {
				b.WriteRune(r)
				rest = tail
				continue
			}
			rest = rest[1:] // such as \%, which stands for itself
		}
		b.WriteByte(rest[0])
		rest = rest[1:]
	}
	rest, closed = strings.CutPrefix(rest, line[:1])
	return b.String(), rest, closed
}
