package model

import "slices"

// withID returns the rows that have an id, oldest first. They stay valid until the store changes.
// The first call makes the index, so only a Learner that revises labels pays for one.
func (s *rowStore) withID(id rowID) []*row {
	if s.byID == nil {
		s.byID = make(map[rowID][]*row, s.len())
		for _, r := range s.all() {
			s.index(r)
		}
	}
	return s.byID[id]
}

func (s *rowStore) index(r *row) {
	if s.byID != nil && !r.id.isNone() {
		s.byID[r.id] = append(s.byID[r.id], r)
	}
}

func (s *rowStore) unindex(r *row) {
	if s.byID == nil {
		return
	}
	switch rows := s.byID[r.id]; {
	case len(rows) <= 1:
		delete(s.byID, r.id)
	case rows[0] == r: // as it mostly is, and very many rows may share an id
		rows[0], s.byID[r.id] = nil, rows[1:]
	default:
		at := placeOf(rows, r.key)
		s.byID[r.id] = slices.Delete(rows, at, at+1)
	}
}

// relabel puts a copy of r, with a label and a weight, in its place.
func (s *rowStore) relabel(r *row, label string, weight float64, labelKind Kind) {
	revised := new(*r)
	revised.weight = weight
	s.setLabel(revised, label, labelKind)
	for _, rows := range [][]*row{s.rows.items, s.withID(r.id)} {
		rows[placeOf(rows, r.key)] = revised
	}
	into := &revised.class.rows
	into.items = slices.Insert(into.items, placeOf(into.items, r.key), revised)
	revised.class.changes++
	r.gone = true
	s.leaveClass(r)
}
