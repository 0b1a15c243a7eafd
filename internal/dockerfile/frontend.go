package dockerfile

import (
	"regexp"
	"sync"

	"github.com/moby/buildkit/frontend/dockerfile/parser"
)

var (
	// Versions of BuildKit disagree on where the directive may stand, so it is sought on every line.
	syntaxDirective = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?im)^\W*syntax\s*=\s*(.*?)\s*$`)
	})
	// A digest could be that of any release, and the first ones lack a Dockerfile's own ignore file.
	standardFrontend = sync.OnceValue(func() *regexp.Regexp {
		const tag = `latest|labs|1(\.([2-9]|[1-9]\d)(\.\d+)?)?(-labs)?`
		return regexp.MustCompile(`^(docker\.io/)?docker/dockerfile(:(` + tag + `))?$`)
	})
)

func hasStandardFrontend(text []byte) bool {
	frontend, _, _, found := parser.DetectSyntax(text)
	if found && !standardFrontend().MatchString(frontend) {
		return false
	}
	for _, directive := range syntaxDirective().FindAllSubmatch(text, -1) {
		if !standardFrontend().Match(directive[1]) {
			return false
		}
	}
	return true
}
