package discover

import "strings"

// evidence is all that has been read about one server.
type evidence struct {
	documents []Document
	mentions  []mention
	// variables are the names of all variables, each once.
	variables []name
	// helpFlags are the flags that the server's help lists, without their dashes.
	helpFlags map[string]bool
	// port is for a server that must be given one.
	port string
}

func (e *evidence) read(d Document) {
	if len(e.mentions) > mostMentions && d.Origin < Help {
		return
	}
	found := mentionsIn(&d)
	e.documents, e.mentions = append(e.documents, d), append(e.mentions, found...)
	known := len(e.variables)
	for _, m := range found {
		if !m.name.isFlag() {
			e.variables = append(e.variables, m.name)
		} else if d.Origin == Help {
			e.helpFlags[strings.TrimLeft(string(m.name), "-")] = true
		}
	}
	if len(e.variables) > known {
		e.variables = unique(e.variables)
	}
}

// readHelp reads the help of the server or of a subcommand, to which its flags then belong.
func (e *evidence) readHelp(subcommand, text string) {
	known := len(e.mentions)
	e.read(Document{Help, "its " + strings.TrimSpace(subcommand+" --help"), text})
	for i := known; i < len(e.mentions) && subcommand != ""; i++ {
		if e.mentions[i].name.isFlag() {
			e.mentions[i].subcommand = subcommand
		}
	}
}

// readRefusal takes the values that a server lists when it refuses a setting, even if it does not repeat the setting's name.
func (e *evidence) readRefusal(refused Setting, output string) {
	for _, line := range linesOf(output) {
		if refused.Name != "" && strings.Contains(line, "stdio") {
			e.mentions = append(e.mentions, mention{
				name: name(refused.Name), value: "stdio", joined: refused.Joined, context: line, origin: Output, evidence: fromOutput,
			})
		}
	}
}
