package libsvm

import (
	"strings"
	"testing"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
	"github.com/hinge/hinge/arrowio/internal/input"
)

func BenchmarkSurveyAndRead(b *testing.B) {
	file := strings.Repeat(lineOf(100), 5000) + "1 2000000000:1\n"
	b.SetBytes(int64(len(file)))
	for b.Loop() {
		if _, err := readWith(file, file, input.Options{Limits: arrowtest.DefaultLimits}); err != nil {
			b.Fatal(err)
		}
	}
}
