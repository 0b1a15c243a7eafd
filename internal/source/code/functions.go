package code

import (
	"slices"

	"github.com/rampart/rampart/internal/source/syntax"
)

// A Function is a function, method or class.
type Function struct {
	// Name is empty for one that is anonymous.
	Name Span
	// Span runs from its signature to its end.
	Span       Span
	Parameters []Span
	// receiver is a Go method's.
	receiver Span
	isClass  bool
	// outer is the function or class that it is in, or nil.
	outer *Function
}

// allFunctions lists them by where they start.
func (f *File) allFunctions() []*Function {
	if f.functions != nil {
		return f.functions
	}
	f.functions = []*Function{}
	switch f.Language {
	case syntax.Go:
		for _, keyword := range f.Uses("func") {
			f.addGoFunction(keyword)
		}
	case syntax.Python:
		f.addPythonBlocks()
	case syntax.TypeScript:
		f.addScriptFunctions()
	}
	slices.SortStableFunc(f.functions, func(a, b *Function) int { return a.Span.Start - b.Span.Start })
	for i, function := range f.functions[min(1, len(f.functions)):] {
		function.outer = f.functions[i].around(function.Span)
	}
	return f.functions
}

// around goes outwards from a function to the first that holds a place. It may return nil.
func (fn *Function) around(place Span) *Function {
	for fn != nil && !fn.Span.Contains(place) {
		fn = fn.outer
	}
	return fn
}

func (f *File) addGoFunction(keyword Span) {
	function, at := &Function{}, f.skipSpace(keyword.End)
	isTopLevel := keyword.Start == 0 || f.byteAt(keyword.Start-1) == '\n'
	if isTopLevel {
		if f.byteAt(at) == '(' {
			function.receiver, at = f.Inside(at).trimmed(), f.past(at)
		}
		function.Name = f.wordAt(at)
		at = function.Name.End
	}
	if f.byteAt(at) == '[' {
		at = f.past(at)
	}
	if f.byteAt(at) != '(' {
		return
	}
	results := syntax.Pattern(`^(?:\([^{}]*\)|interface\{\}|[^{}(),\n])*\{`).Find(f.At(f.past(at)).Following())
	if results == nil {
		return
	}
	function.Parameters = f.Inside(at).Split(",")
	function.Span = f.Span(keyword.Start, f.past(f.past(at)+len(results)-1))
	f.functions = append(f.functions, function)
}

// addPythonBlocks ends each def and class at the next line that is indented no further.
func (f *File) addPythonBlocks() {
	type block struct {
		function *Function
		indent   int
	}
	var open []block
	for line := range f.logicalLines(0) {
		at, indent := line.Start, line.Start-f.LineStart(line.Start)
		for len(open) > 0 && open[len(open)-1].indent >= indent {
			open[len(open)-1].function.Span.End = at - indent
			open = open[:len(open)-1]
		}
		keyword := f.wordAt(at)
		if keyword.Is("async") {
			keyword = f.wordAt(keyword.End)
		}
		if !keyword.Is("def", "class") {
			continue
		}
		function := &Function{Name: f.wordAt(keyword.End), Span: f.Span(at, len(f.Bare)), isClass: keyword.Is("class")}
		if !function.isClass {
			function.Parameters = function.Name.Selector().ArgumentList.Split(",")
		}
		f.functions = append(f.functions, function)
		open = append(open, block{function, indent})
	}
}

func (f *File) addScriptFunctions() {
	for _, pair := range f.pairs() {
		if f.Bare[pair.open] == '(' {
			f.addScriptFunction(pair.open)
		}
	}
	for arrow := range syntax.Occurrences(f.Bare, "=>") {
		parameter := f.wordBefore(arrow)
		if !parameter.Empty() && parameter.Before() != ':' {
			f.addArrowFunction(parameter.Start, []Span{parameter}, arrow+len("=>"))
		}
	}
	for _, keyword := range f.Uses("class") {
		if header := syntax.Pattern(`^\s+\w[^{}();]*\{`).Find(keyword.Following()); header != nil {
			whole := f.Span(keyword.Start, f.past(keyword.End+len(header)-1))
			f.functions = append(f.functions, &Function{Name: f.wordAt(keyword.End), Span: whole, isClass: true})
		}
	}
}

// addScriptFunction adds the function whose parameters start at open, if that is what they are.
func (f *File) addScriptFunction(open int) {
	after := f.skipSpace(f.past(open))
	if !f.hasAnyAt(after, "{=:") {
		return
	}
	const returnType = `(?::\s*[\w.]+(?:<[^()=]*?>)?[\w\s|\[\]]*)?`
	header := syntax.Pattern(`^` + returnType + `(?:=>|\{)`).Find(f.Bare[after:min(len(f.Bare), after+maxLookAround)])
	if header == nil {
		return
	}
	body, parameters := after+len(header), f.Inside(open).Split(",")
	if f.Bare[body-1] != '{' {
		f.addArrowFunction(open, parameters, body)
		return
	}
	name := f.wordBefore(f.beforeTypeArguments(open))
	function := &Function{Name: name, Span: f.Span(name.Start, f.past(body-1)), Parameters: parameters}
	switch name.String() {
	case "if", "for", "await", "while", "switch", "catch", "with":
		return
	case "function":
		function.Name = Span{}
	}
	f.functions = append(f.functions, function)
}

func (f *File) addArrowFunction(start int, parameters []Span, body int) {
	function := &Function{Span: f.Span(start, f.expressionAt(body).End), Parameters: parameters}
	if before := f.wordBefore(start); before.Is("async") {
		start = before.Start
	}
	if f.At(start).Before() == '=' {
		function.Name = f.wordBefore(f.skipSpaceBack(start) - 1)
	}
	f.functions = append(f.functions, function)
}

// functionAround is the innermost function or class around a place, or nil.
func (f *File) functionAround(place Span) *Function {
	next := f.nextFunction(place.Start + 1)
	if next == 0 {
		return nil
	}
	return f.functions[next-1].around(place)
}

// nextFunction is the index of the first that starts at an offset or after it.
func (f *File) nextFunction(at int) int {
	next, _ := slices.BinarySearchFunc(f.allFunctions(), at, func(fn *Function, at int) int { return fn.Span.Start - at })
	return next
}

// Decorated is the function that follows a Python decorator.
func (s Span) Decorated() Span {
	next := s.File.nextFunction(s.End)
	if next == len(s.File.functions) {
		return Span{}
	}
	return s.File.functions[next].Span
}

// Returned lists the expressions after each return in the span.
func (s Span) Returned() []Span {
	var values []Span
	for word := range s.words() {
		if word.Is("return") {
			values = append(values, s.File.expressionAt(word.End))
		}
	}
	return values
}
