package router

import (
	"slices"
	"strconv"

	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/internal/nats/token"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/stage/internal/outbox"
)

// copier turns a message of predictions into an output for each row that is to be routed.
type copier struct {
	template token.Template
	filter   string
	only     []string
	columns  []string // the prediction, and then those of the template
}

func newCopier(template token.Template, only []string) copier {
	return copier{template, template.Filter(), only, append([]string{"prediction"}, template.Columns...)}
}

// copies also returns a refusal for any rows that it had to leave out.
func (c copier) copies(prediction streams.Message, maxPayload int) (outputs []outbox.Output, refusal *model.Refusal) {
	in, err := readRows(prediction.Data, c.columns)
	if err != nil {
		return nil, unrouted(err)
	}
	version, _ := strconv.ParseUint(prediction.Header.Get(conn.ModelHeader), 10, 64) // a scorer wrote it
	values := make([]string, len(c.template.Columns))
	for row, class := range in.cells[0] {
		if class == "" || len(c.only) > 0 && !slices.Contains(c.only, class) { // a bad_row has none
			continue
		}
		payload, err := in.encode(row, maxPayload)
		if err != nil {
			if refusal == nil {
				refusal = unrouted(err)
			}
			refusal.Rows, refusal.Count = append(refusal.Rows, row), refusal.Count+1
			continue
		}
		for i := range values {
			values[i] = in.cells[i+1][row]
		}
		outputs = append(outputs, outbox.Output{
			Subject: c.template.Subject(values), Filter: c.filter, Kind: "row" + strconv.Itoa(row),
			Parts: [][]byte{payload}, Model: version, Source: prediction,
		})
	}
	return outputs, refusal
}

func unrouted(err error) *model.Refusal {
	return &model.Refusal{Code: "unrouted", Reason: "a prediction could not be routed: " + err.Error()}
}
