package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const released = `package shapes

const Sides = 4

type Box struct {
	Width int
	area  int
}

func (b Box) Area() int { return b.area }

type Shape interface{ Area() int }

type options struct{}

type Option func(*options)

func New(width int, opts ...Option) Box { return Box{} }

func Register[O any](defaults O) {}
`

func sourceWith(t *testing.T, folder, code string) string {
	t.Helper()
	root := t.TempDir()
	for name, text := range map[string]string{"go.mod": "module example.com/m\n\ngo 1.26\n", folder + "/shapes.go": code} {
		name = filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestOnlyAdditionsPass(t *testing.T) {
	api := t.TempDir()
	if err := run([]string{"write", sourceWith(t, "shapes", released), api}); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ folder, old, new, complaint string }{
		{"shapes", "const", "func More() {}\nconst", ""},
		{"shapes", "Width int", "Width, Height int", ""},
		{"shapes", "func New", "func build", "New: removed"},
		{"shapes", "Width int", "Width int64", "Box.Width: changed"},
		{"shapes", "area  int", "area int; notes []string", "comparable"},
		{"shapes", "Area() int }", "Area() int; Name() string }", "Shape.Name: added"},
		{"shapes", "= 4", "= 5", "Sides: value changed"},
		{"figures", "", "", "shapes: removed"},
	} {
		err := run([]string{"check", sourceWith(t, c.folder, strings.Replace(released, c.old, c.new, 1)), api})
		if (err == nil) != (c.complaint == "") || err != nil && !strings.Contains(err.Error(), c.complaint) {
			t.Errorf("with %q for %q: got %v, want %q", c.new, c.old, err, c.complaint)
		}
	}
}
