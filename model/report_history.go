package model

import (
	"maps"
	"slices"

	"github.com/hinge/hinge/model/internal/codec"
)

// reportHistory is what earlier Reports have said.
type reportHistory struct {
	refused int64           // rows
	topics  map[string]bool // of the warnings that are given only once
}

func newReportHistory() *reportHistory { return &reportHistory{topics: map[string]bool{}} }

// begin starts a Report.
func (h *reportHistory) begin() reporter { return reporter{history: h} }

func (h *reportHistory) code(c *codec.Coder) {
	codec.Int(c, &h.refused)
	h.codeTopics(c)
}

func (h *reportHistory) codeTopics(c *codec.Coder) {
	topics := slices.Sorted(maps.Keys(h.topics))
	codec.Slice(c, &topics, 1, codec.String)
	for _, topic := range topics {
		h.topics[topic] = true
	}
}
