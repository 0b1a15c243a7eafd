package options

import "strings"

// An item is one value that a user gave.
type item struct {
	text string
	// line is where the config file has it, and 0 when it came from elsewhere.
	line int
	// element is set for an element of a YAML sequence, which is not split further.
	element bool
	// literal is set for a pair of a YAML mapping, whose quotes and comment YAML has already taken off.
	literal bool
	in      places
}

func (it item) fromFile() bool { return it.line > 0 }

// A layer holds what one source, such as the flags, gave for each option.
type layer map[string][]item

func (l layer) has(name string) bool { return len(l[name]) > 0 }

// split turns the text of an input or of a YAML scalar into items. line is where it starts in the config file, or 0.
func (opt option) split(text string, line int) []item {
	// A quoted word may span lines, so args is split by its own parser.
	if !opt.list || opt.name == "args" {
		return single(text, line)
	}
	if opt.pair == "=" {
		return splitVariables(text, line)
	}
	var items []item
	for row := range strings.Lines(text) {
		if !isComment(row) {
			items = append(items, single(row, line)...)
		}
		if line > 0 {
			line++
		}
	}
	return items
}

func isComment(row string) bool { return strings.HasPrefix(strings.TrimSpace(row), "#") }

func single(text string, line int) []item {
	if text = strings.TrimSpace(text); text == "" {
		return nil
	}
	return []item{{text: text, line: line}}
}
