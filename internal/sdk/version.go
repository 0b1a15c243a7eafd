package sdk

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/mod/semver"
)

var versionParts = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d{1,9})(?:\.(\d{1,9}))?(?:\.(\d{1,9}))?(?:(-[0-9A-Za-z.-]{1,40})|\.?((?:a|b|rc|dev)\d{1,9})|\.post\d{1,9})?$`)
})

// IsVersion reports whether text is one exact version, by npm's, Go's or Python's spelling.
func IsVersion(text string) bool { return semver.IsValid(canonical(text)) }

func canonical(version string) string {
	part := versionParts().FindStringSubmatch(version)
	if part == nil {
		return ""
	}
	return strings.TrimSuffix("v"+part[1]+"."+cmp.Or(part[2], "0")+"."+cmp.Or(part[3], "0")+cmp.Or(part[4], "-"+part[5]), "-")
}

// older reports whether both versions are known and the first is the older.
func older(version, than string) bool {
	return IsVersion(version) && IsVersion(than) && compare(version, than) < 0
}

func compare(a, b string) int { return semver.Compare(canonical(a), canonical(b)) }
