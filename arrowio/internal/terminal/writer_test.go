package terminal

import (
	"testing"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
)

func TestTerminalShowsControlsAndAlignsWideLetters(t *testing.T) {
	record := arrowtest.Record("text end", arrowtest.Array(t, arrowtest.Text, `["\u001b[2J\n", "東京", "\u202eab"]`), arrowtest.Array(t, arrowtest.Text, `["|", "|", "|"]`))
	want := `text       end
\x1b[2J\n  |
東京       |
\u202eab   |
`
	if got := arrowtest.Written(t, NewWriter, record); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
