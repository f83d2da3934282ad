package simd

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
)

type path struct {
	name   string
	single Ops[float32]
	double Ops[float64]
	// spin does rounds × spinFlops operations that touch no memory. It is nil on the portable path.
	spin      func(rounds int)
	spinFlops int
}

var (
	paths     = append(vectorPaths(), &path{name: "portable", single: portable[float32](), double: portable[float64]()})
	current   atomic.Pointer[path]
	errForced error
)

func init() {
	current.Store(paths[0])
	if name := strings.ToLower(strings.TrimSpace(os.Getenv("HINGE_SIMD"))); name != "" {
		if forced := find(name); forced != nil {
			current.Store(forced)
		} else {
			errForced = fmt.Errorf("HINGE_SIMD is %q, but this processor offers only %s", name, strings.Join(Paths(), ", "))
		}
	}
}

func find(name string) *path {
	for _, p := range paths {
		if p.name == name {
			return p
		}
	}
	return nil
}

// Path names the path in use: avx512, avx2, neon or portable.
func Path() string { return current.Load().name }

// Paths names those that this processor can run, the fastest first.
func Paths() []string {
	names := make([]string, len(paths))
	for i, p := range paths {
		names[i] = p.name
	}
	return names
}

// Err reports a HINGE_SIMD that could not be followed. The fastest path is then in use.
func Err() error { return errForced }

// Use switches to one of Paths, so that a test can compare them. What was built
// on the old path stays on it.
func Use(name string) (restore func()) {
	next := find(name)
	if next == nil {
		panic("simd: no path " + name)
	}
	previous := current.Swap(next)
	return func() { current.Store(previous) }
}

// For returns the primitives of the path in use.
func For[T Float]() *Ops[T] {
	p := current.Load()
	if ops, ok := any(&p.single).(*Ops[T]); ok {
		return ops
	}
	return any(&p.double).(*Ops[T])
}

// Spin runs float32 multiply-adds as fast as the path in use can, and returns
// how many operations that was: 0 on the portable path.
func Spin(rounds int) (flops int) {
	p := current.Load()
	if p.spin != nil {
		p.spin(rounds)
	}
	return rounds * p.spinFlops
}
