package routes

import (
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/source/code"
	"github.com/rampart/rampart/internal/source/syntax"
)

// maxNesting is how many variables a router is followed through.
const maxNesting = 8

// A router is a router or one of its groups.
type router struct {
	// origin is the name of the call that makes it, or of the parameter that receives it.
	origin code.Span
	// ownPrefix was given to that call, and prefix is what its groups add.
	ownPrefix, prefix string
	// function is set when origin is one of its parameters.
	function *code.Function
	// evident is set when a type or a name shows that this is a router and not, say, an HTTP client.
	evident bool
}

// These match the types and the names that show a router.
const (
	routerType = `^(gin|echo|chi|mux|fiber)\.|` +
		`\b(express|Express|[Ff]astify\w*|\w*Router(Group)?|\w*Hono|ServeMux|Engine|[Ee]cho\.\w+|polka|createMcp\w+App)\b`
	routerName = `(?i)^(r|e|g|v\d|srv|instance)$|(app|router|routes?|server|mux|fastify|group)$`
)

// routerOf follows a chain such as api.Group("/v1").With(auth) back to where its router comes from.
func (f *finder) routerOf(chain code.Chain) router { return f.follow(chain, maxNesting) }

func (f *finder) follow(chain code.Chain, depth int) router {
	prefix := ""
	for len(chain) > 1 && chain.Last().Called {
		added, derives := f.derived(chain.Last())
		if !derives {
			break
		}
		prefix, chain = join(added, prefix), chain[:len(chain)-1]
	}
	last := chain.Last()
	r := router{origin: last.Name}
	if last.Called {
		callee := last.Name.File.Span(chain[0].Name.Start, last.Name.End)
		r.evident = syntax.Pattern(routerType).MatchString(callee.String())
		if own := last.Option("prefix", "url_prefix"); !own.Empty() {
			r.ownPrefix = f.Constant(own)
		}
	} else if depth > 0 {
		if found := f.Resolve(chain); len(found) > 0 {
			r = f.declaredBy(found[0], depth-1)
		}
	}
	r.prefix = join(r.prefix, prefix)
	r.evident = r.evident || syntax.Pattern(routerName).MatchString(last.Name.String())
	return r
}

func (f *finder) declaredBy(d code.Declaration, depth int) router {
	if d.Kind == code.Parameter {
		hasRouterType := syntax.Pattern(routerType).Match(d.Value.Code())
		return router{origin: d.Name, function: d.Function, evident: hasRouterType}
	}
	chain := d.Value.Chain()
	if len(chain) > 0 && d.Kind != code.Callable {
		return f.follow(chain, depth)
	}
	return router{origin: d.Name}
}

// derived reports whether a method returns its router or a group of it, and what prefix that adds.
func (f *finder) derived(method code.Selector) (prefix string, derives bool) {
	name := method.Name.String()
	switch name {
	case "Group", "PathPrefix", "basePath":
		arguments := method.Positional()
		if len(arguments) > 0 && !isFunction(arguments[0]) {
			return f.Constant(arguments[0]), true
		}
		return "", true
	case "route":
		arguments := method.Positional()
		if len(arguments) == 1 && arguments[0].First() != '{' {
			return f.Constant(arguments[0]), true
		}
		return "", true
	case "With", "Use", "Subrouter", "use", "all", "on", "register", "withTypeProvider":
		return "", true
	}
	return "", slices.ContainsFunc(httpMethods, func(method string) bool { return strings.EqualFold(method, name) })
}

func isFunction(expression code.Span) bool {
	const start = `^(func|function|async|\(.*\).*=>|\w+\s*=>)`
	return syntax.Pattern(start).Match(expression.File.At(expression.Start).Following())
}
