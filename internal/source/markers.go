package source

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/sdk"
	"github.com/rampart/rampart/internal/source/code"
	"github.com/rampart/rampart/internal/source/syntax"
)

// These keep the work on one file in proportion to its size, whatever it holds.
const (
	maxUsesOfName = 200
	maxArguments  = 8 << 10
)

// sitesOf finds a marker under its own name, and under each that an import gives it.
func sitesOf(m sdk.Marker, f *code.File) []site {
	text := f.Bare
	if m.InString {
		text = f.Code
	}
	var found []site
	names, uses := []string{m.Name}, 0
	for i := 0; i < len(names); i++ {
		for at := range syntax.Occurrences(text, names[i]) {
			uses++
			if uses > maxUsesOfName {
				return found
			}
			use := f.Span(at, at+len(names[i]))
			alias := syntax.Pattern(`^\s+as\s+(\w+)`).FindSubmatch(use.Following())
			if alias != nil && !slices.Contains(names, string(alias[1])) {
				names = append(names, string(alias[1]))
			} else if s, ok := match(m, use); ok {
				found = append(found, site{Site: s, offset: at})
			}
		}
	}
	return found
}

// match checks what surrounds one use of a marker's name.
func match(m sdk.Marker, use code.Span) (capture.Site, bool) {
	const call = `\s*(<[^()]*>|\[[^()]*\])?\(` // perhaps with type arguments
	then := syntax.Pattern(`^(?:` + cmp.Or(m.Then, call) + `)`).Find(use.Following())
	if then == nil {
		return capture.Site{}, false
	}
	var arguments code.Span
	if last := use.End + len(then) - 1; use.File.Bare[last] == '(' {
		arguments = use.File.Inside(last)
		arguments.End = min(arguments.End, arguments.Start+maxArguments)
	}
	if !hasArguments(m, arguments) || !hasContext(m, use) {
		return capture.Site{}, false
	}
	s := capture.Site{Location: use.Location(), Role: m.Role, Name: m.Name}
	if m.Settings != nil {
		s.Settings, s.Spread = settingsIn(arguments, m.Settings), spreads(use.File.Language, arguments)
	}
	return s, true
}

func hasArguments(m sdk.Marker, arguments code.Span) bool {
	if m.Without != "" && syntax.Pattern(m.Without).Match(arguments.Code()) {
		return false
	}
	return syntax.Pattern(m.With).Match(arguments.Code())
}

// hasContext reports whether the name comes after what the marker asks for, or else is not being declared or imported.
func hasContext(m sdk.Marker, use code.Span) bool {
	if m.After != "" {
		return syntax.Pattern(`(?:` + m.After + `)$`).Match(use.Preceding())
	}
	const declaration = `(\b(def|class|function|func|fn)\s+|\bfunc\s*\([^()]*\)\s*|\bimport\s+(\(\s*)?(\w+\s*,\s*)*)$`
	return !syntax.Pattern(declaration).Match(use.Preceding())
}

// spreads reports whether a call's settings are, at least in part, made elsewhere.
func spreads(language syntax.Language, arguments code.Span) bool {
	switch language {
	case syntax.TypeScript:
		return syntax.Pattern(`\.\.\.|^\s*[\w.]+(\(.*\))?\s*,?\s*$|,.*,\s*[\w.]+\s*$`).Match(arguments.Bare())
	case syntax.Python:
		return syntax.ContainsAny(arguments.Bare(), "**")
	}
	return false
}

// settingsIn reads the arguments and fields that have those names, at any depth. With none, it is nil.
func settingsIn(arguments code.Span, names []string) map[string]capture.Value {
	settings := map[string]capture.Value{}
	for _, name := range names {
		for at := range syntax.Occurrences(arguments.Bare(), name) {
			key := arguments.File.Span(arguments.Start+at, arguments.Start+at+len(name))
			written := syntax.Pattern(`^\s*(?:[:=]\s*([^,)}\n]*)|[,}])`).FindSubmatch(key.Following())
			if written != nil && strings.IndexByte(",{(", key.Before()) >= 0 {
				settings[name] = valueOf(string(bytes.TrimSpace(written[1])))
				break
			}
		}
	}
	if len(settings) == 0 {
		return nil
	}
	return settings
}

// valueOf keeps only values from a fixed list, since any other may be a secret.
func valueOf(written string) capture.Value {
	switch written {
	case "true", "True":
		return capture.On
	case "false", "False":
		return capture.Off
	case "None", "undefined":
		return capture.Unset
	}
	host := capture.Value(strings.Trim(written, `"'`))
	isString := string(host) != written
	if isString && (host.Loopback() || host.Wildcard()) {
		return host
	}
	return capture.Other
}
