package code

import "slices"

// maxCalls bounds the work on a generated file.
const maxCalls = 10_000

// A Call is a use of a function or method.
type Call struct {
	Selector
	// Receiver is empty when no dot comes before the name, or no chain before the dot.
	Receiver Chain
	// Arguments are those that have no keyword.
	Arguments []Span
}

// Calls lists the file's calls of each of the names. A function's declaration may look like one.
func (f *File) Calls(names ...string) []Call {
	var calls []Call
	for _, name := range names {
		for _, use := range f.Uses(name) {
			selector := use.Selector()
			if selector.Called && len(calls) < maxCalls {
				calls = append(calls, Call{selector, use.Receiver(), selector.Positional()})
			}
		}
	}
	return calls
}

// MethodCalls is [File.Calls] for those that have a receiver.
func (f *File) MethodCalls(names ...string) []Call {
	return slices.DeleteFunc(f.Calls(names...), func(c Call) bool { return len(c.Receiver) == 0 })
}

// Argument is the one at a position, or else the one with any of the keywords. It is empty if there is neither.
func (c Call) Argument(position int, keywords ...string) Span {
	if position < len(c.Arguments) {
		return c.Arguments[position]
	}
	return c.Option(keywords...)
}

// Chain is the receiver and the call.
func (c Call) Chain() Chain { return append(slices.Clip(c.Receiver), c.Selector) }
