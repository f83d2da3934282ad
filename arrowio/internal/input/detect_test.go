package input

import (
	"bytes"
	"strings"
	"testing"
)

func TestDetectGoesByMagicThenNameThenLook(t *testing.T) {
	starts := func(prefix string) func([]byte) bool {
		return func(head []byte) bool { return bytes.HasPrefix(head, []byte(prefix)) }
	}
	formats := []Format{
		{Extensions: []string{".narrow"}, LooksLike: starts("ab")},
		{Extensions: []string{".broad"}, LooksLike: starts("a")},
		{Extensions: []string{".magic"}, HasMagic: starts("abc")},
	}
	for _, c := range []struct{ path, head, want string }{
		{"f.broad", "abc", ".magic"},
		{"F.Broad.GZ", "ab", ".broad"},
		{"f", "ab", ".narrow"},
		{"f", "a", ".broad"},
		{"f.broad", "PK\x03\x04", "it is a zip archive"},
		{"f.broad", "", "the file is empty"},
		{"f", "z", "it is not CSV"},
	} {
		format, err := Detect(formats, c.path, []byte(c.head))
		got := strings.Join(format.Extensions, "")
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%s with %q: got %q, want %q", c.path, c.head, got, c.want)
		}
	}
}
