package ipc

import (
	"fmt"
	"sort"

	"github.com/hinge/hinge/arrowio/internal/columnar"
)

const (
	// maxRepeatedSchemaBytes bounds what all parts together spend on repeating the schema.
	maxRepeatedSchemaBytes = 64 << 20
	// A type that takes under one part in smallTypeRatio of a message is not worth dropping.
	smallTypeRatio = 16
)

// Encode returns t as streams of at most maxBytes, each with the next run of rows.
// A row that cannot fit even alone loses its largest Optional cells.
func Encode(t columnar.Table, maxBytes int) ([][]byte, error) {
	if maxStreamBytes(t, 0, t.Len) <= maxBytes {
		return [][]byte{Marshal(t)}, nil
	}
	t = dropOversizedTypes(t, maxBytes)
	var parts [][]byte
	for lo := 0; lo < t.Len || parts == nil; {
		n := sort.Search(t.Len-lo, func(n int) bool { return maxStreamBytes(t, lo, lo+n+1) > maxBytes })
		part := t.Slice(lo, min(lo+max(n, 1), t.Len))
		if n == 0 {
			part = shrinkRow(part, maxBytes)
		}
		stream := Marshal(part)
		if len(stream) > maxBytes {
			return nil, fmt.Errorf("row %d takes %d bytes as a message, and the limit is %d; drop columns, or raise the broker's max_payload", lo, len(stream), maxBytes)
		}
		parts = append(parts, stream)
		lo += part.Len
	}
	return parts, nil
}

// dropOversizedTypes gives up optional columns whose types alone, of thousands of
// fields, would leave next to no room for rows in each part.
func dropOversizedTypes(t columnar.Table, maxBytes int) columnar.Table {
	for _, i := range t.OptionalColumns(func(i int) int { return fieldOverhead(t.Fields[i]) }) {
		overhead := headerOverhead(t.Header)
		room := maxBytes - overhead
		if room > 0 {
			parts := (maxStreamBytes(t, 0, t.Len) - overhead) / room
			if parts*overhead <= maxRepeatedSchemaBytes || fieldOverhead(t.Fields[i]) < maxBytes/smallTypeRatio {
				break
			}
		}
		t = t.WithNulls(i, columnar.NullForm)
	}
	return t
}

// shrinkRow nulls the optional cells of a single row, largest first, until it
// fits. A cell that is large even when null loses its type as well.
func shrinkRow(t columnar.Table, maxBytes int) columnar.Table {
	for _, i := range t.OptionalColumns(func(i int) int { return maxColumnBytes(&t.Columns[i], t.First, t.First+t.Len) }) {
		if maxStreamBytes(t, 0, t.Len) <= maxBytes {
			break
		}
		t = t.WithNulls(i, t.Fields[i].Form)
		if headerOverhead(t.Header)+maxColumnBytes(&t.Columns[i], 0, t.Len) > maxBytes {
			t = t.WithNulls(i, columnar.NullForm)
		}
	}
	return t
}
