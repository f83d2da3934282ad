package present

import (
	"math"
	"strings"
	"testing"
)

func TestFigures(t *testing.T) {
	for _, c := range [][2]string{
		{Count(1234567), "1,234,567"}, {Count(-1), Unknown},
		{Of(1, "row"), "1 row"}, {Of(0, "row"), "0 rows"}, {Of(26, "class"), "26 classes"},
		{Percent(0.8667), "86.7%"}, {Percent(math.NaN()), Unknown}, {Number(math.NaN(), 3), Unknown},
		{Seconds(0.003931), "3.93 ms"}, {Seconds(0.9999), "1 s"}, {Seconds(12.34), "12.3 s"}, {Seconds(125), "2m5s"},
		{List([]string{"a", "b", "c"}, 2), "a, b and 1 more"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestUsersTextCannotBreakAPage(t *testing.T) {
	page := Page{Prefix: "# "}
	page.Heading("about %s", "a\nb")
	page.Row("café", "1", "")
	page.Row("\x1b[2J\t", "2", "x")
	var got strings.Builder
	if err := page.Print(&got); err != nil {
		t.Fatal(err)
	}
	const want = `# about a\nb
#   café        1
#   \x1b[2J\t   2   x
`
	if got.String() != want {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
}
