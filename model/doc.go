// Package model turns batches of rows into classifiers, detectors of strange rows and regressions, as Spec.Task says.
//
// [Fit] trains one [Model] on all its rows. A [Learner] keeps a window of the
// latest ones, and on each Update moves its Model to the optimum on them:
//
//	learner.Learn(rows, now)        // tested first, then into the window
//	if learner.Due() {
//		m, err := learner.Update(ctx)
//	}
//
// Both take [Rows] in the user's own units, and a [Spec] that names the columns
// and chooses a scaler, a window, a kernel and a solver. Numbers are scaled,
// text becomes one-hot features, and each pair of classes, or else the whole window, gets a machine of its
// own from package solver. The scaling stays frozen until the window drifts,
// which lets those machines start from where they last stood.
//
// The package copies what it keeps of a batch, so the caller may reuse it. It
// reads no clock but to time its work: callers say when rows arrived.
//
// # Parts
//
// Inside, a batch goes one way through parts that each own their state and
// their section of the checkpoint. Each has the files that start with its name:
//
//	columns   which columns are used; cells become rows
//	join      rows and late labels wait for each other
//	window    which rows are kept
//	features  scaling and one-hot values; when to freeze them anew
//	task      the window becomes solver problems, and their answers a Model
//	judge     beside these: predictions meet labels, for Metrics and calibration
//
// learner.go and fit.go only wire them together.
package model
