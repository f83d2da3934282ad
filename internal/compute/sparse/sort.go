package sparse

// Entry is an id, which is not negative, with a value.
type Entry struct {
	ID    int64
	Value float64
}

// Sorted returns the entries by rising id, and those of one id in the order that they had. It may overwrite them.
// It is a radix sort, which passes over the bytes in which no two ids differ.
func Sorted(entries []Entry) []Entry {
	var differ int64
	for _, e := range entries {
		differ |= e.ID ^ entries[0].ID
	}
	other := make([]Entry, len(entries))
	for shift := 0; differ>>shift != 0; shift += 8 {
		if uint8(differ>>shift) == 0 {
			continue
		}
		var next [256]int
		for _, e := range entries {
			next[uint8(e.ID>>shift)]++
		}
		total := 0
		for digit, count := range next {
			next[digit], total = total, total+count
		}
		for _, e := range entries {
			at := &next[uint8(e.ID>>shift)]
			other[*at] = e
			*at++
		}
		entries, other = other, entries
	}
	return entries
}
