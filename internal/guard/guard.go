// Package guard holds the Host and Origin guard that `rampart fix` adds to a server, and that reports show.
package guard

import (
	_ "embed"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/rampart/rampart/internal/source/syntax"
)

// The variables that every guard reads. Each is a list with commas between its entries.
const (
	HostsVariable   = "MCP_ALLOWED_HOSTS"
	OriginsVariable = "MCP_ALLOWED_ORIGINS"
)

// WhoNeedsListing says whom a guard refuses until they are listed. Backticks mark code.
const WhoNeedsListing = "Clients that connect to `localhost` or to an IP address need no setting. " +
	"List every other name of the server, such as a Compose service or a public domain, in `" + HostsVariable + "`. " +
	"List web apps that are not on localhost in `" + OriginsVariable + "`."

// A Language is one form of the guard.
type Language string

// The languages.
const (
	Go         Language = "Go"
	TypeScript Language = "TypeScript"
	ESModule   Language = "JavaScript (ES module)"
	CommonJS   Language = "JavaScript (CommonJS)"
	Python     Language = "Python"
)

// LanguageOf is the guard that a source file can import, or empty if there is none.
// commonJS says whether a JavaScript file loads modules with require.
func LanguageOf(name string, commonJS bool) Language {
	switch language := syntax.LanguageOf(name); {
	case language == syntax.Go:
		return Go
	case language == syntax.Python:
		return Python
	case language != syntax.TypeScript:
		return ""
	case syntax.IsTyped(name):
		return TypeScript
	case commonJS:
		return CommonJS
	}
	return ESModule
}

// IsFile reports whether a file has the name that a guard is given, with any extensions.
func IsFile(name string) bool {
	base, _, _ := strings.Cut(filepath.Base(name), ".")
	return base == goName || base == scriptName || base == pythonName
}

// The names of the guards' files, less the extension.
const goName, scriptName, pythonName = "hostguard", "host-guard", "host_guard"

// A File is a complete guard, which needs only the standard library.
type File struct {
	// Path is relative to the module's root for Go, and otherwise to the folder of the file that imports it.
	Path   string
	Source string
	// Usage is the import, and the line that puts the guard in front of a typical server.
	Usage string
}

var (
	//go:embed hostguard/hostguard.go
	goSource string
	//go:embed host-guard.ts
	typeScriptSource string
	//go:embed host_guard.py
	pythonSource string
)

// For returns the guard in a language.
func For(language Language) File {
	const listen = "\n\nguardServer(app.listen(port));"
	switch language {
	case Go:
		const usage = "import \"your/module/internal/hostguard\"\n\nhttp.ListenAndServe(addr, hostguard.Wrap(mux))"
		return File{"internal/hostguard/" + goName + ".go", goSource, usage}
	case TypeScript:
		return File{scriptName + ".ts", typeScriptSource, `import { guardServer } from "./host-guard.js";` + listen}
	case ESModule:
		return File{scriptName + ".mjs", esModule(), `import { guardServer } from "./host-guard.mjs";` + listen}
	case CommonJS:
		return File{scriptName + ".cjs", commonJS(), `const { guardServer } = require("./host-guard.cjs");` + listen}
	case Python:
		return File{pythonName + ".py", pythonSource, "from host_guard import HostGuard\n\nuvicorn.run(HostGuard(app))"}
	}
	return File{}
}

// esModule is host-guard.ts less its types. It knows the type syntax that the file uses, and no more of the language.
var esModule = sync.OnceValue(func() string {
	const (
		declarations = `(?m)^(import )?type .*\n+`
		annotations  = `: (Header|Server|S)\b|: string \| symbol|: unknown\[\]`
		generics     = `<S extends Server>`
		assertions   = ` as (IncomingMessage|ServerResponse|Socket)`
	)
	types := regexp.MustCompile(strings.Join([]string{declarations, annotations, generics, assertions}, "|"))
	return types.ReplaceAllString(typeScriptSource, "")
})

func commonJS() string {
	functions := strings.ReplaceAll(esModule(), "export function", "function")
	return functions + "\nmodule.exports = { guardServer, refusal };\n"
}
