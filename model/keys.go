package model

import (
	"fmt"
	"hash/maphash"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/hinge/hinge/internal/compute/scratch"
)

// KeyedRows is a batch whose keys have been read. It never changes, so goroutines may share it.
type KeyedRows struct {
	Rows Rows
	Keys []string // each once, in the order in which they first come; they may be views of the batch

	column *Column // nil if err is set
	err    error   // why no row has a key
	of     []int32 // by row, its place among Keys, or noKey
}

const noKey = -1

// ByKey reads the keys in the named column. A key is text of up to MaxKeyBytes, or a whole number, and 7, 7.0 and "7" are the same.
func (r Rows) ByKey(column string) *KeyedRows {
	k := &KeyedRows{Rows: r, of: make([]int32, r.Len)}
	if k.column, k.err = r.role("key", column, true); k.err != nil || k.column == nil {
		fill(k.of, noKey)
		return k
	}
	switch {
	case k.column.Kind == Int && k.column.Faults == nil:
		readKeys(k, k.column.Ints)
	case k.column.exactKind() == Text && k.column.Faults == nil:
		readKeys(k, k.column.Texts)
	default:
		texts := make([]string, r.Len)
		for row := range texts {
			texts[row], _ = k.column.key(row) // none, after an error
		}
		readKeys(k, texts)
	}
	return k
}

// readKeys spells each of the cells' values once.
func readKeys[T comparable](k *KeyedRows, cells []T) {
	// This table has the first row of each value, from 1. A map would take longer than scoring the row does.
	space := scratch.Get[[]int32]()
	defer scratch.Put(space)
	*space = scratch.Zeroed(*space, 2<<bits.Len(uint(len(k.of))))
	firsts, mask, seed := *space, uint64(len(*space)-1), maphash.MakeSeed()
	var digits strings.Builder
	k.Keys = slices.Grow(k.Keys, min(len(k.of), expectedKeys))
	for row := range k.of {
		if k.of[row] = noKey; k.column.isNull(row) {
			continue
		}
		at := maphash.Comparable(seed, cells[row]) & mask
		for firsts[at] != 0 && cells[firsts[at]-1] != cells[row] {
			at = (at + 1) & mask
		}
		if firsts[at] != 0 {
			k.of[row] = k.of[firsts[at]-1]
			continue
		}
		firsts[at] = int32(row + 1)
		if key, err := k.column.keyIn(&digits, row); err == nil {
			k.of[row], k.Keys = int32(len(k.Keys)), append(k.Keys, key)
		}
	}
}

// expectedKeys is how many a batch gets room for at the start.
const expectedKeys = 1024

// keyIn is key, but spells a whole number at the end of a text that many share.
func (c *Column) keyIn(digits *strings.Builder, row int) (string, error) {
	if c.Kind != Int || c.Faults != nil {
		return c.key(row)
	}
	var buffer [20]byte
	start := digits.Len()
	digits.Write(strconv.AppendInt(buffer[:0], c.Ints[row], 10))
	return digits.String()[start:], nil
}

func (c *Column) key(row int) (string, error) {
	if err := c.usable(row, "key"); err != nil {
		return "", err
	}
	switch c.exactKind() {
	case Int:
		return formatInt(c.Ints[row]), nil
	case Bool:
		return strconv.FormatBool(c.Ints[row] != 0), nil
	case Float:
		if n, ok := whole(c.Floats[row]); ok {
			return formatInt(n), nil
		}
		return "", fmt.Errorf("the key %v in column %s is not whole; a key is text or a whole number", c.Floats[row], quote(c.Name))
	case Text:
		if text := c.Texts[row]; text != "" && len(text) <= MaxKeyBytes && utf8.ValidString(text) {
			return text, nil
		}
		return "", fmt.Errorf("the key in column %s is not UTF-8 text of at most %d bytes", quote(c.Name), MaxKeyBytes)
	}
	return "", fmt.Errorf("column %s is %s; a key is text or a whole number", quote(c.Name), c.inWords())
}

// keyOf returns a row's key, or "" if it has none.
func (k *KeyedRows) keyOf(row int) string {
	if k.of[row] == noKey {
		return ""
	}
	return k.Keys[k.of[row]]
}

// whyNoKey is for a row that has none.
func (k *KeyedRows) whyNoKey(row int) error {
	if k.err != nil {
		return k.err
	}
	_, err := k.column.key(row)
	return err
}

// Partition is one of the shares into which keys hash. The zero Partition has all of them.
type Partition struct {
	Number int // from 0
	Of     int
}

// PartitionOf returns the number of a key's partition among so many. It is the same in every release.
func PartitionOf(key string, partitions int) int {
	return int(xxh3.HashString(key) % uint64(max(partitions, 1)))
}

// split returns the places of the rows of one partition, and of those that have no key.
func (k *KeyedRows) split(p Partition) (own, keyless []int32) {
	isOwn := make([]bool, len(k.Keys))
	for i, key := range k.Keys {
		isOwn[i] = PartitionOf(key, p.Of) == p.Number
	}
	for row, at := range k.of {
		if at == noKey {
			keyless = append(keyless, int32(row))
		} else if isOwn[at] {
			own = append(own, int32(row))
		}
	}
	return own, keyless
}
