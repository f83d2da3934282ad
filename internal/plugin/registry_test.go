package plugin

import (
	"errors"
	"strings"
	"testing"
	"time"
)

type options struct {
	Size  int            `yaml:"size" doc:"rows"`
	Span  time.Duration  `yaml:"span"`
	Note  string         `yaml:"note"`
	Table map[string]int `yaml:"table"`
}

var gadgets = func() *Registry[int, options] {
	r := NewRegistry[int, options]("gadget", "plain")
	Register(r, "plain", "a test", options{Size: 5, Span: time.Minute, Table: map[string]int{"a": 1}}, func(o options, limit int) (options, error) {
		if o.Size > limit {
			return o, errors.New("too big")
		}
		return o, nil
	})
	return r
}()

func TestSpellingsResolveAlike(t *testing.T) {
	const want = `{type: plain, size: 1000, span: 1m0s, note: 'a, b', table: {b: 2}}`
	for _, choice := range []string{want, "size: 1e3\nnote: a, b\nspan:\ntable:\n  b: 2"} {
		if info, err := Resolve("gadget", choice); err != nil || info.Choice() != want {
			t.Errorf("%q resolved to %q, %v", choice, info.Choice(), err)
		}
	}
	for _, choice := range []string{"", "plain", "{}"} {
		if made, err := gadgets.New(choice, 9); err != nil || made.Size != 5 || len(made.Table) != 1 || made.Table["a"] != 1 {
			t.Errorf("%q gave %+v, %v; want the defaults, untouched", choice, made, err)
		}
	}
}

func TestErrorsNameTheKey(t *testing.T) {
	for choice, want := range map[string]string{
		"plian":        `gadget.type: there is no gadget "plian"; did you mean "plain"?`,
		"{sise: 1}":    `gadget.sise: plain has no such option; did you mean "size"?`,
		"{size: 2.5}":  "gadget.size: 2.5 is not a whole number",
		"{size: many}": "gadget.size: many is not a whole number",
		"{span: 10}":   `gadget.span: "10" is not a duration`,
		"{size: 10}":   "gadget: too big",
		"[plain]":      "gadget: write a name",
	} {
		if _, err := gadgets.New(choice, 9); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", choice, err, want)
		}
	}
}
