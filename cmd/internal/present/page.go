package present

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// Page collects headings and aligned rows. The zero Page is empty and ready.
type Page struct {
	Prefix string // starts every line
	text   strings.Builder
}

// Line adds a line of prose, which ends the table above it.
func (p *Page) Line(format string, args ...any) {
	p.text.WriteString(Text(fmt.Sprintf(format, args...)) + "\n")
}

// Heading starts a section.
func (p *Page) Heading(format string, args ...any) {
	if p.text.Len() > 0 {
		p.text.WriteByte('\n')
	}
	p.Line(format, args...)
}

// Row adds an indented row, aligned with its neighbours.
func (p *Page) Row(cells ...string) {
	escaped := make([]string, len(cells))
	for i, cell := range cells {
		escaped[i] = Text(cell)
	}
	p.text.WriteString("  " + strings.Join(escaped, "\t") + "\n")
}

// Print writes the page.
func (p *Page) Print(w io.Writer) error {
	var aligned, trimmed strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 3, ' ', 0)
	fmt.Fprint(table, p.text.String())
	table.Flush()
	for line := range strings.Lines(aligned.String()) {
		trimmed.WriteString(strings.TrimRight(p.Prefix+line, " \n") + "\n")
	}
	_, err := io.WriteString(w, trimmed.String())
	return err
}
