// Package release holds hinge to what its releases promised. Each folder of
// testdata is what one release wrote and answered, and the tests give the same
// files and input to today's code. Additions pass; a loss or a change fails.
//
// The tests use only what a user has: the public packages, a hinge process and
// a NATS client. That lets them run inside a release's own source, which is how
// the folders are recorded; see testdata/README.md.
package release
