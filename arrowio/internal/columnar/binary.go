package columnar

import (
	"slices"
	"unicode/utf8"

	"github.com/hinge/hinge/model"
)

// readBinary takes bytes for text if most of the values are UTF-8, since many writers do not mark their text.
func (c *Column) readBinary(out *model.Column, lo, hi int, spare *Spare) {
	var valid, invalid int
	for i := lo; i < hi; i++ {
		if value := c.bytesAt(i); !utf8.Valid(value) {
			invalid++
		} else if len(value) > 0 {
			valid++
		}
	}
	if valid+invalid == 0 { // nothing says yet whether it is text
		out.Kind, out.Null = model.Empty, slices.Repeat([]bool{true}, hi-lo)
		return
	}
	if invalid > 0 && (invalid >= valid || !spare.take(invalid*faultBytes)) {
		out.Kind = model.Other
		return
	}
	out.Kind, out.Texts = model.Text, c.texts(lo, hi)
	for i := 0; invalid > 0 && i < len(out.Texts); i++ {
		if !utf8.ValidString(out.Texts[i]) {
			out.Texts[i] = ""
			addFault(out, i, "its bytes are not UTF-8 text, as in the rows around it")
		}
	}
}
