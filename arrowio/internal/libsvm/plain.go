package libsvm

import "math"

const (
	maxIndexDigits = 9  // so that it is below model.MaxWidth
	maxValueDigits = 15 // so that a float64 holds them exactly, and one division rounds as strconv does
)

// plainFeature reads a field such as 12:-0.5, and the space after it, off the start of text.
// Nearly all fields are that plain, and this takes them in one pass.
func plainFeature(text string) (index int, value float64, rest string, ok bool) {
	index, colon := appendDigits(0, text, 0)
	if colon == 0 || colon > maxIndexDigits || !hasAt(text, colon, ':') {
		return 0, 0, "", false
	}
	start, sign := colon+1, 1.0
	if hasAt(text, start, '-') {
		start, sign = start+1, -1
	}
	mantissa, point := appendDigits(0, text, start)
	end, decimals := point, 0
	if hasAt(text, point, '.') {
		mantissa, end = appendDigits(mantissa, text, point+1)
		decimals = end - point - 1
	}
	if digits := point - start + decimals; digits == 0 || digits > maxValueDigits || end < len(text) && text[end] != ' ' {
		return 0, 0, "", false
	}
	return index, sign * float64(mantissa) / math.Pow10(decimals), text[min(end+1, len(text)):], true
}

// appendDigits continues a number with the digits that start at a position, and says where they end.
func appendDigits(number int, text string, at int) (_, end int) {
	for ; at < len(text) && '0' <= text[at] && text[at] <= '9'; at++ {
		number = 10*number + int(text[at]-'0')
	}
	return number, at
}

func hasAt(text string, at int, c byte) bool { return at < len(text) && text[at] == c }
