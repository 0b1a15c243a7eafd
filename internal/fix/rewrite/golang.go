package rewrite

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"iter"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/rampart/rampart/internal/guard"
	"github.com/rampart/rampart/internal/source/code"
	"github.com/rampart/rampart/internal/source/syntax"
)

const goWrap = "hostguard.Wrap"

// A goFile is a Go file with its syntax tree.
type goFile struct {
	*file
	tree *ast.File
	// needs lists the packages that the edits use.
	needs []string
}

func (r Repository) proposeGo(f *file, level Level) (Proposal, error) {
	tree, err := parser.ParseFile(token.NewFileSet(), f.Path, f.text, parser.SkipObjectResolution)
	moduleRoot, goMod, inModule := r.nearest(path.Dir(f.Path), "go.mod")
	if err != nil || !inModule {
		return Proposal{}, ErrNoServer
	}
	g := &goFile{file: f, tree: tree}
	if level == Listener {
		g.wrapNetHTTP()
		g.replaceGinRun(strings.Contains(string(goMod), ginPath))
		g.addEchoMiddleware()
	}
	g.guardMCPGo(level)
	if len(f.sites) == 0 {
		return Proposal{}, ErrNoServer
	}
	guardFile := guard.For(guard.Go)
	module := modfile.ModulePath(bytes.TrimPrefix(goMod, []byte(syntax.ByteOrderMark)))
	g.addImports(g.needs, module)
	g.addImports([]string{path.Join(module, path.Dir(guardFile.Path))}, module)
	// A file that gofmt would change anyway is left as its author has it.
	if g.gofmt(f.text) == f.text {
		f.format = g.gofmt
	}
	return r.proposal(f, path.Join(moduleRoot, guardFile.Path), guardFile.Source)
}

func (g *goFile) gofmt(text string) string {
	formatted, err := format.Source([]byte(text))
	if err != nil {
		return text
	}
	return g.withLineEndings(string(formatted))
}

// wrapNetHTTP guards the handlers that net/http is given, which covers chi and every other router.
func (g *goFile) wrapNetHTTP() {
	http := g.importName("net/http")
	handlerArgument := map[string]int{"ListenAndServe": 1, "ListenAndServeTLS": 3, "Serve": 1, "ServeTLS": 1}
	for _, c := range nodes[*ast.CallExpr](g.tree) {
		receiver, function := g.selector(c.Fun)
		at, serves := handlerArgument[function]
		if serves && receiver == http && at < len(c.Args) {
			g.wrapHandler(c.Args[at])
		}
	}
	for _, literal := range nodes[*ast.CompositeLit](g.tree) {
		receiver, name := g.selector(literal.Type)
		if receiver == http && name == "Server" {
			g.wrapServer(literal)
		}
	}
}

func (g *goFile) wrapServer(literal *ast.CompositeLit) {
	for _, element := range literal.Elts {
		field, ok := element.(*ast.KeyValueExpr)
		if ok && g.source(field.Key) == "Handler" {
			g.wrapHandler(field.Value)
			return
		}
	}
	var assigned []ast.Expr
	for target, value := range g.assignments() {
		if strings.HasSuffix(target, ".Handler") {
			assigned = append(assigned, value)
		}
	}
	for _, handler := range assigned {
		g.wrapHandler(handler)
	}
	if len(assigned) > 0 || len(literal.Elts) == 0 {
		return
	}
	first := g.span(literal.Elts[0]).Start
	separator := " "
	if g.LineStart(first) > g.span(literal).Start {
		separator = "\n" + g.indentAt(first)
	}
	g.sites = append(g.sites, first)
	g.insert(first, "Handler: "+g.guardedDefaultMux()+","+separator)
}

func (g *goFile) wrapHandler(handler ast.Expr) {
	s := g.span(handler)
	switch {
	case slices.Contains(g.sites, s.Start):
	case g.source(handler) == "nil":
		g.sites = append(g.sites, s.Start)
		g.replace(s, g.guardedDefaultMux())
	default:
		g.wrap(s, goWrap)
	}
}

func (g *goFile) guardedDefaultMux() string {
	return fmt.Sprintf("%s(%s.DefaultServeMux)", goWrap, g.use("net/http"))
}

// nodes lists the nodes of one type in a tree.
func nodes[N ast.Node](root ast.Node) []N {
	var found []N
	for node := range ast.Preorder(root) {
		if wanted, ok := node.(N); ok {
			found = append(found, wanted)
		}
	}
	return found
}

// assignments yields each target, as it is written, with the value that it is given.
func (g *goFile) assignments() iter.Seq2[string, ast.Expr] {
	return func(yield func(string, ast.Expr) bool) {
		for _, statement := range nodes[*ast.AssignStmt](g.tree) {
			if !yield(g.source(statement.Lhs[0]), statement.Rhs[0]) {
				return
			}
		}
	}
}

// selector splits `receiver.name`. Both are empty for any other expression.
func (g *goFile) selector(expression ast.Expr) (receiver, name string) {
	if s, ok := expression.(*ast.SelectorExpr); ok {
		return g.source(s.X), s.Sel.Name
	}
	return "", ""
}

func (g *goFile) offset(at token.Pos) int { return max(0, int(at-g.tree.FileStart)) }

func (g *goFile) span(node ast.Node) code.Span {
	return g.Span(g.offset(node.Pos()), g.offset(node.End()))
}

func (g *goFile) source(node ast.Node) string {
	s := g.span(node)
	return g.text[s.Start:s.End]
}
