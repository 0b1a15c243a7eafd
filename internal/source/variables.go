package source

import (
	"bytes"
	"path"
	"slices"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/source/syntax"
)

const variableName = `([A-Z][A-Z0-9_]{3,63})`

// These match the whole name of each OAuth setting's variable.
const (
	issuerVariable        = `^(\w+_)?(ISSUER|AUTH(ORIZATION)?_SERVER)(_UR[LI])?$`
	jwksVariable          = `^(\w+_)?JWKS(_UR[LI]|_ENDPOINT)?$`
	introspectionVariable = `^(\w+_)?INTROSPECT(ION)?_(UR[LI]|ENDPOINT)$`
	audienceVariable      = `^(\w+_)?AUDIENCES?$`
	// switchVariable matches those that turn a check on or off.
	switchVariable = `(^|_)(ALLOW|INSECURE|SKIP|DISABLE|ENABLE|VERIFY|VALIDATE|CHECK|REQUIRE)_`
)

// variablesInSource lists the names in capitals that are strings, properties of env or keys of a schema.
// It reads only the lines that have part of an OAuth setting's name.
func variablesInSource(language syntax.Language, data []byte) []string {
	parts := []string{"ISSUER", "JWKS", "INTROSPECT", "AUDIENCE", "AUTH_SERVER", "AUTHORIZATION_SERVER"}
	if !syntax.ContainsAny(data, parts...) {
		return nil
	}
	const use = `["']` + variableName + `["']|\benv\.` + variableName + `\b|^\s+` + variableName + `:`
	var names []string
	for line := range bytes.Lines(syntax.Parse(language, data).Code) {
		if syntax.ContainsAny(line, parts...) {
			names = append(names, submatches(use, line)...)
		}
	}
	return names
}

func submatches(expression string, data []byte) []string {
	var names []string
	for _, match := range syntax.Pattern(expression).FindAllSubmatch(data, -1) {
		names = append(names, string(bytes.Join(match[1:], nil)))
	}
	return names
}

// oauthVariables picks, for each setting, the name that the source and its sample settings use most.
func (s *server) oauthVariables() capture.OAuthVariables {
	var names []string
	for _, f := range s.files {
		if f.variables != nil && s.mayRun(f.path) {
			names = append(names, f.variables...)
		}
	}
	for _, sample := range []string{".env.example", ".env.sample", ".env.template"} {
		file, held := s.repo.holds(s.repo.path(path.Join(s.hints.home, sample)))
		if held && !s.hints.unproven {
			names = append(names, submatches(`(?m)^[# ]*(?:export )?`+variableName+`=`, s.repo.content(file))...)
		}
	}
	names = slices.DeleteFunc(names, syntax.Pattern(switchVariable).MatchString)
	uses := map[string]int{}
	for _, name := range names {
		uses[name]++
	}
	likeliest := func(expression string) string {
		matching := keep(names, syntax.Pattern(expression).MatchString)
		if len(matching) == 0 {
			return ""
		}
		return slices.Min(fittest(matching, func(name string) fit { return fit{uses[name], -len(name)} }))
	}
	return capture.OAuthVariables{
		Issuer: likeliest(issuerVariable), JWKS: likeliest(jwksVariable),
		Introspection: likeliest(introspectionVariable), Audience: likeliest(audienceVariable),
	}
}
