package model

// Sample returns a function that gives the features of up to so many of the window's newest rows,
// oldest first, but for words and sparse lists. Sample is quick, and the function may be called later, from any goroutine.
func (l *Learner) Sample(most int) func() Rows {
	widest := l.widest()
	layout, rows := widest.schema, widest.rows.all()
	examples := make([]*example, min(len(rows), max(most, 0)))
	for i := range examples {
		examples[i] = rows[len(rows)-len(examples)+i].example
	}
	frozen := widest.features.frozen
	return func() Rows {
		sample := Rows{Len: len(examples)}
		for i := 0; len(examples) > 0 && i < len(layout.inputs); i++ {
			if in := &layout.inputs[i]; (in.kind == Text || in.width > 0) && in.kind != Timestamp && !frozen.leavesOut(i) {
				sample.Columns = append(sample.Columns, in.columnOf(examples))
			}
		}
		return sample
	}
}

// columnOf gives a boolean as a number.
func (in *input) columnOf(examples []*example) Column {
	c := Column{Name: in.name, Kind: Float}
	switch in.kind {
	case Text:
		c.Kind = Text
		for _, e := range examples {
			c.Texts = append(c.Texts, e.texts[in.at])
		}
		return c
	case List:
		c.Kind, c.Width = List, in.width
	}
	c.Floats = make([]float64, 0, len(examples)*in.width)
	for _, e := range examples {
		c.Floats = append(c.Floats, e.numbers[in.at:][:in.width]...)
	}
	return c
}
