// Package streams finds or creates the streams and buckets of a stage, refuses
// a set-up that cannot keep its promises, and reads a stream in order.
package streams

import "strconv"

// Names gives the names of what belongs to the stage of that name. Its own
// subjects start with $, which no configured subject may.
type Names string

// Inputs is the stream for train, score and labels, unless the user has one.
func (n Names) Inputs() string { return string(n) + "_inputs" }

// Outputs is the stream for predictions and rejects, unless the user has one.
func (n Names) Outputs() string { return string(n) + "_outputs" }

// Reports is the stream for summaries and vectors, unless the user has one.
func (n Names) Reports() string { return string(n) + "_reports" }

// Routed is the stream for the subjects of route.subject, unless the user has one.
func (n Names) Routed() string { return string(n) + "_routed" }

// Control is the stream of claims, manifests, checkpoint records and the pin.
func (n Names) Control() string { return string(n) + "_control" }

// Record is a subject of the control stream.
func (n Names) Record(kind string) string { return "$HINGE." + string(n) + ".control." + kind }

// Status is the subject on which every worker answers with its status.
func (n Names) Status() string { return "$HINGE." + string(n) + ".status" }

// Objects is the object store of models and checkpoints.
func (n Names) Objects() string { return string(n) + "_models" }

// Lease is the bucket that holds the trainer's lease, and the router's.
func (n Names) Lease() string { return string(n) + "_lease" }

// Progress is the bucket in which the scorers and the router note how far they have come.
func (n Names) Progress() string { return string(n) + "_progress" }

// Scorers is a durable consumer on the input stream. Its creation time, in
// nanoseconds, sets it apart from those that it replaces.
func (n Names) Scorers(created int64) string {
	return string(n) + "_scorers_" + strconv.FormatInt(created, 36)
}
