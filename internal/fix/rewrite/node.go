package rewrite

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/guard"
	"github.com/rampart/rampart/internal/source/code"
	"github.com/rampart/rampart/internal/source/routes"
	"github.com/rampart/rampart/internal/source/syntax"
)

func (r Repository) proposeNode(f *file, level Level) (Proposal, error) {
	m := r.moduleOf(f)
	route, isRoute := routes.NextRouteOf(f.Path, m.pkg.Folder)
	switch {
	case level == Listener && isRoute && m.pkg.Requires("next") != "":
		return r.proposeNext(m, route.Root)
	case level == Listener:
		m.wrapListeners()
		return r.withGuard(m, "guardServer")
	case m.usesAny("fastmcp", "mcp-proxy", "fastify", "@nestjs/core") && !m.importsAny("hono"):
		m.guardEveryServer()
		return r.moduleProposal(m)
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
	return r.moduleProposal(m)
}

func (r Repository) moduleProposal(m module) (Proposal, error) {
	g := guard.For(m.language)
	name := path.Join(path.Dir(m.Path), syntax.Stem(g.Path)+m.extension())
	return r.proposal(m.file, name, m.restyle(g.Source))
}

// wrapListeners guards the server that `listen` returns, in Node, Express and Koa, or that Hono's `serve` does.
func (m module) wrapListeners() {
	// There `listen` returns a promise.
	if m.importsAny("fastify", "@nestjs/core") {
		return
	}
	for _, c := range m.calls(`listen`) {
		if len(c.Receiver) > 0 && isWhole(c) && len(c.Arguments) > 0 {
			m.wrap(c.Chain().Span(), "guardServer")
		}
	}
	for _, c := range m.calls(`serve`) {
		if m.importsAny("@hono/node-server") && c.Name.Before() != '.' {
			m.wrap(c.Chain().Span(), "guardServer")
		}
	}
}

// guardEveryServer is for a framework that keeps its server to itself.
func (m module) guardEveryServer() {
	starts := slices.DeleteFunc(m.calls(`start|listen`), func(c code.Call) bool { return c.Name.Before() != '.' })
	starts = append(starts, m.calls(`start(HTTP|SSE)\w*Server`)...)
	if len(starts) == 0 || strings.Contains(m.text, "guardServer(") {
		return
	}
	for _, c := range starts {
		m.sites = append(m.sites, c.Name.Start)
	}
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
	if strings.Contains(m.text, "refusal(") {
		return
	}
	for _, c := range m.calls(`Hono`) {
		made := c.Chain().Span()
		app := made.AssignedTo()
		isChained := syntax.Pattern(`^\s*\.`).Match(made.Following())
		if app.Empty() || isChained || m.isArgumentOf(`\.route`, app) {
			continue
		}
		m.sites = append(m.sites, app.Start)
		m.insertAfterLine(made.End, indented(m.restyle(fmt.Sprintf(middleware, app)), m.indentAt(app.Start)))
	}
}

func (m module) importsAny(packages ...string) bool {
	return slices.ContainsFunc(m.Modules(), func(name string) bool { return slices.Contains(packages, name) })
}

// usesAny also counts the package's dependencies, since another file may make the app that this one starts.
func (m module) usesAny(packages ...string) bool {
	isDependency := func(name string) bool { return m.pkg.Requires(name) != "" }
	return m.importsAny(packages...) || slices.ContainsFunc(packages, isDependency)
}
