package gram

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/internal/compute/scratch"
)

// Sweep sets dst[i] to Σ coef[j]·K(rows[i], vectors[j]) for the RBF kernel in float32, and returns the estimated
// rounding error. It passes the vectors through one panel after another and keeps nothing, so for
// up to a few hundred rows it takes less time than making an Expansion does.
func Sweep(dst []float64, gamma float64, rows, vectors [][]float64, coef []float64) (noise float64) {
	codec, records := NewCodec[float32](Form{Family: RBF, Gamma: gamma}, vectors), scratch.Get[Records[float32]]()
	defer scratch.Put(records)
	records.Reset(codec, rows, 1)
	lanes := codec.Ops.Lanes
	panels := (len(vectors) + lanes - 1) / lanes
	parts := make([]*sweepPart, cores.Shares(panels*(packCost*codec.panelLen()+len(rows)*records.Cost())))
	cores.Each(len(parts), len(parts), func(i int) {
		from, to := i*panels/len(parts)*lanes, min((i+1)*panels/len(parts)*lanes, len(vectors))
		parts[i] = scratch.Get[sweepPart]()
		parts[i].sweep(records, vectors[from:to], coef[from:to])
	})
	clear(dst[:len(rows)])
	var squares, maxSquaredScale float64
	for _, part := range parts {
		for i := range rows {
			dst[i] += floats.Sum(part.sums[i*lanes:][:lanes])
		}
		squares, maxSquaredScale = squares+part.squares, max(maxSquaredScale, part.maxSquaredScale)
		scratch.Put(part)
	}
	records.rows = nil
	return Epsilon[float32]() * math.Sqrt(maxSquaredScale*squares)
}

// sweepPart is one goroutine's share of the vectors.
type sweepPart struct {
	sums                     []float64 // a line for each row
	squares, maxSquaredScale float64   // Σ (coef × error scale)², and the largest squared scale

	panel Panels[float32]
	tile  tileBuffer[float32]
	index []int32
	coef  [maxLanes]float64
}

func (p *sweepPart) sweep(rows *Records[float32], vectors [][]float64, coef []float64) {
	c, count := rows.codec, len(rows.rows)
	lanes := c.Ops.Lanes
	p.sums, p.squares, p.maxSquaredScale, p.index = scratch.Zeroed(p.sums, count*lanes), 0, 0, p.index[:0]
	for i := range count {
		p.index = append(p.index, int32(i))
	}
	perSquare := summingError(c.dense+rows.entryCap) / 4 // as in Codec.errorScale
	for from := 0; from < len(vectors); from += lanes {
		to := min(from+lanes, len(vectors))
		p.panel.Reset(c, vectors[from:to], 1)
		clear(p.coef[copy(p.coef[:], coef[from:to]):lanes])
		for lane, offset := range p.panel.data[:to-from] {
			squaredScale := 1 + perSquare*min(-2*float64(offset), maxNearSquares32)
			p.squares, p.maxSquaredScale = p.squares+p.coef[lane]*p.coef[lane]*squaredScale, max(p.maxSquaredScale, squaredScale)
		}
		for first := 0; first < count; first += Chunk {
			chunk := p.index[first:min(first+Chunk, count)]
			Tile(p.tile[:], &p.panel, 0, rows, chunk)
			for k := range chunk {
				c.Ops.AddProducts(p.sums[(first+k)*lanes:], p.tile[k*lanes:][:lanes], p.coef[:lanes])
			}
		}
	}
	p.panel.rows = nil
}
