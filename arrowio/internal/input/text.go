package input

import (
	"bytes"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

// MaxRowBytes keeps a row of text that never ends from taking the rest of the file into memory.
const MaxRowBytes = 16 << 20

// Text returns a text file's bytes without their byte-order mark, in UTF-8 if
// that mark is UTF-16's, and with LF for each CR or CRLF.
func Text(r io.Reader) io.Reader {
	return &lineEnds{r: transform.NewReader(r, unicode.BOMOverride(transform.Nop))}
}

type lineEnds struct {
	r       io.Reader
	afterCR bool
}

func (l *lineEnds) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	kept := 0
	for rest := p[:n]; len(rest) > 0; {
		if l.afterCR && rest[0] == '\n' {
			rest = rest[1:]
		}
		var line []byte
		line, rest, l.afterCR = bytes.Cut(rest, []byte{'\r'})
		kept += copy(p[kept:], line)
		if l.afterCR {
			p[kept] = '\n'
			kept++
		}
	}
	return kept, err
}

// Normalize gives equal-looking cells equal bytes: macOS stores accents apart from their letters, and
// web pages use no-break spaces.
func Normalize(cell string) string {
	if IsASCII(cell) {
		return cell
	}
	return strings.ReplaceAll(norm.NFC.String(cell), "\u00a0", " ")
}

// IsASCII reports whether s needs none of the slower handling of Unicode.
func IsASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// Quote shows a cell in a message.
func Quote(cell string) string {
	const most = 60
	if len(cell) > most {
		cell = strings.ToValidUTF8(cell[:most], "") + "…"
	}
	return strconv.Quote(cell)
}
