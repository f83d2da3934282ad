// Package buildinfo tells which release of hinge is running.
package buildinfo

import (
	"runtime/debug"
	"strings"
)

const (
	module     = "github.com/hinge/hinge"
	unreleased = "0.0.0-dev"
)

// Version returns hinge's version in SemVer form, with no leading v. In a
// program that imports hinge it is hinge's version, not the program's.
func Version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return unreleased
	}
	return versionIn(info)
}

func versionIn(info *debug.BuildInfo) string {
	for _, m := range append([]*debug.Module{&info.Main}, info.Deps...) {
		if version, tagged := strings.CutPrefix(m.Version, "v"); tagged && m.Path == module {
			return version
		}
	}
	return unreleased
}
