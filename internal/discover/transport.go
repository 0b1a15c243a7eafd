package discover

import (
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/strutil"
)

const mostCommands = 20

const httpWords = `streamable[-_]?http|http[-_]?stream(?:able)?|streamable|http|sse`

// How much a kind of evidence says that a setting switches the transport.
const (
	shown     = 1.0
	described = 0.6
	possible  = 0.25
	guessed   = 0.1
)

var (
	httpValue      = pattern(`(?i)^(?:` + httpWords + `|remote)$`)
	httpWordInText = pattern(`(?i)(?:^|[^\w/.-])(` + httpWords + `)\b(://|-)?`)
	address        = pattern(`^(?:[\w.]*:)?\d{2,5}$`)
	defaultAddress = pattern(`default\W+[\w.]*:\d`)
	takesValue     = pattern(`^(?:string|int|uint|value|<.*|[A-Z_:]+)$`)
	// A subcommand is listed in help, or follows the program in an example.
	listedCommand = pattern(`^\W{1,6}(?:\S+ ){0,2}?((?i:` + httpWords + `)|serve[\w-]*|start(?:-server)?|mcp)` +
		`(?: [\[<].*?)?(?:$|  |\t|:| - )`)
	exampleCommand = pattern(`(?:mcp|server|\.[cm]?js|\.py|@latest)\S*["',]* +["']?` +
		`(streamable[-_]?[hH]ttp|http|sse|serve(?:-http)?)(?: +[-\[#]|$|["'\x60])`)
	// otherProgramFile is a second program of the repository, which serves HTTP.
	otherProgramFile = pattern(`\b((?:node|python3?(?: -m)?) [\w./-]*(?:[hH]ttp|\bsse|_sse|[sS]treamable)[\w./-]*)`)
)

// A hint is one piece of evidence that some settings switch the transport.
type hint struct {
	settings   Settings
	source     Source
	confidence float64
}

// switches returns the settings that may make a server speak HTTP, the likeliest first.
func (e *evidence) switches() []Settings {
	var r ranking
	for _, h := range e.hints {
		r.add(h.source, h.confidence*e.discount(h.settings[0])*preference(h.settings), h.settings...)
	}
	return r.sorted()
}

// showsSwitch reports whether the README, or something more trusted, shows a usable switch to Streamable HTTP.
func (e *evidence) showsSwitch(usable func(Settings) bool) bool {
	return slices.ContainsFunc(e.hints, func(h hint) bool {
		return h.source >= Readme && h.confidence == shown && !isSSE(h.settings) && usable(h.settings)
	})
}

// discount lowers the confidence in a flag that the server's help does not list.
func (e *evidence) discount(s Setting) float64 {
	if s.Kind == Flag && len(e.helpFlags) > 0 && !e.helpFlags[strings.TrimLeft(s.Name, "-")] {
		return possible
	}
	return 1
}

func (e *evidence) hintsOf(m mention) []hint {
	if m.name.weakens() {
		return nil
	}
	var hints []hint
	add := func(confidence float64, value string) {
		// With its subcommand first, since that is how it was seen.
		if m.subcommand != "" {
			subcommand := Setting{Kind: Subcommand, Value: m.subcommand, Evidence: m.evidence}
			hints = append(hints, hint{Settings{subcommand, m.setting(value)}, m.source, confidence})
		}
		hints = append(hints, hint{Settings{m.setting(value)}, m.source, confidence})
	}
	isSelector := selectsTransport(m)
	switch {
	case httpValue().MatchString(m.value) && (isSelector || strings.Contains(m.context, "stdio")):
		add(shown, spelling(m.value))
	case httpValue().MatchString(m.value) && m.value == spelling(m.value):
		add(possible, m.value)
	}
	switch {
	case isSelector:
		for _, value := range httpValuesIn(m.context) {
			add(described, value)
		}
		add(guessed, "http")
		add(guessed, "streamable-http")
	case enablesHTTP(m.name):
		add(shown, e.enablingValue(m))
	case m.name.endsIn("port") && servesOnIt(m):
		add(possible, e.port)
	case m.name.endsIn("addr", "address", "listen") && hasNoAddress(m):
		add(possible, e.addressValue(m))
	}
	return hints
}

// selectsTransport reports whether a setting's value names the transport.
func selectsTransport(m mention) bool {
	switch {
	case strings.EqualFold(m.value, "stdio"):
		return len(m.name) > len("-x")
	case m.name.has("transport", "transports"):
		return m.name.endsIn("transport", "transports", "mode", "type", "protocol") && !m.name.has("http", "sse")
	default:
		return m.name.endsIn("mode", "type", "protocol") && strings.Contains(strings.ToLower(m.context), "stdio")
	}
}

func httpValuesIn(text string) []string {
	var values []string
	for _, match := range httpWordInText().FindAllStringSubmatch(text, 8) {
		if match[2] == "" {
			values = append(values, spelling(match[1]))
		}
	}
	return values
}

// spelling keeps a value such as streamableHttp, and lowers a word of prose.
func spelling(word string) string {
	if word[0] >= 'a' {
		return word
	}
	return strings.ToLower(word)
}

func enablesHTTP(n name) bool {
	return n.has("http", "streamable", "sse") && !n.has("proxy", "auth", "client", "stateless", "json", "log") &&
		n.endsIn("http", "streamable", "sse", "stream", "server", "enable", "enabled", "mode", "local", "transport")
}

func (e *evidence) enablingValue(m mention) string {
	switch {
	case address().MatchString(m.value):
		return m.value
	case !m.name.isFlag() && m.value == "1":
		return "1"
	case !m.name.isFlag():
		return "true"
	case !takesValue().MatchString(m.value):
		return ""
	case strings.Contains(strings.ToLower(m.context), "addr"):
		return e.addressValue(m)
	default:
		return e.port
	}
}

// addressValue is for a server that has no address until it is given one. Without an example
// it is every interface, as in any container that is published.
func (e *evidence) addressValue(m mention) string {
	if address().MatchString(m.value) {
		return m.value
	}
	return ":" + e.port
}

// hasNoAddress reports whether a server listens only when it is given this address. One that has a default keeps it.
func hasNoAddress(m mention) bool {
	context := strings.ToLower(m.context)
	isForHTTP := m.name.has("http", "sse", "streamable") || strings.Contains(context, "stdio")
	return isForHTTP && !defaultAddress().MatchString(context)
}

// servesOnIt tells the server's own port from that of a database or a callback.
func servesOnIt(m mention) bool {
	return (len(m.name.words()) == 1 || m.name.has("mcp", "http", "sse", "listen")) &&
		!m.name.has("callback", "oauth", "metrics", "proxy")
}

func commandHints(d *Document) []hint {
	if d.Source == Code {
		return nil
	}
	var hints []hint
	add := func(kind Kind, value string, confidence float64, line int) {
		if value != "" && len(hints) < mostCommands {
			setting := Setting{Kind: kind, Value: value, Evidence: d.cite(line + 1)}
			hints = append(hints, hint{Settings{setting}, d.Source, confidence})
		}
	}
	for i, line := range linesOf(d.Text) {
		if !strutil.HasAny(line, "ttp", "sse", "serve", "start", "treamable", "mcp") || otherProgram().MatchString(line) {
			continue
		}
		add(Subcommand, firstGroup(exampleCommand(), line), described, i)
		add(Command, firstGroup(otherProgramFile(), line), described, i)
		if d.Source < Help || namePattern().MatchString(line) {
			continue
		}
		if listed := firstGroup(listedCommand(), line); httpValue().MatchString(listed) {
			add(Subcommand, spelling(listed), shown, i)
		} else {
			add(Subcommand, listed, possible, i)
		}
		// As in "usage: server {stdio,http}".
		if strings.Contains(line, "stdio") && strings.ContainsAny(line, "|{[") {
			for _, value := range httpValuesIn(line) {
				add(Subcommand, value, possible, i)
			}
		}
	}
	return hints
}

// preference puts the deprecated HTTP+SSE behind Streamable HTTP.
func preference(settings Settings) float64 {
	if isSSE(settings) {
		return 0.15
	}
	return 1
}

func isSSE(settings Settings) bool {
	return slices.ContainsFunc(settings, func(s Setting) bool {
		return name(s.Name).has("sse") || slices.Contains(strings.FieldsFunc(strings.ToLower(s.Value), isPunctuation), "sse")
	})
}

func isPunctuation(r rune) bool { return strings.ContainsRune(" ./_-", r) }
