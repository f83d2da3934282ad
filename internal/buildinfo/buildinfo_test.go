package buildinfo

import (
	"runtime/debug"
	"testing"
)

func TestVersionIsHingesOwn(t *testing.T) {
	for want, info := range map[string]debug.BuildInfo{
		"1.2.3":    {Main: debug.Module{Path: module, Version: "v1.2.3"}},
		unreleased: {Main: debug.Module{Path: module, Version: "(devel)"}},
		"0.4.0": {
			Main: debug.Module{Path: "example.com/plugin", Version: "v9.0.0"},
			Deps: []*debug.Module{{Path: module, Version: "v0.4.0"}},
		},
	} {
		if got := versionIn(&info); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
