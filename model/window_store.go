package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hinge/hinge/model/internal/codec"
)

// class holds the window's rows of one label.
type class struct {
	label   string
	rows    queue[*row]
	changes int // rises whenever a row comes or goes

	// While a key rests: how many rows the class has, and its place among the classes.
	resting int
	place   int32
}

// rowStore holds labelled rows by rising key, and by class. A rowWindow takes
// rows out of one as well; Fit only adds them.
type rowStore struct {
	maxClasses int

	rows    queue[*row]
	classes []*class // in the order of their labels
	byLabel map[string]*class
	byID    map[rowID][]*row // nil until withID is called
	gappy   int              // rows with gaps
	texts   int64            // bytes of the rows' ids and texts

	nextKey uint64
	seen    int64 // rows ever admitted
}

func newRowStore(limits Limits) *rowStore {
	return &rowStore{maxClasses: limits.Classes, byLabel: map[string]*class{}}
}

func (s *rowStore) len() int { return s.rows.len() }

// all returns the rows, oldest first. They stay valid until the store changes.
func (s *rowStore) all() []*row { return s.rows.all() }

// reserveKeys returns the first of n keys. A key is a position among the
// labelled rows, so a row that is refused uses one up too.
func (s *rowStore) reserveKeys(n int) (first uint64) {
	s.nextKey += uint64(n)
	return s.nextKey - uint64(n)
}

// keyByPlace gives keys to the rows of a labelled batch, for which they were reserved from first on.
func keyByPlace(arrivals []arrival, first uint64) {
	for _, a := range arrivals {
		a.key = first + uint64(a.place)
	}
}

// keyInOrder gives the next keys to rows that have just met their labels.
func (s *rowStore) keyInOrder(arrivals []arrival) {
	for _, a := range arrivals {
		a.key = s.reserveKeys(1)
	}
}

// admissible returns, in the same slice, the arrivals that are not of weight 0, or of one class too many for the stores together.
func admissible(arrivals []arrival, stores []*rowStore, labelKind Kind, report *reporter) []arrival {
	admitted, most := arrivals[:0], stores[0].maxClasses
	var labels map[string]bool // made when the first store meets a new one
	for _, a := range arrivals {
		if a.weight == 0 {
			continue
		}
		if labelKind != Float && stores[0].byLabel[a.label] == nil {
			if labels == nil {
				labels = labelsOf(stores)
			}
			if !labels[a.label] && len(labels) >= most {
				report.refuse(a.place, codeLimit, tooManyClasses(a.label, most, len(stores) > 1))
				continue
			}
			labels[a.label] = true
		}
		admitted = append(admitted, a)
	}
	report.Accepted += len(admitted)
	return admitted
}

func tooManyClasses(label string, most int, pooled bool) error {
	err := fmt.Errorf("the label %s would be one class more than limits.classes, which is %d", quote(label), most)
	if pooled {
		return fmt.Errorf("%w; the classes in all the pool's windows count, so raise that limit or shorten the longest window", err)
	}
	return err
}

func labelsOf(stores []*rowStore) map[string]bool {
	labels := map[string]bool{}
	for _, s := range stores {
		for _, c := range s.classes {
			labels[c.label] = true
		}
	}
	return labels
}

// addAll adds rows whose keys rise.
func (s *rowStore) addAll(arrivals []arrival, labelKind Kind) {
	for _, a := range arrivals {
		s.add(a.row, a.label, labelKind)
	}
	s.seen += int64(len(arrivals))
}

func (s *rowStore) add(r *row, label string, labelKind Kind) {
	s.setLabel(r, label, labelKind)
	s.rows.push(r)
	s.index(r)
	r.class.rows.push(r)
	r.class.changes++
	s.texts += r.textLength()
	if r.gaps {
		s.gappy++
	}
}

func (s *rowStore) setLabel(r *row, label string, kind Kind) {
	if r.class = s.classFor(classOfLabel(label, kind), kind); kind == Float {
		r.number = numberOf(label)
	}
}

// classFor adds the label's class if it is new.
func (s *rowStore) classFor(label string, kind Kind) *class {
	if c := s.byLabel[label]; c != nil {
		return c
	}
	c := &class{label: strings.Clone(label)}
	at, _ := slices.BinarySearchFunc(s.classes, label, func(c *class, label string) int { return compareLabels(kind, c.label, label) })
	s.classes, s.byLabel[c.label] = slices.Insert(s.classes, at, c), c
	return c
}

// remove takes out the row with that key, and returns it, or nil if there is none.
func (s *rowStore) remove(key uint64) *row {
	rows, at := s.rows.items, 0
	if len(rows) > 0 && rows[0].key != key {
		at = placeOf(rows, key)
	}
	if at == len(rows) || rows[at].key != key || rows[at].gone {
		return nil
	}
	r := rows[at]
	r.gone = true
	s.rows.dropped()
	s.unindex(r)
	s.leaveClass(r)
	s.texts -= r.textLength()
	if r.gaps {
		s.gappy--
	}
	return r
}

// placeOf returns where a key is, or belongs, among rows whose keys rise.
func placeOf(rows []*row, key uint64) int {
	at, _ := slices.BinarySearchFunc(rows, key, func(r *row, key uint64) int { return cmp.Compare(r.key, key) })
	return at
}

// leaveClass takes note that a row of a class is gone. The class goes with its last.
func (s *rowStore) leaveClass(r *row) {
	r.class.rows.dropped()
	r.class.changes++
	if r.class.rows.len() == 0 {
		delete(s.byLabel, r.class.label)
		s.classes = slices.DeleteFunc(s.classes, func(c *class) bool { return c == r.class })
	}
}

// majority returns the commonest label, or "" if there are no rows.
func (s *rowStore) majority() string {
	if len(s.classes) == 0 {
		return ""
	}
	return slices.MaxFunc(s.classes, func(a, b *class) int { return cmp.Compare(a.rows.len(), b.rows.len()) }).label
}

// classRows counts the rows of each class.
func (s *rowStore) classRows() (counts []ClassRows) {
	for _, c := range s.classes {
		if c.label != noClass {
			counts = append(counts, ClassRows{Class: c.label, Rows: c.rows.len()})
		}
	}
	return counts
}

// move lays the rows out by another schema. Unless moved is nil, it has the new form of each example that is done.
func (s *rowStore) move(to relayout, moved map[*example]*example) {
	s.gappy, s.texts = 0, 0
	for _, r := range s.all() {
		if old := r.example; moved[old] != nil {
			r.example, r.gaps = moved[old], moved[old].hasGaps()
		} else if r.move(to); moved != nil {
			moved[old] = r.example
		}
		s.gappy, s.texts = s.gappy+oneIf(r.gaps), s.texts+r.textLength()
	}
}

// codeRows takes the key that the next row will have. Unless known is nil, it has the
// rows that are coded already, and each of those takes only its key.
func (s *rowStore) codeRows(c *codec.Coder, layout *schema, labelKind Kind, nextKey uint64, known map[uint64]*row) {
	rows, next := s.all(), uint64(0)
	var blanks blankExamples
	codec.Slice(c, &rows, 2, func(c *codec.Coder, at **row) {
		r, label := *at, ""
		if c.Reading() {
			r = new(row)
		} else {
			label = r.label()
		}
		if !r.codeIfKnown(c, known, &label) {
			if c.Reading() {
				r.example = blanks.next(len(rows), layout)
			}
			r.code(c, layout)
			codeClass(c, &label)
		}
		if c.Reading() && c.OK() && c.Check(isLabel(label, labelKind) && r.weight > 0 && next <= r.key && r.key < nextKey, "row") {
			s.add(r, label, labelKind)
			next = r.key + 1
		}
		if known != nil && c.OK() {
			known[r.key] = r
		}
	})
	c.Check(nextKey < math.MaxInt64, "number of rows")
}

// codeIfKnown codes whether a row is among the known, and says so. If it is, its key stands for it.
func (r *row) codeIfKnown(c *codec.Coder, known map[uint64]*row, label *string) (isKnown bool) {
	var key uint64
	if known == nil {
		return false
	} else if !c.Reading() {
		key, isKnown = r.key, known[r.key] != nil
	}
	if c.Bool(&isKnown); isKnown {
		codec.Int(c, &key)
	}
	if twin := known[key]; isKnown && c.Reading() && c.Check(twin != nil, "row") {
		r.example, r.weight, r.time, r.gaps, *label = twin.example, twin.weight, twin.time, twin.gaps, twin.label()
	}
	return isKnown
}
