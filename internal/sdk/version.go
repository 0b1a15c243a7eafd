package sdk

import (
	"cmp"
	"regexp"
	"sync"

	"golang.org/x/mod/semver"
)

// versionParts are three numbers, npm's or Go's pre-release, and Python's.
var versionParts = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d+)(?:\.(\d+))?(?:\.(\d+))?(?:-([0-9A-Za-z.-]+)|\.?((?:a|b|rc|dev)\d+)|\.post\d+)?$`)
})

// maxVersion is longer than any real one, a Go pseudo-version included.
const maxVersion = 60

// IsVersion reports whether text is one exact version, by npm's, Go's or Python's spelling.
func IsVersion(text string) bool { return canonical(text) != "" }

// canonical is a version as package semver spells it. It is empty for any other text.
func canonical(version string) string {
	if version == "" || len(version) > maxVersion {
		return ""
	}
	part := versionParts().FindStringSubmatch(version)
	if part == nil {
		return ""
	}
	numbers := "v" + part[1] + "." + cmp.Or(part[2], "0") + "." + cmp.Or(part[3], "0")
	if preRelease := cmp.Or(part[4], part[5]); preRelease != "" {
		return semver.Canonical(numbers + "-" + preRelease)
	}
	return semver.Canonical(numbers)
}

// older reports whether both versions are known and the first is the older.
func older(version, than string) bool { return IsVersion(version) && compare(version, than) < 0 }

// compare puts what is no version before every version.
func compare(a, b string) int { return semver.Compare(canonical(a), canonical(b)) }
