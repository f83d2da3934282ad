//go:build unix && !linux

package faults

import "testing"

// disk is a file system that a test can fill. Only Linux gives one.
type disk struct{ folder string }

func newDisk(*testing.T) *disk { return nil }

func (*disk) fill(*testing.T) (free func()) { return func() {} }
