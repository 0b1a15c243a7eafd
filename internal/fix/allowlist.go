package fix

import (
	"context"
	"io/fs"
	"slices"
	"strings"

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

const (
	// allowlistName matches a variable that is read, a flag that is declared, or a field of pydantic's settings.
	allowlistName = `(?:["']|\benv\.)([A-Z_]*(?:(?:ALLOWED|TRUSTED)_(?:HOSTS|ORIGINS)|(?:HOST|ORIGIN)_ALLOWLIST))\b` +
		`|["'](?:-\w, )?(?:--)?((?:allow|allowed|trusted)-(?:hosts?|origins?))["' ]` +
		`|(?m:^[ \t]+(allowed_hosts|ALLOWED_HOSTS):)`
	// otherPurpose matches a list of places that the server calls, or one for CORS, which does not stop rebinding.
	otherPurpose = `CORS|FETCH|OUTBOUND|EGRESS|UPSTREAM|REDIRECT|DOWNLOAD|WEBHOOK|SSRF|URL`
)

func (p *project) allowlists() []Allowlist {
	var found []Allowlist
	for _, name := range p.files {
		data, _ := fs.ReadFile(p, name) // What cannot be read holds nothing of interest.
		for _, a := range allowlistsIn(name, data) {
			if !slices.ContainsFunc(found, func(known Allowlist) bool { return known.Name == a.Name }) {
				found = append(found, a)
			}
		}
	}
	return found
}

func allowlistsIn(name string, data []byte) []Allowlist {
	const most, helpLength = 20, 200
	// Parts of allowlistName, which rule most files out at a hundredth of its cost.
	if !syntax.ContainsAny(data, "_HOST", "_ORIGINS", "_ALLOWLIST", "-host", "-origin", "_hosts") {
		return nil
	}
	code := syntax.Parse(syntax.LanguageOf(name), data).Code
	var found []Allowlist
	for _, match := range syntax.Pattern(allowlistName).FindAllSubmatchIndex(code, most) {
		group := func(n int) string { return string(code[max(0, match[2*n]):max(0, match[2*n+1])]) }
		variable, flag, field := group(1), group(2), group(3)
		at := capture.Location{Path: name, Line: syntax.LineAt(code, match[0])}
		help := code[match[1]:min(len(code), match[1]+helpLength)]
		switch {
		case variable != "" && !syntax.Pattern(otherPurpose).MatchString(variable):
			found = append(found, Allowlist{variable, at})
		case strings.Contains(flag, "host") || flag != "" && !syntax.Mentions(help, "CORS"):
			found = append(found, Allowlist{"--" + flag, at})
		case field != "" && syntax.Mentions(code, "BaseSettings"):
			found = append(found, Allowlist{field, at})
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
