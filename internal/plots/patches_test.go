package plots

import (
	"fmt"
	"strings"
	"testing"
)

func TestEachPatchHasItsMiddleInside(t *testing.T) {
	// 0 surrounds a patch of 1, which has a second one too. Where there is a slash, no class wins.
	rows := strings.Fields(`
		000000001
		011100001
		011100001
		01110000/
		00000000/`)
	var winners []int
	for _, digit := range strings.Join(rows, "") {
		winners = append(winners, int(digit-'0'))
	}
	g := grid{x: Axis{Max: 8}, y: Axis{Max: 4}, cols: 9, rows: 5}
	var got []string
	for _, p := range g.patches(winners) {
		got = append(got, fmt.Sprintf("%d at %v of %.0f nodes", p.Class, p.Middle, 45*p.Share))
	}
	if got, want := strings.Join(got, "; "), "0 at {5 2} of 31 nodes; 1 at {2 2} of 9 nodes; 1 at {8 1} of 3 nodes"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
