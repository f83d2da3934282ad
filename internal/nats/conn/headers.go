package conn

import (
	"strings"

	"github.com/nats-io/nats.go"
)

// The headers of a stage's outputs.
const (
	SourceHeader = "Hinge-Source" // STREAM:SEQUENCE of the input
	PartHeader   = "Hinge-Part"   // 2/3
	ModelHeader  = "Hinge-Model"  // the model's version
)

// HeaderRoom is the part of the payload limit that is set aside for headers.
const HeaderRoom = 2 << 10

// PassTrace copies the W3C trace context of an input to an output, and no other
// header. A value too long to be a real one is left out, to stay within HeaderRoom.
func PassTrace(to, from nats.Header) {
	const longest = 640
	for key, values := range from {
		if name := strings.ToLower(key); name == "traceparent" || name == "tracestate" {
			if value := strings.Join(values, ","); len(value) <= longest {
				to.Set(name, value)
			}
		}
	}
}
