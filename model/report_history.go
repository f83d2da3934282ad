package model

import (
	"maps"
	"slices"
	"time"

	"github.com/hinge/hinge/model/internal/codec"
)

// reportHistory is what earlier Reports have said.
type reportHistory struct {
	refused int64           // rows
	topics  map[string]bool // of the warnings that are given only once; nil if none is to be given

	now   time.Time            // of the latest batch
	given map[string]time.Time // when each warning of a lasting cause was last given, by topic; a restart gives them anew
}

func newReportHistory() *reportHistory {
	return &reportHistory{topics: map[string]bool{}, given: map[string]time.Time{}}
}

// begin starts a Report.
func (h *reportHistory) begin() reporter { return reporter{history: h} }

// beginAt starts the Report of a batch that arrived at the given time.
func (h *reportHistory) beginAt(at time.Time) reporter {
	h.now = at
	return h.begin()
}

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
