package options

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/placeholder"
)

const maxConfigSize = 256 << 10

// A config is the repository's own settings. It may come from a stranger.
type config struct {
	// path is absolute, and name is how the user would reach the file.
	path, name string
	in         places
	values     layer
}

func (c config) errorAt(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", c.name, line, fmt.Errorf(format, args...))
}

// readConfig reads the file at path for a user who is in folder.
func readConfig(folder, path string, in places) (config, error) {
	name := filepath.ToSlash(places{base: filepath.Dir(path)}.relativeTo(folder, filepath.Base(path)))
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxConfigSize {
		return config{}, fmt.Errorf("%s is not a file of at most %d KiB", name, maxConfigSize>>10)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return config{}, err
	}
	c, err := parseConfig(name, data)
	c.path, c.in = path, in
	return c, err
}

func parseConfig(name string, data []byte) (config, error) {
	c := config{name: name, values: layer{}}
	seen := map[string]int{}
	// Reading goes on after a bad key, so that the file still says where results go.
	var first error
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return c, first
		}
		if err != nil {
			const hint = "indent with plain spaces, and quote a value that has a colon or starts with a symbol"
			cause := inert.Line(strings.TrimPrefix(err.Error(), "yaml: "))
			return c, fmt.Errorf("%s is not valid YAML: %s (%s)", name, cause, hint)
		}
		root := document.Content[0]
		if root.Kind != yaml.MappingNode && !isNull(root) {
			return c, c.errorAt(root.Line, "write one `option: value` a line, with a space after the colon")
		}
		for pair := range slices.Chunk(root.Content, 2) {
			_, known := optionNamed(pair[0].Value)
			// Only the first mistake is reported, and to suggest a name takes time.
			if known || first == nil {
				first = cmp.Or(first, c.add(pair[0], pair[1], seen))
			}
		}
	}
}

func (c config) add(key, value *yaml.Node, seen map[string]int) error {
	opt, known := optionNamed(key.Value)
	if !known {
		meant := nearest(key.Value, optionNames())
		return c.errorAt(key.Line, "there is no option %s; did you mean `%s`?", quote(key.Value), meant)
	}
	if opt.fileFor == 0 {
		return c.errorAt(key.Line, "`%s` cannot be set in this file, because %s; give it as a flag or an input", opt.name, opt.notInFile)
	}
	if first, twice := seen[opt.name]; twice {
		return c.errorAt(key.Line, "`%s` is already set on line %d", opt.name, first)
	}
	seen[opt.name] = key.Line

	items, err := opt.itemsOf(value)
	if err != nil {
		return c.errorAt(value.Line, "%s: %w", opt.name, err)
	}
	c.values[opt.name] = items
	return nil
}

func isNull(node *yaml.Node) bool { return node.Tag == "!!null" }

// itemsOf reads a value in any of the shapes that people give a list: one item, a block of lines, a sequence or a mapping.
func (opt option) itemsOf(node *yaml.Node) ([]item, error) {
	switch {
	case node.Kind == yaml.AliasNode:
		return nil, errors.New("YAML aliases are not followed; write the value out")
	case isNull(node):
		return nil, nil
	case node.Kind == yaml.ScalarNode && node.Style&yaml.LiteralStyle != 0:
		return opt.split(node.Value, node.Line+1), nil
	case node.Kind == yaml.ScalarNode:
		return opt.split(node.Value, node.Line), nil
	case !opt.list:
		return nil, errors.New("takes one value; put it in quotes if it starts with { or [")
	case node.Kind == yaml.MappingNode:
		return opt.pairsOf(node)
	}
	var items []item
	for _, element := range node.Content {
		if element.Kind != yaml.ScalarNode {
			pairs, err := opt.pairsOf(element)
			if err != nil {
				return nil, err
			}
			items = append(items, pairs...)
		} else if !isNull(element) {
			items = append(items, item{text: element.Value, line: element.Line, element: true})
		}
	}
	return items, nil
}

func (opt option) pairsOf(node *yaml.Node) ([]item, error) {
	if word := barePlaceholder(node); word != "" {
		return []item{{text: word, line: node.Line, element: true}}, nil
	}
	misshapen := fmt.Errorf("write each item as %s", strings.Trim(opt.value, "'"))
	if node.Kind != yaml.MappingNode || opt.pair == "" {
		return nil, misshapen
	}
	var items []item
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		text := key.Value
		switch {
		case barePlaceholder(value) != "":
			text += opt.pair + barePlaceholder(value)
		case value.Kind != yaml.ScalarNode:
			return nil, misshapen
		case !isNull(value):
			text += opt.pair + value.Value
		}
		items = append(items, item{text: text, line: key.Line, element: true, literal: true})
	}
	return items, nil
}

// barePlaceholder returns the likes of {token} without quotes, which YAML reads as a mapping. For any other node it is empty.
func barePlaceholder(node *yaml.Node) string {
	if node.Kind != yaml.MappingNode || len(node.Content) != 2 || !isNull(node.Content[1]) {
		return ""
	}
	if word := "{" + node.Content[0].Value + "}"; slices.Contains(placeholder.All(), word) {
		return word
	}
	return ""
}
