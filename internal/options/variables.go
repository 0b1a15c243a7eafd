package options

import (
	"errors"
	"regexp"
	"strings"
	"sync"

	"github.com/joho/godotenv"
)

var (
	exportWord      = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^export[ \t]+`) })
	trailingComment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[ \t]#.*`) })
	quotedValue     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)^(?:"(?:[^"\\]|\\.)*"|'[^']*')`) })
)

// splitVariables is [option.split] for the lines of a .env file, in which a quoted value may span lines.
func splitVariables(text string, line int) []item {
	var items []item
	for text != "" {
		row, _, _ := strings.Cut(text, "\n")
		if !isComment(row) {
			row = text[:variableLength(row, text)]
			items = append(items, single(row, line)...)
		}
		if line > 0 {
			line += 1 + strings.Count(row, "\n")
		}
		text = strings.TrimPrefix(text[len(row):], "\n")
	}
	return items
}

// variableLength says how much of text belongs to the variable that starts in its first row.
func variableLength(row, text string) int {
	_, value, _ := strings.Cut(row, "=")
	start := len(row) - len(strings.TrimLeft(value, " \t"))
	quoted := quotedValue().FindString(text[start:])
	rest, _, _ := strings.Cut(text[start+len(quoted):], "\n")
	return start + len(quoted) + len(rest)
}

// parseVariable reads NAME=value as a .env file does, except that nothing is expanded.
func parseVariable(it item) (Variable, error) {
	name, value, ok := strings.Cut(exportWord().ReplaceAllString(it.text, ""), "=")
	name = strings.TrimSpace(name)
	if !ok || !madeOf(name, "_.-") {
		return Variable{}, errors.New("write NAME=value; no value is ever taken from rampart's own environment")
	}
	if it.literal {
		return Variable{Name: name, Value: value}, nil
	}
	value, err := parseValue(value)
	return Variable{Name: name, Value: value}, err
}

func parseValue(text string) (string, error) {
	trimmed := strings.TrimSpace(text)
	if !strings.HasPrefix(trimmed, `"`) && !strings.HasPrefix(trimmed, "'") {
		if strings.Contains(trimmed, "\n") {
			return trimmed, nil // It is a whole file that a shell has put in one flag.
		}
		return strings.TrimSpace(trailingComment().ReplaceAllString(text, "")), nil
	}
	quoted := quotedValue().FindString(trimmed)
	if rest := strings.TrimSpace(trimmed[len(quoted):]); rest != "" && !isComment(rest) {
		return "", errors.New("the value has an unclosed quote, or text after its closing quote; wrap all of it in the other kind of quotes")
	}
	mark, content := quoted[:1], quoted[1:len(quoted)-1]
	if mark == `"` {
		content = strings.NewReplacer(`\\`, `\\`, `\$`, `\$`, `$`, `\$`).Replace(content)
	}
	// The full stop keeps godotenv from misreading an escape at the end of the value.
	parsed, err := godotenv.Unmarshal("V=" + mark + content + "." + mark)
	if err != nil {
		return "", errors.New("the quoted value cannot be read") // Its error would repeat the value.
	}
	return strings.TrimSuffix(parsed["V"], "."), nil
}
