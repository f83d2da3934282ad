package plots

import (
	"fmt"
	"image/color"
	"io"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/palette"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Figure is a finished picture.
type Figure struct {
	title         string
	captions      []string // lines under the title
	plot          *plot.Plot
	key           []keyEntry
	width, height vg.Length
}

type keyEntry struct {
	name string
	mark plot.Thumbnailer
}

var (
	ink   = color.NRGBA{0x1a, 0x20, 0x29, 0xff}
	quiet = color.NRGBA{0x5d, 0x67, 0x76, 0xff}
	rule  = color.NRGBA{0xe1, 0xe4, 0xe9, 0xff}

	classColours = []color.NRGBA{
		{0x3a, 0x7f, 0xe0, 0xff}, {0xee, 0x7a, 0x22, 0xff}, {0x22, 0xa3, 0x6c, 0xff}, {0xa0, 0x61, 0xc9, 0xff},
		{0xdc, 0x44, 0x5a, 0xff}, {0x1f, 0xad, 0xc4, 0xff}, {0xb8, 0x9b, 0x14, 0xff}, {0x96, 0x66, 0x4c, 0xff},
	}
	dashes = []vg.Length{4, 3}
)

// Colour returns the colour of a class, by its index. It is grey for −1.
func Colour(class int) color.NRGBA {
	switch {
	case class < 0:
		return quiet
	case class < len(classColours):
		return classColours[class]
	}
	_, hue := math.Modf(float64(class) * math.Phi) // each new hue falls in the widest gap
	return color.NRGBAModel.Convert(palette.HSVA{H: hue, S: 0.55 + 0.15*float64(class%3), V: 0.85 - 0.2*float64(class%2), A: 1}).(color.NRGBA)
}

func faded(c color.NRGBA, opacity float64) color.NRGBA {
	c.A = uint8(255 * opacity)
	return c
}

// shorten fits users' text on one short line.
func shorten(s string) string {
	const most = 40
	runes := []rune(s)
	for i, r := range runes {
		if !unicode.IsGraphic(r) {
			runes[i] = ' '
		}
	}
	if len(runes) > most {
		runes = append(runes[:most-1], '…')
	}
	return string(runes)
}

func lettering(size vg.Length, c color.Color) text.Style {
	sans := font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
	return text.Style{Color: c, Font: sans, YAlign: draw.YTop, Handler: plot.DefaultTextHandler}
}

func newPlot(xLabel, yLabel string) *plot.Plot {
	p := plot.New()
	p.X.Label.Text, p.Y.Label.Text = xLabel, yLabel
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Label.TextStyle.Color = lettering(10, ink).Font, ink
		axis.Tick.Label.Font, axis.Tick.Label.Color = lettering(9, quiet).Font, quiet
		axis.Color, axis.Tick.Color = quiet, quiet
		axis.Padding, axis.Label.Padding, axis.Tick.Length = 0, 6, 4
		axis.Tick.Marker = roundTicks(tickLabel)
	}
	return p
}

// roundTicks marks an axis at multiples of 1, 2 or 5 times a power of ten.
func roundTicks(format func(float64) string) plot.TickerFunc {
	return func(low, high float64) []plot.Tick {
		exponent := math.Floor(math.Log10((high - low) / 8))
		digit := 1.0
		for _, digit = range []float64{1, 2, 5, 10} {
			if digit*math.Pow(10, exponent) >= (high-low)/8 {
				break
			}
		}
		step := digit * math.Pow(10, exponent)
		var ticks []plot.Tick
		for i := range 10 {
			// Reading the value back from text drops the noise in the likes of 3 × 0.1.
			v, _ := strconv.ParseFloat(strconv.FormatFloat((math.Ceil(low/step)+float64(i))*step, 'g', 14, 64), 64)
			if v <= high {
				ticks = append(ticks, plot.Tick{Value: v, Label: format(v)})
			}
		}
		return ticks
	}
}

// CheckPath returns an error unless a Figure can be saved under this name.
func CheckPath(path string) error {
	if ext := strings.ToLower(filepath.Ext(path)); ext != ".png" && ext != ".svg" {
		return fmt.Errorf("cannot draw to %q: the name must end in .png or .svg", path)
	}
	return nil
}

// Write writes the figure as PNG or SVG, as the path's extension says.
func (f *Figure) Write(w io.Writer, path string) error {
	if err := CheckPath(path); err != nil {
		return err
	}
	var canvas vg.CanvasWriterTo = vgsvg.New(f.width, f.height)
	if strings.EqualFold(filepath.Ext(path), ".png") {
		canvas = vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(f.width, f.height), vgimg.UseDPI(144))}
	}
	f.draw(draw.New(canvas))
	_, err := canvas.WriteTo(w)
	return err
}

const (
	border     vg.Length = 16
	lineHeight vg.Length = 13
)

// draw lays out the title and captions on top, the key below, and the plot between them.
func (f *Figure) draw(c draw.Canvas) {
	c.SetColor(color.White)
	c.Fill(c.Path())
	c = draw.Crop(c, border, -border, border/2, -border)

	c.FillText(lettering(14, ink), vg.Point{X: c.Min.X, Y: c.Max.Y}, f.title)
	c.Max.Y -= 20
	small := lettering(9, quiet)
	for _, caption := range f.captions {
		for _, line := range wrap(caption, small, c.Size().X) {
			c.FillText(small, vg.Point{X: c.Min.X, Y: c.Max.Y}, line)
			c.Max.Y -= lineHeight
		}
	}
	f.plot.Draw(draw.Crop(c, 0, 0, f.drawKey(c)+8, -8))
}

func wrap(s string, style text.Style, width vg.Length) (lines []string) {
	for word := range strings.FieldsSeq(s) {
		if last := len(lines) - 1; last >= 0 && style.Width(lines[last]+" "+word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// drawKey flows the key along the bottom of c, where it hides no data, and returns its height.
func (f *Figure) drawKey(c draw.Canvas) vg.Length {
	const mark, gap = 18, 14
	style := lettering(9, ink)
	style.YAlign = draw.YCenter
	places := make([]vg.Point, len(f.key))
	var next vg.Point
	for i, entry := range f.key {
		width := mark + 4 + style.Width(entry.name)
		if next.X+width > c.Size().X {
			next = vg.Point{Y: next.Y + lineHeight}
		}
		places[i] = next
		next.X += width + gap
	}
	for i, entry := range f.key {
		corner := c.Min.Add(vg.Point{X: places[i].X, Y: next.Y - places[i].Y})
		box := draw.Canvas{Canvas: c.Canvas, Rectangle: vg.Rectangle{Min: corner, Max: corner.Add(vg.Point{X: mark, Y: lineHeight})}}
		entry.mark.Thumbnail(&box)
		c.FillText(style, vg.Point{X: box.Max.X + 4, Y: box.Center().Y + 1}, entry.name)
	}
	return next.Y + lineHeight
}

func tickLabel(v float64) string {
	if size := math.Abs(v); size >= 1e10 || size < 1e-4 {
		return strconv.FormatFloat(v, 'g', -1, 64)
	}
	return humanize.Commaf(v)
}
