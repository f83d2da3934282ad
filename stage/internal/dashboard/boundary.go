package dashboard

import (
	"fmt"
	"image/color"
	"math"
	"slices"
	"time"

	"github.com/hinge/hinge/internal/plots"
	"github.com/hinge/hinge/model"
)

// boundary is a plots.Slice in a compact form.
type boundary struct {
	Caption string      `json:"caption"`
	X       plots.Axis  `json:"x"`
	Y       plots.Axis  `json:"y"`
	Classes []classArea `json:"classes"` // null if there is no picture; the caption says why
	Names   []mark      `json:"names"`   // where to write a class's name, the largest area first
	Vectors []mark      `json:"vectors"`
	Solid   string      `json:"solid"`  // what the outlines of the areas are
	Dashed  string      `json:"dashed"` // and of the cores

	Words []wordList `json:"words,omitempty"` // in place of a picture, if the model reads words
}

// place is a point in thousandths of each axis.
type place [2]int

type classArea struct {
	Name     string    `json:"name"`
	Colour   string    `json:"colour"`
	Area     [][]place `json:"area"`
	Core     [][]place `json:"core"`
	Unfilled bool      `json:"unfilled,omitempty"`
}

// mark is a place that belongs to a class.
type mark struct {
	At    place `json:"at"`
	Class int   `json:"class"`
}

// artist keeps the picture of the model. That is the one costly thing on the
// page, so after each it rests for much longer than it worked.
type artist struct {
	picture  *boundary
	version  uint64
	features []string
	rested   time.Time
}

const (
	restPerWork = 50
	longestRest = 30 * time.Second // or one stall of the machine would freeze the picture
)

func (a *artist) draw(m *model.Model) *boundary {
	if m == nil {
		*a = artist{}
		return nil
	}
	start := time.Now()
	if a.picture != nil && (a.version == m.Version() || start.Before(a.rested)) {
		return a.picture
	}
	drawn, title := m.Member(""), fmt.Sprintf("Version %d.", m.Version())
	if lead := leadOf(m); lead.Name != "" {
		title = fmt.Sprintf("Version %d: its member %s, which has %.0f%% of the weight.", m.Version(), lead.Name, 100*lead.Weight)
	}
	a.version, a.picture = m.Version(), a.pictureOf(drawn, title)
	a.rested = time.Now().Add(min(restPerWork*time.Since(start), longestRest))
	return a.picture
}

func (a *artist) pictureOf(m *model.Model, title string) *boundary {
	if lists := wordLists(m); lists != nil {
		return &boundary{Caption: title + " The common words that alone move a text furthest each way.", Words: lists}
	}
	a.features = plots.Strongest(m, a.features)
	s, err := plots.Cut(m, plots.View{Features: a.features, Dots: 400, Nodes: 56})
	if err != nil {
		return &boundary{Caption: sentence(err.Error())}
	}
	return newBoundary(s, title)
}

// leastNamedAgain is the share of the picture from which a class's further areas are named too.
const leastNamedAgain = 0.01

func newBoundary(s *plots.Slice, title string) *boundary {
	locate := func(p plots.XY) place {
		x, y := s.Fraction(p)
		return place{int(math.Round(1000 * x)), int(math.Round(1000 * y))}
	}
	outlines := func(rings []plots.Ring) (all [][]place) {
		for _, ring := range rings {
			places := make([]place, len(ring))
			for i, p := range ring {
				places[i] = locate(p)
			}
			all = append(all, slices.Compact(places))
		}
		return all
	}

	b := &boundary{Caption: title + " " + s.Caption, X: s.X, Y: s.Y}
	b.Solid, b.Dashed = s.Lines()
	for _, class := range s.Classes {
		b.Classes = append(b.Classes, classArea{class.Name, hexOf(class.Colour), outlines(class.Area), outlines(class.Core), class.Unfilled})
	}
	for _, v := range s.Vectors {
		b.Vectors = append(b.Vectors, mark{locate(v.XY), v.Class})
	}
	named := make([]bool, len(s.Classes))
	for _, patch := range s.Patches {
		if !named[patch.Class] || patch.Share >= leastNamedAgain {
			named[patch.Class] = true
			b.Names = append(b.Names, mark{locate(patch.Middle), patch.Class})
		}
	}
	return b
}

func colour(place int) string { return hexOf(plots.Colour(place)) }

func hexOf(c color.NRGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }
