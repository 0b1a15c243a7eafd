package fix

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/options"
	"github.com/rampart/rampart/internal/scan"
	"github.com/rampart/rampart/internal/source/syntax"
)

// An Allowlist is a variable or a flag by which a server takes the hosts or the origins that it allows.
type Allowlist struct {
	Name     string
	Location capture.Location
}

func (a Allowlist) listsHosts() bool { return strings.Contains(strings.ToLower(a.Name), "host") }

func (a Allowlist) isVariable() bool { return !strings.HasPrefix(a.Name, "--") }

var (
	// allowlistName matches a variable that is read, or a flag that is declared.
	allowlistName = sync.OnceValue(func() *regexp.Regexp {
		const (
			variable = `[A-Z_]*(?:(?:ALLOWED|TRUSTED)_(?:HOSTS|ORIGINS)|(?:HOST|ORIGIN)_ALLOWLIST)`
			flag     = `(?:allow|allowed|trusted)-(?:hosts?|origins?)`
		)
		return regexp.MustCompile(`(?:["']|\benv\.)(` + variable + `)\b|["'](?:-\w, )?(?:--)?(` + flag + `)["' ]`)
	})
	// otherPurpose matches a list of places that the server calls, or one for CORS, which does not stop rebinding.
	otherPurpose = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`CORS|FETCH|OUTBOUND|EGRESS|UPSTREAM|REDIRECT|DOWNLOAD|WEBHOOK|SSRF|URL`)
	})
)

func (p *project) allowlists() []Allowlist {
	var found []Allowlist
	for _, f := range p.files {
		for _, a := range allowlistsIn(f.Path, p.read(f.Path)) {
			if !slices.ContainsFunc(found, func(known Allowlist) bool { return known.Name == a.Name }) {
				found = append(found, a)
			}
		}
	}
	return found
}

func allowlistsIn(name string, data []byte) []Allowlist {
	const most = 20
	code := syntax.Parse(syntax.LanguageOf(name), data).Code
	var found []Allowlist
	for _, match := range allowlistName().FindAllSubmatchIndex(code, most) {
		a := Allowlist{Location: capture.Location{Path: name, Line: syntax.LineAt(code, match[0])}}
		if variable := match[2:4]; variable[0] >= 0 {
			a.Name = string(code[variable[0]:variable[1]])
		} else {
			a.Name = "--" + string(code[match[4]:match[5]])
		}
		if !otherPurpose().MatchString(a.Name) {
			found = append(found, a)
		}
	}
	return found
}

// hasOwnAllowlist reports whether the guard would be a second check of the same thing.
// A list of origins may be for CORS alone, so it counts only if it keeps web pages out when it is set.
func (j Job) hasOwnAllowlist(ctx context.Context, before *scan.Result, lists []Allowlist) bool {
	if len(lists) == 0 {
		return false
	}
	if !pageMayGetThrough(before.Report) {
		return true
	}
	var env []options.Variable
	for _, a := range lists {
		if a.listsHosts() || !a.isVariable() {
			return true
		}
		env = append(env, options.Variable{Name: a.Name, Value: "http://localhost"})
	}
	j.step("Trying the server's own %s", lists[0].Name)
	listed, err := j.scan(ctx, j.Options, env...)
	return err == nil && !pageMayGetThrough(listed.Report)
}
