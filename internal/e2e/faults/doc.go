// Package faults holds the tests that need real processes: workers and NATS
// servers that are killed, paused and cut off, an audit of what they leave
// behind, and the deployment files. It has no code but its tests.
//
// A longer storm than the default, with another seed:
//
//	go test ./internal/e2e/faults -run TestStorm -v -timeout 1h -faults 200 -seed 7
package faults
