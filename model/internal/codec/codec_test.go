package codec

import (
	"fmt"
	"math"
	"testing"
)

func TestFloatsAreExactAndNarrow(t *testing.T) {
	for _, c := range []struct {
		values []float64
		size   int
	}{
		{[]float64{0, 1, 255}, 1},
		{[]float64{0, 256, 0.5, math.NaN(), math.Inf(-1)}, 4},
		{[]float64{math.Copysign(0, -1)}, 4},
		{[]float64{1, 0.1, 1e300}, 8},
	} {
		data := Encode(func(coder *Coder) { coder.Floats(&c.values) })
		var read []float64
		err := Decode(data, func(coder *Coder) { coder.Floats(&read) })
		if err != nil || fmt.Sprint(read) != fmt.Sprint(c.values) || len(data) != 2+c.size*len(read) {
			t.Errorf("%v: read %v from %d bytes, %v", c.values, read, len(data), err)
		}
	}
}

func TestACountIsCheckedBeforeItAllocates(t *testing.T) {
	for _, count := range []int{-1, 1, math.MaxInt} {
		var read []string
		err := Decode(Encode(func(c *Coder) { Int(c, &count) }), func(c *Coder) { Slice(c, &read, 1, String) })
		if err == nil || read != nil {
			t.Errorf("a count of %d: %v", count, err)
		}
	}
}
