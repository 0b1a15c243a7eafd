package discover

import (
	"strings"
)

const (
	// A longer line is minified code or data.
	longestLine = 1500
	// contextLines is how far the description of a setting may run on.
	contextLines = 4
	// mostMentions bounds what is kept of a repository. A tenth of it bounds what is kept of one document.
	mostMentions = 20_000
)

var (
	namePattern = pattern(`\b([A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+|PORT|TRANSPORT|MODE|TOKEN|DSN|SECRET|PASSWORD)\b` +
		`|(?:\b([A-Z]{3,})|(?:-e |\x60)([a-z]\w+))=` +
		`|(?:^|[\s"'\x60\[(|,/])(--?[a-z][\w-]*)`)
	// assignedValue follows a variable in a shell, YAML or JSON, and flagValue follows a flag.
	assignedValue  = pattern(`^["']?(?:=|: *|:-)["']?(?:\$\{\w+:?-)?([^\s"'\x60,}\\]+)`)
	flagValue      = pattern(`^(?:=| |["'], *)["']?([^\s"'\x60,\\-][^\s"'\x60,\\]*)`)
	subcommandWord = pattern(`\S["']?,? +["']?(serve|server|start|run|mcp)["']?,? +["']?$`)
	// otherProgram matches the commands of clients, whose flags say nothing about the server's.
	otherProgram = pattern(`\bmcp add\b|mcp-remote|/inspector\b|\bcurl |^import `)
	camelHump    = pattern(`([a-z])([A-Z])`)
)

// A mention is one occurrence of a variable's or a flag's name.
type mention struct {
	name name
	// value is what directly follows the name, if anything.
	value  string
	joined bool
	// subcommand is the one that directly precedes a flag, if any.
	subcommand string
	// context is the line, and the lines that go on describing it.
	context  string
	source   Source
	evidence string
}

func (m mention) setting(value string) Setting {
	if m.name.isFlag() {
		return Setting{Kind: Flag, Name: string(m.name), Value: value, Joined: m.joined && value != "", Evidence: m.evidence}
	}
	return Setting{Kind: Env, Name: string(m.name), Value: value, Evidence: m.evidence}
}

func mentionsIn(d *Document) []mention {
	lines := linesOf(d.Text)
	var all []mention
	for i, line := range lines {
		if line == "" || otherProgram().MatchString(line) {
			continue
		}
		found := mentionsOnLine(line)
		if len(found) == 0 {
			continue
		}
		context := contextOf(lines[i:])
		for _, m := range found {
			m.context, m.source, m.evidence = context, d.Source, d.cite(i+1)
			all = append(all, m)
		}
		if len(all) > mostMentions/10 {
			break
		}
	}
	return all
}

func mentionsOnLine(line string) []mention {
	var found []mention
	for _, match := range namePattern().FindAllStringSubmatchIndex(line, -1) {
		// Exactly one of the groups has matched, and the others are at -1.
		start, end := max(match[2], match[4], match[6], match[8]), max(match[3], match[5], match[7], match[9])
		m := mention{name: name(line[start:end]), joined: strings.HasPrefix(line[end:], "=")}
		if m.name.isFlag() {
			m.value = firstGroup(flagValue(), line[end:])
			m.subcommand = firstGroup(subcommandWord(), line[max(0, start-20):start])
		} else {
			m.value = firstGroup(assignedValue(), line[end:])
		}
		found = append(found, m)
	}
	return found
}

func contextOf(lines []string) string {
	end := 1
	for end < min(len(lines), contextLines+1) && lines[end] != "" && !namePattern().MatchString(lines[end]) {
		end++
	}
	return strings.Join(lines[:end], "\n")
}
