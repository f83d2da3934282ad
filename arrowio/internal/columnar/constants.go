package columnar

import (
	"bytes"
	"slices"
	"strings"

	"github.com/hinge/hinge/arrowio/internal/refusal"
	"github.com/hinge/hinge/model"
)

// constantsPlan says where the columns that WithConstants sets go.
type constantsPlan struct {
	names     []string
	header    *Header
	positions []int
}

// WithConstants returns t with a text column for each name, whose value is the same in
// every row, or null if it is empty. It takes the place of any column of that name.
func (t Table) WithConstants(names, values []string, limits model.Limits) (_ Table, err error) {
	defer refusal.Catch(&err)
	plan := t.constants.Load()
	if plan == nil || !slices.Equal(plan.names, names) {
		plan = t.planConstants(names)
		t.constants.Store(plan)
	}
	out, budget := t, NewBudget(limits)
	out.Header, out.Columns = plan.header, make([]Column, len(plan.header.Fields))
	copy(out.Columns, t.Columns)
	for i, value := range values {
		value, n := strings.ToValidUTF8(value, "\uFFFD"), t.First+t.Len
		budget.ChargeTexts(n, n*len(value))
		c := Column{Form: TextForm, Data: bytes.Repeat([]byte(value), n), Offsets: make([]byte, 4, 4*(n+1))}
		for row := range n {
			c.EndCell((row + 1) * len(value))
		}
		c.CountCells(n, value != "")
		out.Columns[plan.positions[i]] = c
	}
	return out, nil
}

func (h *Header) planConstants(names []string) *constantsPlan {
	fields, plan := slices.Clone(h.Fields), &constantsPlan{names: slices.Clone(names)}
	for _, name := range names {
		at := h.Find(name)
		if at < 0 {
			at, fields = len(fields), append(fields, Field{})
		}
		fields[at], plan.positions = Field{Name: name, Form: TextForm, constant: true}, append(plan.positions, at)
	}
	plan.header = h.WithFields(fields)
	return plan
}
