//go:build !amd64 && !arm64

package simd

func vectorPaths() []*path { return nil }
