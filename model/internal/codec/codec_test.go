package codec

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/hinge/hinge/internal/stored"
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

func TestAWalkReadsOlderVersionsAndRefusesNewer(t *testing.T) {
	old, added := 1, 2
	walk := func(c *Coder) {
		c.Section("numbers", func(c *Coder) {
			Int(c, &old)
			if c.Version() >= 2 {
				Int(c, &added)
			}
		})
	}
	first, second := Format{"test", 1}, Format{"test", 2}
	data := first.Encode(0, walk)
	old, added = 0, 0
	if err := second.Decode(data, walk); err != nil || old != 1 || added != 0 {
		t.Errorf("read %d and %d, %v", old, added, err)
	}
	if err := first.Decode(second.Encode(0, walk), walk); !stored.IsNewer(err) {
		t.Errorf("a newer version: %v", err)
	}
}

func TestAWalkCannotReadPastItsSection(t *testing.T) {
	n := 7
	one := func(c *Coder) { Int(c, &n) }
	data := Encode(func(c *Coder) { c.Section("first", one); one(c) })
	err := Decode(data, func(c *Coder) { c.Section("first", func(c *Coder) { one(c); one(c) }) })
	if err == nil || !strings.Contains(err.Error(), `"first"`) {
		t.Errorf("got %v", err)
	}
}
