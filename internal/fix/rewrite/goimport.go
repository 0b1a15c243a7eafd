package rewrite

import (
	"go/ast"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"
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
		if pattern(`/v\d+$`).ReplaceAllString(importPathOf(spec), "") != importPath {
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

// addImports puts each package beside the import that is most like it. gofmt then sorts the group.
func (g *goFile) addImports(packages []string, module string) {
	kind := func(importPath string) string {
		first, _, _ := strings.Cut(importPath, "/")
		switch {
		case strings.HasPrefix(importPath+"/", module+"/"):
			return "own"
		case strings.Contains(first, "."):
			return "third party"
		default:
			return "standard"
		}
	}
	blocks := slices.DeleteFunc(nodes[*ast.GenDecl](g.tree), func(d *ast.GenDecl) bool {
		return d.Tok != token.IMPORT || len(d.Specs) == 0 || g.lineStart(g.offset(d.Rparen)) <= g.span(d).start
	})
	for _, added := range packages {
		quoted := strconv.Quote(added)
		isImported := func(spec *ast.ImportSpec) bool { return importPathOf(spec) == added }
		switch {
		case slices.ContainsFunc(g.tree.Imports, isImported):
		case len(blocks) == 0:
			g.insertAfterLine(g.offset(g.tree.Name.End()), "\nimport "+quoted)
		default:
			specs := nodes[*ast.ImportSpec](blocks[0])
			alike := slices.DeleteFunc(slices.Clone(specs), func(s *ast.ImportSpec) bool {
				return kind(importPathOf(s)) != kind(added)
			})
			neighbour, gap := specs[len(specs)-1], "\n"
			if len(alike) > 0 {
				neighbour, gap = alike[len(alike)-1], ""
			}
			s := g.span(neighbour)
			g.insertAfterLine(s.end, gap+g.indentAt(s.start)+quoted)
		}
	}
}
