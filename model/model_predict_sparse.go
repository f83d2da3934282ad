package model

import "github.com/hinge/hinge/internal/compute/scratch"

// encodeSparse gives the points of a batch's rows, from lo on, their entries. A BadRow has none.
func (job *scoring) encodeSparse(space *workspace, lo int) {
	t, ends := job.frozen, make([]int, len(space.points))
	space.entries, space.texts = space.entries[:0], scratch.Zeroed(space.texts, t.texts)
	defer clear(space.texts)
	for i, head := range space.points {
		job.readSparseCells(space.texts, lo+i)
		start, wild := len(space.entries), (*input)(nil)
		if space.entries, wild = t.appendPoint(space.entries, head, space.texts); wild != nil {
			job.mark(lo+i, BadRow, wild.tooLarge())
		}
		if job.out.Status[lo+i] == BadRow {
			space.entries = space.entries[:start+t.width+1]
			clear(space.entries[start:])
		}
		ends[i] = len(space.entries)
	}
	for i, start := 0, 0; i < len(ends); i, start = i+1, ends[i] {
		space.points[i] = space.entries[start:ends[i]:ends[i]]
	}
}

// readSparseCells sets the texts that an example of row i would have for its words and sparse lists.
func (job *scoring) readSparseCells(texts []string, i int) {
	for _, at := range job.frozen.sparse {
		in := &job.frozen.inputs[at]
		cell, missing, err := in.readSparse(job.batch.columns[at], job.first+i)
		if texts[in.at] = cell; err != nil {
			job.mark(i, BadRow, err.Error())
		} else if missing {
			job.markMissing(i, in)
		}
	}
}

func (job *scoring) sparseCells(row int) []string {
	texts := make([]string, job.frozen.texts)
	job.readSparseCells(texts, row)
	return texts
}
