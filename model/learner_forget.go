package model

import "slices"

// Forget takes out every row whose id matches, from each window and from those that
// wait, and says how many it found in each. An id is spelled as by Rows.IDs.
//
// A row that has left the window may linger in the scaling, the categories,
// the relevance and the last Model. So even if no row matches, the first three are worked out
// anew, the Model is dropped, and an Update is due. The Window is not told.
func (l *Learner) Forget(matches func(id string) bool) (learned, waiting int) {
	return l.forget(func(id rowID) bool { return id.matches(matches) })
}

func (l *Learner) forget(matches func(rowID) bool) (learned, waiting int) {
	keys, unheard := map[uint64]bool{}, l.history.begin()
	for _, d := range l.data {
		for _, r := range slices.Clone(d.rows.all()) {
			if matches(r.id) {
				keys[r.key] = true
				d.rows.remove(r.key)
			}
		}
		d.features.relevance.forget(d.rows.len())
		d.features.thaw()
		d.refreeze(&unheard)
	}
	l.dropModel()
	for _, m := range l.members {
		m.reweigh(&unheard)
	}
	l.columns.forgetValues()
	l.schedule.makeDue()
	l.judge.forgetLabels()
	l.join.forgetLabels()
	return len(keys), l.join.forget(matches) + l.delayed.forget(matches)
}

// dropModel lets go of the last Model, and of all that the solvers know.
func (l *Learner) dropModel() {
	for _, m := range l.members {
		m.task.dropProblems()
		m.task.keep(nil)
	}
	l.model = nil
}

// HasVector says whether the id of any support vector matches, in any member of a pool.
func (m *Model) HasVector(matches func(id string) bool) bool {
	return slices.ContainsFunc(m.each(), func(member pooled) bool {
		return slices.ContainsFunc(member.vectors, func(e *example) bool { return e.id.matches(matches) })
	})
}

// IDs spells each row's id in the named column as a Learner knows it, so that the
// numbers 7 and 7.0 are both "7". It is "" for a row that has no usable one.
func (r Rows) IDs(column string) []string {
	ids := make([]string, r.Len)
	if c, err := r.role("id", column, false); c != nil && err == nil {
		for i := range ids {
			id, _ := c.id(i) // none, after an error
			ids[i] = id.String()
		}
	}
	return ids
}

func (id rowID) matches(test func(id string) bool) bool { return !id.isNone() && test(id.String()) }
