// Package shape says what sort of thing a reply's body is, without keeping any of its data.
package shape

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"sync"
)

// A Shape is all that a capture keeps of a route's reply.
type Shape struct {
	Content Content `json:"content,omitempty"`
	// Fields are the first names in a JSON object, or in the first item of a JSON list.
	Fields []string `json:"fields,omitempty"`
	// HoldsToken, HoldsSetting and HoldsSessionID are set when the reply gave such a secret away.
	HoldsToken     bool `json:"holds_token,omitempty"`
	HoldsSetting   bool `json:"holds_setting,omitempty"`
	HoldsSessionID bool `json:"holds_session_id,omitempty"`
	// PartlyRead is set for an API description that was too long, or that broke off.
	PartlyRead bool `json:"partly_read,omitempty"`
}

// Content is the sort of a body. The zero value is none at all.
type Content string

// The sorts.
const (
	Object         Content = "JSON object"
	List           Content = "JSON list"
	Page           Content = "web page"
	EventStream    Content = "event stream"
	APIDescription Content = "API description"
	// MCPError is how an MCP endpoint turns a plain GET down.
	MCPError Content = "MCP error"
	Other    Content = "other"

	Pprof     Content = "pprof"
	Expvar    Content = "expvar"
	Actuator  Content = "an actuator's environment"
	Console   Content = "a debug console"
	Inspector Content = "an inspector"
)

// IsDebug reports whether the content is that of a debug interface.
func (c Content) IsDebug() bool {
	return slices.Contains([]Content{Pprof, Expvar, Actuator, Console, Inspector}, c)
}

// SameAs reports whether two bodies are of one sort, with the same fields.
func (s Shape) SameAs(other Shape) bool {
	return s.Content == other.Content && slices.Equal(s.Fields, other.Fields)
}

// Of examines a body, which may have been cut short.
func Of(mediaType string, body []byte) Shape {
	body = bytes.TrimSpace(body)
	switch {
	case mediaType == "text/event-stream":
		return Shape{Content: EventStream}
	case len(body) == 0:
		return Shape{}
	case mediaType == "text/html" && body[0] == '<':
		return Shape{Content: ofPage(body)}
	case body[0] == '{' || body[0] == '[':
		return ofJSON(body)
	case asksForMCP().Match(body[:min(len(body), 200)]):
		return Shape{Content: MCPError}
	default:
		return Shape{Content: Other}
	}
}

var asksForMCP = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)text/event-stream|mcp-session-id|requires an active session|(missing|invalid) session.?id`)
})

func ofPage(body []byte) Content {
	has := func(text string) bool { return bytes.Contains(body, []byte(text)) }
	switch {
	case has("<title>/debug/pprof/</title>"):
		return Pprof
	case has("__debugger__=yes") && has("EVALEX = true"), has("__web_console/repl_sessions"):
		return Console
	default:
		return Page
	}
}

func ofJSON(body []byte) Shape {
	fields, ok := firstFields(body)
	if !ok {
		return Shape{Content: Other}
	}
	has := func(name string) bool { return slices.Contains(fields, name) }
	switch {
	case has("jsonrpc") && has("error"):
		return Shape{Content: MCPError}
	case has("openapi"), has("swagger"), has("info") && has("paths"): // in a long one, the version may come too late
		return Shape{Content: APIDescription}
	case has("cmdline") && has("memstats"):
		return Shape{Content: Expvar}
	case has("propertySources"):
		return Shape{Content: Actuator}
	case has("webSocketDebuggerUrl"):
		return Shape{Content: Inspector}
	}
	// In a map, the names are data themselves. Those seldom look like a field's.
	const kept = 12
	fields = slices.DeleteFunc(fields, func(name string) bool { return !fieldName().MatchString(name) })
	slices.Sort(fields)
	s := Shape{Content: Object, Fields: fields[:min(len(fields), kept)]}
	if body[0] == '[' {
		s.Content = List
	}
	return s
}

var fieldName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_][A-Za-z_-]{0,30}\d?$`) })

// firstFields reads the names of an object, or of a list's first item, as far as the text goes.
func firstFields(body []byte) (names []string, isJSON bool) {
	const most = 200
	decoder := json.NewDecoder(bytes.NewReader(body))
	token, err := decoder.Token()
	if token == json.Delim('[') {
		token, err = decoder.Token()
	}
	if token != json.Delim('{') {
		return nil, err == nil
	}
	for decoder.More() && len(names) < most {
		token, err := decoder.Token()
		name, isName := token.(string)
		if err != nil || !isName {
			return names, names != nil
		}
		names = append(names, name)
		if decoder.Decode(new(json.RawMessage)) != nil {
			break
		}
	}
	return names, true
}
