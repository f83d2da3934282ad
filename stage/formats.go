package stage

import (
	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/token"
	"github.com/hinge/hinge/model"
)

// decoder reads the messages of one input: the columns of the payload, and those that the subject gives.
type decoder struct {
	limits model.Limits
	fields []token.Field
	names  []string // of the fields
}

// newDecoder takes the input's subject as the config has it.
func newDecoder(spec model.Spec, subject string) decoder {
	d := decoder{limits: spec.Limits, fields: token.Fields(subject, spec.Columns.FromSubject)}
	for _, field := range d.fields {
		d.names = append(d.names, field.Name)
	}
	return d
}

// within returns a decoder that reads a message only if it has at most so many rows and decoded bytes.
func (d decoder) within(rows int, bytes model.Bytes) decoder {
	d.limits.MessageRows, d.limits.DecodedBytes = min(d.limits.MessageRows, rows), min(d.limits.DecodedBytes, bytes)
	return d
}

func (d decoder) decode(subject string, payload []byte) (*arrowio.Table, error) {
	table, err := arrowio.Decode(payload, d.limits)
	if err != nil || len(d.fields) == 0 {
		return table, err
	}
	values := make([]string, len(d.fields))
	for i, field := range d.fields {
		values[i] = field.Value(subject)
	}
	return table.WithConstants(d.names, values, d.limits)
}

// encoder writes a table as messages of at most maxBytes.
type encoder func(table *arrowio.Table, maxBytes int) ([][]byte, error)

func outputEncoder(config configs.Publish) encoder { return encoderFor(config.Format == "json") }

// replyEncoder answers in the format of the request.
func replyEncoder(request []byte) encoder { return encoderFor(arrowio.IsJSON(request)) }

func encoderFor(json bool) encoder {
	if json {
		return (*arrowio.Table).EncodeJSON
	}
	return (*arrowio.Table).Encode
}
