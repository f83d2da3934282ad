// Package stage runs a hinge worker: it learns from Arrow batches on NATS
// subjects and publishes predictions, each once whatever crashes.
//
// A worker has two roles, and any number of identical workers may share a
// broker. One of them at a time trains each partition, of which a stage with no
// key has one. All of them score.
//
//	train, labels ─▶ trainer ─▶ summaries, vectors
//	                    │ models
//	score, predict ─▶ scorers ─▶ predictions
//
// To follow a batch, read the loop in trainer.go and the loop in scorer.go. The
// two share only the broker, and the serving model. work.go starts them.
// docs/operations.md states what is promised, and where each promise ends.
package stage
