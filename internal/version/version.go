// Package version says which rampart this is.
package version

import (
	"cmp"
	"runtime/debug"

	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
)

// release is set by the linker in a release build.
var release string

// Release returns the tag that this binary was built from, or "" for any other commit.
func Release() string {
	v := String()
	if !semver.IsValid(v) || module.IsPseudoVersion(v) || semver.Build(v) != "" {
		return ""
	}
	return v
}

// String returns the version to show to people.
func String() string {
	installed := ""
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		installed = info.Main.Version
	}
	return cmp.Or(release, installed, "dev")
}
