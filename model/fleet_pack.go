package model

import (
	"encoding/binary"
	"strings"

	"github.com/hinge/hinge/internal/compute/scratch"
)

// packedRows are a window's rows, oldest first.
type packedRows struct {
	len     int
	heads   []byte // a rowHead for each
	numbers []float64
	texts   []string
	idTexts string    // end to end
	weights []float64 // nil if all are 1
	labels  []float64 // nil but for a regression
}

// rowHead is what a row has beside its values. Each is packed as its difference from the last, which is a few bytes.
type rowHead struct {
	key   int64
	id    int64 // or, unless it is numbered, the length of its text
	time  int64
	marks int64 // its class's place among the store's, above these flags
}

const (
	markNumbered = 1 << iota
	markGaps
	markClass
)

func (h *rowHead) appendAfter(heads []byte, last *rowHead) []byte {
	for _, difference := range [...]int64{h.key - last.key, h.id - last.id, h.time - last.time, h.marks - last.marks} {
		heads = binary.AppendVarint(heads, difference)
	}
	return heads
}

// headReader goes through packed rows.
type headReader struct {
	rowHead
	heads   []byte
	idTexts string
}

func (p *packedRows) reader() headReader { return headReader{heads: p.heads, idTexts: p.idTexts} }

// next moves on to a row, and returns its id.
func (r *headReader) next() rowID {
	r.key += r.difference()
	r.id += r.difference()
	r.time += r.difference()
	r.marks += r.difference()
	if r.marks&markNumbered != 0 {
		return rowID{number: r.id, numbered: true}
	}
	text := r.idTexts[:r.id]
	r.idTexts = r.idTexts[r.id:]
	return rowID{text: text}
}

// difference is binary.Varint without the checks, so that it is inlined.
func (r *headReader) difference() int64 {
	var zigzag uint64
	for shift := 0; ; shift += 7 {
		b := r.heads[0]
		r.heads, zigzag = r.heads[1:], zigzag|uint64(b&0x7f)<<shift
		if b < 0x80 {
			return int64(zigzag>>1) ^ -int64(zigzag&1)
		}
	}
}

func (p *packedRows) holds(id rowID) bool {
	heads := p.reader()
	for range p.len {
		if heads.next() == id {
			return true
		}
	}
	return false
}

// unpack fills a store, and leaves room for so many more rows.
func (p *packedRows) unpack(d *trainingData, more int, b *workbench) {
	if p.len == 0 {
		return
	}
	s, n, numbers, texts := d.rows, p.len, d.schema.numbers, d.schema.texts
	rows, examples, all, heads := b.rows.take(n), b.examples.take(n), b.queues.take(n + more)[:n], p.reader()
	for _, c := range s.classes {
		c.rows.items = b.queues.take(c.resting + more)[:0]
	}
	clear(rows)
	for i := range rows {
		e, r := &examples[i], &rows[i]
		e.id = heads.next()
		e.key, e.numbers, e.texts = uint64(heads.key), p.numbers[i*numbers:][:numbers:numbers], p.texts[i*texts:][:texts:texts]
		c := s.classes[heads.marks/markClass]
		r.example, r.weight, r.time, r.gaps, r.class = e, 1, heads.time, heads.marks&markGaps != 0, c
		all[i] = r
		c.rows.items = append(c.rows.items, r)
	}
	for i, weight := range p.weights {
		rows[i].weight = weight
	}
	for i, label := range p.labels {
		rows[i].number = label
	}
	s.rows.items = all
}

// pack reuses its memory, of which the rows may be views: each only moves towards the front.
func (p *packedRows) pack(d *trainingData) {
	s, rows := d.rows, d.rows.all()
	if len(rows) == 0 {
		*p = packedRows{}
		return
	}
	n, numbers, texts := len(rows), d.schema.numbers, d.schema.texts
	room := max(min(n+n/2, capacityOf(d.window.policy)), n)
	p.len, p.numbers, p.texts = n, refit(p.numbers, n*numbers, room*numbers), refit(p.texts, n*texts, room*texts)
	for at, c := range s.classes {
		c.resting, c.place = c.rows.len(), int32(at)
	}
	p.packHeads(rows)
	weighted := false
	for i, r := range rows {
		copy(p.numbers[i*numbers:], r.numbers)
		if texts > 0 {
			copy(p.texts[i*texts:], r.texts)
		}
		weighted = weighted || r.weight != 1
	}
	if d.labels != nil {
		p.labels = refit(p.labels, n, room)
		for i, r := range rows {
			p.labels[i] = r.number
		}
	}
	if !weighted {
		p.weights = nil
		return
	}
	p.weights = refit(p.weights, n, room)
	for i, r := range rows {
		p.weights[i] = r.weight
	}
}

func (p *packedRows) packHeads(rows []*row) {
	space := scratch.Get[[]byte]()
	defer scratch.Put(space)
	var idTexts strings.Builder
	idTexts.Grow(len(p.idTexts))
	heads, last := (*space)[:0], rowHead{}
	for _, r := range rows {
		h := rowHead{int64(r.key), r.id.number, r.time, int64(r.class.place)*markClass + int64(oneIf(r.gaps)*markGaps+oneIf(r.id.numbered)*markNumbered)}
		if !r.id.numbered {
			h.id = int64(len(r.id.text))
		}
		if !r.id.numbered && h.id > 0 {
			idTexts.WriteString(r.id.text)
		}
		heads, last = h.appendAfter(heads, &last), h
	}
	*space, p.heads = heads, refit(p.heads, len(heads), len(heads)+len(heads)/8)
	copy(p.heads, heads)
	if p.idTexts = idTexts.String(); idTexts.Cap() > idTexts.Len()+idTexts.Len()/8 {
		p.idTexts = strings.Clone(p.idTexts)
	}
}

// refit returns n items that hold anything: in the memory of s, unless that is too small or far too large.
func refit[T any](s []T, n, room int) []T {
	if cap(s) < n || cap(s) > 2*room {
		return make([]T, n, room)
	}
	return s[:n]
}
