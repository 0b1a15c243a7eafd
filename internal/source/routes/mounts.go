package routes

import (
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/source/code"
)

// These bound the work on routers that are mounted in one another.
const (
	maxMounts      = 1000
	maxDefinitions = 64
	maxPrefixes    = 16
)

// A mount puts the routers that some code makes or receives under another router.
type mount struct {
	at     code.Span
	parent router
	prefix string
	// overrides is set when prefix takes the place of a router's own.
	overrides bool
	// handlers is what is mounted, and definitions all the code that it stands for.
	handlers, definitions []code.Span
	// holdsRouter is set once a router is found among them.
	holdsRouter bool
}

func (f *finder) mount(m mount) {
	if len(f.mounts) >= maxMounts {
		return
	}
	m.handlers = slices.DeleteFunc(slices.Clone(m.handlers), code.Span.Empty)
	for queue := slices.Clone(m.handlers); len(queue) > 0 && len(m.definitions) < maxDefinitions; queue = queue[1:] {
		next := queue[0]
		if !next.Empty() && !next.Contains(m.parent.origin) && !slices.Contains(m.definitions, next) {
			m.definitions = append(m.definitions, next)
			queue = append(queue, f.partsOf(next)...)
		}
	}
	f.mounts = append(f.mounts, &m)
}

// partsOf lists the code that may make the router that an expression or a function gives.
func (f *finder) partsOf(expression code.Span) []code.Span {
	if expression.First() == '[' {
		return expression.Elements()
	}
	var parts []code.Span
	chain := expression.Chain()
	for i, selector := range chain {
		if selector.Name.Is("Mount") {
			break // it is a mount of its own
		}
		if selector.Name.Is("require", "import") {
			parts = append(parts, f.DefaultExport(selector)...)
		}
		for _, d := range f.Resolve(chain[:i+1]) {
			if d.Kind != code.Parameter {
				parts = append(parts, d.Value)
			}
			if d.Kind == code.Callable {
				parts = append(parts, d.Value.Returned()...)
			}
		}
		parts = append(parts, selector.Option("routes", "app"))
		parts = append(parts, selector.Positional()...)
	}
	return parts
}

// mountsAround lists the mounts of the smallest definition that holds a router's origin.
func (f *finder) mountsAround(origin code.Span) []*mount {
	var found []*mount
	smallest := len(origin.File.Code)
	for _, m := range f.mounts {
		for _, definition := range m.definitions {
			if !definition.Contains(origin) || definition.Len() > smallest {
				continue
			}
			if definition.Len() < smallest {
				found, smallest = nil, definition.Len()
			}
			found = append(found, m)
		}
	}
	return found
}

// prefixesOf lists each whole prefix under which a router serves.
func (f *finder) prefixesOf(r router) []string {
	if _, known := f.prefixes[r.origin]; !known {
		f.prefixes[r.origin] = []string{r.ownPrefix} // ends a cycle, and stands if nothing mounts it
		if found := f.outerPrefixes(r); found != nil {
			slices.Sort(found)
			found = slices.Compact(found)
			f.prefixes[r.origin] = found[:min(len(found), maxPrefixes)]
		}
	}
	var prefixes []string
	for _, outer := range f.prefixes[r.origin] {
		prefixes = append(prefixes, join(outer, r.prefix))
	}
	return prefixes
}

func (f *finder) outerPrefixes(r router) []string {
	var prefixes []string
	for _, passed := range f.passedAs(r) {
		prefixes = append(prefixes, f.prefixesOf(f.routerOf(passed))...)
	}
	if prefixes != nil {
		return prefixes
	}
	for _, m := range f.mountsAround(r.origin) {
		m.holdsRouter = true
		own := m.prefix
		if !m.overrides {
			own = join(m.prefix, r.ownPrefix)
		}
		for _, outer := range f.prefixesOf(m.parent) {
			prefixes = append(prefixes, join(outer, own))
		}
	}
	return prefixes
}

// passedAs lists what callers pass for a router that is a function's parameter.
func (f *finder) passedAs(r router) []code.Chain {
	if r.function == nil || r.function.Name.Empty() {
		return nil
	}
	position := slices.IndexFunc(r.function.Parameters, func(p code.Span) bool { return p.Contains(r.origin) })
	if position < 0 {
		return nil
	}
	if r.function.Parameters[0].Is("self") {
		position = max(0, position-1)
	}
	var passed []code.Chain
	callers := f.callersOf(r.function.Name.String())
	// What cannot be resolved may be called through an interface.
	for _, c := range slices.Concat(callers[r.function.Name], callers[code.Span{}]) {
		argument := c.Argument(position).Chain()
		if len(argument) > 0 && !r.function.Span.Contains(c.Name) {
			passed = append(passed, argument)
		}
	}
	return passed
}

// callersOf lists the first calls of each function that has a name, by where that name is declared.
func (f *finder) callersOf(name string) map[code.Span][]code.Call {
	if callers, known := f.callers[name]; known {
		return callers
	}
	callers := map[code.Span][]code.Call{}
	for _, file := range f.files {
		for _, c := range file.Calls(file.NamesFor(name)...) {
			var callee code.Span
			if found := f.Resolve(c.Chain()); len(found) > 0 {
				callee = found[0].Name
			}
			if len(callers[callee]) < maxPrefixes {
				callers[callee] = append(callers[callee], c)
			}
		}
	}
	f.callers[name] = callers
	return callers
}

// addMountedHandlers makes a route of each mount that holds no route that could be found.
// One with the path of a route on its own router is middleware.
func (f *finder) addMountedHandlers() {
	type place struct {
		origin code.Span
		path   string
	}
	placeOf := func(r router, path string) place {
		return place{r.origin, strings.TrimSuffix(join(r.prefix, path), "/")}
	}
	taken := map[place]bool{}
	// Working out a router's prefixes marks the mounts above it.
	for _, r := range f.registrations {
		f.prefixesOf(r.router)
		taken[placeOf(r.router, r.path)] = true
	}
	for _, m := range f.mounts {
		f.prefixesOf(m.parent)
	}
	for _, m := range f.mounts {
		if !m.holdsRouter && m.prefix != "" && !taken[placeOf(m.parent, m.prefix)] {
			f.register(registration{at: m.at, router: m.parent, path: m.prefix, handlers: m.handlers, subtree: true})
		}
	}
}
