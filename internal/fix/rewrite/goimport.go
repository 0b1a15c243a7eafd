package rewrite

import (
	"go/ast"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/rampart/rampart/internal/source/code"
)

// use returns the name by which the edits can refer to a package of the standard library.
func (g *goFile) use(importPath string) string {
	if name := g.importName(importPath); name != notImported {
		return name
	}
	if !slices.Contains(g.needs, importPath) {
		g.needs = append(g.needs, importPath)
	}
	return path.Base(importPath)
}

// notImported is no identifier, so no selector has it as its receiver.
const notImported = "-"

// importName is what the file calls a package, in any of its major versions.
func (g *goFile) importName(importPath string) string {
	for _, spec := range g.tree.Imports {
		if code.WithoutMajorVersion(importPathOf(spec)) != importPath {
			continue
		}
		if spec.Name != nil {
			return spec.Name.Name
		}
		return path.Base(importPath)
	}
	return notImported
}

func importPathOf(spec *ast.ImportSpec) string {
	unquoted, _ := strconv.Unquote(spec.Path.Value) // The parser has checked it.
	return unquoted
}

// An importGroup is one of the groups into which goimports sorts, in their order.
type importGroup int

const (
	standard importGroup = iota
	thirdParty
	own
)

func groupOf(importPath, module string) importGroup {
	first, _, _ := strings.Cut(importPath, "/")
	switch {
	case strings.HasPrefix(importPath+"/", module+"/"):
		return own
	case strings.Contains(first, "."):
		return thirdParty
	default:
		return standard
	}
}

// addImports adds packages of one group beside the file's last import of that group, or as a new group.
// gofmt sorts them afterwards.
func (g *goFile) addImports(packages []string, module string) {
	var lines []string
	for _, importPath := range packages {
		isImported := func(spec *ast.ImportSpec) bool { return importPathOf(spec) == importPath }
		if !slices.ContainsFunc(g.tree.Imports, isImported) {
			lines = append(lines, strconv.Quote(importPath))
		}
	}
	if len(lines) == 0 {
		return
	}
	specs := g.importBlock()
	if len(specs) == 0 {
		g.insertAfterLine(g.offset(g.tree.Name.End()), "\n"+indented(strings.Join(lines, "\n"), "import "))
		return
	}
	first, last := g.span(specs[0]), g.span(specs[len(specs)-1])
	text, group := indented(strings.Join(lines, "\n"), g.indentAt(first.Start)), groupOf(packages[0], module)
	for _, spec := range slices.Backward(specs) {
		if groupOf(importPathOf(spec), module) == group {
			g.insertAfterLine(g.span(spec).End, text)
			return
		}
	}
	if group == standard {
		g.insert(g.LineStart(first.Start), text+"\n\n")
	} else {
		g.insertAfterLine(last.End, "\n"+text)
	}
}

// importBlock lists the imports of the first declaration that has its brackets on lines of their own.
func (g *goFile) importBlock() []*ast.ImportSpec {
	for _, declaration := range nodes[*ast.GenDecl](g.tree) {
		specs := nodes[*ast.ImportSpec](declaration)
		if len(specs) == 0 {
			continue
		}
		opensAbove := g.LineStart(g.span(specs[0]).Start) > g.offset(declaration.Lparen)
		closesBelow := g.LineStart(g.offset(declaration.Rparen)) > g.span(specs[len(specs)-1]).End
		if opensAbove && closesBelow {
			return specs
		}
	}
	return nil
}
