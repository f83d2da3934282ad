package configs

import (
	"regexp"
	"strconv"
	"strings"
)

const mask = "********"

// Secret is text that prints and marshals as asterisks. Convert it to a string to use it.
type Secret string

// String returns asterisks, or nothing if the secret is empty.
func (s Secret) String() string {
	if s == "" {
		return ""
	}
	return mask
}

// GoString keeps the secret from the %#v verb.
func (s Secret) GoString() string { return strconv.Quote(s.String()) }

// MarshalText keeps the secret out of YAML, JSON and logs.
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// URL is a broker's address, or several with commas between them. It prints and
// marshals with asterisks for credentials. Convert it to a string to dial it.
type URL string

// credentials matches from the start of an address to its last @. It runs past
// a comma unless a scheme follows, since a mistyped password may hold one.
var credentials = regexp.MustCompile(`(?s)^(\w+://)?.*@`)

var nextAddress = regexp.MustCompile(`,\s*(\w+://)`)

// String returns the addresses with their credentials masked.
func (u URL) String() string {
	addresses := strings.Split(nextAddress.ReplaceAllString(string(u), "\x00$1"), "\x00")
	for i, address := range addresses {
		addresses[i] = credentials.ReplaceAllString(address, "${1}"+mask+"@")
	}
	return strings.Join(addresses, ",")
}

// GoString keeps credentials from the %#v verb.
func (u URL) GoString() string { return strconv.Quote(u.String()) }

// MarshalText keeps credentials out of YAML, JSON and logs.
func (u URL) MarshalText() ([]byte, error) { return []byte(u.String()), nil }
