package code

import (
	"strings"

	"github.com/rampart/rampart/internal/source/syntax"
)

// Unknown stands, in a constant's text, for each part that the source does not fix.
const Unknown = "\x00"

// These bound the work on one constant.
const (
	maxSteps        = 200
	maxConstantSize = 2 << 10
)

// Constant is the text of an expression. It follows names, joins, templates and defaults.
func (x *Index) Constant(expression Span) string {
	e := evaluation{index: x}
	return e.text(expression)
}

// Constants is [Index.Constant] for each element of a list, or for an expression that is not one.
func (x *Index) Constants(expression Span) []string {
	elements := expression.Elements()
	found := x.Resolve(expression.Chain())
	if len(found) > 0 && elements == nil {
		elements = found[0].Value.Elements()
	}
	if elements == nil && !expression.Empty() {
		elements = []Span{expression}
	}
	var texts []string
	for _, element := range elements {
		texts = append(texts, x.Constant(element))
	}
	return texts
}

type evaluation struct {
	index *Index
	steps int
}

func (e *evaluation) text(s Span) string {
	e.steps++
	if s.Empty() || s.Len() > maxConstantSize || e.steps > maxSteps {
		return Unknown
	}
	for _, otherwise := range []string{"??", "||", " or "} {
		if options := s.Split(otherwise); len(options) > 1 {
			return e.firstKnown(options)
		}
	}
	if terms := s.Split("+"); len(terms) > 1 {
		return strings.Join(e.texts(terms), "")
	}
	if quoted := syntax.Pattern("^([fr]?)[\"'`]\\s*([\"'`])").FindSubmatch(s.Bare()); quoted != nil {
		inside := s.File.Span(s.Start+len(quoted[1])+1, s.Start+len(quoted[0])-1)
		return e.literal(inside, string(quoted[1])+string(quoted[2]))
	}
	if s.First() == '(' && len(s.Elements()) == 1 {
		return e.text(s.Elements()[0])
	}
	chain := s.Chain()
	if len(chain) == 0 {
		return Unknown
	}
	if chain.Last().Called {
		return e.call(chain.Last())
	}
	return e.named(e.index.Resolve(chain))
}

func (e *evaluation) texts(expressions []Span) []string {
	var texts []string
	for _, expression := range expressions {
		texts = append(texts, e.text(expression))
	}
	return texts
}

func (e *evaluation) firstKnown(options []Span) string {
	for _, option := range options {
		if text := e.text(option); text != Unknown {
			return text
		}
	}
	return Unknown
}

func (e *evaluation) named(declarations []Declaration) string {
	var values []Span
	for _, d := range declarations {
		switch d.Kind {
		case Variable, Field:
			values = append(values, d.Value)
		case Parameter:
			if parts := d.Value.Split("="); len(parts) == 2 {
				values = append(values, parts[1]) // its default
			}
		}
	}
	return e.firstKnown(values)
}

// literal fills in a string that was opened by the given quote.
func (e *evaluation) literal(inside Span, quote string) string {
	placeholder := `\$\{([^}]*)\}`
	if quote[0] == 'f' {
		placeholder = `\{\{|\}\}|\{([^{}]*)\}`
	} else if quote != "`" {
		return inside.String()
	}
	written := inside.String()
	var text strings.Builder
	done := 0
	for _, match := range syntax.Pattern(placeholder).FindAllStringSubmatchIndex(written, -1) {
		text.WriteString(written[done:match[0]])
		if match[2] < 0 {
			text.WriteByte(written[match[0]]) // a doubled brace
		} else {
			text.WriteString(e.interpolated(inside.File.Span(inside.Start+match[2], inside.Start+match[3])))
		}
		done = match[1]
	}
	return text.String() + written[done:]
}

// interpolated reads a dotted name inside a string, where it is not code to the rest of this package.
func (e *evaluation) interpolated(s Span) string {
	if !syntax.Pattern(`^[\w.]+$`).MatchString(s.String()) {
		return Unknown
	}
	var chain Chain
	at := s.Start
	for name := range strings.SplitSeq(s.String(), ".") {
		chain = append(chain, Selector{Name: s.File.Span(at, at+len(name))})
		at += len(name) + 1
	}
	return e.named(e.index.Resolve(chain))
}

func (e *evaluation) call(call Selector) string {
	arguments, name := call.Positional(), strings.ToLower(call.Name.String())
	switch {
	case !call.Option("default").Empty():
		return e.text(call.Option("default"))
	case len(arguments) < 2:
		return Unknown
	case name == "join":
		return strings.Join(e.texts(arguments), "/")
	case name == "sprintf":
		values := e.texts(arguments[1:])
		return syntax.Pattern(`%[svd]`).ReplaceAllStringFunc(e.text(arguments[0]), func(string) string {
			if len(values) == 0 {
				return Unknown
			}
			next := values[0]
			values = values[1:]
			return next
		})
	case name == "get" || name == "string" || strings.Contains(name, "env"):
		return e.text(arguments[1]) // the default of a variable or a flag
	}
	return Unknown
}
