package release

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/model"
)

func (r release) recordData(t *testing.T) {
	r.write(t, mixedRows, encode(t, arrowio.FromRows(mixedData())))
	r.write(t, sparseRows, sparseData(90, 12))
	r.write(t, widerRows, sparseData(30, 15))
}

func noise(random *rand.Rand) float64 { return math.Round(random.NormFloat64()*1000) / 1000 }

// mixedData has a column of each kind, a row a second, and a label of each kind:
// label (three texts), level (two numbers) and alarm. Some cells are missing, and
// rows 137, 274 and so on are unusable. From row 400 on, x drifts and colour gains a value.
func mixedData() model.Rows {
	const rows, driftFrom, width = 700, 400, 3
	random := rand.New(rand.NewPCG(1, 1))
	var ids, times, flags, levels, alarms []int64
	var xs, ys, embeddings, weights []float64
	var colours, labels []string
	for i := range rows {
		class := random.IntN(3)
		x, y := 20+3*float64(class)+noise(random), float64(class%2)*2+noise(random)
		colour := []string{"red", "green", "blue", "grün"}[class+random.IntN(2)]
		if i >= driftFrom {
			x += 15
			if i%3 == 0 {
				colour = "violet"
			}
		}
		switch {
		case i > 0 && i%137 == 0:
			x = math.Inf(1)
		case i%19 == 5:
			y = math.NaN()
		case i%23 == 7:
			colour = ""
		}
		ids, times = append(ids, int64(1000+i)), append(times, epoch.Add(time.Duration(i)*time.Second).UnixNano())
		xs, ys, colours, flags = append(xs, x), append(ys, y), append(colours, colour), append(flags, random.Int64N(2))
		embeddings = append(embeddings, float64(class)+noise(random), noise(random)-float64(class), noise(random))
		weights = append(weights, 0.5*float64(1+random.IntN(4)))
		labels = append(labels, []string{"low", "middle", "high"}[class])
		levels, alarms = append(levels, []int64{-1, 7, 7}[class]), append(alarms, int64(class/2))
	}
	return model.Rows{Len: rows, Columns: []model.Column{
		{Name: "id", Kind: model.Int, Ints: ids},
		{Name: "at", Kind: model.Timestamp, Ints: times},
		{Name: "x", Kind: model.Float, Floats: xs},
		{Name: "y", Kind: model.Float, Floats: ys},
		{Name: "colour", Kind: model.Text, Texts: colours},
		{Name: "flag", Kind: model.Bool, Ints: flags},
		{Name: "embedding", Kind: model.List, Floats: embeddings, Width: width},
		{Name: "weight", Kind: model.Float, Floats: weights},
		{Name: "label", Kind: model.Text, Texts: labels},
		{Name: "level", Kind: model.Int, Ints: levels},
		{Name: "alarm", Kind: model.Bool, Ints: alarms},
	}}
}

// sparseData is LIBSVM text with three classes, which do not first appear in sorted order.
func sparseData(rows, width int) (text []byte) {
	random := rand.New(rand.NewPCG(2, uint64(width)))
	for i := range rows {
		class := (i + 2) % 3
		text = fmt.Append(text, class+1)
		for j := range width {
			if j%3 == class && random.IntN(4) > 0 || random.IntN(6) == 0 {
				text = fmt.Appendf(text, " %d:%.3f", j+1, 2+noise(random))
			}
		}
		text = append(text, '\n')
	}
	return text
}
