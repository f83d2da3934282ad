package columnar

import (
	"fmt"
	"testing"
)

func TestTheCacheRemembersAndIsBounded(t *testing.T) {
	var cache Cache[int]
	for i := range 50 {
		schema := fmt.Appendf(nil, "%0100000d", i)
		cache.Get(schema, func() *int { return &i })
		if got := cache.Get(schema, func() *int { return new(-1) }); *got != i {
			t.Errorf("schema %d gave %d", i, *got)
		}
	}
	held := 0
	for schema := range cache.known {
		held += len(schema)
	}
	if held > cacheBytes {
		t.Errorf("it holds %d bytes", held)
	}
}
