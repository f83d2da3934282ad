package model

import (
	"fmt"
	"slices"
)

// These methods keep a Learner's other parts in step with its columns.

// read returns a batch's usable rows, and takes on what they show of the columns.
// pending are rows that have been read, but are in no part's care yet.
func (l *Learner) read(batch *intake, pending []arrival, report *reporter) []arrival {
	arrivals := batch.read()
	if len(arrivals) == 0 || batch.holder != nil {
		return arrivals
	}
	if l.columns.outgrownBy(batch) {
		l.shed(batch.schema, report)
	}
	l.follow(batch.schema, pending)
	l.columns.adopt(batch, arrivals, report)
	return arrivals
}

// follow moves the kept rows and the features to a schema that the columns are about to take.
func (l *Learner) follow(to *schema, pending []arrival) {
	from := l.columns.schema
	if from == to {
		return
	}
	if l.moveRows(to); from != nil && !from.sameLayout(to) {
		move := newRelayout(from, to)
		l.join.move(move)
		l.delayed.move(move)
		for _, a := range pending {
			a.move(move)
		}
	}
}

// readHeld reads the rows whose cells were held until they had a label, and
// returns the usable ones among all that have just met theirs.
func (l *Learner) readHeld(joined []arrival, report *reporter) []arrival {
	if !slices.ContainsFunc(joined, func(a arrival) bool { return a.held != nil }) {
		return joined
	}
	var cells heldReader
	usable, laidOut := joined[:0], slices.DeleteFunc(slices.Clone(joined), func(a arrival) bool { return a.held != nil })
	for _, a := range joined {
		if a.held != nil {
			if a.weight == 0 || !l.readCells(a, &cells, len(usable), laidOut, report) {
				continue
			}
			laidOut = append(laidOut, a)
		}
		usable = append(usable, a)
	}
	return usable
}

// readCells gives a row the features of its held cells, or refuses it. So many rows enter the window before it.
func (l *Learner) readCells(a arrival, cells *heldReader, before int, pending []arrival, report *reporter) bool {
	own := l.history.begin() // its places are not those of the batch at hand
	var read []arrival
	if rows, err := cells.read(a.held); err != nil {
		own.refuse(0, codeRow, err)
	} else if batch := l.columns.openHeld(rows, l.numbering().seen+int64(before), l.frozen(), &own); batch != nil && l.hasRoomFor(batch, len(pending), &own) {
		read = l.read(batch, pending, &own)
	}
	report.Warnings = append(report.Warnings, own.Warnings...)
	if len(read) == 0 {
		refusal := own.Refused[0]
		report.refuse(a.place, refusal.Code, fmt.Errorf("the scored row with the id %s cannot be learned: %s", quote(a.id.String()), refusal.Reason))
		return false
	}
	a.numbers, a.texts, a.gaps, a.held = read[0].numbers, read[0].texts, read[0].gaps, nil
	return true
}

// hasRoomFor refuses a batch that limits.state_bytes has no room for, before any
// of it is read. So many pending rows still take their room as waiting ones.
func (l *Learner) hasRoomFor(batch *intake, pending int, report *reporter) bool {
	err := l.memory.checkBatch(batch.len, batch.schema)
	if err == nil && l.columns.outgrownBy(batch) {
		err = l.memory.checkWidening(l.waitingBytes(batch.schema) + int64(pending)*batch.valueBytes())
	} else if err == nil {
		err = l.memory.checkWidening(int64(pending) * batch.valueBytes())
	}
	if err != nil {
		report.refuseAll(Rows{Len: batch.len}, codeLimit, err)
	}
	return err == nil
}

// warnOfColumns gives the warnings that follow from the rows learned so far.
func (l *Learner) warnOfColumns(report *reporter) {
	l.columns.warnOfClocks(report)
	if l.numbering().seen >= joinRows {
		l.columns.settle(report)
	}
}

// reconfigure gives a restored Learner the features that are configured now, and says whether they are others.
func (l *Learner) reconfigure() (changed bool, err error) {
	from := l.columns.schema
	if from == nil {
		return false, nil
	}
	to, err := from.reconfigured(l.columns.config, l.columns.sparseRule)
	if err != nil {
		return false, err
	}
	l.moveRows(from) // a member's own features are picked from it
	l.follow(to, nil)
	l.columns.take(to)
	return from.named != to.named || !slices.Equal(from.inputs, to.inputs), nil
}
