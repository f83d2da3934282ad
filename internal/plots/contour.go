package plots

// XY is a place on a Slice, in the units of its axes.
type XY struct{ X, Y float64 }

// Ring is a closed outline. It runs anticlockwise around an area and clockwise
// around a hole, so a set of them fills correctly under the nonzero rule.
type Ring []XY

// grid is a lattice of nodes that spans two axes, numbered row by row.
type grid struct {
	x, y       Axis
	cols, rows int
}

type node struct{ col, row int }

func (g grid) holds(n node) bool {
	return n.col >= 0 && n.col < g.cols && n.row >= 0 && n.row < g.rows
}

func (g grid) index(n node) int { return n.row*g.cols + n.col }

func (g grid) place(n node) XY {
	return XY{
		X: g.x.Min + (g.x.Max-g.x.Min)*float64(n.col)/float64(g.cols-1),
		Y: g.y.Min + (g.y.Max-g.y.Min)*float64(n.row)/float64(g.rows-1),
	}
}

// crossing is a side of a grid cell that an outline passes through.
type crossing struct{ in, out node }

// outline traces the area where field, a value for each node, is at least 0. It
// marches squares, with all beyond the grid outside so that every ring closes:
// gonum's contours stay open at the edge, and cannot be filled.
func (g grid) outline(field []float64) []Ring {
	inside := func(n node) bool { return g.holds(n) && field[g.index(n)] >= 0 }
	next := map[crossing]crossing{}
	var starts []crossing
	for row := -1; row < g.rows; row++ {
		for col := -1; col < g.cols; col++ {
			corners := [4]node{{col, row}, {col + 1, row}, {col + 1, row + 1}, {col, row + 1}}
			for i, corner := range corners {
				if !inside(corner) || inside(corners[(i+1)%4]) {
					continue
				}
				// Going round the cell we leave the area here. Join that to where we come back.
				back := i + 2
				for !inside(corners[back%4]) {
					back++
				}
				leave := crossing{corner, corners[(i+1)%4]}
				next[leave] = crossing{corners[back%4], corners[(back-1)%4]}
				starts = append(starts, leave)
			}
		}
	}

	var rings []Ring
	for _, at := range starts {
		var ring Ring
		for to, ok := next[at]; ok; to, ok = next[at] {
			ring = append(ring, g.zero(field, at))
			delete(next, at)
			at = to
		}
		if ring != nil {
			rings = append(rings, ring)
		}
	}
	return rings
}

// zero finds where the field, taken as linear between two nodes, passes 0.
func (g grid) zero(field []float64, c crossing) XY {
	in := g.place(c.in)
	if !g.holds(c.out) {
		return in
	}
	out, above, below := g.place(c.out), field[g.index(c.in)], field[g.index(c.out)]
	t := above / (above - below)
	return XY{in.X + t*(out.X-in.X), in.Y + t*(out.Y-in.Y)}
}
