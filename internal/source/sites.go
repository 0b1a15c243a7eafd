package source

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/sdk"
	"github.com/rampart/rampart/internal/source/routes"
	"github.com/rampart/rampart/internal/source/syntax"
)

// These keep the work on one file in proportion to its size, whatever it holds.
const (
	maxUsesOfName = 200
	maxArguments  = 8 << 10
	maxLookAround = 400
)

// A file is what one source file holds of interest.
type file struct {
	path string
	// imports holds the ids of the SDKs that it uses.
	imports []string
	sites   []site
	// mayRoute is set when it could register routes.
	mayRoute bool
	// variables are the names in it that look like OAuth settings.
	variables []string
}

// A site is a marker's match. Whether its SDK is in use may depend on other files.
type site struct {
	capture.Site
	sdk    *sdk.SDK
	marker int
	offset int
}

func (s site) serves(era capture.Era) bool { return s.sdk.Markers[s.marker].Serves(era) }

// keywords holds, for each language, the words without which a file need not be parsed.
var keywords = sync.OnceValue(func() map[sdk.Language][]string {
	words := map[sdk.Language][]string{}
	for _, s := range sdk.All() {
		all := slices.Concat(words[s.Language], s.Imports)
		for _, m := range s.Markers {
			if m.Anywhere {
				all = append(all, m.Name)
			}
		}
		slices.Sort(all)
		words[s.Language] = slices.Compact(all)
	}
	return words
})

func examine(path string, data []byte) file {
	language := syntax.LanguageOf(path)
	f := file{path: path, mayRoute: routes.MayRegister(path, data), variables: variablesInSource(language, data)}
	if !syntax.Mentions(data, keywords()[language]...) {
		return f
	}
	t, all := text{syntax.Parse(language, data)}, sdk.All()
	for i := range all {
		s := &all[i]
		if s.Language != language {
			continue
		}
		imported := syntax.Mentions(t.Code, s.Imports...)
		if imported {
			f.imports = append(f.imports, s.ID)
		}
		for rank, m := range s.Markers {
			if imported || m.Anywhere {
				for _, found := range t.find(m) {
					found.Path, found.sdk, found.marker = path, s, rank
					f.sites = append(f.sites, found)
				}
			}
		}
	}
	return f
}

// A text is a file, or the arguments of one call.
type text struct{ syntax.Text }

func (t text) find(m sdk.Marker) []site {
	view := t.Bare
	if m.InString {
		view = t.Code
	}
	var found []site
	names := []string{m.Name}
	for i, uses := 0, 0; i < len(names); i++ {
		for at := range syntax.Occurrences(view, names[i]) {
			uses++
			if uses > maxUsesOfName {
				return found
			}
			end := at + len(names[i])
			alias := syntax.Pattern(`^\s+as\s+(\w+)`).FindSubmatch(t.following(end))
			if alias != nil && !slices.Contains(names, string(alias[1])) {
				names = append(names, string(alias[1]))
			} else if s, ok := t.match(m, at, end); ok {
				found = append(found, site{Site: s, offset: at})
			}
		}
	}
	return found
}

// call is what follows a name that is called, perhaps with type arguments.
const call = `\s*(<[^()]*>|\[[^()]*\])?\(`

// declaration is what comes before a name that is declared or imported, not used.
const declaration = `(\b(def|class|function|func|fn)\s+|\bfunc\s*\([^()]*\)\s*|\bimport\s+(\(\s*)?(\w+\s*,\s*)*)$`

// spreads match the arguments of a call whose settings are, at least in part, made elsewhere.
var spreads = map[sdk.Language]string{
	sdk.TypeScript: `\.\.\.|^\s*[\w.]+(\(.*\))?\s*,?\s*$|,.*,\s*[\w.]+\s*$`,
	sdk.Python:     `\*\*`,
}

func (t text) match(m sdk.Marker, at, end int) (capture.Site, bool) {
	then := syntax.Pattern(`^(?:` + cmp.Or(m.Then, call) + `)`).Find(t.following(end))
	if then == nil {
		return capture.Site{}, false
	}
	var arguments text
	if open := end + len(then) - 1; t.Bare[open] == '(' {
		limit := syntax.Closing(t.Bare[:min(len(t.Bare), open+maxArguments)], open)
		arguments = text{syntax.Text{Language: t.Language, Code: t.Code[open+1 : limit], Bare: t.Bare[open+1 : limit]}}
	}
	if !syntax.Pattern(m.With).Match(arguments.Code) || m.Without != "" && syntax.Pattern(m.Without).Match(arguments.Code) {
		return capture.Site{}, false
	}
	before := t.Code[max(0, at-maxLookAround):at]
	if m.After == "" && syntax.Pattern(declaration).Match(before) {
		return capture.Site{}, false
	}
	if m.After != "" && !syntax.Pattern(`(?:`+m.After+`)$`).Match(before) {
		return capture.Site{}, false
	}
	s := capture.Site{Location: capture.Location{Line: syntax.LineAt(t.Code, at)}, Role: m.Role, Name: m.Name}
	for _, name := range m.Settings {
		if value, ok := arguments.setting(name); ok {
			if s.Settings == nil {
				s.Settings = map[string]capture.Value{}
			}
			s.Settings[name] = value
		}
	}
	if spread, ok := spreads[t.Language]; ok && m.Settings != nil {
		s.Spread = syntax.Pattern(spread).Match(arguments.Bare)
	}
	return s, true
}

func (t text) following(end int) []byte { return t.Code[end:min(len(t.Code), end+maxLookAround)] }

// setting reads a named argument or field. Only values from a fixed list are kept, since any other may be a secret.
func (t text) setting(name string) (capture.Value, bool) {
	for at := range syntax.Occurrences(t.Bare, name) {
		if before := syntax.LastByte(t.Bare[:at]); before != 0 && before != ',' && before != '{' && before != '(' {
			continue
		}
		match := syntax.Pattern(`^\s*(?:[:=]\s*([^,)}\n]*)|[,}])`).FindSubmatch(t.following(at + len(name)))
		if match == nil {
			continue
		}
		written := string(bytes.TrimSpace(match[1]))
		switch value := capture.Value(strings.Trim(written, `"'`)); {
		case string(value) != written && (value.Loopback() || value.Wildcard()):
			return value, true
		case written == "true" || written == "True":
			return capture.On, true
		case written == "false" || written == "False":
			return capture.Off, true
		case written == "None" || written == "undefined":
			return capture.Unset, true
		}
		return capture.Other, true
	}
	return "", false
}
