package capture

import (
	"slices"
	"strings"
)

// The headers that MCP defines.
const (
	SessionHeader = "Mcp-Session-Id"
	VersionHeader = "MCP-Protocol-Version"
	MethodHeader  = "Mcp-Method"
)

// Header is a list of "Name: value" lines, in order. Its methods never change the receiver.
type Header []string

// Values returns the values of every line with that name.
func (h Header) Values(name string) []string {
	var values []string
	for _, line := range h {
		if value, ok := valueOf(line, name); ok {
			values = append(values, value)
		}
	}
	return values
}

// Get returns the named header as a browser reads it, with repeated lines joined.
func (h Header) Get(name string) string { return strings.Join(h.Values(name), ", ") }

// Has reports whether the header is present, even if empty.
func (h Header) Has(name string) bool { return h.Values(name) != nil }

// With returns h with name set to value, in place if it was there.
func (h Header) With(name, value string) Header {
	at := slices.IndexFunc(h, func(line string) bool { _, ok := valueOf(line, name); return ok })
	if at < 0 {
		at = len(h)
	}
	return slices.Insert(h.Without(name), at, name+": "+value)
}

// Without returns h with no line of that name.
func (h Header) Without(name string) Header {
	return slices.DeleteFunc(slices.Clone(h), func(line string) bool { _, ok := valueOf(line, name); return ok })
}

// MediaType is the Content-Type in lower case, without parameters.
func (h Header) MediaType() string {
	mediaType, _, _ := strings.Cut(h.Get("Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}

func valueOf(line, name string) (string, bool) {
	if len(line) <= len(name) || line[len(name)] != ':' || !strings.EqualFold(line[:len(name)], name) {
		return "", false
	}
	return strings.TrimPrefix(line[len(name)+1:], " "), true
}

// Names returns the name of each line.
func (h Header) Names() []string {
	names := make([]string, len(h))
	for i, line := range h {
		names[i], _, _ = strings.Cut(line, ":")
	}
	return names
}
