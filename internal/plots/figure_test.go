package plots

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

func save(t *testing.T, f *Figure, name string) []byte {
	t.Helper()
	var picture bytes.Buffer
	if err := f.Write(&picture, name); err != nil {
		t.Fatal(err)
	}
	// go test -artifacts keeps the files, to be looked at.
	if err := os.WriteFile(filepath.Join(t.ArtifactDir(), name), picture.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return picture.Bytes()
}

// check saves a figure in both formats. The SVG must be well formed and hold
// the texts, and the PNG must have colour in it.
func check(t *testing.T, f *Figure, texts ...string) {
	t.Helper()
	svg := save(t, f, "figure.svg")
	var lettered strings.Builder
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		if text, ok := token.(xml.CharData); ok {
			lettered.Write(text)
		}
	}
	for _, text := range texts {
		if !strings.Contains(lettered.String(), text) {
			t.Errorf("the picture lacks %q; it has %q", text, strings.Fields(lettered.String()))
		}
	}
	if bytes.Contains(svg, []byte("NaN")) {
		t.Error("the SVG holds a NaN")
	}

	picture, err := png.Decode(bytes.NewReader(save(t, f, "figure.PNG")))
	if err != nil {
		t.Fatal(err)
	}
	size, blue := picture.Bounds().Size(), 0
	for y := range size.Y * 8 / 10 { // above the key
		for x := range size.X {
			if r, _, b, _ := picture.At(x, y).RGBA(); b > r+0x5000 {
				blue++
			}
		}
	}
	if blue < 20 {
		t.Errorf("the PNG has %d pixels of the first colour", blue)
	}
}

func TestModelPictures(t *testing.T) {
	line := table(100, []string{"depth"}, func(r *rand.Rand) ([]float64, string) {
		x := r.NormFloat64()
		return []float64{1.7e9 + x}, fmt.Sprint(x+0.3*r.NormFloat64() > 0)
	})
	markup := table(100, []string{"</text>&", "a\x00b\n$x$"}, func(r *rand.Rand) ([]float64, string) {
		x := r.NormFloat64()
		return []float64{x, 4}, map[bool]string{true: "<b>x</b>", false: strings.Repeat("é", 100)}[x > 0]
	})
	for name, c := range map[string]struct {
		rows           model.Rows
		kernel, solver model.Choice
		noData         bool
		texts          []string
	}{
		"two features":        {rows: disc(), kernel: "{type: rbf, gamma: 0.5}", texts: []string{"smo, rbf kernel, γ = 0.5, C = 10", "volts", "3,000", "support vector"}},
		"hard margin":         {rows: sectors(2), kernel: "linear", solver: "{c: .inf}", texts: []string{"smo, linear kernel, hard margin"}},
		"many classes":        {rows: sectors(10), texts: []string{"class 9"}},
		"components":          {rows: slope(), texts: []string{"principal components of the data", "component 2"}},
		"text and lists":      {rows: mixed(), noData: true, texts: []string{"7 features", "of the support vectors"}},
		"no support vectors":  {rows: slope(), kernel: "linear", solver: "sgd", texts: []string{"keeps no support vectors"}},
		"one feature":         {rows: line, texts: []string{"depth", "1,700,000,001"}},
		"markup and constant": {rows: markup, texts: []string{"<b>x</b>", "</text>&", "a b $x$", "éé…"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			data := once(c.rows)
			if c.noData {
				data = nil
			}
			f, err := Model(fit(t, c.rows, c.kernel, c.solver), data, nil)
			if err != nil {
				t.Fatal(err)
			}
			check(t, f, c.texts...)
		})
	}
}

func TestNoRowsAtAll(t *testing.T) {
	s := cut(t, fit(t, slope(), "linear", "sgd"), nil)
	if s.X.Label != "major" || s.Y.Label != "minor" || !s.crosses(s.Classes[0].Area) {
		t.Errorf("axes %v and %v, captioned %q", s.X, s.Y, s.Caption)
	}
}

func TestAccuracyPicture(t *testing.T) {
	nan := math.NaN()
	untested := []Point{{200, nan, nan, nan, nil}}
	if _, err := Series(solver.Classify, "", untested); err == nil {
		t.Error("drew an accuracy that is unknown")
	}
	for _, n := range []int{1, 50} {
		points := untested
		for i := range n {
			points = append(points, Point{250 + 50*i, 0.9 + 0.05*math.Sin(float64(i)), 0.7, 0.6, nil})
		}
		f, err := Series(solver.Classify, "weather.csv", points)
		if err != nil {
			t.Fatal(err)
		}
		check(t, f, "weather.csv", "100%", "commonest class", "repeat last label")
	}
}

func TestOtherFormatsAreRefused(t *testing.T) {
	if err := CheckPath("model.pdf"); err == nil || !strings.Contains(err.Error(), ".png or .svg") {
		t.Errorf("got %v", err)
	}
}
