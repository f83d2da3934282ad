// Package token carries values in the tokens of a subject.
package token

import (
	"fmt"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"
)

// missing stands for a null or empty value, since a token cannot be empty.
const missing = "_"

// Escape percent-encodes what would end a token, make it a wildcard or not show.
func Escape(value string) string {
	switch value {
	case "":
		return missing
	case missing:
		return "%5F"
	}
	var escaped []byte
	for len(value) > 0 {
		r, size := utf8.DecodeRuneInString(value)
		if strings.ContainsRune(".*>% ", r) || r == utf8.RuneError || !unicode.IsPrint(r) {
			for _, b := range []byte(value[:size]) {
				escaped = fmt.Appendf(escaped, "%%%02X", b)
			}
		} else {
			escaped = append(escaped, value[:size]...)
		}
		value = value[size:]
	}
	return string(escaped)
}

// Unescape undoes Escape. A token that Escape cannot have made, such as 50%, stands for itself.
func Unescape(token string) string {
	if token == missing {
		return ""
	}
	if value, err := url.PathUnescape(token); err == nil {
		return value
	}
	return token
}
