package conn

import (
	"strings"

	"github.com/nats-io/nats.go"
)

// The headers of a stage's outputs.
const (
	SourceHeader  = "Hinge-Source"  // STREAM:SEQUENCE of the input
	PartHeader    = "Hinge-Part"    // 2/3
	ModelHeader   = "Hinge-Model"   // the model's version
	SubjectHeader = "Hinge-Subject" // of the input
	RouteHeader   = "Hinge-Route"   // on predictions that were made with routing on
)

// HeaderRoom is the part of the payload limit that is set aside for headers.
const HeaderRoom = 2 << 10

// maxSubjectBytes is the longest subject that SubjectHeader carries.
const maxSubjectBytes = 256

// HasRoomFor reports whether SubjectHeader can join the other headers of an output.
func HasRoomFor(header nats.Header, subject string) bool {
	const framing, perLine = len("NATS/1.0\r\n\r\n"), len(": \r\n")
	size := framing + len(SubjectHeader) + perLine + len(subject)
	for key, values := range header {
		size += len(key) + perLine + len(values[0])
	}
	return subject != "" && len(subject) <= maxSubjectBytes && size <= HeaderRoom
}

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
