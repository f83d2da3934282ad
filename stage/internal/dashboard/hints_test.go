package dashboard

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// race returns a model for every 1,000 rows, with these weights for the shorter of two windows.
func race(short ...float64) (history []Point) {
	for i, weight := range short {
		history = append(history, Point{
			At: time.Unix(int64(i), 0), Version: uint64(i + 1), RowsSeen: int64(1000 * (i + 1)),
			Members: []Member{{"quick", weight, 100}, {"slow", 1 - weight, 900}},
		})
	}
	return history
}

func TestHints(t *testing.T) {
	changed := func(history []Point, change func(i int, p *Point)) []Point {
		for i := range history {
			change(i, &history[i])
		}
		return history
	}
	for name, c := range map[string]struct {
		history []Point
		want    []string
	}{
		"no history":     {nil, nil},
		"a close race":   {race(0.4, 0.6, 0.4, 0.6), nil},
		"a take-over":    {race(0.2, 0.1, 0.6, 0.9), []string{"3 The shortest window has taken over"}},
		"one long past":  {race(0.1, 0.9, 0.3), nil},
		"always short":   {race(0.8, 0.9, 0.8), []string{"1 The shortest window has led"}},
		"briefly long":   {race(0.5, 0.5, 0.05, 0.05), nil},
		"lastingly long": {race(0.5, 0.05, 0.05, 0.05), []string{"2 The longest window has had nearly all the weight"}},
		"idle":           {race(0.05, 0, 0, 0, 0, 0, 0), []string{"1 The longest window has had nearly all the weight", "2 No weight for quick"}},
		"not yet full":   {changed(race(0.05, 0.05, 0.05), func(_ int, p *Point) { p.Members[1].Rows = int(p.RowsSeen) }), nil},
		"equal windows":  {changed(race(0.1, 0.9, 0.9, 0.9), func(_ int, p *Point) { p.Members[0].Rows = 900 }), nil},
		"a new member":   {changed(race(0.1, 0.9), func(i int, p *Point) { p.Members[0].Name = fmt.Sprint("quick", i) }), nil},
	} {
		var got []string
		for _, h := range hintsOf(c.history) {
			got = append(got, fmt.Sprint(h.Version, " ", h.Headline))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %s; want %q", name, strings.Join(got, "; "), c.want)
		}
	}
}
