package discover

import (
	"cmp"
	"strings"
)

const longestPhrase = 4

// evidence is all that has been read about one server.
type evidence struct {
	documents []Document
	mentions  []mention
	hints     []hint
	// phrases maps words such as "api key" to the first variable whose name ends in them.
	phrases map[string]name
	// helpFlags are the flags that the server's help lists, without their dashes.
	helpFlags map[string]bool
	// port is for a server that must be given one.
	port string
}

func newEvidence(port string) evidence {
	return evidence{phrases: map[string]name{}, helpFlags: map[string]bool{}, port: port}
}

func (e *evidence) read(d Document) {
	if len(e.mentions) > mostMentions && d.Source < Help {
		return
	}
	e.documents = append(e.documents, d)
	e.hints = append(e.hints, commandHints(&d)...)
	for _, m := range mentionsIn(&d) {
		e.add(m)
	}
}

func (e *evidence) add(m mention) {
	e.mentions, e.hints = append(e.mentions, m), append(e.hints, e.hintsOf(m)...)
	if m.name.isFlag() {
		return
	}
	words := m.name.words()
	for count := 2; count <= min(len(words), longestPhrase); count++ {
		phrase := strings.Join(words[len(words)-count:], " ")
		e.phrases[phrase] = cmp.Or(e.phrases[phrase], m.name)
	}
}

// readHelp reads the help of the server or of a subcommand, to which its flags then belong.
func (e *evidence) readHelp(subcommand, text string) {
	d := Document{Help, "its " + strings.TrimSpace(subcommand+" --help"), text}
	e.hints = append(e.hints, commandHints(&d)...)
	for _, m := range mentionsIn(&d) {
		if m.name.isFlag() {
			e.helpFlags[strings.TrimLeft(string(m.name), "-")] = true
			m.subcommand = cmp.Or(subcommand, m.subcommand)
		}
		e.add(m)
	}
}

// readRefusal takes the values that a server lists when it refuses a setting, even if it does not repeat the setting's name.
func (e *evidence) readRefusal(refused Setting, output string) {
	for _, line := range linesOf(output) {
		if refused.Name != "" && strings.Contains(line, "stdio") {
			e.add(mention{
				name: name(refused.Name), value: "stdio", joined: refused.Joined, context: line,
				source: Output, evidence: fromOutput,
			})
			return
		}
	}
}
