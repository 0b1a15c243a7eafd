package discover

import (
	"regexp"
	"slices"
	"strings"
)

// A server says why it exits at the end of its output, and asks for a few things at a time.
const lastLines, mostNames = 300, 12

var (
	complaint = pattern(`(?i)requir|missing|\bnot (?:set|defined|provided|found|configured|specified)|\bmust\b|\bunset\b` +
		`|undefined|KeyError|\b(?:please set|provide|specify|configure|needs?)\b|empty|(?:^|[^.])\binvalid\b` +
		`|\bno .{1,40} (?:provided|found|configured|specified|set)\b`)
	offersChoice = pattern(`(?i)\b(?:or|either|one of)\b`)
	// Validators name the field and not its variable: pydantic on the line before, zod in a path, cobra in quotes.
	requiredField = pattern(`(?m)^(\w+)\r?\n +Field required|"?path"?: \[\s*["'](\w+)["']`)
	requiredFlags = pattern(`required flag\(s\) (.*) not set|Missing required arguments?: (.*)`)
	word          = pattern(`[\w-]+`)
	// stackFrame is a line of a stack trace, or of the source that one quotes.
	stackFrame = pattern(`^\s+(?:at |File "|throw |raise |code: )`)
	errorLine  = pattern(`(?i)(?:error|fatal|panic|exception)\b.*\w`)
	usageLine  = pattern(`(?i)^\s*(?:usage|options|flags|commands)\b.*:`)
)

// MissingVariable names a variable that a server's output complains of, if any.
func MissingVariable(output string) string {
	names, _ := new(evidence).missing(output)
	for _, n := range names {
		if !n.isFlag() {
			return string(n)
		}
	}
	return ""
}

// Cause picks from a server's output the line that is likeliest to say why it exited.
func Cause(output string) string {
	lines := slices.DeleteFunc(linesOf(output), func(line string) bool {
		return line == "" || stackFrame().MatchString(line)
	})
	if slices.ContainsFunc(lines, usageLine().MatchString) {
		lines = slices.DeleteFunc(lines, isIndented)
	}
	for _, telling := range []*regexp.Regexp{unknownOption(), errorLine(), complaint()} {
		for _, line := range slices.Backward(lines) {
			if telling.MatchString(line) {
				return strings.TrimSpace(line)
			}
		}
	}
	if len(lines) == 0 {
		return ""
	}
	return strings.TrimSpace(lines[len(lines)-1])
}

// RejectsArguments reports whether a server's output says that it does not know one of its arguments.
func RejectsArguments(output string) bool { return unknownOption().MatchString(output) }

func isIndented(line string) bool {
	return strings.HasPrefix(line, " ") || strings.HasPrefix(line, "\t")
}

// missing returns the settings that a server's output asks for, and whether one of them is enough.
func (e *evidence) missing(output string) (names []name, anyOne bool) {
	names = e.fieldsRequiredIn(output)
	lines := linesOf(output)
	lines = slices.DeleteFunc(lines[max(0, len(lines)-lastLines):], stackFrame().MatchString)
	inUsage := false
	for i, line := range lines {
		// The help that follows an error is indented, and says "required" of much.
		inUsage = usageLine().MatchString(line) || inUsage && (isIndented(line) || line == "")
		if inUsage || !complaint().MatchString(line) {
			continue
		}
		// As in "set A, or both B and C".
		_, pair, _ := strings.Cut(line, " both ")
		if len(namesIn(pair)) > 1 {
			line = pair
		}
		named := namesIn(line)
		if len(named) == 0 {
			named = slices.Concat(e.namesSpelledOutIn(line), listedAfter(lines[i+1:]))
		}
		anyOne = anyOne || len(named) > 1 && offersChoice().MatchString(line)
		names = append(names, named...)
	}
	names = slices.DeleteFunc(unique(names), func(n name) bool {
		return n.weakens() || isErrorCode(n) || n == "--help" || len(n) <= 2
	})
	return firstFew(mostNames, names), anyOne
}

// isErrorCode recognises Node's error codes, which are spelled as variables are.
func isErrorCode(n name) bool { return n.has("err", "error", "eai") || n.endsIn("found") }

func namesIn(line string) []name {
	var names []name
	for _, m := range mentionsOnLine(line) {
		names = append(names, m.name)
	}
	return names
}

// listedAfter returns the names on the lines that follow a complaint such as "Missing variables:".
func listedAfter(lines []string) []name {
	var names []name
	for _, line := range firstFew(mostNames, lines) {
		if usageLine().MatchString(line) {
			break
		}
		names = append(names, namesIn(line)...)
	}
	return names
}

func (e *evidence) fieldsRequiredIn(output string) []name {
	var names []name
	for _, match := range requiredField().FindAllStringSubmatch(output, mostNames) {
		field := strings.ToUpper(camelHump().ReplaceAllString(match[1]+match[2], "${1}_$2"))
		// The variable may have a prefix that the field lacks.
		at := slices.IndexFunc(e.mentions, func(m mention) bool { return strings.HasSuffix("_"+string(m.name), "_"+field) })
		if at >= 0 {
			field = string(e.mentions[at].name)
		}
		names = append(names, name(field))
	}
	for _, match := range requiredFlags().FindAllStringSubmatch(output, 1) {
		for _, flag := range word().FindAllString(match[1]+match[2], mostNames) {
			names = append(names, name("--"+strings.TrimLeft(flag, "-")))
		}
	}
	return names
}

// namesSpelledOutIn finds the variable that a sentence such as "An API key is required" means.
func (e *evidence) namesSpelledOutIn(line string) []name {
	words := strings.FieldsFunc(strings.ToLower(line), func(r rune) bool { return r < 'a' || r > 'z' })
	for count := longestPhrase; count >= 2; count-- {
		for start := 0; start+count <= len(words); start++ {
			if variable, known := e.phrases[strings.Join(words[start:start+count], " ")]; known {
				return []name{variable}
			}
		}
	}
	return nil
}

var declaresRequired = pattern(`(?i)"isRequired": *true|\(required\)|\| *\**(?:yes|required|✅)\** *\||: \**required\b`)

// declaredRequired returns the variables that the repository calls required.
func (e *evidence) declaredRequired() []name {
	var names []name
	for _, m := range e.mentions {
		if !m.name.isFlag() && m.source >= Example && declaresRequired().MatchString(m.context) && !m.name.weakens() {
			names = append(names, m.name)
		}
	}
	return firstFew(8, unique(names))
}
