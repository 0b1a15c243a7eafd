package rewrite

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/guard"
	"github.com/rampart/rampart/internal/source/syntax"
)

func (r Repository) proposeNode(f *file, level Level) (Proposal, error) {
	if root, isRoute := r.nextRoot(f.Path); isRoute && level == Listener {
		return r.proposeNext(f, root)
	}
	m := r.moduleOf(f)
	switch {
	case level == Listener:
		m.wrapListeners()
		return r.withGuard(m, "guardServer")
	case m.usesAny("fastmcp", "mcp-proxy", "fastify", "@nestjs/core") && !m.importsAny("hono"):
		m.guardEveryServer()
		return m.proposal(r)
	default:
		m.addHonoMiddleware()
		return r.withGuard(m, "refusal")
	}
}

// withGuard completes a proposal by importing one of the guard's functions.
func (r Repository) withGuard(m module, function string) (Proposal, error) {
	if len(m.sites) == 0 {
		return Proposal{}, ErrNoServer
	}
	m.insertImport(m.imports(), m.importOf(function, m.guardSpecifier()))
	return m.proposal(r)
}

func (m module) proposal(r Repository) (Proposal, error) {
	g := guard.For(m.language)
	name := path.Join(path.Dir(m.Path), stem(g.Path)+m.extension())
	return r.proposal(m.file, name, m.restyle(g.Source))
}

// wrapListeners guards the server that `listen` returns, in Node, Express and Koa, or that Hono's `serve` does.
func (m module) wrapListeners() {
	// There `listen` returns a promise.
	if m.importsAny("fastify", "@nestjs/core") {
		return
	}
	for _, c := range m.calls(`\.listen\(`) {
		server, found := m.receiver(c)
		if found && len(c.Positional()) > 0 {
			m.wrap(span{server.start, c.end}, "guardServer")
		}
	}
	if m.importsAny("@hono/node-server") {
		for _, c := range m.calls(`\bserve\(`) {
			if !m.follows(c.start, "function") && m.At(c.start).Before() != '.' {
				m.wrap(c.span, "guardServer")
			}
		}
	}
}

// guardEveryServer is for a framework that keeps its server to itself.
func (m module) guardEveryServer() {
	starts := m.calls(`\.(?:start|listen)\(|\bstart(?:HTTP|SSE)\w*Server\(`)
	if len(starts) == 0 || strings.Contains(m.text, "guardServer(") {
		return
	}
	m.sites = append(m.sites, starts[0].start)
	lines := []string{
		m.importOf("Server as NetServer", "node:net"),
		m.importOf("guardServer", m.guardSpecifier()),
		"",
		"// The framework makes the HTTP server, so guard every server of this process.",
		m.restyle("guardServer(NetServer.prototype);"),
	}
	m.insertImport(m.imports(), strings.Join(lines, "\n"))
}

// addHonoMiddleware is for an app that Bun, Deno or another file serves.
func (m module) addHonoMiddleware() {
	const middleware = `%s.use(async (c, next) => {
  const reason = refusal(c.req.header("host"), c.req.header("origin"));
  return reason ? c.text(reason, 403) : next();
});`
	for _, c := range m.calls(`\b(?:const|let) (\w+) = new Hono(?:<[^()]*>)?\(`) {
		app := c.group
		isChained := syntax.Pattern(`^\s*\.`).Match(m.Bare[c.end:])
		isMounted := syntax.Pattern(`\.route\([^)]*\b` + regexp.QuoteMeta(app) + `\b`).Match(m.Bare)
		if !isChained && !isMounted && !strings.Contains(m.text, "refusal(") {
			m.sites = append(m.sites, c.start)
			m.insertAfterLine(c.end, indented(m.restyle(fmt.Sprintf(middleware, app)), m.indentAt(c.start)))
		}
	}
}

func (m module) importsAny(packages ...string) bool {
	return slices.ContainsFunc(m.specifiers(), func(name string) bool { return slices.Contains(packages, name) })
}

// usesAny also counts the package's dependencies, since another file may make the app that this one starts.
func (m module) usesAny(packages ...string) bool {
	isDependency := func(name string) bool { return m.manifest.Dependencies[name] != "" }
	return m.importsAny(packages...) || slices.ContainsFunc(packages, isDependency)
}

func indented(lines, indent string) string {
	return indent + strings.ReplaceAll(lines, "\n", "\n"+indent)
}
