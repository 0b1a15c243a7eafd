package rewrite

import (
	"fmt"
	"go/ast"
	"regexp"
	"strings"

	"github.com/rampart/rampart/internal/source/syntax"
)

const (
	ginPath   = "github.com/gin-gonic/gin"
	echoPath  = "github.com/labstack/echo"
	mcpGoPath = "github.com/mark3labs/mcp-go/server"
)

// replaceGinRun does what gin's Run does, with the guard in between. As middleware it would miss gin's redirects.
func (g *goFile) replaceGinRun(moduleUsesGin bool) {
	gin := g.importName(ginPath)
	for _, c := range nodes[*ast.CallExpr](g.tree) {
		engine, method := g.selector(c.Fun)
		if !moduleUsesGin || method != "Run" && method != "RunTLS" || c.Ellipsis.IsValid() {
			continue
		}
		// An engine that another file makes is known only by its name.
		namedLikeOne := len(c.Args) > 0 && syntax.Pattern(`(?i)(^r|router|engine)$`).MatchString(engine)
		if !namedLikeOne && !g.declares(engine, gin, "Engine|New|Default") {
			continue
		}
		var arguments []string
		for _, argument := range c.Args {
			arguments = append(arguments, g.source(argument))
		}
		if len(arguments) == 0 {
			arguments = []string{fmt.Sprintf(`":"+%s.Or(%s.Getenv("PORT"), "8080")`, g.use("cmp"), g.use("os"))}
		}
		function := g.use("net/http") + ".ListenAndServe" + strings.TrimPrefix(method, "Run")
		g.sites = append(g.sites, g.span(c).Start)
		arguments = append(arguments, fmt.Sprintf("%s(%s.Handler())", goWrap, engine))
		g.replace(g.span(c), function+"("+strings.Join(arguments, ", ")+")")
	}
}

// addEchoMiddleware guards an Echo just before it starts. Pre runs before the router.
func (g *goFile) addEchoMiddleware() {
	echo := g.importName(echoPath)
	for _, c := range nodes[*ast.CallExpr](g.tree) {
		server, method := g.selector(c.Fun)
		statement := fmt.Sprintf("%s.Pre(%s.WrapMiddleware(%s))", server, echo, goWrap)
		startsEcho := strings.HasPrefix(method, "Start") && g.declares(server, echo, "Echo|New")
		if !startsEcho || strings.Contains(g.text, statement) {
			continue
		}
		if at, found := g.statementOf(c); found {
			g.sites = append(g.sites, at)
			g.insert(at, statement+"\n"+g.indentAt(at))
		}
	}
}

// statementOf finds the start of the innermost statement of a block that holds a node.
func (g *goFile) statementOf(node ast.Node) (start int, found bool) {
	for each := range ast.Preorder(g.tree) {
		var statements []ast.Stmt
		switch block := each.(type) {
		case *ast.BlockStmt:
			statements = block.List
		case *ast.CaseClause:
			statements = block.Body
		case *ast.CommClause:
			statements = block.Body
		}
		for _, statement := range statements {
			if statement.Pos() <= node.Pos() && node.End() <= statement.End() {
				start, found = g.span(statement).Start, true
			}
		}
	}
	return start, found
}

// declares reports whether the file gives the last name in an expression one of a package's types or constructors.
func (g *goFile) declares(expression, packageName, typesAndConstructors string) bool {
	name := regexp.QuoteMeta(expression[strings.LastIndexByte(expression, '.')+1:])
	declaration := fmt.Sprintf(`\b%s[ \t]*(:?=|:)?[ \t]*\*?%s\.(%s)\b`, name, packageName, typesAndConstructors)
	return name != "" && packageName != notImported && syntax.Pattern(declaration).Match(g.Bare)
}

// The options that give mcp-go's Start a guarded http.Server, so that Shutdown still works.
// Their verbs are the names of mcp-go's package and of net/http.
const (
	streamableOption = `
// withHostGuard makes Start serve the endpoint behind the Host and Origin guard.
func withHostGuard(path string) %[1]s.StreamableHTTPOption {
	return func(s *%[1]s.StreamableHTTPServer) {
		mux := %[2]s.NewServeMux()
		mux.Handle(path, s)
		%[1]s.WithStreamableHTTPServer(&%[2]s.Server{Handler: hostguard.Wrap(mux)})(s)
	}
}
`
	sseOption = `
// withSSEHostGuard makes Start serve behind the Host and Origin guard.
func withSSEHostGuard() %[1]s.SSEOption {
	return func(s *%[1]s.SSEServer) {
		%[1]s.WithHTTPServer(&%[2]s.Server{Handler: hostguard.Wrap(s)})(s)
	}
}
`
)

// guardMCPGo guards the servers of mcp-go that listen by themselves. At the App level, another file may start them.
func (g *goFile) guardMCPGo(level Level) {
	server := g.importName(mcpGoPath)
	// A server with an http.Server of its own is guarded there, and one with OAuth metadata has a second route.
	if syntax.Pattern(`\.With((Streamable)?HTTPServer|ProtectedResourceMetadata)\(`).Match(g.Bare) {
		return
	}
	for _, kind := range []struct{ constructor, option, declaration string }{
		{"NewStreamableHTTPServer", "withHostGuard(" + g.endpointPath() + ")", streamableOption},
		{"NewSSEServer", "withSSEHostGuard()", sseOption},
	} {
		before := len(g.sites)
		for _, c := range nodes[*ast.CallExpr](g.tree) {
			receiver, function := g.selector(c.Fun)
			constructs := receiver == server && function == kind.constructor && len(c.Args) > 0
			if constructs && g.starts(c) == (level == Listener) {
				g.addOption(c, kind.option)
			}
		}
		if len(g.sites) > before {
			g.insert(len(g.text), fmt.Sprintf(kind.declaration, server, g.use("net/http")))
		}
	}
}

// starts reports whether the file calls Start on what a call returns.
func (g *goFile) starts(made *ast.CallExpr) bool {
	for target, value := range g.assignments() {
		if value == ast.Expr(made) && syntax.ContainsAny(g.Bare, target+".Start(") {
			return true
		}
	}
	return strings.HasPrefix(g.text[g.span(made).End:], ".Start(")
}

func (g *goFile) endpointPath() string {
	for _, c := range nodes[*ast.CallExpr](g.tree) {
		_, function := g.selector(c.Fun)
		if function == "WithEndpointPath" && len(c.Args) == 1 {
			return g.source(c.Args[0])
		}
	}
	return `"/mcp"`
}

func (g *goFile) addOption(c *ast.CallExpr, option string) {
	last := g.span(c.Args[len(c.Args)-1])
	g.sites = append(g.sites, g.span(c).Start)
	switch {
	case c.Ellipsis.IsValid():
		g.insert(last.Start, "append(")
		g.insert(last.End, ", "+option+")")
	case g.LineStart(g.offset(c.Rparen)) > last.End:
		g.insertAfterLine(last.End, g.indentAt(last.Start)+option+",")
	default:
		g.insert(last.End, ", "+option)
	}
}
