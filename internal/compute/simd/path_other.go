//go:build !amd64

package simd

func vectorPaths() []*path { return nil }
