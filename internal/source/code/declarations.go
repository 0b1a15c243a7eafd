package code

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/rampart/rampart/internal/source/syntax"
)

// A Declaration gives a name a value.
type Declaration struct {
	Kind Kind
	Name Span
	// Value is what is assigned, the whole of a function, or a parameter with its type.
	Value Span
	// Function is the one that is declared, or whose parameter this is.
	Function *Function

	// scope is where the name can be used. It is empty when the name is declared elsewhere.
	scope Span
}

// Kind is a way to declare a name.
type Kind int

// The kinds. A Field is given its value after a dot, or in a literal.
const (
	Variable Kind = iota
	Field
	Callable
	Parameter
)

// declared lists a name's declarations and assignments, in every scope of the file.
func (f *File) declared(name string) []Declaration {
	if found, ok := f.declarations[name]; ok {
		return found
	}
	if f.declarations == nil {
		f.declarations = map[string][]Declaration{}
		f.readSignatures()
	}
	found := f.signatures[name]
	for _, use := range f.Uses(name) {
		if d, ok := f.assignment(use); ok {
			found = append(found, d)
		}
	}
	slices.SortStableFunc(found, func(a, b Declaration) int { return a.Name.Start - b.Name.Start })
	f.declarations[name] = found
	return found
}

// maxNearby is how many of a name's declarations, on either side of a place, a look-up considers.
const maxNearby = 32

// nearby lists those that are nearest to an offset, in a new slice.
func (f *File) nearby(name string, at int) []Declaration {
	all := f.declared(name)
	next, _ := slices.BinarySearchFunc(all, at, func(d Declaration, at int) int { return d.Name.Start - at })
	return slices.Clone(all[max(0, next-maxNearby):min(len(all), next+maxNearby)])
}

func (f *File) readSignatures() {
	f.signatures = map[string][]Declaration{}
	add := func(d Declaration) { f.signatures[d.Name.String()] = append(f.signatures[d.Name.String()], d) }
	for _, function := range f.allFunctions() {
		if !function.Name.Empty() {
			d := Declaration{Kind: Callable, Name: function.Name, Value: function.Span, Function: function}
			if function.receiver.Empty() {
				d.scope = f.scopeAround(f.At(min(function.Span.Start, function.Name.Start) - 1))
			}
			add(d)
		}
		for _, parameter := range slices.Concat(function.Parameters, function.receiver.Split(",")) {
			add(Declaration{
				Kind: Parameter, Name: f.wordAt(parameter.Start), Value: parameter,
				Function: function, scope: function.Span,
			})
		}
	}
}

func (f *File) scopeAround(place Span) Span {
	if f.Language == syntax.Python {
		if function := f.functionAround(place); function != nil {
			return function.Span
		}
		return f.Whole()
	}
	scope, opener := f.enclosing(place.Start + 1)
	if opener == '(' { // as in Go's const (...)
		scope, _ = f.enclosing(scope.Start - 1)
	}
	return scope
}

// assignmentOperator matches what comes between a name and the value that it is given.
func assignmentOperator(language syntax.Language) string {
	switch language {
	case syntax.Go:
		return `^(?:(?:, *\w+)*| +[\w.*\[\]]+) *:?=`
	case syntax.Python:
		return `^ *(?::[^=\n]*)?=`
	}
	return `^\s*(?::[^=;\n(),]*)?=`
}

func (f *File) assignment(name Span) (Declaration, bool) {
	if f.hasAnyAt(name.End, "(.)") {
		return Declaration{}, false
	}
	d := Declaration{Name: name}
	_, opener := f.enclosing(name.Start)
	operator := syntax.Pattern(assignmentOperator(f.Language)).Find(name.Following())
	assigns := operator != nil && !f.hasAnyAt(name.End+len(operator), "=>")
	if assigns {
		d.Value = f.expressionAt(name.End + len(operator))
	}

	declares := name.WordBefore().Is("const", "let", "var") || assigns && bytes.HasSuffix(operator, []byte(":="))
	inLiteral := opener == '{' && (name.Before() == '{' || name.Before() == ',')
	switch {
	case f.byteAt(name.Start-1) == '.':
		d.Kind = Field
		return d, assigns
	case f.Language == syntax.Python:
		d.scope = f.scopeAround(name)
		return d, assigns && opener == 0
	case inLiteral && f.byteAt(name.End) == ':' && !assigns:
		d.Kind, d.Value = Field, f.expressionAt(name.End+1)
		return d, true
	case declares:
		d.scope = f.scopeAround(name)
		return d, true
	case f.Language == syntax.Go && opener == '(':
		d.scope = f.scopeAround(name)
	}
	return d, assigns
}

// AssignedTo is the name, perhaps with dots, that an assignment on the same line gives the expression. It may be empty.
func (s Span) AssignedTo() Span {
	f := s.File
	if s.Before() != '=' {
		return Span{}
	}
	before := s.Preceding()
	onLine := len(before) - (bytes.LastIndexByte(before, '\n') + 1)
	for word := range f.Span(s.Start-onLine, s.Start).words() {
		d, ok := f.assignment(word)
		if ok && d.Value.Start == s.Start {
			return word.qualified().Span()
		}
	}
	return Span{}
}

// visible lists what a name may hold at a place, the nearest before the place first.
func (f *File) visible(name string, place Span) []Declaration {
	var found []Declaration
	innermost := f.Whole()
	for _, d := range f.nearby(name, place.Start) {
		isMember := d.Kind == Field || d.Kind == Callable && d.scope.Empty()
		inOwnValue := d.Kind == Variable && d.Value.Contains(place)
		if isMember || inOwnValue || !d.scope.Empty() && !d.scope.Contains(place) {
			continue
		}
		found = append(found, d)
		if !d.scope.Empty() && d.scope.Len() < innermost.Len() {
			innermost = d.scope
		}
	}
	found = slices.DeleteFunc(found, func(d Declaration) bool { return !innermost.Contains(d.Name) || d.Value.Empty() })
	distance := func(d Declaration) int {
		if d.Name.Start > place.Start {
			return d.Name.Start
		}
		return place.Start - d.Name.Start
	}
	slices.SortStableFunc(found, func(a, b Declaration) int { return cmp.Compare(distance(a), distance(b)) })
	return found
}

// topLevel lists what a name holds outside every function.
func (f *File) topLevel(name string) []Declaration {
	return slices.DeleteFunc(f.nearby(name, 0), func(d Declaration) bool {
		return d.scope != f.Whole() || d.Kind == Parameter || d.Value.Empty()
	})
}

// members lists the fields, methods and class attributes of that name.
func (f *File) members(name string) []Declaration {
	return slices.DeleteFunc(f.nearby(name, 0), func(d Declaration) bool {
		if d.Kind != Variable {
			return d.Kind == Parameter
		}
		around := f.functionAround(d.Name)
		return around == nil || !around.isClass || d.Value.Empty()
	})
}
