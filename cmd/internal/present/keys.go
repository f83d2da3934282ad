package present

import (
	"strconv"
	"strings"
)

// Key writes a key for a table: in quotes if it has spaces at an end or unseen characters, and cut short if it is long.
func Key(key string) string {
	const mostRunes = 40
	if runes := []rune(key); len(runes) > mostRunes {
		key = string(runes[:mostRunes/2]) + "…" + string(runes[len(runes)-mostRunes/2+1:])
	}
	if key != strings.TrimSpace(key) || strings.ContainsFunc(key, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return strconv.QuoteToGraphic(key)
	}
	return key
}

// Keys adds a table of the first few of so many keys.
func (p *Page) Keys(titles []string, keys int, row func(i int) (key string, cells []string)) {
	p.Row(append([]string{"key"}, titles...)...)
	for i := range min(keys, mostRows) {
		key, cells := row(i)
		p.Row(append([]string{Key(key)}, cells...)...)
	}
	p.more(keys, "key")
}
