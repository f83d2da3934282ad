// Package words turns free text into hashed features: each word, and the runs of four characters in it.
// Stored models rest on these hashes and word breaks, so a change to either takes a new version of their format.
package words

import (
	"iter"
	"math/bits"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/words"
	"github.com/zeebo/xxh3"
	"golang.org/x/text/unicode/norm"
)

// Features is how many there can be.
const Features = 1 << featureBits

const featureBits = 18

// fold gives a text the one spelling in which its words are compared. It drops what cannot be seen, such as a soft hyphen.
func fold(text string) string {
	return strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf && unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(text))
}

// split yields each word of a folded text, and where it starts. A sign, such as £ or !, is a word too. Where a
// script has no spaces, as in Chinese, each character is one; most real words are two of them, so each pair follows.
func split(folded string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		last, lastEnd := 0, -1
		for breaks := words.FromString(folded); breaks.Next(); {
			word, at := breaks.Value(), breaks.Start()
			first, _ := utf8.DecodeRuneInString(word)
			if unicode.IsGraphic(first) && !unicode.IsSpace(first) && !yield(at, word) {
				return
			}
			if !unicode.IsLetter(first) {
				continue
			}
			if at == lastEnd && !yield(at, folded[last:at+len(word)]) {
				return
			}
			last, lastEnd = at, at+len(word)
		}
	}
}

// List returns a text's words, each once, in lower case.
func List(text string) (list []string) {
	seen := map[string]bool{}
	for _, word := range split(fold(text)) {
		if !seen[word] {
			list, seen[word] = append(list, word), true
		}
	}
	return list
}

// Column tells a word in one column from the same in another. Their runs of characters are shared.
type Column uint64

// ColumnOf returns the Column of that name.
func ColumnOf(name string) Column { return Column(xxh3.HashString(fold(name))) }

// Feature returns that of a whole word.
func (c Column) Feature(word string) int32 { return feature(xxh3.HashStringSeed(word, uint64(c))) }

func feature(hash uint64) int32 { return int32(hash >> (64 - featureBits)) }

// Set gathers the features of some texts. Its zero value is empty.
type Set struct {
	present [Features / 64]uint64
	used    [Features / 64 / 64]uint64 // a bit for each of those that is not 0
	count   int
}

// Len is the number of features.
func (s *Set) Len() int { return s.count }

// Put adds one feature.
func (s *Set) Put(f int32) {
	s.count += int(^s.present[f/64] >> (f % 64) & 1)
	s.present[f/64] |= 1 << (f % 64)
	s.used[f/64/64] |= 1 << (f / 64 % 64)
}

// Add takes in a text's words until the Set has most features. It returns the text or, if it stopped short, the part that it took.
func (s *Set) Add(column Column, text string, most int) (taken string) {
	folded := fold(text)
	for at, word := range split(folded) {
		if s.count >= most {
			return folded[:at]
		}
		s.AddWord(column, word)
	}
	return text
}

// AddWord takes in one of the words that List gives. Its runs have a space at each end, so that its start and its end count too.
func (s *Set) AddWord(column Column, word string) {
	s.Put(column.Feature(word))
	a, b, c := rune(0), rune(0), ' '
	for _, d := range word {
		if a != 0 {
			s.Put(run(a, b, c, d))
		}
		a, b, c = b, c, d
	}
	if a != 0 {
		s.Put(run(a, b, c, ' '))
	}
}

func run(a, b, c, d rune) int32 {
	high, low := bits.Mul64((uint64(a)<<32|uint64(b))^0x9e3779b97f4a7c15, (uint64(c)<<32|uint64(d))^0xd6e8feb86659fd93)
	return feature((high ^ low) * 0x9e3779b97f4a7c15)
}

// Drain appends the features in rising order, and leaves the Set empty.
func (s *Set) Drain(dst []int32) []int32 {
	for i, used := range s.used {
		for ; used != 0; used &= used - 1 {
			at := i*64 + bits.TrailingZeros64(used)
			for present := s.present[at]; present != 0; present &= present - 1 {
				dst = append(dst, int32(at*64+bits.TrailingZeros64(present)))
			}
			s.present[at] = 0
		}
	}
	clear(s.used[:])
	s.count = 0
	return dst
}
